"""Simulated results of any size, with ordinary names or with long names that contain markup."""

import io

import networkx as nx
import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.evaluation.conclusions import draw_conclusion
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.genes.networks import build_network
from cogloom.nodes.tables.values import Table

from helpers.data import make_rng

MARKUP = "=<b>'$x$'&\"y\""
LONG_NAME = "Antigen Processing and Presentation of Exogenous Peptide Antigen via MHC Class I, " * 2


def make_name(prefix, number, has_long_names=False):
    if not has_long_names:
        return f"{prefix}{number}"
    return (
        f"{MARKUP} {LONG_NAME.upper() if number % 2 else LONG_NAME}{number}"
        if prefix == "Term "
        else f"=<b>$x$ENSG0000014151{number}"
    )


def make_gene_names(count, has_long_names=False):
    return [make_name("GENE", number, has_long_names) for number in range(count)]


def make_terms(count, genes=None, has_long_names=False, seed=0):
    """Return a table in pathfindR's columns. Each term takes most genes from one gene block."""
    generator, names = make_rng(seed), make_gene_names(genes or 10 + 3 * count, has_long_names)
    themes, rows = np.array_split(np.arange(len(names)), 1 + count // 8), []
    for number, p in enumerate(np.sort(10 ** -generator.uniform(1.4, 14, count))):
        theme = themes[generator.integers(len(themes))]
        values = {
            *generator.choice(theme, generator.integers(2, 2 * len(theme))),
            generator.integers(len(names)),
        }
        up, down = (
            [names[gene] for gene in sorted(values) if (gene % 3 == 0) == side] for side in (0, 1)
        )
        description = make_name("Term ", number, has_long_names)
        rows.append(
            (f"T{number}", description, generator.uniform(1, 6), p, *map(", ".join, (up, down)))
        )
    columns = "ID Term_Description Fold_Enrichment lowest_p Up_regulated Down_regulated"
    return pd.DataFrame(rows, columns=columns.split()).astype({"lowest_p": float})


def make_dataset(count, genes, has_long_names=False):
    is_positive = np.arange(count) % 2 == 0
    values = make_rng().normal(8, 1, (count, genes)) + np.outer(
        is_positive, make_rng(1).normal(size=genes)
    )
    names = [make_name("S", number, has_long_names) for number in range(count)]
    matrix = Expression(values, names, make_gene_names(genes, has_long_names))
    classes = (
        (f"{MARKUP} {LONG_NAME}a", f"_{LONG_NAME}b") if has_long_names else ("tumour", "normal")
    )
    return Dataset(matrix, np.arange(count), is_positive, np.arange(count), *classes)


def make_subnetworks(size, has_long_names=False):
    """Return one subnetwork of `size` genes (none for 0), and its network."""
    names, graph = (
        make_gene_names(max(size, 2), has_long_names),
        nx.barabasi_albert_graph(max(size, 2), 1 + size // 9, 0),
    )
    network = build_network(*([names[edge[end]] for edge in graph.edges] for end in (0, 1)))
    table = pd.DataFrame({"gene": names, "change": make_rng().normal(size=len(names)), "p": 0.01})
    subnetworks = SubnetworkSets(["s"], ["s"], [names], scores=[9.5], significant=Table(table[1:]))
    return subnetworks if size else SubnetworkSets(
        [], [], [], significant=Table(table[:0])
    ), network


def make_study_tables(
    count, has_long_names=False, auc=0.9, splits=20, approximate_count=99, exact_count=0, gain=0.0
):
    """Return the tables of a study that tested the top 1 to `count` pathways."""
    top, generator = np.arange(1, max(count, 1) + 1), make_rng()
    aucs = auc - 0.1 * (1 - top / top[-1]) ** 2
    null_aucs = np.linspace(0.25, 0.75, approximate_count), np.linspace(0.2, 0.8, exact_count)
    p = [
        (1 + (values >= auc).sum()) / (1 + len(values)) if len(values) else np.nan
        for values in null_aucs
    ]
    low, high = np.quantile(null_aucs[0], [0.025, 0.975]) if approximate_count else (np.nan, np.nan)
    performance = pd.DataFrame(
        {"top": top, "splits": splits, "genes": 25.0 * top * bool(count)}
    ).assign(
        genes_sd=4.0 * bool(count),
        auc=aucs,
        auc_low=aucs - 0.1,
        auc_high=np.minimum(aucs + 0.08, 1),
        baseline_auc=aucs - gain,
        gain_low=gain - 0.03,
        gain_high=gain + 0.03,
        chance_low=low,
        chance_high=high,
        chance_p=p[0],
        p=p[1],
        stability=0.5,
    )
    conclusion = draw_conclusion(
        p=p[1] if exact_count >= 19 else p[0] if approximate_count >= 19 else np.nan,
        min_p=1e-6,
        unstratified_min_p=1e-6,
        confounders=[],
        auc_low=auc - 0.1,
        is_marginal=exact_count < 19 and auc <= high,
    )
    performance = performance.assign(**conclusion)
    positive = np.arange(8 * splits) % 2 == 0
    predictions = pd.DataFrame({"split": np.arange(8 * splits) // 8, "positive": positive})
    for column in ("probability", "baseline_probability"):
        predictions[column] = (generator.random(len(positive)) + (auc - 0.5) * positive).round(1)
    ranked = pd.DataFrame({"rank": top[:count], "frequency": 0.95 ** top[:count]})
    return {
        "headline": performance.tail(1),
        "performance": performance,
        "predictions": predictions,
        "chance": pd.DataFrame(
            {
                "kind": ["approximate"] * approximate_count + ["exact"] * exact_count,
                "auc": np.concatenate(null_aucs),
            }
        ),
        "pathways": ranked.assign(
            pathway_name=[make_name("Term ", index, has_long_names) for index in range(count)]
        ),
        "genes": ranked.assign(
            gene=make_gene_names(count, has_long_names),
            log_fc=(-1.0) ** top[:count],
            p=0.01 / top[:count],
            fdr=0.04 / top[:count],
        ),
    }


def read_sheets(content):
    """Return a workbook's sheets by name, without type conversion."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }
    return {name: pd.DataFrame(values[1:], columns=values[0]) for name, values in rows.items()}
