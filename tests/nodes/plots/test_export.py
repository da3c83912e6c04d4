import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from cogloom.engine.errors import InputError
from cogloom.engine.plots import Boxes
from cogloom.engine.views import FigureOptions
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.figures import export, rendering
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.plots import expression_plots, heat_maps, network_plots

from helpers import results
from helpers.data import make_rng
from helpers.project import make_node


def get_texts(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


@pytest.fixture
def exported_formats(monkeypatch):
    formats, export_canvas = [], export.export_canvas

    def record_format(canvas, file_format):
        formats.append(file_format)
        return export_canvas(canvas, file_format)

    monkeypatch.setattr(export, "export_canvas", record_format)
    return formats


@pytest.mark.parametrize(
    ("plot", "settings"), [("ScatterPlot", {"x": "a", "y": "b"}), ("Histogram", {"value": "a"})]
)
def test_a_format_is_drawn_on_request_at_its_size_and_then_cached(
    project, exported_formats, plot, settings
):
    project.write_file("t.csv", "a,b\n1,2\n3,5\n")
    source = {"figure": "plot.figure"}
    nodes = {
        "read": make_node("TableReader", path="t.csv"),
        "plot": make_node(plot, {"table": "read.table"}, **settings),
        "png": make_node("FigureWriter", source, file="f.png", width=3, height=2, dpi=300),
        "svg": make_node("FigureWriter", source, file="f.svg", title="Figure 1"),
    }
    project.write_workflow(nodes).run()
    png = (project.output_directory / "f.png").read_bytes()
    assert Image.open(io.BytesIO(png)).size == (900, 600)
    assert "Figure 1" in get_texts((project.output_directory / "f.svg").read_bytes())
    assert sorted(exported_formats) == ["png", "svg", "svg"]
    project.run()
    assert len(exported_formats) == 3
    assert (project.output_directory / "f.png").read_bytes() == png


def test_a_plain_matplotlib_figure_has_all_formats_but_a_fixed_size():
    canvas = rendering.Canvas()
    canvas.subplots().plot([1, 2])
    figure = rendering.render_canvas(canvas)
    assert figure.get_bytes("pdf").startswith(b"%PDF")
    with pytest.raises(InputError, match="`width`"):
        figure.get_bytes("png", FigureOptions(width=3))


def test_requested_genes_are_labelled_even_in_a_dense_region():
    change = make_rng().normal(size=900)
    table = GeneTable(results.make_gene_names(900), change, make_rng(1).random(900))
    central = table.genes[np.argmin(np.abs(change) + np.abs(table.p - 0.5))]
    figure = expression_plots.plot_volcano(table, label_genes=[central.lower(), "ABSENT"])
    assert central in get_texts(figure.get_bytes("svg"))
    assert "ABSENT" in figure.caption
    assert "GENE7" in get_texts(figure.get_bytes("svg", FigureOptions(labels=["GENE7"])))


def test_samples_are_coloured_by_any_annotation():
    annotations = {"batch": list("ab") * 5, "age": [str(20 + index) for index in range(10)]}
    names = [f"S{index}" for index in range(10)]
    matrix = Expression(
        make_rng().normal(size=(10, 4)), names, list("ABCD"), annotations=annotations
    )
    data = Dataset(matrix, np.arange(10), np.arange(10) < 5, np.arange(10), "case", "control")
    by_batch = expression_plots.plot_pca(data, colour="batch").source
    members = {mark.colour: set(mark.items.details["batch"]) for mark in by_batch.marks}
    assert members == {entry.colour: {entry.label} for entry in by_batch.legend}
    assert expression_plots.plot_pca(data, colour="age").source.colour_scale.limits == (20, 29)
    figure = heat_maps.plot_expression_heat_map(data, annotations=["batch", "age"])
    assert {"batch: a", "batch: b", "age: 29"} <= get_texts(figure.get_bytes("svg"))
    strip = [mark for mark in figure.source.marks if isinstance(mark, Boxes)][1]
    assert len(set(zip(strip.colour, strip.items.details["batch"], strict=True))) == 2


def test_a_dense_network_is_thinned_but_stays_connected():
    edges = np.column_stack(np.triu_indices(20, 1))
    backbone = network_plots.select_backbone(np.vstack([edges, [[0, 20]]]), 21)
    assert len(backbone) < 2 * 21
    assert pd.unique(backbone.ravel()).size == 21
