"""Simulates correlated expression for real pathway graphs, optionally with a planted path."""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.genes.pathways import Pathway, SignedPathways

BACKGROUND_GENES, FACTORS = 1000, 5
PLANTED_EDGES = 3


class SampleDesign(NamedTuple):
    case_count: int
    control_count: int
    paired: bool = False
    case_sd_ratio: float = 1
    """The SD of the cases divided by that of the controls."""


def simulate_dataset(
    pathways: SignedPathways,
    design: SampleDesign,
    rng: np.random.Generator,
    shifts: dict[str, float] | None = None,
) -> Dataset:
    """Simulate variance that is 50% gene-specific, 30% per pathway and 20% from global factors.

    Gene SDs are log-normal with median 0.5. `shifts` are added to the cases, in units of gene SD.
    """
    pathway_genes = sorted({gene for pathway in pathways.pathways for gene in pathway.genes})
    genes = pathway_genes + [f"SIM{number}" for number in range(BACKGROUND_GENES)]
    columns = {gene: column for column, gene in enumerate(genes)}
    sample_count = design.case_count + design.control_count
    membership = np.zeros((len(pathways.pathways), len(genes)))
    for row, pathway in enumerate(pathways.pathways):
        membership[row, [columns[gene] for gene in pathway.genes]] = 1
    membership /= np.sqrt(np.maximum(membership.sum(axis=0), 1))
    loadings = rng.normal(size=(FACTORS, len(genes))) / np.sqrt(FACTORS)
    noise = (
        np.sqrt(0.5) * rng.normal(size=(sample_count, len(genes)))
        + np.sqrt(0.3) * rng.normal(size=(sample_count, len(membership))) @ membership
        + np.sqrt(0.2) * rng.normal(size=(sample_count, FACTORS)) @ loadings
    )
    is_case = np.arange(sample_count) < design.case_count
    patients = np.arange(sample_count) % (design.case_count if design.paired else sample_count)
    noise[is_case] *= design.case_sd_ratio
    if design.paired:
        noise += rng.normal(size=(design.case_count, len(genes)))[patients]
    for gene, shift in (shifts or {}).items():
        noise[is_case, columns[gene]] += shift
    values = rng.uniform(5, 11, len(genes)) + noise * rng.lognormal(np.log(0.5), 0.4, len(genes))
    expression = Expression(values, [f"simulated_{n}" for n in range(sample_count)], genes)
    return Dataset(expression, np.arange(sample_count), is_case, patients, "pos", "neg")


def draw_planted_path(pathway: Pathway, shift: float, rng: np.random.Generator) -> dict[str, float]:
    """Return sign-consistent shifts for the genes on a random path of `PLANTED_EDGES` edges."""
    while True:
        node, direction = int(rng.integers(len(pathway.nodes))), int(rng.choice([-1, 1]))
        walk = {node: direction}
        while outgoing := [e for e in pathway.edges if e[0] == node and e[1] not in walk]:
            _, node, sign = outgoing[rng.integers(len(outgoing))]
            walk[node] = direction = direction * sign
            if len(walk) > PLANTED_EDGES:
                return {
                    gene: node_sign * shift
                    for n, node_sign in walk.items()
                    for gene in pathway.nodes[n]
                }


def has_plantable_path(pathway: Pathway) -> bool:
    walks = [[node] for node in range(len(pathway.nodes))]
    for _ in range(PLANTED_EDGES):
        walks = [[*w, b] for w in walks for a, b, _ in pathway.edges if a == w[-1] and b not in w]
    return bool(walks)
