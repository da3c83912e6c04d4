"""Simulated two-class studies with known answers, for `false_findings.py`."""

import numpy as np
import pandas as pd

GENE_COUNT, SET_SIZE = 1000, 40
GENES = [f"G{index}" for index in range(GENE_COUNT)]
PLANTED_SET = "SET0"


def format_gene_sets() -> str:
    """Return overlapping sets as GMT. `PLANTED_SET` holds the first `SET_SIZE` genes."""
    rng = np.random.default_rng(0)
    sets = [GENES[:SET_SIZE], *(rng.choice(GENES, SET_SIZE, replace=False) for _ in range(59))]
    return "\n".join("\t".join([f"SET{i}", f"Set {i}", *genes]) for i, genes in enumerate(sets))


def format_network() -> str:
    edges = np.random.default_rng(0).choice(GENES, (5 * GENE_COUNT, 2))
    return "\n".join(f"{source}\tpp\t{target}" for source, target in edges)


def draw_noise(rng, count, sd=0.5):
    return rng.normal(0, sd, (count, GENE_COUNT))


def make_table(values, is_positive, **annotations):
    samples = pd.DataFrame({"class": np.where(is_positive, "pos", "neg")} | annotations)
    return pd.concat([samples, pd.DataFrame(values.round(3), columns=GENES)], axis=1)


def make_array_table(rng, deviations, is_positive, **annotations):
    return make_table(rng.normal(8, 1.5, GENE_COUNT) + deviations, is_positive, **annotations)


def simulate_null(rng, class_size=12, effect=0.0):
    is_positive = np.arange(2 * class_size) < class_size
    deviations = draw_noise(rng, 2 * class_size)
    deviations[is_positive, :SET_SIZE] += rng.choice([-effect, effect], SET_SIZE)
    return make_array_table(rng, deviations, is_positive)


def simulate_repeats(rng, subject_count, repeat_count, sd, column=None):
    subjects = np.arange(subject_count).repeat(repeat_count)
    deviations = draw_noise(rng, subject_count)[subjects] + draw_noise(rng, len(subjects), sd)
    annotations = {column: [f"P{subject}" for subject in subjects]} if column else {}
    return make_array_table(rng, deviations, subjects % 2 == 0, **annotations)


def simulate_confounded_batch(rng):
    batches = np.repeat([0, 1, 0, 1], [26, 4, 4, 26])
    deviations = draw_noise(rng, 60) + np.outer(batches, draw_noise(rng, 1))
    return make_array_table(rng, deviations, np.arange(60) < 30, batch=batches)


def simulate_estimated_counts(rng):
    is_positive = np.arange(40) < 20
    depths = rng.lognormal(0, 0.15, 40) * np.where(is_positive, 1.5, 1)
    means = np.outer(depths, rng.lognormal(5, 2, GENE_COUNT))
    counts = rng.negative_binomial(10, 10 / (10 + means)).astype(float)
    counts[:, ::3] *= rng.uniform(0.98, 1.02, counts[:, ::3].shape)
    return make_table(counts, is_positive)


def simulate_array_offset(rng):
    is_positive = np.arange(40) < 20
    return make_array_table(rng, draw_noise(rng, 40) + 0.5 * is_positive[:, None], is_positive)


def simulate_clinical_column(rng):
    is_positive = np.arange(40) < 20
    serum = rng.lognormal(0.5 + 3.1 * is_positive, 0.5).round(1)
    # The column has the name of a gene in the sets, so the method could select it.
    table = make_array_table(rng, draw_noise(rng, 40), is_positive).drop(columns=GENES[0])
    table.insert(1, GENES[0], serum)
    return table


def simulate_pairs(rng, effect):
    subjects, is_positive = np.arange(30) // 2, np.arange(30) % 2 == 0
    deviations = draw_noise(rng, 15, 1.2)[subjects] + draw_noise(rng, 30, 0.25)
    deviations[is_positive, :SET_SIZE] += effect
    return make_array_table(rng, deviations, is_positive, patient=subjects)


NULL_DESIGNS = {
    "repeated subjects": lambda rng: simulate_repeats(rng, 20, 2, 0.3, "code"),
    "duplicated samples": lambda rng: simulate_repeats(rng, 20, 2, 0.02),
    "patient replicates": lambda rng: simulate_repeats(rng, 12, 3, 0.3, "patient"),
    "confounded batch": simulate_confounded_batch,
    "estimated counts": simulate_estimated_counts,
    "array offset": simulate_array_offset,
    "clinical column": simulate_clinical_column,
    "pairs without an effect": lambda rng: simulate_pairs(rng, 0),
}
PLANTED_DESIGNS = {
    "planted pathway": lambda rng: simulate_null(rng, 20, 0.6),
    "paired samples": lambda rng: simulate_pairs(rng, 0.6),
}
