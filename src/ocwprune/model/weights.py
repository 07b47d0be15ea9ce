"""A network's weights, for one network or for a stack of draws, and what follows from them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ocwprune.model import kernels

ACTIVATIONS = ("tanh", "logistic")
WEIGHT_DIMS = {
    "input_weights": ("input", "hidden"),
    "hidden_bias": ("hidden",),
    "output_weights": ("hidden",),
    "output_bias": (),
}


def node_slope(activation: Any, logistic: bool) -> Any:
    """Return a node's derivative from its activation, for NumPy or PyTensor values."""
    return activation * (1 - activation) if logistic else 1 - activation * activation


def connection_weight(input_weights: Any, output_weights: Any) -> Any:
    """Return the sum over nodes of input weight times output weight, for NumPy or PyTensor."""
    return (input_weights * output_weights[..., None, :]).sum(axis=-1)


class Scales(NamedTuple):
    """What the model multiplies each input, and each node's output, by.

    Small scales make gentle nodes. Outside the model they are folded into the `Weights`.
    """

    inputs: np.ndarray
    output: float

    def flat(self, size: int) -> np.ndarray:
        """Return the factor on each of a network's `size` weights."""
        hidden = (size - 1) // (self.inputs.size + 2)
        return np.r_[np.repeat(self.inputs, hidden), np.ones(hidden), [self.output] * hidden, 1.0]


@dataclass(frozen=True)
class Weights:
    """Weights in one flat last axis, ordered as `WEIGHT_DIMS`. Leading axes count draws."""

    flat: np.ndarray
    inputs: int
    logistic: bool = False

    @classmethod
    def join(
        cls,
        input_weights: np.ndarray,
        hidden_bias: np.ndarray,
        output_weights: np.ndarray,
        output_bias: np.ndarray | float,
        logistic: bool = False,
    ) -> Self:
        *draws, inputs, hidden = input_weights.shape
        first = input_weights.reshape(*draws, inputs * hidden)
        parts = [first, hidden_bias, output_weights, np.asarray(output_bias)[..., None]]
        return cls(np.concatenate(parts, axis=-1), inputs, logistic)

    @property
    def hidden(self) -> int:
        return (self.flat.shape[-1] - 1) // (self.inputs + 2)

    @property
    def input_weights(self) -> np.ndarray:
        values = self.flat[..., : self.inputs * self.hidden]
        return values.reshape(*self.flat.shape[:-1], self.inputs, self.hidden)

    @property
    def hidden_bias(self) -> np.ndarray:
        return self.flat[..., -1 - 2 * self.hidden : -1 - self.hidden]

    @property
    def output_weights(self) -> np.ndarray:
        return self.flat[..., -1 - self.hidden : -1]

    @property
    def output_bias(self) -> np.ndarray:
        return self.flat[..., -1]

    @property
    def ocw(self) -> np.ndarray:
        return connection_weight(self.input_weights, self.output_weights)

    def like(self, flat: np.ndarray) -> Weights:
        """Return other values for a network with the same inputs and activation."""
        return Weights(flat, self.inputs, self.logistic)

    def with_layers(self, **parts: np.ndarray | float) -> Weights:
        """Return these weights with the named parts replaced, by parts of any size."""
        whole: dict[str, Any] = {name: getattr(self, name) for name in WEIGHT_DIMS} | parts
        return Weights.join(**whole, logistic=self.logistic)

    def each(self, most: int | None = None) -> list[Weights]:
        """Return the single networks in a stack of draws, evenly thinned to at most `most`."""
        draws = self.flat.reshape(-1, self.flat.shape[-1])
        picks = np.linspace(0, len(draws) - 1, min(most or len(draws), len(draws))).astype(int)
        return [self.like(draws[pick]) for pick in picks]

    def activations(self, x: np.ndarray) -> np.ndarray:
        """Return the hidden layer, (draws..., nodes, rows), for `x` of (inputs, rows)."""
        bias = self.hidden_bias
        side_by_side = (
            np.moveaxis(self.input_weights, -2, 0) if bias.ndim > 1 else self.input_weights
        )
        weights = side_by_side.reshape(self.inputs, bias.size)
        active = kernels.hidden_layer(
            x, np.ascontiguousarray(weights), bias.flatten(), self.logistic
        )
        return active.reshape(*bias.shape, x.shape[1])

    def output(self, x: np.ndarray) -> np.ndarray:
        """Return one network's output for `x` of (inputs, rows) in C order."""
        layers = self.input_weights, self.hidden_bias, self.output_weights
        return kernels.network_output(x, *layers, self.flat[-1], self.logistic)

    def outputs_of(self, activations: np.ndarray) -> np.ndarray:
        """Return (draws..., rows) from the hidden layer."""
        summed = (self.output_weights[..., None, :] @ activations)[..., 0, :]
        return summed + self.output_bias[..., None]

    def node_gains(self, x: np.ndarray) -> np.ndarray:
        """Return the output's derivative by each node's summed input, as `activations`."""
        gains = node_slope(self.activations(x), self.logistic)
        gains *= self.output_weights[..., None]
        return gains

    def jacobian(self, x: np.ndarray) -> np.ndarray:
        """Return the output's derivative by each weight, (weights, rows)."""
        hidden, rows = self.hidden, x.shape[1]
        split = self.inputs * hidden
        out = np.empty((self.flat.size, rows))
        active = out[split + hidden : -1] = self.activations(x)
        gains = out[split : split + hidden]
        np.multiply(node_slope(active, self.logistic), self.output_weights[:, None], out=gains)
        np.multiply(x[:, None], gains, out=out[:split].reshape(self.inputs, hidden, rows))
        out[-1] = 1.0
        return out
