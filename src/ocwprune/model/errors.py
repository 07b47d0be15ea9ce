"""The errors that environmental records have, detected from residuals in a stage of their own."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.linalg import solve_toeplitz

from ocwprune.model.rows import Rows
from ocwprune.model.structure import Sized, size_terms
from ocwprune.model.whitening import Whitening

type Cap = Literal["", "short", "lasting"]  # how a capped correlation goes on to fade

_MOST_ORDER = 24  # two years of months, or a day of hours
# An AR(1) filter of this coefficient weighs step-to-step changes 25 times as much as levels. One of
# 0.97, as on a daily river, weighs them 4,000 times as much.
CAP = 2 / 3
_CAPPED_ORDER = 12  # later lags would weigh 3% at most, at a persistence of 0.99
_ROWS_PER_BIN = 50
_SPREAD_LIMIT = 4.0  # no row's spread is further than this factor from the average
_HUBER = 2.5  # standard deviations beyond which a residual pulls no harder
_TERMS = {
    "site": "a random intercept for each site",
    "region": "another for each group of sites",
    "date": "an error shared by the rows of each date",
    "cluster": "an error shared by rows that repeat the same input values",
    "patch": "errors shared by neighbours in space",
    "drift": "a level that drifts with time",
    "cycle": "curves of time, such as a weekly cycle, that no candidate stands for",
    "wave": "waves in a response, too fine for the nodes",
}


@dataclass(frozen=True)
class ErrorModel:
    """What was detected. The default is independent errors of equal spread."""

    partial_autocorrelations: tuple[float, ...] = ()
    spread_levels: tuple[float, ...] = ()  # network outputs at which `spread_factors` hold
    spread_factors: tuple[float, ...] = ()
    site_variance: float = 0.0  # of the sites' intercepts, over that of the innovations
    region_variance: float = 0.0  # the same for the groups that sites are nested in
    date_variance: float = 0.0  # the same for an error that one date's rows share
    cluster_variance: float = 0.0  # and for one that rows with the same input values share
    patch_variance: float = 0.0  # and, summed over their sizes, for patches of the map
    drift_variance: float = 0.0  # and for stretches of time
    cycle_variance: float = 0.0  # and for curves of time, such as the week
    wave_variance: float = 0.0  # and for an input's fine waves
    outlier_share: float = 0.0  # of rows that were given less weight
    is_cut_back: bool = False  # whether the filter is milder than the errors' persistence
    fades_with: str = ""  # "time" or "distance", where rows are unevenly spaced

    def with_terms(self, sized: Iterable[Sized]) -> ErrorModel:
        errors = self
        for term, variance in sized:
            name = f"{term.kind}_variance"
            errors = replace(errors, **{name: getattr(errors, name) + variance})
        return errors

    def spread(self, output: np.ndarray) -> np.ndarray:
        """Return the errors' relative size at each level of the output."""
        if not self.spread_levels:
            return np.ones_like(output)
        return np.interp(output, self.spread_levels, self.spread_factors)

    @property
    def persistence(self) -> float:
        """The correlation of errors one usual step apart."""
        return self.partial_autocorrelations[0] if self.partial_autocorrelations else 0.0

    @property
    def log_normaliser(self) -> float:
        """Huber's weights fatten the tails, which takes a row's density past 1 by this much."""
        return math.log1p(math.erfc(_HUBER / math.sqrt(2))) if self.outlier_share else 0.0

    def describe(self) -> list[str]:
        found = []
        if self.is_cut_back:
            found.append(f"errors whose correlation is capped at {CAP:.2f}, to fit the levels")
        elif partials := self.partial_autocorrelations:
            found.append(f"AR({len(partials)}) errors, lag-1 correlation {partials[0]:.2f}")
        if self.fades_with:
            found.append(f"errors whose correlation fades with {self.fades_with}")
        if factors := self.spread_factors:
            found.append(
                f"spread that changes {max(factors) / min(factors):.1f}-fold with the level"
            )
        if self.outlier_share:
            found.append(f"heavy tails, with {self.outlier_share:.1%} of rows given less weight")
        return found + [text for kind, text in _TERMS.items() if getattr(self, f"{kind}_variance")]


def detect_errors(
    residual: np.ndarray,
    output: np.ndarray,
    rows: Rows,
    *,
    serial: bool,
    cap: Cap = "",
    smooth_terms: int = 1,
    floods: bool = False,
) -> tuple[ErrorModel, Whitening]:
    """Find the error model that the residuals call for, and the map that undoes it.

    `serial` allows autocorrelation, which a `cap` limits. `smooth_terms` counts the slow terms
    already fitted, each of which hides a little of it. `floods` spares high residuals at high
    levels from down-weighting.
    """
    local = rows.sites.centred(residual) if rows.sites.count < residual.size / 2 else residual
    ones = np.ones(residual.size)

    def filtered(errors: ErrorModel, before: np.ndarray) -> tuple[ErrorModel, Whitening]:
        if rows.points is not None or (serial and not rows.is_even):
            return _fading(errors, Whitening.scaling(before), local * before, rows)
        partials = _partial_autocorrelations(local * before, rows, smooth_terms) if serial else ()
        if cap and partials and partials[0] > CAP:
            errors, partials = replace(errors, is_cut_back=True), _capped(partials[0], cap)
        filters = _filters(partials)
        short = np.flatnonzero(rows.predecessors < len(partials))
        restarts = np.column_stack([short, rows.predecessors[short]])
        whitening = Whitening.scaling(before)._replace(filters=filters, restarts=restarts)
        return replace(errors, partial_autocorrelations=partials), whitening

    def cost(option: tuple[ErrorModel, Whitening]) -> float:
        return local.size * np.log(option[1].apply(local).std()) - option[1].log_jacobians().sum()

    errors, whitening = filtered(ErrorModel(), ones)
    errors = _with_spread(errors, whitening.apply(local), output)
    if errors.spread_levels:
        # The spread may belong to each step's shock or to the error as a whole.
        weights = 1 / errors.spread(output)
        options = (errors, whitening._replace(after=weights)), filtered(errors, weights)
        errors, whitening = min(options, key=cost)

    shocks = whitening.apply(local)
    weights = _outlier_weights(shocks)
    if floods:
        weights[(shocks > 0) & (output > np.quantile(output, 0.9))] = 1.0
    errors = replace(errors, outlier_share=float(np.mean(weights < 1)))
    whitening = whitening._replace(after=whitening.after * weights)
    sized, whitening = size_terms(rows.groupings, whitening, residual)
    return errors.with_terms(sized), whitening


def _fading(
    errors: ErrorModel, whitening: Whitening, residual: np.ndarray, rows: Rows
) -> tuple[ErrorModel, Whitening]:
    """Let the correlation fade with elapsed time or with distance, if that pays its price."""
    reach, nugget, gain = rows.neighbours.likeliest(residual)
    if gain < 2 * _penalty(residual.size):
        return replace(errors, fades_with=""), whitening
    blends = rows.neighbours.filter(reach, nugget)
    whitening = whitening._replace(members=rows.neighbours.members, blends=blends)
    return replace(errors, fades_with="time" if rows.points is None else "distance"), whitening


def _penalty(rows: int) -> float:
    """Return Hannan and Quinn's price of a parameter, but no less than about a 5% test's."""
    return max(2 * np.log(np.log(rows)), 3.5)


def _partial_autocorrelations(values: np.ndarray, rows: Rows, smooth: int) -> tuple[float, ...]:
    """Run Burg's recursion over unbroken stretches, to the order that Hannan and Quinn pick."""
    forward, backward = values, values
    partials: list[float] = []
    penalty, gain, best_gain, order = _penalty(values.size), 0.0, 0.0, 0
    # Centring a short site makes its distant rows look opposed.
    most = min(_MOST_ORDER, values.size // 15, max(values.size // rows.sites.count // 4, 1))
    for lag in range(1, most + 1):
        usable = rows.predecessors[lag:] >= lag
        forward, backward = forward[1:] * usable, backward[:-1] * usable
        pairs, power = np.count_nonzero(usable), forward @ forward + backward @ backward
        if pairs < 15 or power == 0:
            break
        partial = float(np.clip(2 * (forward @ backward) / power, -0.999, 0.999))
        forward, backward = forward - partial * backward, backward - partial * forward
        partials.append(partial)
        gain += -pairs * np.log1p(-(partial**2)) - penalty
        if gain > best_gain:
            best_gain, order = gain, lag
    if order:
        # A short series understates its persistence (Marriott and Pope, 1954).
        first = partials[0]
        bias = ((1 + first) * (smooth + rows.sites.count - 1) + 2 * first) / values.size
        partials[0] = min(first + bias, max(first, 0.999))
    return tuple(partials[:order])


def _capped(persistence: float, cap: Cap) -> tuple[float, ...]:
    """Return the partial autocorrelations of errors that correlate at `CAP` one step apart."""
    if cap == "short":
        return (CAP,)
    correlations = np.r_[1.0, CAP * persistence ** np.arange(_CAPPED_ORDER)]
    orders = range(1, _CAPPED_ORDER + 1)
    return tuple(
        float(solve_toeplitz(correlations[:k], correlations[1 : k + 1])[-1]) for k in orders
    )


def _filters(partials: tuple[float, ...]) -> np.ndarray:
    """Run the Levinson recursion. Each row's output has the variance of one step's shock."""
    filters = np.zeros((len(partials) + 1,) * 2)
    filters[:, 0] = 1.0
    for order, partial in enumerate(partials, start=1):
        shorter = filters[order - 1, : order + 1]
        filters[order, : order + 1] = shorter - partial * shorter[::-1]
    left = np.r_[np.cumprod(1 - np.square(partials[::-1]))[::-1], 1.0]
    return filters * np.sqrt(left)[:, None]


def _with_spread(errors: ErrorModel, shocks: np.ndarray, output: np.ndarray) -> ErrorModel:
    """Compare the mean absolute shock across bins of the output; keep it if it clearly differs."""
    bins = int(np.clip(output.size // _ROWS_PER_BIN, 2, 8))
    size = np.abs(shocks)
    if np.ptp(output) < 1e-6 or size.mean() == 0:
        return errors
    order = np.argsort(output)
    starts = np.linspace(0, output.size, bins + 1).astype(int)
    counts = np.diff(starts)
    levels = np.add.reduceat(output[order], starts[:-1]) / counts
    means = np.add.reduceat(size[order], starts[:-1]) / counts
    factors = np.clip(means / size.mean(), 1 / _SPREAD_LIMIT, _SPREAD_LIMIT)
    scatter = np.var(size[order] / np.repeat(means + 1e-12, counts)) + 1e-12
    statistic = counts @ np.log(factors) ** 2 / scatter
    if statistic < 5 + 2 * bins or np.ptp(np.log(factors)) < 0.25:  # about the 0.5% point
        return errors
    return replace(
        errors, spread_levels=tuple(levels.tolist()), spread_factors=tuple(factors.tolist())
    )


def _outlier_weights(shocks: np.ndarray) -> np.ndarray:
    """Return the roots of Huber's weights if the tails are heavier than Gaussian, else ones."""
    size = np.abs(shocks)
    scale = np.quantile(size, 0.85) / 1.44  # a high quantile, since half the rows may be dry
    excess = np.mean(shocks**4) / (np.mean(shocks**2) ** 2 + 1e-300) - 3
    if scale == 0 or excess < max(1.0, 4 * np.sqrt(24 / shocks.size)):
        return np.ones(shocks.size)
    return np.sqrt(np.minimum(1.0, _HUBER * scale / (size + 1e-300)))
