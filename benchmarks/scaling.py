"""python -m benchmarks.scaling SMALL LARGE: each job's time and memory in two finished workspaces.

For ten times the demo's corpus, set `render.takes` to 10 in the second.
"""

import sys
from pathlib import Path

import pandas as pd


def measured(workspace):
    """By Snakemake, for each job's latest run."""
    files = sorted(Path(workspace, "logs").glob("*/*.tsv"), key=lambda file: file.stat().st_mtime)
    rows = {
        " ".join([file.parent.name, *file.name.split(".")[:-2]]): pd.read_table(file).iloc[0]
        for file in files
    }
    return pd.DataFrame(rows).loc[["s", "max_rss"]].T.apply(pd.to_numeric, errors="coerce")


if __name__ == "__main__":
    small, large = map(measured, sys.argv[1:])
    table = pd.concat({"small": small, "large": large, "ratio": large / small}, axis=1)
    print(table.round(1).to_string())
