"""Print the tables of docs/evaluation.md from the output directory of `cogloom run compare`."""

import sys
from pathlib import Path

import pandas as pd
from measurement import print_header, print_row

# cognet-joint was developed on these: every other data set in alphabetical order.
DEVELOPMENT_DATASETS = ("ALL", "GDS2545", "Gordon", "GSE19420", "GSE4183", "GSE55235")
METRIC_FORMATS = {"auc": "{:.3f}", "genes": "{:.0f}", "stability": "{:.2f}"}


def add_baseline_rows(comparison: pd.DataFrame) -> pd.DataFrame:
    """Add the baseline of cognet-joint as the method "t-test"."""
    joint = comparison[comparison["method"] == "cognet-joint"]
    metrics = {"auc": joint["baseline_auc"], "stability": joint["baseline_stability"]}
    return pd.concat([comparison, joint.assign(method="t-test", **metrics)])


def main(output_directory: Path) -> None:
    comparison = pd.read_csv(output_directory / "comparison.csv")
    table = add_baseline_rows(comparison[comparison["top"] == 10])
    aucs = table.pivot_table("auc", "dataset", "method", sort=False)
    print_header("data set", *aucs.columns)
    for name, values in aucs.iterrows():
        print_row(name, *(f"{value:.2f}" for value in values))

    is_development = table["dataset"].str.startswith(DEVELOPMENT_DATASETS)
    subsets = {
        "all": table,
        "development": table[is_development],
        "held-out": table[~is_development],
    }
    for name, subset in subsets.items():
        means = subset.groupby("method")[list(METRIC_FORMATS)].mean().loc[aucs.columns]
        for metric, template in METRIC_FORMATS.items():
            print_row(f"{name}: {metric}", *map(template.format, means[metric]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
