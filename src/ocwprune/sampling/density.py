"""A PyMC model's own log density, compiled so that a Numba loop can call it.

This is the one place that relies on `Function.vm.jit_fn`, which PyTensor does not make public.
"""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import rewrite_pregrad
from pytensor import config
from pytensor.compile import SharedVariable
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import graph_inputs

from ocwprune.model.ops import in_single_precision


class BoundDensity(NamedTuple):
    """`function(arguments)` is the log density at `position`, of which arguments hold views."""

    function: Any
    gradient: Any  # by `position`, if it was asked for
    arguments: tuple[np.ndarray, ...]
    position: np.ndarray


class LogDensity:
    """The log density with values and data as arguments, so that it serves any size of either."""

    def __init__(self, model: pm.Model, gradient_by: Sequence[Any] = ()) -> None:
        graph = model.logp()
        self.value_of = {model.values_to_rvs[value].name: value.name for value in model.value_vars}
        self.shared = [each for each in graph_inputs([graph]) if isinstance(each, SharedVariable)]
        self._stand_ins = {each: each.type(name=each.name) for each in self.shared}
        self._inputs = [*model.value_vars, *self._stand_ins.values()]
        if not gradient_by:
            self._function, self._gradient = self._compiled(graph), None
            return
        parts = pt.grad(rewrite_pregrad(in_single_precision(graph)), list(gradient_by))
        # Fresh and cached code may order their sums differently. A walk only compares the results,
        # but a trajectory would carry the rounding on, and one seed would give two sets of draws.
        with config.change_flags(numba__fastmath=False):
            self._function = self._compiled(graph)
            self._gradient = self._compiled(pt.concatenate([each.ravel() for each in parts]))

    def _compiled(self, graph: Any) -> Any:
        graph = clone_replace(graph, self._stand_ins)
        inner = compile_graph(self._inputs, graph, mode="NUMBA", on_unused_input="ignore").vm.jit_fn
        # PyTensor gives `f(*args)` for a graph that it can cache; give any other the same form.
        starred = inspect.getfullargspec(inner.py_func).varargs
        function = inner if starred else numba.njit(lambda *args: inner(*args))
        # Fixed layouts: a table with one input must not look like a new type and compile again.
        types = numba.types.Tuple(
            [
                numba.types.Array(getattr(numba, each.dtype), each.ndim, "CA"[each.ndim > 1])
                for each in self._inputs
            ]
        )
        function.compile((types,))
        return numba.types.CompileResultWAP(function.overloads[(types,)])

    def data_of(self, model: pm.Model) -> list[np.ndarray]:
        """Return the data of another model with the same graph, matched by name."""
        shared = model.named_vars | model.dim_lengths
        return [shared[each.name].get_value(borrow=True) for each in self.shared]

    def bind(
        self,
        point: Mapping[str, np.ndarray],
        moving: Sequence[str],
        data: Sequence[np.ndarray] | None = None,
    ) -> BoundDensity:
        """Fix the data and every value but those in `moving`, which `position` holds in order."""
        if data is None:
            data = [each.get_value(borrow=True) for each in self.shared]
        position = np.concatenate([np.ravel(point[name]) for name in moving], dtype=float)
        values = {**point, **unravelled(position, point, moving)}
        arguments = tuple(
            np.asarray(value, each.dtype, order="K" if each.ndim > 1 else "C")
            for each, value in zip(
                self._inputs,
                [*(values[name] for name in self.value_of.values()), *data],
                strict=True,
            )
        )
        return BoundDensity(self._function, self._gradient, arguments, position)


def unravelled(
    position: np.ndarray, point: Mapping[str, np.ndarray], names: Sequence[str]
) -> dict[str, np.ndarray]:
    """Return views of consecutive parts of `position`, shaped like the point's named values."""
    views, start = {}, 0
    for name in names:
        like = np.asarray(point[name])
        views[name] = position[start : start + like.size].reshape(like.shape)
        start += like.size
    return views
