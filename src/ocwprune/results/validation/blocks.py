"""Split the fitted rows into blocks, and fit the final network again without each."""

from dataclasses import replace

import numpy as np

from ocwprune.model.rows import Grouping
from ocwprune.results.network import FittedNetwork
from ocwprune.selection.curves import waves_in
from ocwprune.selection.fitting import Fit
from ocwprune.selection.problem import Problem
from ocwprune.selection.quick_fit import QuickFitter
from ocwprune.selection.rounds import Plan

_BLOCKS = 5
_ITERATIONS = 4000  # of one chain, which give the few dozen networks that a prediction takes


def split(network: FittedNetwork) -> tuple[np.ndarray, str]:
    """Return each fitted row's block, and what a block is. Rows that share errors stay together."""
    problem, design, rows = network.problem, network.problem.design, network.rows
    times = Grouping.by("date", design.times[rows])
    sites = Grouping.by("site", problem.places.labels[rows])
    if problem.is_series and times.count >= max(sites.count, _BLOCKS):
        ahead = np.cumsum(np.bincount(times.labels)) - np.bincount(times.labels)
        return (ahead * _BLOCKS // rows.size)[times.labels], "stretches of time"
    rng = np.random.default_rng(problem.settings.seed)
    clusters = [each.labels[rows] for each in problem.groupings if each.kind == "cluster"]
    if len(design.sites) > 1 and sites.count > 1:
        groups, kind = sites, "groups of whole sites"
    elif clusters:
        groups, kind = Grouping.by("cluster", clusters[0]), "groups of whole clusters"
    else:
        groups, kind = Grouping("row", np.arange(rows.size)), "random sets of rows"
    # Dealt out in the order of their targets, so that a rare species is in every block's training.
    level = groups.sums(design.y[rows]) / np.bincount(groups.labels)
    order = np.lexsort([rng.random(groups.count), level])
    hands = [rng.permutation(_BLOCKS) for _ in range(-(-groups.count // _BLOCKS))]
    return np.concatenate(hands)[np.argsort(order)][groups.labels], kind


def refit(network: FittedNetwork, training: np.ndarray, block: int, earlier: Fit | None) -> Fit:
    """Take only the inputs and the size from the final network; all else comes from `training`."""
    whole, last = network.problem, network.round
    settings = replace(
        whole.settings,
        hidden=None if last.scales and last.hidden > 1 else last.hidden or None,
        sampler="metropolis",
        chains=1,
        warmup=None,
        iterations=int(np.clip(last.iterations // 4, 1000, _ITERATIONS)),
    )
    scaled = Problem.scale(whole.design, settings, whole.keep, training)
    fitter = QuickFitter(replace(scaled, design=whole.design.take(training)))
    rng = np.random.default_rng([settings.seed, 0, block])
    plan = Plan(last.inputs, waved=tuple(waves_in(last.structure, last.columns)))
    return Fit(fitter, map, plan, rng, last, earlier.model if earlier else None)
