import numpy as np
import pytest

from cogloom.engine.plots import Boxes, Items, Plot
from cogloom.engine.views import FigureOptions
from cogloom.gui.graphics.shapes import LEFT_BUTTON, RIGHT_BUTTON, Disc, Pointer
from cogloom.gui.viewers.pages import Page
from cogloom.gui.viewers.plot_controller import PlotController
from cogloom.gui.viewers.selection import SharedSelection, ValueOrigin
from cogloom.nodes.figures.rendering import render_plot
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.plots.expression_plots import plot_volcano
from cogloom.nodes.plots.heat_maps import plot_expression_heat_map

from helpers import results

ORIGIN = ValueOrigin((), ["test.genes"])
CHANGES = {"GENE0": 3.0, "GENE1": -2.0, "GENE2": 1.0, "GENE10": 0.1}


def open_plot(figure, selection, origin=ORIGIN):
    controller = PlotController(Page(figure.make_view("")).content, selection, origin)
    render_view(controller)
    return controller


def render_view(controller):
    limits = dict(zip(("x_limits", "y_limits"), controller.limits or (), strict=False))
    raster = controller.index.figure.rasterize(FigureOptions(width=5, height=4, dpi=200, **limits))
    controller.set_raster(raster, (500, 400), is_complete=not limits)
    return raster


def drag(controller, start, end, button=LEFT_BUTTON, shift=False):
    buttons = frozenset([button])
    controller.handle_pointer(Pointer(start, True, buttons, buttons))
    controller.handle_pointer(Pointer(end, True, buttons))
    controller.handle_pointer(Pointer(end, True, shift=shift))


def click(controller, point, shift=False):
    position = controller.to_screen(*point)
    drag(controller, position, position, shift=shift)


@pytest.fixture(scope="module")
def volcano_figure():
    p = np.array([1e-4, 1e-3, 1e-2, 0.5])
    return plot_volcano(GeneTable(list(CHANGES), np.array(list(CHANGES.values())), p))


@pytest.fixture
def volcano(volcano_figure):
    return open_plot(volcano_figure, SharedSelection())


def test_the_tooltip_names_the_point_that_is_drawn_under_the_pointer(volcano):
    x, y = position = volcano.to_screen(3, 4)
    red, _, blue, _ = render_view(volcano).pixels[round(2 * y), round(2 * x)].tolist()
    assert red > blue + 100
    volcano.handle_pointer(Pointer((x + 3, y), True))
    assert volcano.get_tooltip(position).split("\n") == [
        "GENE0",
        "log₂ fold change: 3",
        "p: 0.0001",
    ]
    volcano.handle_pointer(Pointer((x - 40, y), True))
    assert volcano.get_tooltip(position) == ""


def test_click_box_and_search_select_points(volcano):
    click(volcano, (3, 4))
    click(volcano, (-2, 3), shift=True)
    assert volcano.selection.current.names == ["GENE0", "GENE1"]
    drag(volcano, volcano.to_screen(0.5, 1), volcano.to_screen(3.5, 4.2))
    assert set(volcano.selection.current.names) == {"GENE0", "GENE2"}
    click(volcano, (-3, 1))
    assert not volcano.selection.current.names
    volcano.search("gene1")
    assert volcano.selection.current.names == ["GENE1"]
    volcano.search("ne1")
    assert set(volcano.selection.current.names) == {"GENE1", "GENE10"}


def test_a_selection_is_not_extended_from_other_data(volcano, volcano_figure):
    other = open_plot(volcano_figure, volcano.selection, ValueOrigin((), ["train.genes"]))
    click(volcano, (3, 4))
    click(other, (-2, 3), shift=True)
    assert other.selection.current.names == ["GENE1"]
    assert other.selection.current.origin.wires == ["train.genes"]


def test_zoom_keeps_the_point_under_the_pointer_and_can_be_limited_to_one_axis(volcano):
    position = volcano.to_screen(1, 2)
    volcano.handle_pointer(Pointer(position, True, wheel_steps=3))
    assert np.ptp(render_view(volcano).x_limits) < 3.75
    assert volcano.to_screen(1, 2) == pytest.approx(position, abs=10)
    drag(volcano, (200, 200), (230, 200), RIGHT_BUTTON)
    render_view(volcano)
    assert volcano.to_screen(1, 2)[0] == pytest.approx(position[0] + 30, abs=10)
    volcano.handle_pointer(Pointer(position, True, wheel_steps=-4))
    assert volcano.limits is None
    volcano.handle_pointer(Pointer((250, volcano.area.bottom + 10), True, wheel_steps=1))
    assert np.ptp(volcano.limits, axis=1) == pytest.approx([7.5 / 1.35, 4.32])


def test_a_heat_map_row_is_highlighted_in_the_volcano_plot(volcano):
    figure = plot_expression_heat_map(results.make_dataset(6, 11), list(CHANGES))
    heat_map, cells = open_plot(figure, volcano.selection), figure.source.marks[0]
    click(heat_map, (2, 1))
    gene, tooltip = cells.rows.names[1], heat_map.get_tooltip(heat_map.to_screen(2, 1))
    assert tooltip.split("\n")[:3] == [
        gene,
        f"z-score: {cells.values[1, 2]:.2f}",
        cells.columns.names[2],
    ]
    (marker,) = (shape for shape in volcano.paint_selection() if isinstance(shape, Disc))
    assert volcano.to_data(marker.centre)[0] == pytest.approx(CHANGES[gene])


def test_a_node_of_several_genes_selects_them_all(volcano):
    items = Items("gene", ["complex", "single"], members=[["GENE0", "GENE2"], ["GENE1"]])
    boxes = Boxes(np.arange(2.0), np.zeros(2), 0.5, 0.5, "#FFFFFF", items=items)
    diagram = open_plot(render_plot(Plot([boxes], (3, 3)), ""), volcano.selection)
    click(diagram, (0.2, 0.2))
    assert volcano.selection.current.names == ["GENE0", "GENE2"]
    click(volcano, (1, 2))
    assert diagram.index.layers[0].find_selected(diagram.selection.current).tolist() == [0]
