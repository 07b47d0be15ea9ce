"""Time `read_table` beside `pandas.read_csv` on the same files.

Usage: python -m benchmarks.reading [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from ocwprune.data.files import read_table

REPEATS = 3


def layouts(rows: int) -> dict[str, tuple[pd.DataFrame, dict[str, str]]]:
    """Return an hourly record in several layouts, each with its keywords for pandas."""
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.gamma(2, 3, (rows, 6)).round(3)).add_prefix("x")
    values.loc[::100, "x0"] = -999
    hours = pd.date_range("1900-01-01", periods=rows, freq="h")
    iso = pd.Series(hours.astype(str))
    day_first = iso.str[8:10] + "." + iso.str[5:7] + "." + iso.str[:4] + iso.str[10:16]
    parts = {part: getattr(hours, part) for part in ("year", "month", "day", "hour")}
    return {
        "ISO times": (values.assign(time=iso), {}),
        "day first, decimal comma": (values.assign(time=day_first), {"sep": ";", "decimal": ","}),
        "date in four columns": (values.assign(**parts), {}),
        "no dates": (values, {}),
    }


def seconds(read, path: Path, **options: str) -> float:
    # Processor time, so that other work on the machine counts for less.
    start = time.process_time()
    read(path, **options)
    return time.process_time() - start


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "record.csv")
        for name, (table, options) in layouts(rows).items():
            table.to_csv(path, index=False, **options)
            pairs = [
                (seconds(read_table, path), seconds(pd.read_csv, path, **options))
                for _ in range(REPEATS)
            ]
            ours, theirs = np.min(pairs, axis=0)
            print(f"{name:26} {ours:.2f} s, read_csv {theirs:.2f} s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
