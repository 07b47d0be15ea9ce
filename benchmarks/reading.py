"""Time `read_table`, alone and with lagging, beside `pandas.read_csv` on the same files.

Usage: python -m benchmarks.reading [ROWS]
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ocwprune.data.files import read_table
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare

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


def read_and_lag(path: Path) -> None:
    prepare(read_table(path), "x5", DataOptions(lags={"x0": 3, "x1": 3, "x5": 3}))


def seconds(read, path: Path, **options: str) -> float:
    start = time.perf_counter()
    read(path, **options)
    return time.perf_counter() - start


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "record.csv")
        for name, (table, options) in layouts(rows).items():
            table.to_csv(path, index=False, **options)
            readers = (partial(pd.read_csv, **options), read_table, read_and_lag)
            times = np.min([[seconds(read, path) for read in readers] for _ in range(REPEATS)], 0)
            read, lagged = times[1:] / times[0]
            print(
                f"{name:26} read_csv {times[0]:.2f} s; read {read:.1f}, lagged {lagged:.1f} times"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
