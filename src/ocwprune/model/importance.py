"""Five classic measures of an input's importance in one network (Humphrey et al., 2017)."""

import numpy as np

from ocwprune.model.weights import Weights, connection_weight


def profile_grid(x: np.ndarray) -> np.ndarray:
    """Return (inputs, inputs x 5 x 101): each input over its percentiles, with the others held
    at their minimum, quartiles or maximum."""
    inputs = len(x)
    percentiles = np.percentile(x, np.arange(101), axis=1).T
    grid = np.broadcast_to(percentiles[:, None, ::25, None], (inputs, inputs, 5, 101)).copy()
    grid[np.arange(inputs), np.arange(inputs)] = percentiles[:, None]
    return grid.reshape(inputs, -1)


def importances(weights: Weights, x: np.ndarray, grid: np.ndarray) -> dict[str, np.ndarray]:
    """Return each measure by input, as percentages whose sizes add up to 100."""
    first, second = weights.input_weights, weights.output_weights
    curves = np.median(weights.output(grid).reshape(len(x), 5, 101), axis=1)
    measures = {
        "connection weight": weights.ocw,
        "modified connection weight": connection_weight(np.tanh(first), second),
        "garson": connection_weight(np.abs(first) / np.abs(first).sum(axis=0), np.abs(second)),
        "profile": np.ptp(curves, axis=1),
        "partial derivatives": np.sqrt(np.mean((first @ weights.node_gains(x)) ** 2, axis=1)),
    }
    return {name: 100 * values / np.abs(values).sum() for name, values in measures.items()}
