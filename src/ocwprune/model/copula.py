"""How predictive errors hang together in time, as a Gaussian copula.

Independent draws would make a year's load look far more certain than it is.
"""

from dataclasses import dataclass
from itertools import takewhile
from typing import Self

import numpy as np
from scipy import optimize

_LAGS = np.unique(np.geomspace(1, 4096, 25).round().astype(int))  # rows apart
_FEWEST_PAIRS = 20


@dataclass(frozen=True)
class Copula:
    """Errors that fade at several rates, and a rest that is new in every row."""

    memories: np.ndarray  # the time in which each part fades by a factor e
    shares: np.ndarray  # of the variance

    @classmethod
    def fit(cls, scores: np.ndarray, time: np.ndarray, site: np.ndarray) -> Self:
        """Match the correlogram of normal scores, in order by site and time, while it is clear."""
        scores = (scores - scores.mean()) / (scores.std() or 1.0)

        def pairs_at(lag: int) -> tuple[np.ndarray, np.ndarray]:
            same = site[lag:] == site[:-lag]
            return (scores[lag:] * scores[:-lag])[same], (time[lag:] - time[:-lag])[same]

        def is_clear(pairs: tuple[np.ndarray, np.ndarray]) -> bool:
            return pairs[0].size >= _FEWEST_PAIRS and pairs[0].mean() > 2 / np.sqrt(pairs[0].size)

        clear = list(takewhile(is_clear, map(pairs_at, _LAGS)))
        if not clear:
            return cls(np.empty(0), np.empty(0))
        nearest, furthest = (max(float(np.median(clear[k][1])), 1.0) for k in (0, -1))
        memories = nearest / 2 * 2.0 ** np.arange(np.log2(furthest / nearest) + 2)
        fading = [[np.exp(-apart / each).mean() for each in memories] for _, apart in clear]
        shares = optimize.nnls(np.array(fading), np.array([each.mean() for each, _ in clear]))[0]
        return cls(memories[shares > 0], shares[shares > 0] / max(shares.sum(), 1.0))

    def scores(self, elapsed: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Return (rows, draws). `elapsed` is the time since the row before; infinite at a start."""
        found = rng.standard_normal((elapsed.size, draws))
        found *= np.sqrt(max(1 - self.shares.sum(), 0.0))
        parts, sizes = np.zeros((self.shares.size, draws)), np.sqrt(self.shares)
        for row, kept in enumerate(np.exp(-elapsed[:, None, None] / self.memories[:, None])):
            parts = kept * parts + np.sqrt(1 - kept**2) * rng.standard_normal(parts.shape)
            found[row] += sizes @ parts
        return found
