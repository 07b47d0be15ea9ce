"""What the problems are made of."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ocwprune.data.design import CALENDAR_KINDS

BURN_IN = 300


@dataclass
class Case:
    """A table whose target is `y`, the true inputs, and the options that describe the data."""

    table: pd.DataFrame
    truth: set[str]
    options: dict = field(default_factory=dict)
    neutral: frozenset = frozenset(CALENDAR_KINDS)  # candidates that count neither way


def red(rng, shape, persistence):
    """AR(1) series of unit variance, along the last axis."""
    *count, rows = np.atleast_1d(shape)
    shocks = rng.normal(size=(*count, rows + BURN_IN)) * np.sqrt(1 - persistence**2)
    return lfilter([1], [1, -persistence], shocks)[..., BURN_IN:]


def numbered(x, y, truth, **options):
    """Inputs of (inputs, rows) become x1, x2, ..."""
    table = pd.DataFrame({f"x{k}": values for k, values in enumerate(x, start=1)}).assign(y=y)
    return Case(table, {f"x{k}" for k in truth}, options)


def series(rng, rows, rule, truth, lags=15):
    """A series whose next value is `rule(past, e)`, where `past[-k]` is lag k."""
    values = [0.0] * lags
    for shock in rng.normal(size=rows + BURN_IN):
        values.append(rule(values, shock))
    table = pd.DataFrame({"y": values[-rows - lags :]})
    return Case(table, {f"y[t-{lag}]" for lag in truth}, {"lags": lags})


def dated(case, freq="D"):
    case.table.index = pd.date_range("2001-01-01", periods=len(case.table), freq=freq)
    return case


def yearly_cycle(rows, shift=0.0, period=365.25):
    return np.sin(2 * np.pi * np.arange(rows) / period + shift)


def rainfall(rng, rows, wet_share=0.35):
    """Wet spells with gamma depths, and exact zeros between them."""
    wetness = red(rng, rows, 0.5)
    return (wetness > np.quantile(wetness, 1 - wet_share)) * rng.gamma(0.8, 9, rows)
