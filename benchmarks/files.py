"""The time to read files, against pandas and GEOparse. Large tables are simulated.

python benchmarks/files.py [text | geo | knime | growth]
"""

import logging
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from measurement import SHARED, print_header, print_machine, print_row, run_process

from cogloom.nodes.formats.readers import read_any_table
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.io.sample_layout import arrange_samples

SAMPLE_COUNT, GENE_COUNT = 200, 55_000
RATIO_HEADINGS = "CPU ratio", "wall ratio"
FORMATS_DIRECTORY = SHARED / "data/formats"


def measure_seconds(function: Callable[[], object]) -> tuple[float, float]:
    """Return the CPU time and the wall time."""
    cpu_start, wall_start = time.process_time(), time.perf_counter()
    function()
    return time.process_time() - cpu_start, time.perf_counter() - wall_start


def measure_medians(repeat_count: int, *functions: Callable[[], object]) -> list[list[float]]:
    """Return each function's median times over interleaved calls, after one warm-up call."""
    timings = [list(map(measure_seconds, functions)) for _ in range(repeat_count + 1)]
    return np.median(timings[1:], axis=0).tolist()


def read_file(path: Path) -> FileTable:
    return read_any_table(path.read_bytes(), path.name)


def simulate_values(sample_count: int, gene_count: int, notation: str = "4 decimals") -> np.ndarray:
    values = np.random.default_rng(0).normal(7, 2, (sample_count, gene_count))
    return {"counts": np.rint(2**values), "4 decimals": values.round(4)}.get(notation, values)


def write_csv(path: Path, values: np.ndarray, layout: str) -> Path:
    samples = [f"S{index}" for index in range(len(values))]
    genes = [f"G{index}" for index in range(values.shape[1])]
    ids, names = (samples, ["sample", *genes]) if layout == "rows" else (genes, ["gene", *samples])
    cells = pa.array((values if layout == "rows" else values.T).ravel()).cast(pa.string())
    rows = pa.FixedSizeListArray.from_arrays(cells, len(names) - 1).cast(pa.list_(pa.string()))
    lines = map(",".join, zip(ids, pc.binary_join(rows, ",").to_pylist(), strict=True))
    path.write_text("\n".join([",".join(names), *lines, ""]))
    return path


def compare_readers(label: str, path: Path, peer: partial[object], repeat_count: int) -> None:
    seconds, peer_seconds = measure_medians(repeat_count, partial(read_file, path), peer)
    ratios = (f"{ratio:.2f}x" for ratio in np.divide(peer_seconds, seconds))
    size = path.stat().st_size / 1e6
    print_row(label, f"{size:.1f}", f"{seconds[0]:.3f}", f"{peer_seconds[0]:.3f}", *ratios)


def benchmark_text(directory: Path) -> None:
    print_header("200 x 55,000, as CSV", "MB", "Cogloom, s", "pandas.read_csv, s", *RATIO_HEADINGS)
    for notation in sys.argv[2:] or ("4 decimals", "counts", "17 digits"):
        values = simulate_values(SAMPLE_COUNT, GENE_COUNT, notation)
        for layout, repeat_count in (("rows", 1), ("columns", 7)):
            path = write_csv(directory / "t.csv", values, layout)
            label = f"{notation}, samples in {layout}"
            compare_readers(label, path, partial(pd.read_csv, path), repeat_count)


def benchmark_geo(directory: Path) -> None:
    import GEOparse

    logging.getLogger("GEOparse").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    print_header("GEO file", "MB", "Cogloom, s", "GEOparse, s", *RATIO_HEADINGS)
    for name in ("GDS507.soft.gz", "GPL96.txt.gz", "GPL97.annot.gz"):
        path = FORMATS_DIRECTORY / name
        compare_readers(name, path, partial(GEOparse.get_GEO, filepath=str(path), silent=True), 7)
    # GEOparse cannot read a series matrix. pandas can, but without the annotations.
    print()
    print_header("series matrix", "MB", "Cogloom, s", "pandas.read_csv, s", *RATIO_HEADINGS)
    for name in ("GSE4107_series_matrix.txt.gz", "GSE55235_series_matrix.txt.gz"):
        path = FORMATS_DIRECTORY / name
        compare_readers(name, path, partial(pd.read_csv, path, sep="\t", comment="!"), 7)


def benchmark_knime(directory: Path) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from helpers.knime import make_knime_table

    print_header("200 x 55,000, as .table", "MB", "Cogloom, s")
    names, path = [f"G{index}" for index in range(GENE_COUNT)], directory / "t.table"
    values = simulate_values(SAMPLE_COUNT, GENE_COUNT)
    for label, cell_type in (("doubles", float), ("strings", str)):
        if label in (sys.argv[2:] or label):
            rows = ([f"S{i}", *map(cell_type, row.tolist())] for i, row in enumerate(values))
            path.write_bytes(make_knime_table(names, rows))
            ((seconds, _),) = measure_medians(1, partial(read_file, path))
            print_row(label, f"{path.stat().st_size / 1e6:.0f}", f"{seconds:.2f}")


def benchmark_growth(directory: Path) -> None:
    """Measure reading and arranging. Memory is the peak in excess of that for a tiny table."""

    def measure_shape(shape: tuple[int, int], layout: str) -> list[float]:
        path = write_csv(directory / "t.csv", simulate_values(*shape), layout)
        run_process([sys.executable, __file__, "once", path], directory)
        return list(map(float, (directory / "log.txt").read_text().split()))

    print_header("samples in", "samples x genes", "s", "MB", "time ratio", "memory ratio")
    shapes = [(SAMPLE_COUNT // a, GENE_COUNT // b) for a, b in ((1, 1), (10, 1), (1, 10))]
    for layout in ("rows", "columns"):
        results = np.array([measure_shape(shape, layout) for shape in shapes])
        for shape, result in zip(shapes, results, strict=True):
            ratios = (f"{ratio:.1f}x" for ratio in results[0] / result)
            size = f"{shape[0]} x {shape[1]:,}"
            print_row(layout, size, f"{result[0]:.2f}", f"{result[1]:.0f}", *ratios)


def print_single_measurement(path: Path) -> None:
    def get_peak_megabytes() -> float:
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

    arrange_samples(read_any_table(b"gene,a,b\nG,1.5,2\n", "tiny.csv"))
    baseline = get_peak_megabytes()
    seconds, _ = measure_seconds(lambda: arrange_samples(read_file(path)))
    print(seconds, get_peak_megabytes() - baseline)


if __name__ == "__main__":
    if sys.argv[1:2] == ["once"]:
        print_single_measurement(Path(sys.argv[2]))
    else:
        print_machine()
        with tempfile.TemporaryDirectory() as temporary_directory:
            for benchmark in (benchmark_text, benchmark_geo, benchmark_knime, benchmark_growth):
                if sys.argv[1:2] in ([], [benchmark.__name__.removeprefix("benchmark_")]):
                    benchmark(Path(temporary_directory))
                    print()
