"""Simulated single cells."""

import anndata
import numpy as np
import pandas as pd
from scipy import sparse


def simulate_cells(donor_count=12, cells_per_donor=60, gene_count=300, effect=0.0, seed=0):
    """Donors differ in every gene. `effect` is the log2 fold change of the first 20 genes."""
    rng = np.random.default_rng(seed)
    donors = np.repeat(np.arange(donor_count), cells_per_donor)
    is_positive = donors % 2 == 0
    log_means = (
        rng.normal(-3, 1, gene_count) + rng.normal(0, 0.5, (donor_count, gene_count))[donors]
    )
    log_means[is_positive, :20] += effect
    obs = {
        "donor_id": [f"D{donor:02}" for donor in donors],
        "class": np.where(is_positive, "pos", "neg"),
        "type": np.resize(["B", "CD4+, naive"], len(donors)),
        "age": 30 + donors,
        "depth": rng.random(len(donors)),
    }
    return anndata.AnnData(
        sparse.csr_matrix(rng.poisson(2**log_means).astype(np.float32)),
        pd.DataFrame(obs, index=[f"cell{index}" for index in range(len(donors))]),
        pd.DataFrame(index=[f"G{index}" for index in range(gene_count)]),
    )
