"""PyTensor operations over the compiled kernels, with the gradients that NUTS needs."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.gradient import disconnected_grad, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from ocwprune.model.kernels import (
    hidden_layer,
    network_output,
    single_layer,
    single_output,
    single_pullback,
)
from ocwprune.model.weights import node_slope
from ocwprune.model.whitening import whiten, whiten_transposed


class _KernelOp(Op):
    """An operation whose `kernel` runs as it is in Python, and compiled under Numba."""

    output_ndim, output_dtype = 1, "float64"

    def kernel(self) -> Callable[..., np.ndarray]:
        raise NotImplementedError

    def make_node(self, *inputs: Any) -> Apply:
        output = pt.tensor(dtype=self.output_dtype, shape=(None,) * self.output_ndim)
        return Apply(self, [pt.as_tensor(value) for value in inputs], [output])

    def perform(self, node: Apply, inputs: list[np.ndarray], outputs: list[list[Any]]) -> None:
        outputs[0][0] = self.kernel()(*inputs)


class _LayerOp(_KernelOp):
    __props__ = ("logistic",)

    def __init__(self, logistic: bool) -> None:
        self.logistic = logistic

    def _through_nodes(self, x: Any, input_weights: Any, active: Any, gradient: Any) -> list[Any]:
        """Carry a gradient by the activations back to the data, the weights and the biases."""
        summed = gradient * node_slope(active, self.logistic)
        return [(input_weights @ summed).T, (summed @ x).T, summed.sum(axis=1)]


class HiddenLayer(_LayerOp):
    """(x, input_weights, hidden_bias) to activations of (nodes, rows)."""

    output_ndim = 2
    gufunc_signature = "(n,p),(p,h),(h)->(h,n)"

    def kernel(self) -> Callable[..., np.ndarray]:
        logistic = self.logistic
        return lambda x, w, b: hidden_layer(np.ascontiguousarray(x.T), w, b, logistic)

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [(shapes[2][0], shapes[0][0])]

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        return self._through_nodes(inputs[0], inputs[1], outputs[0], gradients[0])


class NetworkOutput(_LayerOp):
    """(x, input_weights, hidden_bias, output_weights, output_bias) to the output, in one pass."""

    gufunc_signature = "(n,p),(p,h),(h),(h),()->(n)"

    def kernel(self) -> Callable[..., np.ndarray]:
        logistic = self.logistic
        return lambda x, w, b, v, c: network_output(
            np.ascontiguousarray(x.T), w, b, v, c.item(), logistic
        )

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [(shapes[0][0],)]

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        (x, input_weights, hidden_bias, output_weights, _), (gradient,) = inputs, gradients
        active = HiddenLayer(self.logistic)(x, input_weights, hidden_bias)
        first = self._through_nodes(x, input_weights, active, output_weights[:, None] * gradient)
        return [*first, active @ gradient, gradient.sum()]


class _SingleLayer(_LayerOp):
    output_ndim, output_dtype = 2, "float32"

    def kernel(self) -> Callable[..., np.ndarray]:
        logistic = self.logistic
        return lambda x, w, b: single_layer(np.ascontiguousarray(x.T), w, b, logistic)


class _SinglePullback(_LayerOp):
    output_ndim = 2

    def kernel(self) -> Callable[..., np.ndarray]:
        logistic = self.logistic
        return lambda layer, v, gradient: single_pullback(
            np.ascontiguousarray(layer), v, np.ascontiguousarray(gradient), logistic
        )


class _SingleOutput(_LayerOp):
    """`NetworkOutput`, with its hidden layer in place of `x`, so that the gradient can reuse it."""

    def kernel(self) -> Callable[..., np.ndarray]:
        return lambda layer, w, b, v, c: single_output(np.ascontiguousarray(layer), v, c.item())

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [(shapes[0][1],)]

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        parts = _SinglePullback(self.logistic)(inputs[0], inputs[3], gradients[0])
        return [inputs[0].zeros_like(), parts[:-2], parts[-2], parts[-1], gradients[0].sum()]


def in_single_precision(graph: Any) -> Any:
    """Return the graph with a quicker, rougher pass for each network on fixed data."""
    quicker = {}
    for each in ancestors([graph]):
        if each.owner and isinstance(op := each.owner.op, NetworkOutput):
            x, *weights = each.owner.inputs
            if isinstance(x, SharedVariable):
                layer = disconnected_grad(_SingleLayer(op.logistic)(x, *weights[:2]))
                quicker[each] = _SingleOutput(op.logistic)(layer, *weights)
    return graph_replace(graph, quicker)


class Whiten(_KernelOp):
    """(values, *whitening) to whitened values, or through the transposed map."""

    __props__ = ("transposed",)
    gufunc_signature = "(n),(n),(m,m),(k,t),(n),(g,n),(g,n),(s),(r,c),(r,c)->(n)"

    def __init__(self, transposed: bool = False) -> None:
        self.transposed = transposed

    def kernel(self) -> Callable[..., np.ndarray]:
        if self.transposed:
            return lambda values, a, b, c, d, e, f, g, h, i: whiten_transposed(
                values, a, b, c, d, e, f, g, h, i
            )
        return lambda values, a, b, c, d, e, f, g, h, i: whiten(values, a, b, c, d, e, f, g, h, i)

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [shapes[0]]

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        fixed = [grad_not_implemented(self, k, inputs[k]) for k in range(1, len(inputs))]
        return [Whiten(not self.transposed)(gradients[0], *inputs[1:]), *fixed]


@cache
def _source_digest() -> str:
    """PyTensor's cache never looks at our source, so its key must change when that does."""
    folder = Path(__file__).parent
    sources = (folder / name for name in ("kernels.py", "whitening.py", "ops.py", "../compiled.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@register_funcify_and_cache_key(_KernelOp)
def _compile_kernel(op: _KernelOp, node: Apply, **_: Any) -> tuple[Callable, str]:
    kernel = op.kernel()
    kernel.__name__ = type(op).__name__
    return numba_njit(kernel), hashlib.sha256(f"{op}{_source_digest()}".encode()).hexdigest()
