"""Bounded functions of an input, from which shapes and interactions are built."""

import numpy as np

from ocwprune.compiled import compiled
from ocwprune.data.likeness import rank


def standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (np.sqrt((centred * centred).mean(axis=-1, keepdims=True)) + 1e-12)


def rise(scaled: np.ndarray) -> np.ndarray:
    """Return the input with its tails pulled in, so that no single row carries a product."""
    return standardised(np.tanh(scaled / 2.5))


def hump(risen: np.ndarray) -> np.ndarray:
    """Return the even counterpart of `rise`, from its values."""
    return standardised(risen * risen)


def first_wave(values: np.ndarray) -> np.ndarray:
    """Return the cosine of each value's rank, as an angle from 0 to pi. Ties share their middle."""
    return np.cos(np.pi * rank(values) / values.size)


@compiled
def waves(first: np.ndarray, count: int) -> np.ndarray:
    """Return the cosines of 1 to `count` times that angle: the k-th has k - 1 turning points."""
    out = np.empty((max(count, 1) + 1, first.size))
    for i in range(first.size):
        out[0, i], out[1, i] = 1.0, first[i]
    for k in range(2, count + 1):
        for i in range(first.size):
            out[k, i] = 2 * first[i] * out[k - 1, i] - out[k - 2, i]
    return out[1 : count + 1]


def harmonics(phase: np.ndarray, count: int) -> np.ndarray:
    """Return the sine and cosine of each of the first `count` multiples of a phase, in pairs."""
    turns = np.cumprod(np.broadcast_to(np.exp(1j * phase), (count, phase.size)), axis=0)
    return np.stack([turns.imag, turns.real], axis=1).reshape(2 * count, phase.size)
