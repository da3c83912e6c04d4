"""Small simulated data sets."""

import numpy as np

from cogloom.engine.reporter import Reporter
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.simulation.planted_pathways import simulate_study


class RecordingReporter(Reporter):
    def __init__(self):
        self.notes = self.warnings = ""

    def note(self, text):
        self.notes += text + "\n"

    def warn(self, text):
        self.warnings += text + "\n"


def make_rng(seed=0):
    return np.random.default_rng(seed)


def make_dataset(labels, values=None, patients=None, **annotations):
    rows = np.arange(len(labels))
    values = np.zeros((len(rows), 1)) if values is None else np.asarray(values, float)
    genes = [f"G{column}" for column in range(values.shape[1])]
    cells = {name: [str(cell) for cell in column] for name, column in annotations.items()}
    expression = Expression(values, [f"S{row}" for row in rows], genes, annotations=cells)
    patients = rows if patients is None else np.asarray(patients)
    return Dataset(expression, rows, np.asarray(labels, bool), patients, "pos", "neg")


def make_gene_sets(p_values=None, **members):
    """Each keyword is a set's id and name; its value lists the genes, separated by spaces."""
    genes = [text.split() for text in members.values()]
    return GeneSets(list(members), list(members), genes, p_values)


def simulate_small_study(seed=0):
    rng = make_rng(seed)
    return simulate_study(samples=12, genes=400, pathways=12, planted=2, effect=1.5, rng=rng)


def write_study(project):
    """Write a simulated study to files, and return the `cognet` parameters for it."""
    table, network, sets = simulate_small_study()
    edges = zip(np.repeat(network.genes, np.diff(network.starts)), network.neighbours, strict=True)
    sif = "\n".join(f"{source}\tpp\t{network.genes[target]}" for source, target in edges)
    rows = zip(sets.ids, sets.names, sets.members, strict=True)
    gmt = "\n".join("\t".join([set_id, name, *genes]) for set_id, name, genes in rows)
    return {
        "data": project.write_file("data/first.csv", table.round(4).to_csv(index=False)).parent,
        "network": project.write_file("network.sif", sif),
        "gene_sets": project.write_file("sets.gmt", gmt),
        "splits": 4,
        "iterations": 2,
        "top": 3,
    }
