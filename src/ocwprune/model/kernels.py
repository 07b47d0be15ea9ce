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


@compiled
def single_layer(
    x: np.ndarray, input_weights: np.ndarray, hidden_bias: np.ndarray, logistic: bool
) -> np.ndarray:
    """Return the inputs, a row of ones and the activations, in single precision.

    That is twice as quick, and good enough for a gradient that only guides a proposal.
    """
    (inputs, rows), hidden = x.shape, hidden_bias.size
    layer = np.empty((inputs + 1 + hidden, rows), np.float32)
    weights = np.empty((hidden, inputs + 1), np.float32)
    gain, shift = np.float32(0.5 if logistic else 1.0), np.float32(0.5 if logistic else 0.0)
    for j in range(inputs + 1):
        for node in range(hidden):
            weights[node, j] = gain * (input_weights[j, node] if j < inputs else hidden_bias[node])
    for j in range(inputs):
        for i in range(rows):
            layer[j, i] = x[j, i]
    for i in range(rows):
        layer[inputs, i] = 1.0
    if hidden:
        active = np.dot(weights, layer[: inputs + 1], layer[inputs + 1 :]).ravel()
        for i in range(active.size):
            active[i] = shift + gain * _single_tanh(active[i])
    return layer


@compiled
def _single_tanh(value: np.float32) -> np.float32:
    """Lambert's fraction without the doubling, which is within 1e-4 of tanh."""
    single = np.float32
    value = min(max(value, single(-4.97)), single(4.97))
    square = value * value
    top = single(135135) + square * (single(17325) + square * (single(378) + square))
    bottom = single(62370) + square * (single(3150) + square * single(28))
    return value * top / (single(135135) + square * bottom)


@compiled
def single_output(layer: np.ndarray, output_weights: np.ndarray, output_bias: float) -> np.ndarray:
    summed = np.zeros(layer.shape[1], np.float32)
    for node in range(output_weights.size):
        active, weight = layer[node - output_weights.size], np.float32(output_weights[node])
        for i in range(summed.size):
            summed[i] += weight * active[i]
    out = np.empty(summed.size)
    for i in range(out.size):
        out[i] = output_bias + summed[i]
    return out


@compiled
def single_pullback(
    layer: np.ndarray, output_weights: np.ndarray, gradient: np.ndarray, logistic: bool
) -> np.ndarray:
    """Carry a gradient by the output back to (input weights, hidden bias, output weights)."""
    hidden, rows = output_weights.size, gradient.size
    first = len(layer) - hidden
    out = np.empty((first + 1, hidden))
    if not hidden:
        return out
    pull, pulls = np.empty(rows, np.float32), np.empty((hidden, rows), np.float32)
    for i in range(rows):
        pull[i] = gradient[i]
    constant, linear = np.float32(not logistic), np.float32(logistic)
    for node in range(hidden):
        active, own = layer[first + node], pulls[node]
        for i in range(rows):
            own[i] = pull[i] * (constant + active[i] * (linear - active[i]))
    below, above = np.dot(layer[:first], pulls.T), np.dot(layer[first:], pull)
    for node in range(hidden):
        for j in range(first):
            out[j, node] = below[j, node] * output_weights[node]
        out[first, node] = above[node]
    return out
