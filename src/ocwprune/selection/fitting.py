"""One round's fit: a new PyMC model, its pooled chains, and the effects that they imply."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pymc as pm

from ocwprune.errors import SettingsError
from ocwprune.model.effects import Effects, mean_slopes, measure_effects
from ocwprune.model.errors import ErrorModel
from ocwprune.model.linear import orthonormal
from ocwprune.model.network import declare_network, network_data
from ocwprune.sampling import sizing
from ocwprune.sampling.chains import Chains, iteration_cost, sample_nuts
from ocwprune.sampling.optimiser import Optimum, evaluate
from ocwprune.selection import intervals
from ocwprune.selection.design_effect import DesignEffect
from ocwprune.selection.predictor import Predictor
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.response import Response
from ocwprune.selection.rounds import Decision, Plan, Round
from ocwprune.selection.terms import term_table
from ocwprune.threads import Map, for_fits

_STORED_DRAWS = 1000  # over all chains
_MOST_DRAWS = 100_000  # that the paper's intervals rest on
_BASE_WORK = 1e10  # multiplications, a second or two, past which chains are kept shorter
_EXTRA_WORK = 4e10  # and past which they are not doubled again
_MOST_DOUBLINGS = 4
_INFLUENCE_DRAWS = 250  # about as many as are independent


class Fit:
    """Builds the round's model and samples it. `extend` doubles the run.

    A `model` of the same network on other rows is given these rows, which is quicker than building.
    """

    def __init__(
        self,
        fitter: QuickFitter,
        map_: Map,
        plan: Plan,
        rng: np.random.Generator,
        model: pm.Model | None = None,
    ) -> None:
        self.problem = problem = fitter.problem
        self.plan, self.rng, self.settings = plan, rng, problem.settings
        self.map = for_fits(map_, problem.y.size)
        self.columns = problem.design.columns_of(plan.inputs)
        self.as_paper = self.settings.method == "kingston"
        rngs = rng.spawn(self.settings.chains or 4)
        self.quick, starts = self._starts(fitter, rngs)
        task, best = self.quick.optimum.task, self.quick.weights
        if model is not None:
            data = network_data(task.x, task.y, task.family, task.whitening)
            pm.set_data(data, model, coords={"row": np.arange(task.y.size)})
        self.model = model or declare_network(
            task.x, task.y, self.columns, best.hidden, task.architecture, task.whitening
        )
        self._doublings = _MOST_DOUBLINGS if self.settings.iterations is None else 0
        if self.settings.sampler == "nuts" and plan.inputs:
            self.iterations, self._doublings = self.settings.iterations or 500, 0
            tune, seed = self.settings.warmup or 500, int(rng.integers(2**31))
            self.draws, self.noise = sample_nuts(
                self.model, task, starts, tune, self.iterations, seed
            )
            return

        self._cost = iteration_cost(task, best) * len(rngs)
        # A random walk needs about 3 iterations per weight for each independent draw.
        size = best.flat.size + 1
        usual = int(np.clip(_BASE_WORK / self._cost, 25 * size, 100 * size + 1000))
        wanted = self.settings.iterations or usual
        warmup = wanted // 2 if self.settings.warmup is None else self.settings.warmup
        count = min(wanted, (_MOST_DRAWS if self.as_paper else _STORED_DRAWS) // len(rngs))
        self._thin = -(-wanted // count)
        self.iterations = count * self._thin
        self._chains = Chains(self.model, task, starts, rngs, self.as_paper, map_)
        if warmup:
            self._chains.run(-(-warmup // 100), 100)
        self.draws, self.noise = self._chains.run(count, self._thin)
        if not np.ptp(self.draws.output_bias, axis=1).all():
            raise SettingsError(
                f"A chain never moved in {self.iterations:,} iterations, so nothing can be decided "
                "from it. Raise warmup= and iterations=."
            )

    def _starts(
        self, fitter: QuickFitter, rngs: list[np.random.Generator]
    ) -> tuple[QuickFit, list[Optimum]]:
        problem, inputs = self.problem, self.plan.inputs
        if self.as_paper:
            rows = problem.complete(inputs)
            task, hidden = problem.task(inputs, rows), self.settings.hidden if inputs else 0
            starts = [
                evaluate(task, sizing.random_weights(task, hidden or 0, r, 0.1)) for r in rngs
            ]
            return QuickFit(inputs, rows, problem.layout(rows), starts[0], ErrorModel()), starts
        if self.plan.starts:
            quick = fitter.fit(inputs, self.plan.starts[0], most_nodes=None)
        else:
            quick = fitter.fit(inputs)
        found = [
            quick.optimum,
            *self.map(lambda r: sizing.independent_optimum(quick.optimum, r), rngs[1:]),
        ]
        best = min(found, key=lambda each: each.deviance)
        starts = [each if sizing.is_rival(each, best) else best for each in found]
        return replace(quick, optimum=best), starts

    def extend(self) -> bool:
        """Double the chains' length, unless the user fixed it or the work would be too much."""
        if not self._doublings or 2 * self.iterations * self._cost > _EXTRA_WORK:
            return False
        count = self.noise.shape[1]
        self._doublings, self._thin = self._doublings - 1, 2 * self._thin
        self.iterations *= 2
        draws, noise = self._chains.run(count - count // 2, self._thin)
        self.draws = draws.like(np.concatenate([self.draws.flat[:, 1::2], draws.flat], axis=1))
        self.noise = np.concatenate([self.noise[:, 1::2], noise], axis=1)
        for outdated in ("response", "_measured", "distances"):
            self.__dict__.pop(outdated, None)
        return True

    @property
    def _stored(self) -> slice:
        return slice(None, None, max(1, self.noise.size // _STORED_DRAWS))

    @cached_property
    def response(self) -> Response:
        problem, quick, stored = self.problem, self.quick, self._stored
        draws = self.draws.like(self.draws.flat[:, stored])
        task, noise = quick.optimum.task, self.noise[:, stored]
        predictor = Predictor.of(problem, quick.rows, task, draws, quick.errors, noise)
        return Response(predictor, self.plan.inputs, task, draws)

    @cached_property
    def _measured(self) -> tuple[Effects, np.ndarray]:
        response = self.response
        draws, x, switches = response.draws, response.task.x, response.switches
        stretches = response.input_stretch, response.output_stretch(self.best.output)
        # One node's shapes add nothing to a test of its trend, so they are only worth reporting.
        shapes = self.settings.method == "effects" and (
            draws.hidden > 1 or bool(self.plan.evidence)
        )
        return measure_effects(draws, x, *stretches, switches, shapes, self.map)

    @property
    def effects(self) -> Effects:
        return self._measured[0]

    @cached_property
    def distances(self) -> np.ndarray:
        """How far each term's HDI lies from 0, in standard deviations."""
        return intervals.distance_from_zero(self.effects.scaled)

    @cached_property
    def best(self) -> Optimum:
        """The best optimum or, where the chain started at random, the best of some draws."""
        if not self.as_paper:
            return self.quick.optimum
        fits = (evaluate(self.quick.optimum.task, each) for each in self.draws.each(100))
        return min(fits, key=lambda each: each.deviance)

    def columns_of(self, names: tuple[str, ...] | list[str]) -> list[int]:
        return [self.columns.index(each) for each in self.problem.design.columns_of(names)]

    def by_chain(self, draws: np.ndarray) -> np.ndarray:
        return draws.reshape(len(self.noise), len(draws) // len(self.noise), draws.shape[-1])

    @cached_property
    def influence(self) -> np.ndarray:
        """Each whitened row's pull on each column's trend, as (columns, rows) of unit length."""
        optimum = self.quick.optimum
        weights, (_, precision, stretch) = optimum.weights, optimum.curvature()
        gains = weights.node_gains(optimum.task.x).mean(axis=1)
        gradient = np.zeros((weights.inputs, stretch.size))
        gradient[:, : weights.input_weights.size] = np.kron(np.eye(weights.inputs), gains)
        pull = (
            np.linalg.solve(precision, (gradient * stretch).T).T * stretch
        ) @ self.quick.jacobian
        return pull / (np.linalg.norm(pull, axis=1, keepdims=True) + 1e-300)

    @cached_property
    def design_effects(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's factor on the posterior variance, and its degrees of freedom."""
        if self.settings.method != "effects" or not self.columns:
            return np.ones(len(self.columns)), np.full(len(self.columns), np.inf)
        return self._design_effects(self.influence)

    def _design_effects(
        self, influence: np.ndarray, for_interval: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        problem, residual = self.problem, self.quick.optimum.linearised[1]
        measure = DesignEffect(problem, self.quick, orthonormal(self.quick.jacobian))
        variance = (
            residual @ residual / measure.freedom if self.quick.optimum.task.gaussian else 1.0
        )
        is_lag = [at in problem.target_lags for at in problem.design.positions_of(self.plan.inputs)]
        pairs = [
            measure(pull, residual, variance + 1e-12, target_lag=lag, for_interval=for_interval)
            for pull, lag in zip(influence, is_lag, strict=True)
        ]
        factor, freedom = np.array(pairs).T
        return np.maximum(factor, 1.0), freedom

    def _interval_effects(self, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same for effects in the user's units, on which a few high rows can weigh heavily.

        A row's pull is the covariance of its output with the effect (Giordano and Broderick, 2023).
        """
        if self.settings.method != "effects" or not self.columns:
            return self.design_effects
        draws, x = self.response.draws, self.response.task.x
        flat = draws.flat.reshape(len(effects), -1)
        picks = np.arange(0, len(flat), max(len(flat) // _INFLUENCE_DRAWS, 1))
        centred = effects[picks] - effects[picks].mean(axis=0)
        pull = np.zeros(x.shape)
        for part in np.array_split(np.arange(picks.size), 10):
            outputs = [draws.like(each).output(x) for each in flat[picks[part]]]
            pull += centred[part].T @ np.array(outputs)
        pull = self.quick.optimum.linearised[0].apply_in_place(pull)
        pull /= np.linalg.norm(pull, axis=1, keepdims=True) + 1e-300
        return self._design_effects(pull, for_interval=True)

    def converge(self) -> None:
        """Sample on, within reason, until the chains agree."""
        for _ in range(2):
            if self._has_converged() or not self.extend():
                break

    def _has_converged(self) -> bool:
        """Judge effects, noise and predictions; never raw weights, which swap labels and signs."""
        task, output = self.quick.optimum.task, self.quick.optimum.output
        x = np.ascontiguousarray(task.x[:, :: 1 + output.size // 200])
        slopes = mean_slopes(self.draws, x, np.ones((1, x.shape[1])))[0]
        probes = np.argsort(output)[[output.size // 10, -output.size // 10]]
        active = self.draws.activations(np.ascontiguousarray(task.x[:, probes]))
        watched = [self.by_chain(slopes), self.draws.outputs_of(active)]
        if task.family.noise_name:
            watched.append(self.noise[..., None])
        r_hat, ess = intervals.convergence(np.concatenate(watched, axis=-1))
        return bool(r_hat.max() < 1.05 and ess.min() > 100)

    def record(self, number: int, decision: Decision) -> Round:
        effects, ecw = self._measured
        ocw = self.draws.ocw.reshape(self.noise.size, len(self.columns))
        trends = self.response.effects(
            np.random.default_rng([self.settings.seed, number, 1]), self.map
        )
        widening = self._interval_effects(trends)
        table = term_table(self.columns, ocw, trends, effects, widening, self.as_paper)
        return Round(
            number=number,
            inputs=self.plan.inputs,
            columns=tuple(self.columns),
            rows=self.quick.rows.size,
            iterations=self.iterations,
            best=self.best.weights,
            weights=self.draws.like(self.draws.flat[:, self._stored].copy()),
            noise=self.noise[:, self._stored].copy(),
            noise_name=self.problem.family.noise_name,
            ecw=self.by_chain(ecw),
            effect=self.by_chain(trends),
            terms=table,
            errors=self.quick.errors,
            whitening=self.quick.optimum.task.whitening,
            outcome=decision,
        )
