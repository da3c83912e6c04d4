"""`cogloom diagram`. It needs neither a display nor the GUI toolkit."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from cogloom.engine.errors import InputError, OutputConflictError
from cogloom.engine.utils.hashing import compute_sha256

HELP = "draw a workflow as an SVG diagram"
_CHECKSUM_PREFIX = b"<!-- cogloom checksum "


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("workflow", metavar="WORKFLOW", help="a file or a bundled name")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.svg")
    parser.add_argument(
        "--inside", default="", metavar="PATH", help="a container node, such as each/study"
    )


def run(arguments: Namespace) -> None:
    from cogloom.engine.storage.loader import open_workflow
    from cogloom.engine.utils.atomic_write import write_atomically
    from cogloom.gui.export.svg import render_workflow_svg

    if arguments.output.suffix.lower() != ".svg":
        raise InputError(f'--output "{arguments.output}" is not an SVG file name.', "Use .svg.")
    graph_path = tuple(filter(None, arguments.inside.split("/")))
    svg = render_workflow_svg(open_workflow(arguments.workflow), graph_path)
    if os.path.lexists(arguments.output) and not _is_unedited_diagram(arguments.output):
        cause = f"{arguments.output} is not an unedited diagram, so it is not overwritten."
        raise OutputConflictError(cause, "Move it, or choose another name with --output.")
    write_atomically(arguments.output, _append_checksum(svg.encode()))


def _append_checksum(svg: bytes) -> bytes:
    return svg + _CHECKSUM_PREFIX + f"{compute_sha256(svg)[:16]} -->\n".encode()


def _is_unedited_diagram(path: Path) -> bool:
    with suppress(OSError):
        content = path.read_bytes().replace(b"\r\n", b"\n")
        return content == _append_checksum(content.rpartition(_CHECKSUM_PREFIX)[0])
    return False
