"""A network's optimum and error model for a set of inputs, found without sampling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ocwprune.model.errors import Cap, ErrorModel, detect_errors
from ocwprune.model.rows import Rows
from ocwprune.model.structure import fit_structure, size_curves
from ocwprune.model.weights import Weights
from ocwprune.sampling import sizing
from ocwprune.sampling.optimiser import Optimum, Task, optimise
from ocwprune.selection.calendar import Calendar
from ocwprune.selection.curves import as_terms
from ocwprune.selection.problem import Problem


@dataclass(frozen=True)
class QuickFit:
    inputs: tuple[str, ...]
    rows: np.ndarray
    layout: Rows
    optimum: Optimum
    errors: ErrorModel

    @property
    def weights(self) -> Weights:
        return self.optimum.weights

    @property
    def precision(self) -> np.ndarray:
        """Each row's own, on the output's scale."""
        return self.optimum.linearised[0].before ** 2

    @cached_property
    def jacobian(self) -> np.ndarray:
        return self.optimum.jacobian()


class QuickFitter:
    """Fits with the optimiser. Only `method="effects"` models the errors."""

    def __init__(self, problem: Problem, cap: Cap = "") -> None:
        self.problem, self.cap = problem, cap
        self.models_errors = problem.settings.method == "effects"

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.problem)

    def fit(
        self,
        inputs: Sequence[str],
        start: Weights | None = None,
        *,
        rows: np.ndarray | None = None,
        most_nodes: int | None = sizing.MOST_NODES,
        eager: bool = False,
        iterations: int = 40,
    ) -> QuickFit:
        """Fit from `start`, then resize up to `most_nodes` unless that is None."""
        problem, fixed = self.problem, self.problem.settings.hidden
        rows = problem.complete(inputs) if rows is None else rows
        task, layout = problem.task(inputs, rows), problem.layout(rows)
        if start is None or start.hidden == 0 or not inputs:
            start = sizing.linear_weights(task)
        task, errors = self._with_errors(task, start, inputs, rows)
        best = optimise(task, start, iterations)
        if most_nodes is not None:
            if fixed:
                best = sizing.with_nodes(best, fixed)
            else:
                best = sizing.resize(best, most_nodes, eager, self.inflation(best, layout))
            if self.models_errors:
                task, errors = self._with_errors(task, best.weights, inputs, rows)
                best = optimise(task, best.weights, iterations)
        return QuickFit(tuple(inputs), rows, layout, best, errors)

    def inflation(self, fit: Optimum, layout: Rows) -> float:
        """Return how many rows are worth one, where errors overlap in time or spread over sites."""
        whitening, residual = fit.linearised
        regional = layout.regional_factor(whitening.apply(fit.output - fit.output.mean()), residual)
        residual = residual - residual.mean()
        lags = range(1, min(self.problem.overlap, residual.size // 4) + 1)
        shared = sum(residual[lag:] @ residual[:-lag] for lag in lags)
        return regional * max(1 + 2 * shared / (residual @ residual + 1e-300), 1.0)

    def refit(self, fit: QuickFit, inputs: Sequence[str], **options: object) -> QuickFit:
        """Fit other inputs, starting from the weights of `fit`."""
        return self.fit(inputs, self.carry(fit, inputs), **options)  # type: ignore[arg-type]

    def carry(self, fit: QuickFit, inputs: Sequence[str]) -> Weights:
        """Move weights to other inputs. A dropped input hands its work to those that follow it."""
        problem, weights = self.problem, fit.weights
        old, new = (problem.design.positions_of(each) for each in (fit.inputs, inputs))
        mapping = np.equal.outer(new, old).astype(float)
        dropped = ~mapping.any(axis=0)
        if dropped.any() and new:
            heirs = np.nan_to_num(problem.x[new].take(fit.rows, axis=1))
            gram = heirs @ heirs.T + 1e-4 * fit.rows.size * np.eye(len(new))
            mapping[:, dropped] = np.linalg.solve(gram, heirs @ fit.optimum.task.x[dropped].T)
        limit = 0.98 * problem.architecture.bound
        return weights.with_layers(
            input_weights=np.clip(mapping @ weights.input_weights, -limit, limit)
        )

    def _with_errors(
        self, task: Task, weights: Weights, inputs: Sequence[str], rows: np.ndarray
    ) -> tuple[Task, ErrorModel]:
        if not self.models_errors:
            return task, ErrorModel()
        problem, output = self.problem, task.output(weights)
        cycles = as_terms("cycle", self.calendar.unclaimed, rows)
        if not task.gaussian:
            sized, structure = fit_structure(
                task.family,
                task.y,
                output,
                cycles + problem.terms(rows),
                lambda residual: self.calendar.removed_from(residual, rows)[0],
            )
            return replace(task, structure=structure), ErrorModel().with_terms(sized)
        residual, smooth_terms = self.calendar.removed_from(task.y - output, rows)
        layout = problem.layout(rows)
        is_lag = problem.are_lags(inputs)
        if any(is_lag) and layout.sites.is_informative:
            # The target's lags also tell its site's level, which is the site term's to explain.
            by_lags = output - weights.output(task.x * ~np.array(is_lag)[:, None])
            residual = residual + by_lags - layout.sites.centred(by_lags) - by_lags.mean()
        errors, whitening = detect_errors(
            residual,
            output,
            layout,
            serial=problem.is_serial,
            cap=self.cap,
            smooth_terms=smooth_terms,
            floods=problem.target_scale.kind != "none",
        )
        sized, whitening = size_curves(cycles, whitening, task.y - output, output)
        return replace(task, whitening=whitening), errors.with_terms(sized)
