"""Simulation of a study with planted pathways. Every generated name is marked as simulated."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.nodes.genes.networks import build_network
from cogloom.nodes.genes.values import GeneSets, Network

_PATHWAY_SIZE_RANGE = (20, 50)
_PATHWAY_EDGE_PROBABILITY = 0.35
_BACKGROUND_EDGES_PER_GENE = 3
_AFFECTED_GENE_FRACTION = 0.6
_PATHWAY_NOISE_SD = 0.4


class Simulation(NamedTuple):
    table: pd.DataFrame
    network: Network
    gene_sets: GeneSets


def simulate_study(
    *,
    samples: int,
    genes: int,
    pathways: int,
    planted: int,
    effect: float,
    rng: np.random.Generator,
) -> Simulation:
    """Simulate log2 expression in which a pathway's genes interact and are correlated.

    The parameters are the settings of the Simulator node; `samples` is the size of each class.
    """
    names = np.array([f"SIM{number:0{len(str(genes))}}" for number in range(1, genes + 1)])
    sizes = rng.integers(*_PATHWAY_SIZE_RANGE, pathways, endpoint=True)
    members = [np.sort(rng.choice(genes, size, replace=False)) for size in sizes]
    is_planted = rng.permutation(pathways) < planted

    values = rng.normal(size=(2 * samples, genes)) + rng.uniform(5, 11, genes)
    edges = [rng.integers(genes, size=(_BACKGROUND_EDGES_PER_GENE * genes, 2))]
    for columns, has_effect in zip(members, is_planted, strict=True):
        pairs = columns[np.transpose(np.triu_indices(len(columns), 1))]
        edges.append(pairs[rng.random(len(pairs)) < _PATHWAY_EDGE_PROBABILITY])
        values[:, columns] += _PATHWAY_NOISE_SD * rng.normal(size=(2 * samples, 1))
        if has_effect:
            affected_count = round(_AFFECTED_GENE_FRACTION * len(columns))
            affected = rng.choice(columns, affected_count, replace=False)
            values[:samples, affected] += effect * rng.choice([-1, 1], affected_count)

    sample_ids = [f"simulated_{number}" for number in range(1, 2 * samples + 1)]
    labels = pd.DataFrame({"sample": sample_ids, "class": np.repeat(["pos", "neg"], samples)})
    table = pd.concat([labels, pd.DataFrame(values, columns=names)], axis=1)
    statuses = np.where(is_planted, "planted", "null")
    gene_sets = GeneSets(
        [f"sim{number:0{len(str(pathways))}}" for number in range(1, pathways + 1)],
        [f"Simulated {status} pathway {number}" for number, status in enumerate(statuses, 1)],
        [names[columns].tolist() for columns in members],
    )
    return Simulation(table, build_network(*names[np.concatenate(edges).T].tolist()), gene_sets)
