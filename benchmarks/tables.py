"""The table nodes on 1,000,000 rows, against the same pandas call and one write of its result.

A node is timed as a whole task: the input is read from the cache on disk and checked, and the
result is stored there. The peer has its input in memory, and writes with `to_parquet`, or with
uncompressed `to_feather`, which is the fastest that pandas has.
"""

import tempfile
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path

import measurement
import numpy as np
import pandas as pd
from measurement import print_header, print_row

from cogloom.engine.context import Context
from cogloom.engine.execution.executor import call_node
from cogloom.engine.node import Node
from cogloom.engine.storage.disk_cache import DiskCache
from cogloom.engine.storage.value_store import ValueStore
from cogloom.nodes.table_ops import nodes, shape_nodes
from cogloom.nodes.tables.values import Table

ROW_COUNT, REPEAT_COUNT = 1_000_000, 5


def simulate_tables() -> dict[str, pd.DataFrame]:
    rng, numbers = np.random.default_rng(0), np.arange(ROW_COUNT)
    long = pd.DataFrame(
        {
            "gene": pd.Series(numbers % 20_000).map("G{}".format),
            "sample": pd.Series(numbers // 20_000).map("S{}".format),
            **{name: rng.normal(size=ROW_COUNT) for name in "abcd"},
        }
    )
    long.loc[rng.random(ROW_COUNT) < 0.05, "d"] = np.nan
    genes = pd.DataFrame({"gene": long["gene"].unique(), "length": rng.random(20_000)})
    return {"long": long, "genes": genes, "other": long.assign(a=-long["a"])}


def make_jobs(
    long: pd.DataFrame, genes: pd.DataFrame, other: pd.DataFrame
) -> list[tuple[Node, Callable[[], pd.DataFrame]]]:
    keys = ["gene", "sample"]
    return [
        (nodes.FilterRows(column="a", condition=">", value="0"), lambda: long[long["a"] > 0]),
        (nodes.ChooseColumns(columns="gene,a,b"), lambda: long[["gene", "a", "b"]]),
        (nodes.RenameColumns(columns="a", to="x"), lambda: long.rename(columns={"a": "x"})),
        (nodes.SortRows(by="a"), lambda: long.sort_values("a", kind="stable", ignore_index=True)),
        (nodes.Duplicates(columns="gene,sample"), lambda: long.drop_duplicates(keys)),
        (nodes.MissingValues(), long.dropna),
        (
            nodes.Formula(formula="log2(abs(a)) + b"),
            lambda: long.assign(x=np.log2(abs(long.a)) + long.b),
        ),
        (shape_nodes.JoinTables(), lambda: long.merge(genes, on="gene")),
        (shape_nodes.Concatenate(), lambda: pd.concat([long, other], ignore_index=True)),
        (
            shape_nodes.GroupRows(by="gene"),
            lambda: long.groupby("gene", sort=False).mean(True).reset_index(),
        ),
        (
            shape_nodes.Pivot(rows="gene", names="sample", values="a"),
            lambda: long.pivot(index="gene", columns="sample", values="a").reset_index(),
        ),
        (shape_nodes.Unpivot(keep="gene,sample"), lambda: long.melt(keys)),
    ]


def time_task(node: Node, tables: dict[str, pd.DataFrame]) -> float:
    table_by_port = {
        "table": "long",
        "left": "long",
        "right": "genes",
        "first": "long",
        "second": "other",
    }
    with tempfile.TemporaryDirectory() as directory, closing(DiskCache(Path(directory))) as cache:
        values = {port: Table(tables[table_by_port[port]]) for port in node.Inputs.get_ports()}
        store = ValueStore(cache)
        inputs = store.save_result("inputs", values, []).outputs
        ctx = Context(None, {}, lambda _: None)
        return measurement.measure_seconds(
            lambda: store.save_result("task", call_node(node, inputs, store, ctx), [])
        )


def main() -> None:
    measurement.use_one_core()
    measurement.print_machine()
    tables, names = simulate_tables(), count()
    print_header("node", "task", "times pandas and Parquet", "times pandas and Feather")
    for node, call in make_jobs(**tables):
        task_seconds = float(np.median([time_task(node, tables) for _ in range(REPEAT_COUNT)]))
        with tempfile.TemporaryDirectory() as directory:

            def time_peer(
                write: str, call: Callable[[], pd.DataFrame] = call, **options: str
            ) -> float:
                def run_peer() -> None:
                    getattr(call(), write)(Path(directory, str(next(names))), **options)

                return measurement.measure_median_seconds(run_peer, REPEAT_COUNT)

            peers = time_peer("to_parquet"), time_peer("to_feather", compression="uncompressed")
        print_row(
            type(node).__name__,
            f"{task_seconds * 1000:.0f} ms",
            *(f"{task_seconds / seconds:.2f}" for seconds in peers),
        )


if __name__ == "__main__":
    main()
