import pytest

import ocwprune as op
from benchmarks import problems

ODD_NAMES = {"rain": "Q m3/s", "air": "<b>=A1 °C ", "y": "chain"}


@pytest.fixture(scope="package")
def river():
    table = problems.make("reservoir", 500).table.rename(columns=ODD_NAMES)
    return table.tz_localize("Europe/Berlin")


@pytest.fixture(scope="package")
def result(river):
    return op.select(river[:700], "chain", lags=2, seed=1, progress=False)
