"""Charts of enriched terms."""

from collections import Counter

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Rectangle

from cogloom.nodes.enrichment.clustering import compute_kappa
from cogloom.nodes.enrichment.term_list import TermList, has_calibrated_p, has_fdr, parse_term_list
from cogloom.nodes.figures import elements
from cogloom.nodes.figures.elements import (
    MINUS_LOG_LABEL,
    NO_TERMS_MESSAGE,
    compute_minus_log10,
    describe_truncation,
    label_rows,
)
from cogloom.nodes.figures.rendering import Canvas, Caption, draw_placeholder, render_as_figure
from cogloom.nodes.figures.style import (
    BLUE,
    DIRECTIONS,
    INK,
    ORANGE,
    PALE,
    ROW_HEIGHT,
    WIDTH,
)
from cogloom.nodes.kernels.arrays import IntArray
from cogloom.nodes.plots.study_tables import get_numbers, get_texts

NO_GENES_MESSAGE = "The terms contain no significant gene."
_MAX_GENES, _MAX_INTERSECTIONS, _MAX_CLUSTER_TERMS = 40, 24, 4


@render_as_figure
def plot_term_bubbles(canvas: Canvas, frame: pd.DataFrame, max_terms: int = 15) -> Caption:
    title, p_label = "Top enriched terms", "FDR" if has_fdr(frame) else "adjusted p"
    if not has_calibrated_p(frame):
        title, p_label = "Top candidate terms", "subnetwork p"
    all_terms = parse_term_list(frame)
    terms = all_terms.head(max_terms)
    if not len(terms):
        return draw_placeholder(canvas, title, NO_TERMS_MESSAGE)
    fold, minus_log_p = (
        get_numbers(frame, "Fold_Enrichment")[terms.rows],
        compute_minus_log10(terms.p),
    )
    genes = np.array([len(terms.get_genes(term)) for term in range(len(terms))])
    canvas.set_size_inches(WIDTH, max(0.9 + 1.15 * ROW_HEIGHT * len(terms), 1.9))
    axes, area = canvas.subplots(), 170 / max(genes.max(), 5)
    scale = Normalize(0, max(minus_log_p.max(), 2))
    sizes = np.maximum(area * genes, 4)
    bubbles = axes.scatter(
        fold, range(len(terms)), sizes, minus_log_p, cmap="viridis_r", norm=scale
    )
    bubbles.set(edgecolor=INK, linewidth=0.4, clip_on=False, in_layout=False)
    label_rows(axes, terms.names, 50)
    axes.set(xlabel="Fold enrichment", xlim=(0, 1.12 * np.nanmax([*fold, 1])))
    axes.grid(axis="y")
    elements.add_reference_line(axes, x=1)
    elements.add_colour_bar(canvas, bubbles, f"{MINUS_LOG_LABEL} {p_label}", axes)
    legend_counts = np.unique(np.quantile(genes, [0, 0.5, 1], method="nearest")).tolist()
    markers = {
        f"{value:,} gene{'s' * (value != 1)}": elements.make_marker(
            PALE, ms=max(area * value, 4) ** 0.5, mec=INK, mew=0.4
        )
        for value in legend_counts
    }
    elements.add_legend(canvas, markers)
    text = (
        f"Sorted by {p_label}. Fold enrichment is a term's proportion of the significant "
        "genes over its proportion of all genes. Bubble area is the number of significant genes."
    )
    return Caption(title, text + describe_truncation(len(terms), len(all_terms), "terms"))


def select_shared_genes(terms: TermList, max_genes: int) -> IntArray:
    """Select genes round-robin over the terms, preferring genes that occur in many terms."""
    names, is_member = terms.membership
    # Ties are broken by name: the table's order would favour up-regulated genes.
    by_term_count = np.lexsort((np.array(names), -is_member.sum(axis=0)))
    rank_in_term = np.where(
        is_member[:, by_term_count], is_member[:, by_term_count].cumsum(axis=1), np.inf
    ).min(axis=0)
    return np.sort(by_term_count[np.argsort(rank_in_term, kind="stable")[:max_genes]])


def describe_omissions(terms: TermList, all_terms: TermList, genes: IntArray) -> str:
    gene_count = len(terms.membership[0])
    gene_note = f" Of their {gene_count:,} genes, {len(genes)} are shown, shared genes first." * (
        len(genes) < gene_count
    )
    return describe_truncation(len(terms), len(all_terms), "terms") + gene_note


@render_as_figure
def plot_term_gene_heat_map(canvas: Canvas, frame: pd.DataFrame, max_terms: int = 10) -> Caption:
    title, all_terms = "Term-gene membership", parse_term_list(frame)
    terms = all_terms.head(max_terms)
    names, is_member = terms.membership
    if not names:
        return draw_placeholder(canvas, title, NO_GENES_MESSAGE if len(terms) else NO_TERMS_MESSAGE)
    genes = select_shared_genes(terms, _MAX_GENES)
    genes = genes[np.lexsort(~is_member[::-1, genes])]
    labels = elements.estimate_label_inches([names[gene] for gene in genes])
    canvas.set_size_inches(WIDTH, 0.5 + labels + 0.18 * len(terms))
    axes = canvas.subplots()
    cells = is_member[:, genes] * (2 + terms.signs[genes])
    edges = np.arange(len(genes) + 1) - 0.5, np.arange(len(terms) + 1) - 0.5
    colours = ListedColormap(["#F1F1F1", *(DIRECTIONS[sign][1] for sign in (-1, 0, 1))])
    axes.pcolormesh(*edges, cells, cmap=colours, vmin=0, vmax=3, edgecolor="white", linewidth=0.6)
    label_rows(axes, terms.names, 36, 7.5)
    elements.label_columns(axes, [names[gene] for gene in genes])
    axes.set_xlim(-0.5, max(len(genes), 20) - 0.5)
    axes.spines[:].set_visible(False)
    elements.add_legend(canvas, elements.make_direction_markers(terms.signs[genes], "s"))
    text = "Terms that share their significant genes are not independent findings."
    return Caption(title, text + describe_omissions(terms, all_terms, genes))


@render_as_figure
def plot_upset(canvas: Canvas, frame: pd.DataFrame, max_terms: int = 10) -> Caption:
    title, all_terms = "Intersections of the terms' genes", parse_term_list(frame)
    terms = all_terms.head(max_terms)
    intersections = Counter(map(tuple, terms.membership[1].T.tolist()))
    if not intersections:
        return draw_placeholder(canvas, title, NO_GENES_MESSAGE if len(terms) else NO_TERMS_MESSAGE)
    patterns, sizes = zip(*intersections.most_common(_MAX_INTERSECTIONS), strict=True)
    in_intersection, height = np.array(patterns), 0.18 * len(terms)
    canvas.set_size_inches(WIDTH, 1.5 + height)
    bars, matrix = canvas.subplots(2, sharex=True, height_ratios=[1.3, height])
    bars.bar_label(bars.bar(range(len(sizes)), sizes, 0.7, color=BLUE), fontsize=6.5, padding=1)
    bars.set(ylabel="Genes", ylim=(0, 1.15 * sizes[0]), xticks=[])
    bars.set_xlim(-0.6, max(len(sizes), 8) - 0.4)
    bars.yaxis.set_major_locator(elements.make_integer_locator(4))
    for mask, colour in ((~in_intersection, "#E4E4E4"), (in_intersection, INK)):
        matrix.plot(*np.nonzero(mask), "o", color=colour, ms=5.5, mew=0, zorder=2)
    last = len(terms) - 1 - in_intersection[:, ::-1].argmax(axis=1)
    matrix.vlines(
        range(len(sizes)), in_intersection.argmax(axis=1), last, color=INK, linewidth=1, zorder=3
    )
    label_rows(matrix, terms.names, 44, 7.5)
    matrix.spines[:].set_visible(False)
    text = "A bar counts the genes that are in exactly the terms marked below it."
    text += describe_truncation(len(terms), len(all_terms), "terms")
    if len(sizes) < len(intersections):
        text += f" Of {len(intersections):,} intersections, the {len(sizes)} largest are shown."
    return Caption(title, text)


@render_as_figure
def plot_term_clusters(canvas: Canvas, frame: pd.DataFrame, max_clusters: int = 10) -> Caption:
    title, terms = "Clusters of terms that share genes", parse_term_list(frame)
    if not len(terms):
        return draw_placeholder(canvas, title, NO_TERMS_MESSAGE)
    if len(terms) == 1:
        return draw_placeholder(canvas, title, "There is only one term.")
    cluster, position = (
        get_numbers(frame, "Cluster"),
        {name: index for index, name in enumerate(terms.ids)},
    )
    term = np.array([position[name] for name in get_texts(frame, "ID")])
    cluster_ids = np.unique(cluster)
    members = [np.sort(term[cluster == number]) for number in cluster_ids[:max_clusters]]
    shown = np.concatenate([cluster_terms[:_MAX_CLUSTER_TERMS] for cluster_terms in members])
    canvas.set_size_inches(WIDTH, max(0.3 + 0.155 * len(shown), 1.5))
    axes, similarity = canvas.subplots(), compute_kappa(terms)[np.ix_(shown, shown)]
    image = axes.imshow(similarity, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    label_rows(axes, [terms.names[index] for index in shown], 42, 7.5)
    sizes = np.minimum([len(cluster_terms) for cluster_terms in members], _MAX_CLUSTER_TERMS)
    starts = sizes.cumsum() - sizes
    for start, size in zip(starts, sizes, strict=True):
        corner = (start - 0.5, start - 0.5)
        axes.add_patch(Rectangle(corner, size, size, fill=False, edgecolor=ORANGE, clip_on=False))
        axes.get_yticklabels()[start].set_fontweight("bold")
    axes.set_xticks(
        starts + (sizes - 1) / 2,
        [f"{value:g}" for value in cluster_ids[:max_clusters]],
        fontsize=6.5,
    )
    axes.set_xlabel("Cluster")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    elements.add_colour_bar(canvas, image, "Cohen's kappa", axes)
    text = (
        "Darker cells indicate more shared genes; columns follow the row order. Boxes mark "
        "clusters, with the most significant term in "
        f"bold.{describe_truncation(len(members), len(cluster_ids), 'clusters')}"
    )
    is_truncated = any(len(cluster_terms) > _MAX_CLUSTER_TERMS for cluster_terms in members)
    return Caption(title, text + f" Each is limited to {_MAX_CLUSTER_TERMS} terms." * is_truncated)


@render_as_figure
def plot_term_comparison(canvas: Canvas, frame: pd.DataFrame, max_terms: int = 20) -> Caption:
    title = "Comparison of two enrichment results"
    if frame.empty:
        return draw_placeholder(canvas, title, NO_TERMS_MESSAGE)
    shown = frame.iloc[np.argsort(get_numbers(frame, "combined_p"), kind="stable")[:max_terms]]
    columns = [f"{name}_" for name in ("fdr", "lowest_p", "adjusted_p")]
    names = [
        max((c + side for c in columns if c + side in frame), key=lambda name: frame[name].count())
        for side in "AB"
    ]
    first, second = compute_minus_log10(np.array([get_numbers(shown, name) for name in names]))
    canvas.set_size_inches(WIDTH, 0.85 + ROW_HEIGHT * len(shown))
    axes, rows = canvas.subplots(), np.arange(len(shown))
    axes.hlines(rows, first, second, color=PALE, linewidth=2)
    markers = {
        "First": axes.plot(first, rows, "o", color=BLUE, ms=6.5)[0],
        "Second": axes.plot(second, rows, "D", color=ORANGE, ms=4)[0],
    }
    label_rows(axes, get_texts(shown, "Term_Description"), 50)
    axes.set(
        xlabel=f"{MINUS_LOG_LABEL} adjusted p", xlim=(0, 1.05 * np.nanmax([*first, *second, 1]))
    )
    axes.grid(axis="x")
    elements.add_legend(canvas, markers)
    shared_count = get_texts(frame, "status").count("both")
    text = (
        f"Enriched in both: {shared_count:,} of {len(frame):,}. A single marker means enriched in "
        f"one only."
    )
    return Caption(
        title, text + describe_truncation(len(shown), len(frame), "terms, by combined p")
    )
