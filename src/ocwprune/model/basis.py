"""Bounded functions of an input, from which shapes and interactions are built."""

import numpy as np


def standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (np.sqrt((centred * centred).mean(axis=-1, keepdims=True)) + 1e-12)


def rise(scaled: np.ndarray) -> np.ndarray:
    """Return the input with its tails pulled in, so that no single row carries a product."""
    return standardised(np.tanh(scaled / 2.5))


def hump(risen: np.ndarray) -> np.ndarray:
    """Return the even counterpart of `rise`, from its values."""
    return standardised(risen * risen)


def rank_angle(values: np.ndarray) -> np.ndarray:
    """Return each value's rank as an angle from 0 to pi. Ties share their middle rank."""
    _, where, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.pi * (np.cumsum(counts) - counts / 2) / values.size)[where]


def waves(angle: np.ndarray, count: int) -> np.ndarray:
    """Return cos(k angle) for k from 1 to `count`: the k-th has k - 1 turning points."""
    out = np.ones((max(count, 1) + 1, angle.size))
    out[1] = np.cos(angle)
    for k in range(2, count + 1):
        out[k] = 2 * out[1] * out[k - 1] - out[k - 2]
    return out[1 : count + 1]


def harmonics(phase: np.ndarray, count: int) -> np.ndarray:
    """Return the sine and cosine of each of the first `count` multiples of a phase, in pairs."""
    turns = np.cumprod(np.broadcast_to(np.exp(1j * phase), (count, phase.size)), axis=0)
    return np.stack([turns.imag, turns.real], axis=1).reshape(2 * count, phase.size)
