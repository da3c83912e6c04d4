from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from cogloom.engine.errors import InputError
from cogloom.nodes.enrichment.term_list import parse_term_list
from cogloom.nodes.figures import export
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.plots import expression_plots, performance, table_charts, term_charts
from cogloom.nodes.plots.study_nodes import FrequencyPlot
from cogloom.nodes.plots.table_nodes import ScatterPlot
from cogloom.nodes.tables.values import Table

from helpers import results
from helpers.data import make_rng
from helpers.gallery import make_gallery
from helpers.project import make_node

NAMES = list(make_gallery(0, has_long_names=False))


def get_svg_texts(figure):
    tree = ElementTree.fromstring(figure.get_bytes("svg"))
    return [text.text for text in tree.iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture
def text_boxes(monkeypatch):
    """The bounding box and angle of each drawn text; the key None has the canvas's box."""
    boxes, draw = {}, Text.draw

    def record_text(text, renderer):
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer), text.get_rotation()
        draw(text, renderer)

    def draw_without_export(canvas, file_format):
        canvas.draw_without_rendering()
        boxes[None] = canvas.bbox.frozen()
        return b""

    monkeypatch.setattr(Text, "draw", record_text)
    monkeypatch.setattr(export, "export_canvas", draw_without_export)
    return boxes


@pytest.mark.parametrize(("term_count", "has_long_names"), [(1, False), (10, True), (300, True)])
@pytest.mark.parametrize("name", NAMES)
def test_no_text_is_clipped_or_overlaps(name, term_count, has_long_names, text_boxes):
    make_gallery(term_count, has_long_names)[name]()
    canvas = text_boxes.pop(None).padded(1)
    assert text_boxes
    assert not [text for text in text_boxes if "…" in text.get_text()]
    assert not [
        text for text, (box, _) in text_boxes.items() if canvas.count_contains(box.corners()) < 4
    ]
    upright = {
        text: box.padded(-1.5) for text, (box, angle) in text_boxes.items() if angle % 90 == 0
    }
    assert not [(a, b) for a, b in combinations(upright, 2) if upright[a].overlaps(upright[b])]


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"pca", "performance", "probabilities"}))
def test_without_a_result_a_figure_gives_the_reason(name, text_boxes):
    figure = make_gallery(0, has_long_names=False)[name]()
    assert figure.is_blank
    assert [text.get_text() for text in text_boxes if text] == [figure.caption]


def test_names_stay_text():
    names = [results.MARKUP, "$\\alpha$", "_hidden", "漢字", "a\x07b"]
    frame = pd.DataFrame({"name": names, "$x$": range(5)})
    expected = [*names[:-1], "ab", "$x$"]
    assert set(expected) <= set(get_svg_texts(table_charts.plot_bars(frame, "name", "$x$")))
    assert set(expected) <= set(
        get_svg_texts(table_charts.plot_scatter(frame, "$x$", "$x$", "name"))
    )


def test_bytes_depend_on_neither_threads_nor_the_users_matplotlib_settings():
    def draw(_):
        figure = term_charts.plot_term_bubbles(results.make_terms(3))
        return [figure.get_bytes(file_format) for file_format in ("svg", "pdf", "png")]

    expected = draw(0)
    with matplotlib.rc_context({"font.size": 30}), ThreadPoolExecutor(3) as pool:
        assert list(pool.map(draw, range(3))) == [expected] * 3
        assert matplotlib.rcParams["font.size"] == 30


def test_a_figure_is_saved_in_the_format_that_its_name_ends_in(project):
    project.write_file("t.csv", "a,b\n1,2\n3,5\n")
    nodes = {
        "read": make_node("TableReader", path="t.csv"),
        "plot": make_node("ScatterPlot", {"table": "read.table"}, x="a", y="b"),
    }
    signatures = {"svg": b"<?xml", "pdf": b"%PDF", "PNG": b"\x89PNG"}
    writers = {
        file_format: make_node("FigureWriter", {"figure": "plot.figure"}, file=f"f.{file_format}")
        for file_format in signatures
    }
    project.write_workflow(nodes | writers).run()
    assert all(
        (project.output_directory / f"f.{suffix}").read_bytes().startswith(signature)
        for suffix, signature in signatures.items()
    )
    project.write_workflow(
        nodes | {"save": make_node("FigureWriter", {"figure": "plot.figure"}, file="f.jpg")}
    )
    assert "Use the extension .svg, .pdf or .png" in project.get_check_errors()[0]


@pytest.mark.parametrize("shape", [(40, 9), (9, 40)])
def test_principal_components_are_scikit_learns(shape):
    values = make_rng().normal(size=shape)
    scores, variance_ratios = expression_plots.compute_principal_components(
        values - values.mean(axis=1, keepdims=True)
    )
    reference = PCA(2).fit(values.T)
    np.testing.assert_allclose(np.abs(scores), np.abs(reference.transform(values.T).T))
    np.testing.assert_allclose(variance_ratios, reference.explained_variance_ratio_)


def test_the_area_under_the_mean_roc_curve_is_the_mean_auc():
    splits = [(np.arange(9) < 4, make_rng(seed).random(9).round(1)) for seed in range(7)]
    x, y, area = performance.compute_mean_roc(splits)
    assert area == pytest.approx(np.mean([roc_auc_score(*split) for split in splits]))
    assert np.trapezoid(y, x) == pytest.approx(area, abs=0.002)


def test_a_volcano_counts_by_the_false_discovery_rate_and_handles_a_p_of_zero():
    table = GeneTable(
        list("abcde"), np.array([2, -1, 1, 1, np.nan]), np.array([0, 0.01, 0.045, 0.9, 0])
    )
    assert {"Up (2)", "Down (1)", "a"} <= set(get_svg_texts(expression_plots.plot_volcano(table)))
    assert {"Up (1)", "Down (1)"} <= set(
        get_svg_texts(expression_plots.plot_volcano(table, adjust=True))
    )


def test_a_caption_reports_omissions(text_boxes):
    assert "first 15 of 300 terms" in term_charts.plot_term_bubbles(results.make_terms(300)).caption
    frame = pd.DataFrame({"x": [1, np.nan, np.inf, 4]})
    assert (
        table_charts.plot_histogram(frame, "x").caption
        == "2 rows. Omitted for a missing or infinite value: 2 rows."
    )


def test_a_figure_with_too_many_genes_does_not_favour_up_regulated_ones():
    term_list_value = parse_term_list(results.make_terms(1, genes=600))
    assert (term_list_value.signs < 0)[
        term_charts.select_shared_genes(term_list_value, 40)
    ].mean() == pytest.approx(1 / 3, abs=0.15)


def test_data_sets_are_never_mixed_in_one_figure():
    pathways = results.make_study_tables(2)["pathways"].assign(dataset=["first", "second"])
    inputs = FrequencyPlot.Inputs(chosen=Table(pathways))
    with pytest.raises(InputError, match=r"first, second.*`dataset`"):
        FrequencyPlot().run(inputs, None)
    assert FrequencyPlot().options("dataset", inputs) == ["first", "second"]
    shown = get_svg_texts(FrequencyPlot(dataset="second").run(inputs, None).figure)
    assert [text for text in shown if text.startswith("Term")] == ["Term 1"]


def test_pickers_offer_numbers_where_numbers_are_needed():
    frame = pd.DataFrame({"name": ["a"], "size": [1.0]})
    plot, inputs = ScatterPlot(x="name", y="size"), ScatterPlot.Inputs(table=Table(frame))
    assert (plot.options("x", inputs), plot.options("colour", inputs)) == (
        ["size"],
        ["name", "size"],
    )
    with pytest.raises(InputError, match=r'"name".*"a".*number'):
        plot.run(inputs, None)
