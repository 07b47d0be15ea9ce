"""How the target scatters about the network's output, level by level.

The residuals of a dry spell say nothing of a flood's: rescaled to its level and turned back through
a logarithm, they give flows thousands of times too high. So a level only borrows the residuals of
levels that the record cannot tell from it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from ocwprune.model.basis import standardised

SHARES = (np.arange(400) + 0.5) / 400  # each residual in a table stands for this much of the whole
_FEWEST_ROWS = 19  # whose extremes enclose a further row nine times in ten
_PARAMETERS = 3  # of a cut: its place, and a change of centre and of spread
_BATCHES = 30  # stretches of the record: nearly independent, and enough for a variance


@dataclass(frozen=True)
class Scatter:
    levels: np.ndarray  # (bands,): the middle output of each band, rising
    residuals: np.ndarray  # (bands, shares): the quantiles of its residuals

    @classmethod
    def fit(cls, output: np.ndarray, residual: np.ndarray, at_floor: np.ndarray) -> Self:
        """Take rows in the record's order. One `at_floor`, like a dry day, is an upper bound."""
        bands = _bands(output, residual, at_floor)
        found = (_distribution(residual[rows], at_floor[rows]) for rows in bands)
        return cls(
            np.array([np.median(output[rows]) for rows in bands]),
            np.array([np.interp(SHARES, shares, values) for values, shares in found]),
        )

    def around(self, output: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """Add to each output the residual at a position among `SHARES`, blended between bands."""
        if self.levels.size == 1:
            return output + self.residuals[0, picks]
        place = np.interp(output, self.levels, np.arange(self.levels.size))
        band = np.minimum(place.astype(int), self.levels.size - 2)
        below, above = self.residuals[band, picks], self.residuals[band + 1, picks]
        return output + below + (place - band) * (above - below)


def _bands(output: np.ndarray, residual: np.ndarray, at_floor: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each band of outputs, split wherever the residuals' ranks change."""
    batch = np.arange(output.size) * _BATCHES // output.size
    pending, bands = [np.argsort(output, kind="stable")], []
    while pending:
        rows = pending.pop()
        if cut := _change_point(output[rows], residual[rows], at_floor[rows], batch[rows]):
            pending += [rows[cut:], rows[:cut]]
        else:
            bands.append(rows)
    return bands


def _change_point(
    output: np.ndarray, residual: np.ndarray, at_floor: np.ndarray, batch: np.ndarray
) -> int:
    """Return where the residuals' centre and spread best change, or 0 if no cut pays for itself."""
    size = output.size
    cuts = np.arange(_FEWEST_ROWS, size - _FEWEST_ROWS + 1)
    cuts = cuts[output[cuts] > output[cuts - 1]]
    if not cuts.size or np.count_nonzero(~at_floor) < _FEWEST_ROWS:
        return 0
    scores = standardised(_normal_scores(residual, at_floor))
    gains = np.cumsum(scores, axis=1)[:, cuts - 1] ** 2 * size / (cuts * (size - cuts))
    best = np.argmax(gains.sum(axis=0))
    cut, gain = int(cuts[best]), gains[:, best]
    # Neighbours in time share their errors, and so count for less than their number.
    below, above = (part - part.mean(axis=1, keepdims=True) for part in np.split(scores, [cut], 1))
    pulls = np.concatenate([below / cut, -above / (size - cut)], axis=1)
    shared = [np.sum(np.bincount(batch, each) ** 2) / (each @ each + 1e-300) for each in pulls]
    # Schwarz's price guards the search. Pooling wrongly costs more than cutting wrongly, so what
    # is left of the gain need only pay Akaike's.
    is_found = gain.sum() > _PARAMETERS * np.log(size)
    return cut if is_found and np.sum(gain / np.maximum(shared, 1)) > 2 * _PARAMETERS else 0


def _normal_scores(residual: np.ndarray, at_floor: np.ndarray) -> np.ndarray:
    """Return each residual's rank as a normal deviate, and its size. At the floor, their means."""
    share = np.interp(residual, *_distribution(residual, at_floor))
    deviate = special.ndtri(share)
    density, peak = np.exp(-(deviate**2) / 2) / np.sqrt(2 * np.pi), 1 / np.sqrt(2 * np.pi)
    below = np.array([-density, np.where(deviate < 0, density, 2 * peak - density)]) / share
    return np.where(at_floor, below, [deviate, np.abs(deviate)])


def _distribution(residual: np.ndarray, at_floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return rising residuals, and the share at or below each: place / (rows + 1) with no floor.

    As in Kaplan and Meier's estimate, a row at the floor passes its share on to those below it.
    """
    order = np.argsort(residual, kind="stable")
    exact, places = ~at_floor[order], np.arange(1, residual.size + 1)
    exact[0] = True
    shares = np.cumprod(np.where(exact, places / (places + 1), 1.0)[::-1])[::-1]
    return residual[order][exact], shares[exact]
