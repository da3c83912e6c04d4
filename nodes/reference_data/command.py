"""`cogloom data`: lists, downloads and removes reference data."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import _SubParsersAction

HELP = "list, download or remove reference data"


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(action="list", json=False)
    actions: _SubParsersAction[ArgumentParser] = parser.add_subparsers(dest="action")
    list_parser = actions.add_parser("list", help="list all names and their stored releases")
    list_parser.add_argument("--json", action="store_true", help="print the list as JSON")
    get_parser = actions.add_parser("get", help="download data that is not stored yet")
    get_parser.add_argument(
        "--accept-terms", action="store_true", help="accept the providers' terms"
    )
    get_parser.add_argument("--update", action="store_true", help="download the newest release")
    remove_parser = actions.add_parser("remove", help="delete NAME:RELEASE, or all of NAME")
    for subparser in (get_parser, remove_parser):
        subparser.add_argument(
            "names", nargs="+", metavar="NAME", help="such as biogrid, GSE4107 or pathways=kegg"
        )


def run(arguments: Namespace) -> None:
    from cogloom.nodes.reference_data import management

    if arguments.action == "get":
        management.download_releases(arguments.names, arguments.accept_terms, arguments.update)
    elif arguments.action == "remove":
        management.remove_releases(arguments.names)
    else:
        management.print_sources(arguments.json)
