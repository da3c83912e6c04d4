"""The Help menu: mouse controls, the selected node's reference and the manual, all offline."""

import re
import shutil
from functools import partial
from itertools import pairwise
from pathlib import Path

from cogloom.engine.console.reference import describe_node
from cogloom.engine.document.names import get_node_title
from cogloom.gui.app.file_controller import FileController
from cogloom.gui.app.menus import Command, Menu
from cogloom.gui.state.session import Session
from cogloom.gui.system.preferences import get_state_directory
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.widgets.external import open_externally
from cogloom.gui.widgets.ui_context import UiContext

_DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
_PAGE_HEAD = """<!doctype html><meta charset="utf-8"><title>Cogloom manual</title><style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
nav a { margin-right: 0.8rem; white-space: nowrap } img { max-width: 100% }
table { border-collapse: collapse } td, th { border: 1px solid #ccc; padding: 0.2rem 0.5rem }
pre { background: #f3f4f6; padding: 0.6rem; overflow-x: auto }</style>"""
_MOUSE_HELP = {
    "Add node": "Drag it from the palette, or double-click the canvas.",
    "Connect": "Drag from a port to another port, or onto a node.",
    "Find compatible nodes": "Drop a wire on the empty canvas.",
    "Insert on a wire": "Drop a node on the wire, or right-click the wire.",
    "Disconnect": "Drag the wire off its input.",
    "View a value": "Click its port.",
    "Open a container": "Double-click a loop, Study or meta-node. Esc goes back.",
    "Select": "Click, Shift-click, or drag a box.",
    "Pan": "Drag with the right or middle button, or with Space.",
    "Zoom": "Scroll. F fits the graph to the view.",
}


def build_help_menu(ui: UiContext, files: FileController) -> Menu:
    def has_node() -> bool:
        return bool(files.session and len(files.session.selected_nodes) == 1)

    def show_reference() -> None:
        assert files.session
        _show_node_reference(ui, files.session)

    def open_manual() -> None:
        open_externally(ui, write_manual(get_state_directory() / "manual"))

    return [
        Command("Node reference", show_reference, "F1", has_node),
        Command("Manual", open_manual, "Shift+F1"),
        Command("Mouse controls", partial(_show_mouse_controls, ui), "F1"),
    ]


def write_manual(directory: Path) -> Path:
    """Convert the documentation to web pages in `directory`, and return the editor's page."""
    from markdown_it import MarkdownIt

    shutil.copytree(_DOCS_DIRECTORY / "images", directory / "images", dirs_exist_ok=True)
    parser, sources = MarkdownIt().enable("table"), sorted(_DOCS_DIRECTORY.glob("*.md"))
    links = " ".join(f'<a href="{source.stem}.html">{source.stem}</a>' for source in sources)
    for source in sources:
        text = source.read_text(encoding="utf-8")
        tokens = parser.parse(re.sub(r"\]\(([\w-]+)\.md\b", r"](\1.html", text))
        for token, heading in pairwise(tokens):
            if token.type == "heading_open":
                token.attrSet(
                    "id", re.sub(r"[^\w -]", "", heading.content.lower()).replace(" ", "-")
                )
        body = parser.renderer.render(tokens, parser.options, {})
        page = f"{_PAGE_HEAD}<nav>{links}</nav>{body}"
        (directory / f"{source.stem}.html").write_text(page, encoding="utf-8")
    return directory / "editor.html"


def _show_node_reference(ui: UiContext, session: Session) -> None:
    analysis, path = session.analysis, (*session.graph_path, *session.selected_nodes)
    info = analysis.get_node_info(path)
    if info.node_class:
        text = describe_node(info.node_class, as_table=False).partition("\n\n")[2]
    else:
        graph = analysis.get_graph(path) if analysis.has_body(path) else {}
        rows = (f"- {name} ({p.type}): {p.help}" for name, p in info.parameters.items())
        text = "\n".join([graph.get("title", ""), graph.get("help", ""), *rows])

    def build_body(body: Container) -> None:
        panel = body.add_panel(scrollable=True).set_height(380)
        for paragraph in re.split(r"\n\n|\n(?=- )", text.replace("`", "")):
            panel.add_text(" ".join(paragraph.split()), wrap=0)

    ui.popups.show_dialog(get_node_title(analysis.get_spec(path)), build_body, [("OK", None)], 680)


def _show_mouse_controls(ui: UiContext) -> None:
    def build_body(body: Container) -> None:
        for action, gesture in _MOUSE_HELP.items():
            row = body.add_row()
            row.add_text(action).set_font("bold")
            row.add_text(gesture, wrap=0).set_indent(160)
        body.add_help_text("The menus show each command's shortcut.")

    ui.popups.show_dialog("Mouse controls", build_body, [("OK", None)], 560)
