"""Reports written by workflows and opened in a browser."""

from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from cogloom.engine.execution.runner import run_plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.storage.loader import open_workflow
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.figures import export

from helpers.browser import open_chromium, open_page
from helpers.data import simulate_small_study, write_study
from helpers.project import Project, make_loop, make_node
from helpers.results import read_sheets

NAME = "=<b>\"$x$\" & 'y'</script><img src=missing.png>"


def run_workflow(project, workflow, **parameters):
    plan = make_plan(open_workflow(workflow), parameters)
    return run_plan(
        plan, project.output_directory, cache_directory=project.cache_directory, worker_count=2
    )


@pytest.fixture(scope="module")
def browser():
    with open_chromium() as driver:
        yield driver


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """CogNet on simulated data, whose pathways and positive class have names full of markup."""
    project = Project(tmp_path_factory.mktemp("study"))
    parameters = write_study(project) | {"positive": NAME, "chance_shuffles": 39}
    parameters["gene_sets"].write_text(
        parameters["gene_sets"].read_text().replace("Simulated", NAME)
    )
    table = simulate_small_study().table.replace({"class": {"pos": NAME}})
    project.write_file("data/first.csv", table.to_csv(index=False))
    run_workflow(project, "cognet", **parameters)
    return project, parameters


def get_texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())"
    return browser.execute_script(script, selector)


def test_the_cognet_report_is_small_and_self_contained(study, browser):
    page = study[0].output_directory / "report.html"
    assert open_page(browser, page) == ([], [page.as_uri()])
    widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
    assert len(widths) >= 4
    assert all(widths)
    assert page.stat().st_size < 1_000_000
    assert browser.execute_script("return document.body.scrollWidth <= window.innerWidth")


def test_the_report_starts_with_the_summary_and_ends_with_the_command(study, browser):
    project, _ = study
    open_page(browser, project.output_directory / "report.html")
    summary, footer = get_texts(browser, "main > :first-child")[0], get_texts(browser, "footer")[0]
    row = project.read_table("performance.csv").iloc[-1]
    assert f"mean AUC over 4 splits was {row['auc']:.2f}" in summary
    assert f"{row['chance_low']:.2f} to {row['chance_high']:.2f}, and the observed" in summary
    assert "planted" in summary
    assert "With only 4 splits" in get_texts(browser, "aside")[0]
    for fact in (
        "is positive",
        "scale detected: log",
        "of those in the network",
        "in 2 iterations",
    ):
        assert fact in footer
    assert "39 label permutations" in footer
    assert "Yousef et al. 2021. CogNet" in footer
    assert get_texts(browser, "pre")[0].startswith("cogloom run cognet --set")


def test_names_stay_text_on_the_page_and_in_the_workbook(study, browser):
    project, _ = study
    open_page(browser, project.output_directory / "report.html")
    assert get_texts(browser, "tbody td")[1].startswith(NAME)
    assert not get_texts(browser, "td b, .summary b, .facts b, td img")
    sheets = read_sheets((project.output_directory / "tables.xlsx").read_bytes())
    assert list(sheets) == ["Pathways", "Genes", "Performance"]
    assert sheets["Pathways"]["pathway_name"].str.startswith(NAME).all()
    pd.testing.assert_series_equal(sheets["Genes"]["p"], project.read_table("genes.csv")["p"])


def test_a_cached_rerun_draws_nothing_and_writes_the_same_page(study, monkeypatch):
    project, parameters = study
    before = {
        name: (project.output_directory / name).read_bytes()
        for name in ("report.html", "tables.xlsx")
    }
    monkeypatch.setattr(export, "export_canvas", None)
    run_workflow(project, "cognet", **parameters)
    assert {name: (project.output_directory / name).read_bytes() for name in before} == before


def test_tables_sort_by_value_with_empty_cells_last(project, browser):
    rows = ["G10,0.5", "g2,3e-14", "G1,", "G3,0.50001", *(f"H{n},{n}" for n in range(1, 17))]
    project.write_file("t.csv", "\n".join(["gene,p", *rows]))
    nodes = {
        "read": make_node("TableReader", path="t.csv"),
        "table": make_node("ReportTable", {"table": "read.table"}),
        "write": make_node("ReportWriter", {"report": "table.report"}),
    }
    project.write_workflow(nodes).run()
    open_page(browser, project.output_directory / "report.html")
    by_gene, by_p = browser.find_elements("css selector", "th button")

    def click_and_get_genes(button):
        button.click()
        return get_texts(browser, "td:first-child")

    assert click_and_get_genes(by_p) == ["g2", "G10", "G3", *(f"H{n}" for n in range(1, 17)), "G1"]
    assert click_and_get_genes(by_p)[-4:] == ["G3", "G10", "g2", "G1"]
    assert click_and_get_genes(by_gene)[:4] == ["G1", "g2", "G3", "G10"]
    last = browser.find_elements("css selector", "tbody tr")[-1]
    assert not last.is_displayed()
    browser.find_element("css selector", ".rows button").click()
    assert last.is_displayed()


def test_a_loop_makes_sections_and_each_keeps_its_own_notes(project, browser):
    for name, pairs in {"a": 3, "b": 4}.items():
        rows = (f"pos,{n}.5,1\nneg,{n}.1,2\n" for n in range(pairs))
        project.write_file(f"data/{name}.csv", "class,G1,G2\n" + "".join(rows))
    body = {
        "read": make_node("TableReader", {"path": "$item"}),
        "classes": make_node("ChooseClasses", {"table": "read.table"}),
        "log": make_node("LogScale", {"data": "classes.data"}),
        "test": make_node("TTest", {"data": "log.data"}),
        "table": make_node(
            "ReportTable", {"table": "test.genes"}, title="Genes", columns="P, gene"
        ),
    }
    nodes = {
        "files": make_node("ListFiles", path="data"),
        "each": make_loop(
            "ForEach", body, {"report": "table.report"}, {"items": "files.paths"}, column="set"
        ),
        "text": make_node("ReportText", heading=NAME, text="One.\n\nTwo."),
        "join": make_node("JoinReports", {"first": "text.report", "second": "each.report"}),
        "write": {"use": "report-write", "in": {"report": "join.report"}},
    }
    project.write_workflow(nodes).run()
    open_page(browser, project.output_directory / "report.html")
    assert get_texts(browser, "main > h2, main > p") == [NAME, "One.", "Two."]
    assert get_texts(browser, "nav a") == get_texts(browser, ".chapter") == ["a", "b"]
    first, second = get_texts(browser, "section")
    assert get_texts(browser, "#section-1 th") == ["p", "gene"]
    assert '3 "pos"' in first
    assert '4 "pos"' in second
    assert '4 "pos"' not in first
    sheet = read_sheets((project.output_directory / "tables.xlsx").read_bytes())["Genes"]
    assert (sheet["set"] + sheet["gene"]).tolist() == ["aG1", "aG2", "bG1", "bG2"]


@pytest.mark.parametrize(("threshold", "verdict"), [(0.05, "enriched, led by"), (1e-99, "No term")])
def test_pathfindr_writes_its_report_and_subnetworks(project, browser, threshold, verdict):
    parameters = write_study(project)
    tested = run_t_test(choose_classes(simulate_small_study().table))
    genes = project.write_file("genes.csv", tested.drop(columns="fdr").to_csv(index=False))
    files = {name: parameters[name] for name in ("network", "gene_sets")}
    run_workflow(
        project, "pathfindr", genes=genes, input_threshold=threshold, iterations=2, **files
    )
    assert open_page(browser, project.output_directory / "report.html")[0] == []
    assert verdict in get_texts(browser, ".verdict")[0]

    graph = nx.read_graphml(project.output_directory / "subnetworks.graphml")
    assert bool(graph) == bool(get_texts(browser, "figure")) == (threshold == 0.05)
    names, p = dict(graph.nodes("name")), tested.set_index("gene")["p"]
    known_edges = {tuple(line.split()[::2]) for line in files["network"].read_text().splitlines()}
    assert {(names[a], names[b]) for a, b in graph.edges} <= known_edges
    for _, gene in graph.nodes.items():
        assert gene["significant"] == (p[gene["name"]] <= threshold)
        assert gene.get("p") == (pytest.approx(p[gene["name"]]) if gene["significant"] else None)


def test_the_manuals_example_runs(project):
    write_study(project)
    manual = (Path(__file__).parents[2] / "docs/figures.md").read_text(encoding="utf-8")
    project.write_file("flow.json", manual.split("```jsonc")[1].split("```")[0])
    project.run()
    assert (project.output_directory / "report.html").read_text(encoding="utf-8").count(
        "<figure"
    ) == 2
    assert (project.output_directory / "pca.pdf").exists()
