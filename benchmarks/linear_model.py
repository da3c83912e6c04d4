"""Compare FitLinearModel with limma on real data, and run its workflow. Requires R and edgeR."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import (
    COGLOOM,
    EXPRESSION,
    HUMAN_REFERENCES,
    SHARED,
    format_set_options,
    print_header,
    print_machine,
    print_row,
    run_process,
    use_one_core,
)
from threadpoolctl import threadpool_limits

from cogloom.nodes.differential.linear_model import build_linear_model, tabulate_contrasts
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.expression.scaling import log_transform_dataset

TCGA = EXPRESSION / "TCGA_BRCA_counts.csv.gz"


def read_airway() -> pd.DataFrame:
    counts = pd.read_csv(SHARED / "data/formats/airway_rawcounts.csv", index_col=0).T
    sheet = pd.read_csv(SHARED / "data/formats/airway_metadata.csv", index_col=0)
    labels = sheet["dex"].map({"treated": "pos", "control": "neg"})
    samples = pd.DataFrame({"class": labels, "patient": sheet["celltype"]})
    return samples.join(counts).reset_index()


def compare_with_limma(name: str, frame: pd.DataFrame, group_column: str | None = None) -> None:
    raw = choose_classes(frame, class_column="class", group_column=group_column)
    data, durations = log_transform_dataset(raw, normalise=False), []
    for _ in range(5):
        start_time = time.process_time()
        model = build_linear_model(data)
        table = tabulate_contrasts(model)
        durations.append(time.process_time() - start_time)

    is_counts, genes = model.weights is not None, list(model.data.expression.genes)
    source = (raw if is_counts else data).expression
    values = pd.DataFrame(source.values, columns=list(source.genes))[genes].T
    samples = pd.DataFrame({"positive": data.is_positive.astype(int), "block": model.blocks})
    with tempfile.TemporaryDirectory() as directory:
        values.to_csv(Path(directory, "values.csv"), index=False)
        samples.to_csv(Path(directory, "samples.csv"), index=False)
        command = ["Rscript", str(Path(__file__).resolve().with_name("limma.R"))]
        command += ["values.csv", "samples.csv", "result.csv", "counts" if is_counts else "log"]
        peer_seconds = float(subprocess.check_output(command, cwd=directory))
        expected = pd.read_csv(Path(directory, "result.csv"))[["logFC", "t"]].to_numpy()
    errors = np.abs(table.set_index("gene").loc[genes, ["log_fc", "t"]].to_numpy() - expected)
    seconds = statistics.median(durations)
    cells = [f"{seconds:.2f} s", f"{peer_seconds / seconds:.1f}x", f"{errors.max():.0e}"]
    print_row(name, f"{len(samples)} x {len(genes):,}", *cells)


def time_workflow() -> None:
    options = format_set_options({"data": TCGA, "gene_sets": HUMAN_REFERENCES["gene_sets"]})
    with tempfile.TemporaryDirectory() as directory:
        command = [*COGLOOM, "run", "differential-expression", *options, "--cache", "cache"]
        seconds, megabytes = run_process(command, Path(directory))
    print(f"\ndifferential-expression on TCGA: {seconds:.1f} s, {megabytes:.0f} MB")


def main() -> None:
    use_one_core()
    print_machine()
    print_header("data", "samples x genes", "CPU time", "limma", "largest difference")
    tcga = pd.read_csv(TCGA)
    with threadpool_limits(1):
        compare_with_limma("airway, paired", read_airway())
        compare_with_limma("TCGA, paired", tcga)
        compare_with_limma("TCGA, unpaired", tcga, "none")
        compare_with_limma("GSE4183, array", pd.read_csv(EXPRESSION / "GSE4183_colorectal.csv.gz"))
    time_workflow()


if __name__ == "__main__":
    main()
