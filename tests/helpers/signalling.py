"""Small signed pathways, and simulated data with one differentially expressed path."""

from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from cogloom.nodes.genes.pathways import Pathway, SignedPathways

from helpers.data import make_dataset, make_rng

SIGNS = {">": 1, "-": -1}


def make_pathway(pathway_id, edges):
    """Parse text such as "A>B B-C|D", in which `>` activates and `-` inhibits."""
    links = []
    for edge in edges.split():
        mark = next(mark for mark in SIGNS if mark in edge)
        source, target = edge.split(mark)
        links.append((source.split("|"), target.split("|"), SIGNS[mark]))
    return Pathway.from_links(pathway_id, f"Simulated {pathway_id}", links)


def make_pathways(**edges):
    return SignedPathways([make_pathway(name, text) for name, text in sorted(edges.items())])


@st.composite
def random_pathways(draw, max_nodes=8):
    """Generate pathways with cycles, edges of both signs, and nodes that share genes."""
    genes = st.integers(0, draw(st.integers(1, max_nodes - 1))).map("G{}".format)
    nodes = draw(st.lists(st.sets(genes, min_size=1, max_size=2), min_size=2, max_size=max_nodes))
    ends = st.sampled_from(nodes)
    links = draw(st.lists(st.tuples(ends, ends, st.sampled_from([1, -1])), max_size=18))
    return Pathway.from_links("random", "Random", [(["G0"], ["G1"], 1), *links])


SIMULATED_PATHWAYS = make_pathways(
    changed="G0>G1 G1-G2 G2>G3|G4 G3|G4>G5 G1>G6 G6>G7 G7-G1",
    against="G10>G11 G11>G12 G12>G13 G13>G14",
    quiet="G20>G21 G21-G22 G22>G23 G21>G24 G24>G25",
    unmeasured="X>Y",
    empty="",
)
"""For `make_planted_dataset`. In "against", the changes contradict the edge signs."""

SHIFTS = {0: 1, 1: 1, 2: -1, 3: -1, 4: -1, 5: -1, 10: 1, 11: -1, 12: 1, 13: -1, 14: 1}


def make_planted_dataset(size=12, shift=2.0, seed=0, paired=False):
    values = make_rng(seed).normal(8, 1, (2 * size, 200))
    for gene, direction in SHIFTS.items():
        values[:size, gene] += shift * direction
    return make_dataset(np.arange(2 * size) < size, values, [*range(size)] * 2 if paired else None)


def rename_genes(data, genes):
    return replace(data, expression=replace(data.expression, genes=genes))


def format_csv(data):
    table = pd.DataFrame(data.expression.values.round(4), columns=data.expression.genes)
    table.insert(0, "class", np.where(data.is_positive, "pos", "neg"))
    return table.to_csv(index=False)
