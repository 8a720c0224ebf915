"""Writes large tables to a folder and times pandas on them: reading.py FOLDER."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import timed

ROWS = 1_000_000
# The speed that nestcv must reach, as a share of pandas': it may take 1.3 times as long.
TARGET = 0.77
rng = np.random.default_rng(0)


def numbers(rows: int, columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


def register() -> pd.DataFrame:
    return numbers(ROWS, 1).assign(
        id=[f"P{row:07}" for row in range(ROWS)],
        city=rng.choice(["Paris", "Portland, OR", "Oslo", "Lima"], ROWS),
        born=pd.to_datetime(rng.integers(9000, size=ROWS), unit="D"),
        seen=pd.to_datetime(rng.integers(10**9, size=ROWS), unit="s"),
    )


def main(folder: Path) -> list[dict[str, Any]]:
    def entry(
        name: str, frame: pd.DataFrame, write: str, read: Callable[[Path], Any]
    ) -> dict[str, Any]:
        path = folder / f"{name}.{'xlsx' if write == 'excel' else write}"
        getattr(frame, f"to_{write}")(path, index=False)
        return {
            "name": f"{name}, {len(frame)} by {frame.shape[1]}, {path.stat().st_size / 1e6:.0f} MB",
            "path": str(path),
            "matrix_megabytes": frame.size * 8 / 1e6,
            "target": TARGET,
            "pandas": {"times": timed(lambda: len(read(path)))[0]},
        }

    def read_dates(path: Path) -> Any:
        return pd.read_csv(path, parse_dates=["born", "seen"])

    short = numbers(ROWS, 21).round(6)
    return [
        entry("CSV of 6 decimals", short, "csv", pd.read_csv),
        entry("CSV of 4 decimals", numbers(54_000, 500).round(4), "csv", pd.read_csv),
        entry("CSV of all digits", numbers(100_000, 101), "csv", pd.read_csv),
        entry("CSV of words and dates", register(), "csv", read_dates),
        entry("Parquet", short, "parquet", pd.read_parquet),
        entry("Workbook", short[: ROWS // 50], "excel", pd.read_excel),
    ]


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]))))
