"""PyTensor operations over the compiled kernels, with the gradients that NUTS needs."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from ocwprune.model.kernels import hidden_layer, network_output
from ocwprune.model.weights import node_slope
from ocwprune.model.whitening import Whitening, whiten, whiten_transposed


class _KernelOp(Op):
    """An operation whose `kernel` runs as it is in Python, and compiled under Numba."""

    output_ndim = 1

    def kernel(self) -> Callable[..., np.ndarray]:
        raise NotImplementedError

    def make_node(self, *inputs: Any) -> Apply:
        output = pt.tensor(dtype="float64", shape=(None,) * self.output_ndim)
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


class Whiten(_KernelOp):
    """(values, *whitening) to whitened values, or through the transposed map."""

    __props__ = ("transposed",)
    gufunc_signature = "(n),(n),(m,m),(k,t),(n),(g,n),(g,n),(s)->(n)"

    def __init__(self, transposed: bool = False) -> None:
        self.transposed = transposed

    def kernel(self) -> Callable[..., np.ndarray]:
        if self.transposed:
            return _whiten_transposed
        return lambda values, a, b, c, d, e, f, g: whiten(values, a, b, c, d, e, f, g)

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [shapes[0]]

    def pullback(self, inputs: list[Any], outputs: list[Any], gradients: list[Any]) -> list[Any]:
        fixed = [grad_not_implemented(self, k, inputs[k]) for k in range(1, len(inputs))]
        return [Whiten(not self.transposed)(gradients[0], *inputs[1:]), *fixed]


def _whiten_transposed(values: np.ndarray, *whitening: np.ndarray) -> np.ndarray:
    # Only NUTS on a whitened model comes here, so it is left to NumPy.
    with numba.objmode(out="float64[::1]"):
        out = whiten_transposed(values, Whitening(*whitening))
    return out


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
