"""Times `pseudobulk` on 200,000 simulated cells of 20,000 genes, 5% filled.

The peer loads the file with anndata, and multiplies it by a sparse indicator matrix.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd

CELL_COUNT, GENE_COUNT, GENE_STEP, DONOR_COUNT, BLOCK_SIZE = 200_000, 20_000, 20, 40, 10_000
PEER = """
import sys, anndata, numpy, scipy.sparse
data = anndata.read_h5ad(sys.argv[1])
groups = data.obs.groupby(["donor", "type"], observed=True).ngroup().to_numpy()
ones = numpy.ones(len(groups), "f4")
(scipy.sparse.csr_array((ones, (groups, numpy.arange(len(groups))))) @ data.X).toarray()
"""


def write_cells(path: Path) -> None:
    rng, row_length = np.random.default_rng(0), GENE_COUNT // GENE_STEP
    columns = {"donor": DONOR_COUNT, "type": 5}
    obs = pd.DataFrame({name: rng.integers(0, size, CELL_COUNT) for name, size in columns.items()})
    obs = obs.astype(str).astype("category").rename(index="cell{}".format)
    anndata.AnnData(obs=obs, var=pd.DataFrame(index=[f"G{i}" for i in range(GENE_COUNT)])).write(
        path
    )
    with h5py.File(path, "r+") as file:
        group = file.create_group("X")
        group.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0"})
        group.attrs["shape"] = (CELL_COUNT, GENE_COUNT)
        group["indptr"] = np.arange(CELL_COUNT + 1, dtype=np.int32) * row_length
        data = group.create_dataset("data", (CELL_COUNT * row_length,), "f4")
        indices = group.create_dataset("indices", data.shape, "i4")
        for start in range(0, len(data), size := BLOCK_SIZE * row_length):
            offsets = rng.integers(0, GENE_STEP, (BLOCK_SIZE, row_length), np.int32)
            indices[start : start + size] = (offsets + np.arange(0, GENE_COUNT, GENE_STEP)).ravel()
            data[start : start + size] = rng.integers(1, 5, size, np.int8)


def print_cost(label: str, command: list[str]) -> None:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{label}: {wall:.1f} s, {cpu:.1f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        write_cells(path := Path(directory, "cells.h5ad"))
        command = [sys.executable, "-m", "cogloom.engine.cli", "run", "pseudobulk"]
        command += ["--set", f"data={path}", "--set", "cell_type_column=type"]
        print_cost("cogloom", [*command, "--out", f"{directory}/out", "--cache", directory])
        print_cost("anndata and SciPy, no output", [sys.executable, "-c", PEER, str(path)])


if __name__ == "__main__":
    main()
