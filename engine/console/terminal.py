"""Terminal output. Control characters in text from users' files are escaped, not interpreted."""

import re
import sys

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape_control_characters(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def print_result(text: str) -> None:
    """Print a command's result to standard output."""
    print(escape_control_characters(text))


def print_message(text: str) -> None:
    """Print progress, a note or an error to standard error."""
    print(escape_control_characters(text), file=sys.stderr, flush=True)
