"""The network's arithmetic, written once for the PyMC model, the optimiser and the results.

`x` is (inputs, rows) in C order, so that each loop runs along contiguous rows and vectorises.
"""

import numpy as np

from ocwprune.compiled import compiled

_BLOCK = 512  # rows whose inputs stay in cache while every node visits them


@compiled
def _tanh(value: float) -> float:
    # Lambert's continued fraction for tanh(value / 2), then the doubling formula. It is within
    # 2e-8 of tanh and, unlike the library call, vectorises. The fraction reaches 1 at the clamp.
    half = min(max(0.5 * value, -4.97), 4.97)
    square = half * half
    top = half * (135135.0 + square * (17325.0 + square * (378.0 + square)))
    bottom = 135135.0 + square * (62370.0 + square * (3150.0 + square * 28.0))
    return 2.0 * top * bottom / (top * top + bottom * bottom)


@compiled
def _activate(
    x: np.ndarray, start: int, weights: np.ndarray, bias: float, logistic: bool, out: np.ndarray
) -> None:
    """Fill `out` with one node's activation, for the rows from `start` on."""
    inputs, size = x.shape[0], out.size
    first = np.uint64(start)  # unsigned indices spare the wrap-around check that stops vectorising
    for i in range(size):
        out[i] = bias
    for j in range(0, inputs - 3, 4):
        a, b, c, d = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
        for i in range(size):
            row = first + np.uint64(i)
            out[i] += a * x[j, row] + b * x[j + 1, row] + c * x[j + 2, row] + d * x[j + 3, row]
    for j in range(inputs - inputs % 4, inputs):
        a = weights[j]
        for i in range(size):
            out[i] += a * x[j, first + np.uint64(i)]
    gain, shift = (0.5, 0.5) if logistic else (1.0, 0.0)
    for i in range(size):
        out[i] = shift + gain * _tanh(gain * out[i])


@compiled
def hidden_layer(
    x: np.ndarray, input_weights: np.ndarray, hidden_bias: np.ndarray, logistic: bool
) -> np.ndarray:
    """Return every node's activation, as (nodes, rows)."""
    out = np.empty((hidden_bias.size, x.shape[1]))
    for start in range(0, x.shape[1], _BLOCK):
        for node in range(hidden_bias.size):
            block = out[node, start : start + _BLOCK]
            _activate(x, start, input_weights[:, node], hidden_bias[node], logistic, block)
    return out


@compiled
def network_output(
    x: np.ndarray,
    input_weights: np.ndarray,
    hidden_bias: np.ndarray,
    output_weights: np.ndarray,
    output_bias: float,
    logistic: bool,
) -> np.ndarray:
    """Return the output for each row, without ever holding the whole hidden layer."""
    out = np.empty(x.shape[1])
    scratch = np.empty(min(_BLOCK, out.size))
    for start in range(0, out.size, _BLOCK):
        block = out[start : start + _BLOCK]
        active = scratch[: block.size]
        for i in range(block.size):
            block[i] = output_bias
        for node in range(hidden_bias.size):
            _activate(x, start, input_weights[:, node], hidden_bias[node], logistic, active)
            weight = output_weights[node]
            for i in range(block.size):
                block[i] += weight * active[i]
    return out
