"""DEAP or iDEAP analysis of a pathway collection, and its result tables."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.pathways import Pathway, SignedPathways
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import FloatArray, RaggedArray
from cogloom.nodes.signalling.design import PatientDesign, build_design
from cogloom.nodes.signalling.null_models import GeneStatistics, build_null_model
from cogloom.nodes.signalling.options import SearchOptions
from cogloom.nodes.signalling.pathway_map import PathwayMap
from cogloom.nodes.signalling.results import (
    NUMBER,
    PATHWAY_COLUMNS,
    TEXT,
    Row,
    build_pathway_table,
    build_table,
    find_significant_pathways,
    format_genes,
    format_path_limit,
    make_row,
    select_testable_pathways,
)
from cogloom.nodes.signalling.search.scoring import PathwayScorer, Subpathway
from cogloom.nodes.signalling.search.significance import Significance, compute_significance
from cogloom.nodes.signalling.values import PathwayMaps
from cogloom.nodes.statistics.multiple_testing import adjust_p_values

_SUBPATHWAY_COLUMNS = PATHWAY_COLUMNS | {
    "subpathway_id": TEXT,
    "seed": TEXT,
    "score": NUMBER,
    "pathway_p": NUMBER,
    "path": TEXT,
    "nodes": TEXT,
    "genes": TEXT,
    "direction": TEXT,
}


@dataclass(frozen=True)
class SubpathwaySearchResult:
    pathways: pd.DataFrame
    subpathways: pd.DataFrame
    groups: GeneSets
    """The sub-pathways of the significant pathways, or of the top pathway if there is none."""
    maps: PathwayMaps


@dataclass(frozen=True)
class _PathwayResult:
    """The observed sub-pathways of one pathway."""

    pathway: Pathway
    rows: list[list[int]]
    """The row indices of each node's measured genes."""
    subpathways: list[Subpathway]

    def get_gene_rows(self, *subpathways: Subpathway) -> list[int]:
        nodes = {node for subpathway in subpathways for node in subpathway.nodes}
        return sorted({row for node in nodes for row in self.rows[node]})


def search_subpathways(
    dataset: Dataset,
    pathways: SignedPathways,
    options: SearchOptions | None = None,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> SubpathwaySearchResult:
    options = options or SearchOptions()
    design = build_design(dataset, normalise=options.normalise, reporter=reporter)
    model = build_null_model(design, options.null)
    tested, rows = select_testable_pathways(design, pathways, reporter)
    genes = [[design.get_rows(node) for node in pathway.nodes] for pathway in tested]
    # Only genes that occur in a pathway are resampled.
    used_rows = np.unique([row for nodes in genes for node in nodes for row in node]).astype(int)
    scorers = []
    for pathway, node_rows in zip(tested, genes, strict=True):
        reporter.progress(0)
        starts, items = RaggedArray.from_lists(node_rows)
        node_genes = RaggedArray(starts, np.searchsorted(used_rows, items).astype(np.uint32))
        scorers.append(PathwayScorer(pathway, node_genes, options))

    all_genes = model.compute_observed()
    observed = GeneStatistics(all_genes.effects[used_rows], all_genes.t[used_rows])
    scores = np.array([scorer.compute_scores(observed)[0] for scorer in scorers])
    progress_scale = 0.5 if options.specific else 1

    def draw_random_genes(draw_count: int) -> GeneStatistics:
        indices = rng.integers(len(design.genes), size=(len(used_rows), draw_count))
        return GeneStatistics(all_genes.effects.take(indices), all_genes.t.take(indices))

    def test_scores(resample: Callable[[int], GeneStatistics], offset: float) -> Significance:
        def report_progress(fraction: float) -> None:
            reporter.progress(offset + progress_scale * fraction)

        return compute_significance(scorers, scores, resample, options.draws, report_progress)

    p, standardised = test_scores(lambda count: model.draw_resamples(used_rows, count, rng), 0)
    p_specific = np.full(len(p), np.nan)
    if options.specific and tested:
        p_specific = test_scores(draw_random_genes, 0.5).p

    results = {}
    for index, (pathway, scorer) in enumerate(zip(tested, scorers, strict=True)):
        result = _PathwayResult(pathway, genes[index], scorer.find_subpathways(observed))
        results[pathway.id] = result
        cells = {"score": scores[index], "p": p[index], "p_specific": p_specific[index]}
        row = make_row(pathway, **cells, strength=standardised[index])
        row["path"] = pathway.format_path(result.subpathways[0].path)
        row["genes"] = format_genes(design, result.get_gene_rows(*result.subpathways))
        if scorer.longest_path < options.longest_path:
            row["note"] = format_path_limit(scorer.longest_path)
        rows.append(row)
    if truncated := [row["pathway_id"] for row in rows if "p" in row and "note" in row]:
        reporter.warn(
            f"{format_count(len(truncated), 'pathway')} with too many paths, so only shorter "
            f'paths were scored: {format_list(truncated)}. The column "note" gives the limits.'
        )
    table = build_pathway_table(rows, {"p_specific": NUMBER, "fdr_specific": NUMBER, "path": TEXT})
    table["fdr_specific"] = adjust_p_values(table["p_specific"].to_numpy())
    return _build_result(table, results, design, all_genes, dataset.positive, options, reporter)


def _build_result(
    table: pd.DataFrame,
    results: dict[str, _PathwayResult],
    design: PatientDesign,
    observed: GeneStatistics,
    positive: str,
    options: SearchOptions,
    reporter: Reporter,
) -> SubpathwaySearchResult:
    ranked = table[table["p"].notna()]
    hit_count = int((ranked["p"] <= options.threshold).sum())
    fallback = " `groups` uses the top pathway." if len(ranked) and not hit_count else ""
    reporter.note(
        f"{format_count(hit_count, 'pathway')} with p <= {options.threshold:g}.{fallback}"
    )
    if (ranked["fdr"][ranked["p"] == 1 / (options.draws + 1)] > options.threshold).any():
        reporter.note("the lowest p-value is 1 / (draws + 1); raising `draws` may lower its FDR.")
    effects, t = observed.effects[:, 0], np.abs(observed.t[:, 0])
    maps, rows, groups = [], [], []
    fdrs = ranked[["fdr", "fdr_specific"]].max(axis=1)
    for pathway_id, p, fdr in zip(ranked["pathway_id"], ranked["p"], fdrs, strict=True):
        result = results[pathway_id]
        maps.append(_build_map(result, design, effects, t, p, fdr))
        pathway_rows = _build_subpathway_rows(result, design, maps[-1])
        rows += pathway_rows
        if len(maps) <= max(hit_count, 1):
            groups += pathway_rows
    keys = "subpathway_id", "name", "members", "pathway_p"
    gene_sets = GeneSets(*([row[key] for row in groups] for key in keys))
    subpathways = build_table(rows, _SUBPATHWAY_COLUMNS)
    is_significant = find_significant_pathways(ranked, options.threshold)
    maps = [maps[index] for index in np.argsort(~is_significant, kind="stable")]
    return SubpathwaySearchResult(table, subpathways, gene_sets, PathwayMaps(maps, positive))


def _build_map(
    result: _PathwayResult,
    design: PatientDesign,
    effects: FloatArray,
    t: FloatArray,
    p: float,
    fdr: float,
) -> PathwayMap:
    means = [sum(effects[rows].tolist()) / len(rows) if rows else None for rows in result.rows]
    top_genes = [
        design.genes[max(rows, key=t.item)] if rows else node[0]
        for rows, node in zip(result.rows, result.pathway.nodes, strict=True)
    ]
    members = [subpathway.nodes for subpathway in result.subpathways if subpathway.seed is not None]
    path, directions = result.subpathways[0].path, [item.direction for item in result.subpathways]
    return PathwayMap(result.pathway, means, top_genes, members, path, p, fdr, directions)


def _build_subpathway_rows(
    result: _PathwayResult, design: PatientDesign, pathway_map: PathwayMap
) -> list[Row]:
    """Name each sub-pathway after its seed's top gene, so that ids are comparable across splits."""
    pathway, rows = result.pathway, []
    seed_counts: Counter[str] = Counter()
    for subpathway in result.subpathways:
        seed = "" if subpathway.seed is None else pathway_map.top_genes[subpathway.seed]
        seed_counts[seed] += 1
        suffix = f"/{seed}" if seed else ""
        suffix += f"/{seed_counts[seed]}" * (seed_counts[seed] > 1)
        members = [design.genes[row] for row in result.get_gene_rows(subpathway)]
        rows.append(
            make_row(
                pathway,
                subpathway_id=pathway.id + suffix,
                name=pathway.name + (f", around {seed}" if seed else ""),
                seed=seed,
                score=subpathway.score,
                direction=subpathway.direction,
                pathway_p=pathway_map.p,
                path=pathway.format_path(subpathway.path),
                nodes=", ".join(map(pathway.format_node, subpathway.nodes)),
                members=members,
                genes=", ".join(members),
            )
        )
    return rows
