"""Renders a graph as SVG. Text is converted to outlines, so viewers need no fonts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from html import escape

from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.ttLib import TTFont

from cogloom.engine.document.analysis import DocumentLocation, WorkflowAnalysis
from cogloom.engine.document.loader import inline_bundled_files
from cogloom.engine.errors import InputError
from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.utils.formatting import suggest_name
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import Box, Disc, Label, Line, Point, Polygon, Shape
from cogloom.gui.graphics.theme import THEMES, TRANSPARENT, Colour
from cogloom.gui.scene import painting
from cogloom.gui.scene.builder import build_scene
from cogloom.gui.scene.model import NEW_PORT, Scene

_MARGIN = 24
_THEME = THEMES["light"]


def render_workflow_svg(source: WorkflowSource, graph_path: tuple[str, ...] = ()) -> str:
    """Render the graph at `graph_path`: the ids of the containers that enclose it."""
    location = DocumentLocation(source.directory, source.name, source.file, source.allowed_paths)
    is_bundle = source.file is not None and source.file.suffix.lower() != ".json"
    document = inline_bundled_files(source) if is_bundle else source.workflow.to_json()
    analysis = WorkflowAnalysis(document, location)
    if not analysis.has_body(graph_path):
        containers = filter(analysis.has_body, analysis.node_infos)
        candidates = ("/".join(path) for path in containers if path)
        requested = "/".join(graph_path)
        raise InputError(f'no container node "{requested}".', suggest_name(requested, candidates))
    return render_scene_svg(build_scene(analysis, graph_path, analysis.get_graph(graph_path)))


def render_scene_svg(scene: Scene) -> str:
    static_cards = {}
    for key, card in scene.cards.items():
        inputs = tuple(port for port in card.inputs if port.name != NEW_PORT)
        static_cards[key] = replace(card, footer_height=8, inputs=inputs)
    scene = replace(scene, cards=static_cards)
    page, glyphs = scene.bounds.expand(_MARGIN), dict[str, str]()
    parts = [_render_shape(Box(page, _THEME.panel), glyphs)]
    for (x, y), shapes in _iter_groups(scene):
        elements = "".join(_render_shape(shape, glyphs) for shape in shapes)
        parts.append(f'<g transform="translate({x:g} {y:g})">{elements}</g>')
    outlines = "".join(f'<path id="{name}" d="{path}"/>' for name, path in glyphs.items())
    size = f'width="{page.width:g}" height="{page.height:g}"'
    view_box = f'viewBox="{page.left:g} {page.top:g} {page.width:g} {page.height:g}"'
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    header = [f"<svg {namespaces} {size} {view_box}>", f"<defs>{outlines}</defs>"]
    return "\n".join([*header, *parts, "</svg>\n"])


def _iter_groups(scene: Scene) -> Iterator[tuple[Point, Iterable[Shape]]]:
    for note in scene.notes.values():
        yield note.rect[:2], painting.paint_note(note, False, _THEME)
    for link, route in scene.routes.items():
        colour = painting.get_type_colour(scene.get_port(link.source).type, _THEME)
        yield (0, 0), painting.paint_wire(route.waypoints, colour, 1)
    for key, card in scene.cards.items():
        yield scene.positions[key], painting.paint_card(card, None, False, 1, _THEME)


def _format_paint(fill: Colour, stroke: Colour = TRANSPARENT, thickness: float = 0) -> str:
    attributes = [
        f'{attribute}="#{bytes(colour[:3]).hex()}" {attribute}-opacity="{colour[3] / 255:.2g}"'
        if colour[3]
        else f'{attribute}="none"'
        for attribute, colour in (("fill", fill), ("stroke", stroke))
    ]
    return " ".join([*attributes, f'stroke-width="{thickness:g}"'])


def _render_shape(shape: Shape, glyphs: dict[str, str]) -> str:
    match shape:
        case Box(rect, fill, stroke, radius, thickness):
            element = f'rect x="{rect.left:g}" y="{rect.top:g}" width="{rect.width:g}"'
            element += f' height="{rect.height:g}" rx="{radius:g}"'
        case Disc((x, y), radius, fill, stroke, thickness):
            element = f'circle cx="{x:g}" cy="{y:g}" r="{radius:g}"'
        case Polygon(points, fill, stroke, thickness):
            element = f'polygon points="{_format_points(points)}"'
        case Line(points, stroke, thickness):
            element, fill = f'polyline points="{_format_points(points)}"', TRANSPARENT
        case Label():
            return _render_label(shape, glyphs)
        case _:
            raise TypeError(f"cannot render {type(shape).__name__} as SVG")
    return f"<{element} {_format_paint(fill, stroke, thickness)}/>"


def _format_points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


@cache
def _load_font(face: fonts.Face) -> TTFont:
    return TTFont(fonts.FONT_FILES[face], lazy=False)


def _render_label(label: Label, glyphs: dict[str, str]) -> str:
    font, text = _load_font(label.face), fonts.sanitize_text(label.text)
    outlines, character_map, metrics = font.getGlyphSet(), font.getBestCmap(), font["hhea"]
    scale = label.size / (metrics.ascent - metrics.descent)
    references, advance = [], 0
    for character in text:
        key = f"{label.face}-{ord(character)}"
        glyph = outlines[character_map.get(ord(character), ".notdef")]
        if key not in glyphs:
            glyph.draw(pen := SVGPathPen(outlines))
            glyphs[key] = pen.getCommands()
        references.append(f'<use xlink:href="#{key}" x="{advance}"/>')
        advance += glyph.width
    baseline = label.y + metrics.ascent * scale
    transform = f'transform="matrix({scale:g} 0 0 {-scale:g} {label.x:g} {baseline:g})"'
    escaped_text = escape("".join(filter(str.isprintable, text)))
    aria_label = "" if label.face == "icons" else f' aria-label="{escaped_text}"'
    return f"<g {transform} {_format_paint(label.colour)}{aria_label}>{''.join(references)}</g>"
