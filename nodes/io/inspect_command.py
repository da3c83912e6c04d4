"""`cogloom inspect`: shows how a file is interpreted, and what a study still needs."""

from argparse import ArgumentParser, Namespace

from cogloom.engine.cli.options import add_set_option

HELP = "show how a file is interpreted, and what a study still needs"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, count directory or GEO accession")
    add_set_option(parser, "a study's parameter, such as samples, platform or class_column")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: Namespace) -> None:
    import json

    from cogloom.engine.console.terminal import escape_control_characters
    from cogloom.nodes.io.file_inspection import inspect_file

    inspection = inspect_file(arguments.file, dict(arguments.set))
    fields = {name: value for name, value in vars(inspection).items() if value is not None}
    text = escape_control_characters(inspection.format_text())
    print(json.dumps(fields, indent=2) if arguments.json else text)
