"""The summaries and the methods section of a report."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from cogloom.engine.execution.provenance import ExecutedNode, Provenance
from cogloom.engine.model.catalogue import DataReference
from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.engine.plugins.registry import load_registry
from cogloom.nodes.report.methods import (
    CITATIONS,
    DATABASE_TITLES,
    describe_methods,
    format_settings,
)
from cogloom.nodes.report.overviews import make_comparison_parts, make_dataset_overview
from cogloom.nodes.report.study import summarise_study

from helpers import results

DATA = results.make_dataset(40, 3)
NODES = {
    node_type.__name__: node_type
    for family in load_registry().families.values()
    for node_type in family
}


def summarise_simulated(pathway_count=10, **study):
    summary = summarise_study(results.make_study_tables(pathway_count, **study), DATA, "pathway")
    return summary.tone, " ".join([summary.verdict, *summary.paragraphs, *summary.warnings])


@pytest.mark.parametrize(
    ("study", "tone", "expected_text"),
    [
        ({"auc": 0.95}, "positive", "“tumour” and “normal” can be discriminated well"),
        ({"auc": 0.8}, "positive", "fairly well"),
        ({"auc": 0.735}, "inconclusive", "only borderline evidence"),
        ({"auc": 0.7}, "negative", "0.26 to 0.74, and the observed AUC lies within"),
        ({"auc": 0.2}, "negative", "lies below that range"),
        (
            {"auc": 0.76, "exact_count": 19},
            "negative",
            "whole study on 19 permutations gives p = 0.15",
        ),
        (
            {"approximate_count": 0, "exact_count": 99},
            "positive",
            "on 99 permutations gives p = 0.01",
        ),
        ({"approximate_count": 0}, "inconclusive", "no permutation test"),
        ({"approximate_count": 9, "exact_count": 9}, "inconclusive", "no permutation test"),
        ({"gain": 0.1}, "positive", "the pathways improve accuracy"),
        ({"gain": -0.1}, "positive", "the pathways reduce accuracy"),
        ({"gain": 0.01}, "positive", "do not significantly improve"),
        ({"splits": 3}, "positive", "With only 3 splits"),
    ],
)
def test_the_summary_claims_no_more_than_the_evidence(study, tone, expected_text):
    actual_tone, text = summarise_simulated(**study)
    assert actual_tone == tone
    assert expected_text in text
    assert "nan" not in text


@pytest.mark.parametrize("pathway_count", [0, 10])
def test_without_evidence_no_pathway_or_gene_is_named(pathway_count):
    _, text = summarise_simulated(pathway_count, auc=0.5)
    assert text.startswith("This study found no evidence that")
    assert "Term" not in text
    assert "GENE" not in text


def test_the_genes_named_are_frequent_and_significant():
    # The first 13 are in half of the splits, and p falls down the table.
    _, text = summarise_simulated(30)
    assert "GENE11, GENE9 and GENE7 (higher in “tumour”); GENE12, GENE10 and GENE8 (lower" in text


def stack_studies(column, **aucs):
    studies = {label: results.make_study_tables(2, auc=auc) for label, auc in aucs.items()}
    return [
        pd.concat([study[name].assign(**{column: label}) for label, study in studies.items()])
        for name in ("headline", "chance")
    ]


def test_an_overview_names_the_data_sets_without_evidence():
    summary = make_dataset_overview(*stack_studies("dataset", a=0.9, b=0.5, c=0.95))[0]
    assert summary.verdict.startswith("In 2 of 3 data sets")
    assert summary.paragraphs[0] == "No evidence: b."


@pytest.mark.parametrize(
    ("aucs", "low", "verdict"),
    [
        ((0.9, 0.8), 0.01, "a has the highest"),
        ((0.9, 0.8), -0.01, "No method is significantly"),
        ((0.6, 0.5), 0.01, "found no evidence"),
    ],
)
def test_a_method_wins_only_by_a_significant_difference(aucs, low, verdict):
    pair = {"method": "a", "other": "b", "difference": 0.1, "low": low, "high": 0.2}
    tables = *stack_studies("method", a=aucs[0], b=aucs[1]), pd.DataFrame([pair])
    (section,) = make_comparison_parts(*(table.assign(dataset="d") for table in tables))
    assert verdict in section.parts[0].verdict


def make_provenance(*nodes, references=()):
    return Provenance("w", "", {}, 7, {"cogloom": "1"}, {}, references, nodes, [], "")


def make_used_node(node_type, **settings):
    defaults = {name: field.default for name, field in NODES[node_type].model_fields.items()}
    node = NODES[node_type].model_construct(**defaults | settings)
    return ExecutedNode("", node_type, defaults | settings, list(node.describe_method()))


def test_every_sentence_fits_its_nodes_settings_and_every_paper_is_cited():
    nodes = [make_used_node(name) for name in NODES if not name.endswith("Reader")]
    nodes += [
        make_used_node("PathfindR", search="annealing"),
        make_used_node("ClusterTerms", method="fuzzy"),
    ]
    text = describe_methods(make_provenance(*nodes)).paragraphs[0] + " ".join(
        DATABASE_TITLES.values()
    )
    assert [key for key in CITATIONS if key not in text] == []


def test_methods_give_real_settings_and_releases_but_no_directories():
    nodes = (
        make_used_node("NetworkReader", path=Path("biogrid")),
        make_used_node("GmtReader", path=Path("/home/someone/kegg.gmt")),
        make_used_node("PathfindR", search="genetic", population=50, adjustment="fdr"),
        make_used_node("FitPredict"),
    )
    provenance = make_provenance(
        *nodes, references=[DataReference("NetworkReader", "biogrid", "4.4.232", "")]
    )
    (text,), references = describe_methods(provenance)
    for expected_text in (
        "seed 7",
        "release 4.4.232",
        "from kegg.gmt",
        "population of 50",
        "FDR",
        "forest",
    ):
        assert expected_text in text
    assert [reference.split()[0] for reference in references] == ["Oughtred", "Ulgen", "Breiman"]
    assert "someone" not in text + str(format_settings(provenance))


def test_a_plug_in_sentence_brings_its_own_citation():
    sentence = MethodsSentence(
        MethodsStage.MODEL, "See Example 2020.", {"Example 2020": "A title."}
    )
    methods = describe_methods(make_provenance(ExecutedNode("", "PlugIn", {}, [sentence])))
    assert methods.paragraphs[0].endswith("See Example 2020.")
    assert methods.references == ["Example 2020. A title."]


def test_compared_methods_each_have_a_paragraph():
    svm = replace(
        make_used_node("Classifier", method="svm"), location="each/method/svm-rce/classifier"
    )
    provenance = replace(
        make_provenance(make_used_node("ShuffleLabels"), svm),
        parameters={"methods": "cognet, SVM-RCE"},
    )
    shared, specific = describe_methods(provenance).paragraphs
    assert shared.endswith("randomly permuted.")
    assert specific.startswith("svm-rce: The classifier was a linear")
