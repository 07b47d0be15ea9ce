"""Select the drivers of many synthetic catchments, from CSV files to a heat map.

python -m benchmarks.many_sites --sites 200
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import ocwprune as op

LAGS = {"Q": 3, "rain": 5, "temp": 2}
CALENDAR = {"season", "trend"}


def catchment(number: int, days: int) -> tuple[pd.DataFrame, set[str]]:
    """Return a daily record and its drivers: storage, two days of rain, and perhaps melt."""
    rng = np.random.default_rng(number)
    delay, melts = int(rng.integers(4)), rng.random() < 0.4
    rain = rng.gamma(0.8, 6, days) * (rng.random(days) < 0.5)
    temp = 8 - 10 * np.cos(2 * np.pi * np.arange(days) / 365.25) + rng.normal(0, 3, days)
    inflow = 3 + 0.3 * np.roll(rain, delay) + 0.15 * np.roll(rain, delay + 1)
    inflow += melts * 0.15 * np.maximum(np.roll(temp, 1), 0) + rng.normal(0, 0.5, days)
    recession, flow = rng.uniform(0.4, 0.8), np.empty(days)
    flow[0] = inflow.mean() / (1 - recession)
    for day in range(1, days):
        flow[day] = recession * flow[day - 1] + inflow[day]
    columns = {"rain": rain, "temp": temp, "wind": rng.gamma(4, size=days), "Q": flow}
    drivers = {"Q[t-1]", f"rain[t-{delay}]".replace("-0", ""), f"rain[t-{delay + 1}]"}
    table = pd.DataFrame(columns, pd.date_range("2000-01-01", periods=days, name="date"))
    return table, drivers | ({"temp[t-1]"} if melts else set())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--days", type=int, default=730)
    parser.add_argument("--cores", type=int)
    parser.add_argument("--heatmap", type=Path, help="keep the picture here")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, truth = Path(scratch), {}
        for number in range(given.sites):
            name = f"catchment-{number:03}"
            table, truth[name] = catchment(number, given.days)
            table.to_csv(folder / f"{name}.csv", float_format="%.3f")
        files = sorted(folder.glob("*.csv"))
        for stage in ("First run", "Rerun"):
            start = time.perf_counter()
            batch = op.select_many(
                files, "Q", lags=LAGS, seed=1, out=folder / "out", cores=given.cores, progress=False
            )
            batch.heatmap().savefig(given.heatmap or folder / "heatmap.png")
            seconds = time.perf_counter() - start
            print(f"{stage}: {seconds:.1f} s, {seconds / given.sites:.2f} s a site. {batch}")
    kept = {site: set(names) for site, names in batch.selected.items()}
    counts = {
        "Exact, calendar candidates aside": [kept[s] - CALENDAR == truth[s] for s in kept],
        "A driver missed": [truth[s] - kept[s] for s in kept],
        "A false input kept": [kept[s] - CALENDAR - truth[s] for s in kept],
        "Season or trend kept": [kept[s] & CALENDAR for s in kept],
    }
    for label, by_site in counts.items():
        print(f"{label}: {sum(map(bool, by_site))} of {given.sites}")


if __name__ == "__main__":
    main()
