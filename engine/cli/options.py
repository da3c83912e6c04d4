"""Options that several commands share."""

import argparse


def _parse_assignment(text: str) -> tuple[str, str | None]:
    name, separator, value = text.partition("=")
    if not separator or not name.strip():
        raise argparse.ArgumentTypeError(f'"{text}" is not NAME=VALUE')
    return name.strip(), value or None


def add_set_option(parser: argparse.ArgumentParser, help_text: str) -> None:
    parser.add_argument(
        "--set",
        type=_parse_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=help_text,
    )
