"""One round's fit: a new PyMC model, its pooled chains, and the effects that they imply."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pymc as pm

from ocwprune.model.effects import Effects, measure_effects
from ocwprune.model.network import Widening, declare_network, network_data
from ocwprune.sampling.chains import centring_for, sample_nuts
from ocwprune.sampling.gentle import dispersed_start
from ocwprune.sampling.optimiser import Optimum, evaluate
from ocwprune.sampling.run import STORED_DRAWS, Run, is_guided
from ocwprune.selection import influence, intervals
from ocwprune.selection.curves import waves_in
from ocwprune.selection.predictor import Predictor
from ocwprune.selection.quick_fit import QuickFitter
from ocwprune.selection.response import Response
from ocwprune.selection.rounds import Decision, Plan, Round, Tested
from ocwprune.selection.starts import starts_for
from ocwprune.selection.terms import term_labels, term_table
from ocwprune.threads import Map, for_fits

_R_HAT, _ESS = 1.01, 400  # as Vehtari et al. (2021) advise
_APART = 1.1  # an R-hat that shows chains in different optima, and not just short ones
_ROUGH = 1.05  # one that is too high to end on
_HOPELESS = 1.5  # and one that no affordable doubling mends
_FEWEST_DRAWS = 80  # of a chain; fewer give such an R-hat by chance
_MOST_WIDENINGS = 2  # each of which doubles the width of intervals
_ROWS_LEFT = 100  # that a widened likelihood must still be worth, or curves wash out


class Fit:
    """Builds the round's model and samples it. `improve` samples on.

    To fit an earlier round's network to other rows, pass that round as `like`. A `model` of it is
    then given these rows, which is quicker than building one.
    """

    def __init__(
        self,
        fitter: QuickFitter,
        map_: Map,
        plan: Plan,
        rng: np.random.Generator,
        like: Round | None = None,
        model: pm.Model | None = None,
    ) -> None:
        self.problem = problem = fitter.problem
        self.plan, self.rng, self.settings = plan, rng, problem.settings
        self.map = for_fits(map_, problem.y.size)
        self.columns = problem.design.columns_of(plan.inputs)
        self.as_paper = self.settings.method == "kingston" and not like
        rngs = rng.spawn(self.settings.chains or 4)
        self.quick, self._starts = starts_for(fitter, plan, rngs, self.map, like)
        self.task = task = self._starts[0].task
        hidden = self._starts[0].weights.hidden
        is_nuts = self.settings.sampler == "nuts" and bool(plan.inputs)
        errors = task.whitening, task.scales, task.widening if is_guided(task, hidden) else None
        if model is None or task.structure or "levels" in model.named_vars:
            levels = task.structure, None if is_nuts else centring_for(self._starts)
            model = declare_network(
                task.x, task.y, self.columns, hidden, task.architecture, *errors, *levels
            )
        else:
            data = network_data(task.x, task.y, task.family, *errors)
            pm.set_data(data, model, coords={"row": np.arange(task.y.size)})
        self.model = model
        self._run: Run | None = None
        self._chain_map, self._widenings = map_, _MOST_WIDENINGS
        iterations, warmup = self.settings.iterations, self.settings.warmup
        if is_nuts:
            self.iterations, seed = iterations or 500, int(rng.integers(2**31))
            self.draws, self.noise, self.levels = sample_nuts(
                self.model, task, self._starts, warmup or 500, self.iterations, seed
            )
            return
        self._sample(rngs)

    def _sample(self, rngs: list[np.random.Generator]) -> None:
        lengths = {"iterations": self.settings.iterations, "warmup": self.settings.warmup}
        self._run = Run(
            self.model, self._starts, rngs, self._chain_map, as_paper=self.as_paper, **lengths
        )
        self._take(self._run)

    def _take(self, run: Run) -> None:
        (self.draws, self.noise, self.levels), self.iterations = run.draws, run.iterations
        for outdated in ("response", "_measured", "_in_units", "tested"):
            self.__dict__.pop(outdated, None)

    def improve(self) -> bool:
        """Double the run, or start it afresh if its chains are stuck. False if neither can help."""
        r_hat = intervals.convergence(self.by_chain(self._in_units))[0].max()
        if r_hat > _APART and self.noise.shape[1] >= _FEWEST_DRAWS and self._widen():
            return True
        if not (r_hat < _HOPELESS and self._run and self._run.extend()):
            return r_hat > _ROUGH and self._widen()
        self._take(self._run)
        return True

    @property
    def _stored(self) -> slice:
        return slice(None, None, max(1, self.noise.size // STORED_DRAWS))

    @cached_property
    def response(self) -> Response:
        problem, quick, stored = self.problem, self.quick, self._stored
        draws = self.draws.like(self.draws.flat[:, stored])
        task, noise = self.task, self.noise[:, stored]
        predictor = Predictor(
            problem, quick.rows, self.columns, task, draws, float(np.median(noise))
        )
        return Response(predictor, self.plan.inputs, task, draws)

    @cached_property
    def _measured(self) -> tuple[Effects, np.ndarray]:
        response = self.response
        draws, x, switches = response.draws, response.task.x, response.switches
        stretches = response.input_stretch, response.output_stretch
        # One node's shapes add nothing to a test of its trend, so they are only worth reporting.
        shapes = self.settings.method == "effects" and (
            draws.hidden > 1 or bool(self.plan.evidence)
        )
        precision = np.ones(x.shape[1]) if self.task.gaussian else self.quick.precision
        return measure_effects(draws, x, *stretches, precision, switches, shapes, self.map)

    @property
    def effects(self) -> Effects:
        return self._measured[0]

    @cached_property
    def tested(self) -> Tested:
        levels, (factor, freedom) = self.levels[:, self._stored], self._design_effects()
        effects = self.effects.to_test(
            {
                self.columns.index(column): levels[..., own].reshape(-1, own.size)
                for column, own in waves_in(self.task.structure, self.columns).items()
            }
        )
        labels = term_labels(self.problem.design, self.plan.inputs, effects, freedom)
        return Tested(
            self.by_chain(intervals.widened(effects.scaled, factor[effects.owners])), labels
        )

    @property
    def best(self) -> Optimum:
        """The best start or, where the chain started at random, the best of some draws."""
        fits = self._starts
        if self.as_paper:
            fits = [evaluate(self.task, each) for each in self.draws.each(100)]
        return min(fits, key=lambda each: each.deviance)

    def columns_of(self, names: tuple[str, ...] | list[str]) -> list[int]:
        return [self.columns.index(each) for each in self.problem.design.columns_of(names)]

    def by_chain(self, draws: np.ndarray) -> np.ndarray:
        return draws.reshape(len(self.noise), len(draws) // len(self.noise), draws.shape[-1])

    def _design_effects(self, effects: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return each column's factor on the variance of its trend, or of these effects' draws."""
        if self.settings.method != "effects" or not self.columns:
            return np.ones(len(self.columns)), np.full(len(self.columns), np.inf)
        if effects is None:
            pulls = influence.on_trends(self.quick)
        else:
            pulls = influence.on_effects(self.quick, self.response, effects)
        factor, freedom = influence.design_effects(
            self.problem, self.quick, pulls, effects is not None
        )
        return np.maximum(factor / self.task.widening.rows, 1.0), freedom

    @cached_property
    def _in_units(self) -> np.ndarray:
        rng = np.random.default_rng([self.settings.seed, len(self.columns), 1])
        return self.response.effects(rng, self.map)

    def converge(self) -> None:
        """Sample on until the chains agree on the effects; raw weights swap labels and signs."""
        while self.columns:
            r_hat, ess = intervals.convergence(self.by_chain(self._in_units))
            if (r_hat.max() <= _R_HAT and ess.min() >= _ESS) or not self.improve():
                break

    def _widen(self) -> bool:
        """Start afresh on a wider likelihood, under which separate optima run together.

        A network that cannot follow the record exactly has many ways of nearly doing so. Which one
        fits best is no more certain than the network's form, and more draws would not tell.
        """
        (rows, noise), hidden = self.task.widening, self.draws.hidden
        is_free = self._run and not self.settings.iterations and hidden > 1 and self._widenings
        if not is_free or 4 * rows * _ROWS_LEFT > self.task.y.size:
            return False
        self._widenings -= 1
        noise = noise if rows > 1 else float(np.median(self.noise))
        self.task = task = replace(self.task, widening=Widening(4 * rows, noise))
        rngs = self.rng.spawn(len(self._starts))
        self._starts = list(self.map(lambda rng: dispersed_start(task, hidden, rng), rngs))
        data = {"widening": 4 * rows, "staged_noise": noise}
        if centring := centring_for(self._starts):
            data |= centring.as_data()
        pm.set_data(data, self.model)
        self._sample(rngs)
        return True

    def record(self, number: int, decision: Decision) -> Round:
        (effects, ecw), trends = self._measured, self._in_units
        ocw = self.draws.ocw.reshape(self.noise.size, len(self.columns))
        flat = self.draws.flat[:, self._stored]
        widening = self._design_effects(trends)
        table = term_table(self.columns, ocw, trends, effects, widening, self.as_paper)
        return Round(
            number=number,
            inputs=self.plan.inputs,
            columns=tuple(self.columns),
            rows=self.quick.rows.size,
            iterations=self.iterations,
            best=self.best.weights,
            sampled=self.draws.like(flat / self.task.factors(flat.shape[-1])),
            noise=self.noise[:, self._stored].copy(),
            noise_name=self.problem.family.noise_name,
            ecw=self.by_chain(ecw),
            effect=self.by_chain(intervals.widened(trends, *widening)),
            terms=table,
            errors=self.quick.errors,
            whitening=self.task.whitening,
            outcome=decision,
            scales=self.task.scales,
            widening=self.task.widening,
            tested=self.tested if self.settings.method == "effects" and self.columns else None,
            structure=self.task.structure,
            levels=self.levels[:, self._stored].copy() if self.task.structure else None,
        )
