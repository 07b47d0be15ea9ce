"""A wide layer of gentle nodes, whose chains agree wherever they start.

A few strong nodes have many separate optima. When no node can do much alone, the optima merge.
"""

from dataclasses import replace

import numpy as np

from ocwprune.model.weights import Scales, Weights
from ocwprune.sampling.optimiser import Optimum, Task, optimise

NODES = 16
_MOST_WEIGHTS = 400  # a leapfrog step costs their number squared
# Weights of Uniform(-3, 3) on inputs of this total length give a node's input a spread of 2, which
# takes tanh through its bend and no further.
_INPUT_LENGTH = 2 / np.sqrt(3)
_OUTPUT_SCALES = (0.05, 0.1, 0.2, 0.4)  # from a prior spread like the target's, upwards
_LEAST_SCALE = 1 / 32  # of a lone node's inputs, at which it is as good as straight
_MOST_BIAS = 0.5  # standard errors, at which a 95% interval still covers 92%
_CLIMB = 10  # optimiser steps, which bring a start near the data and give it a first metric


def gentle_optimum(task: Task, rng: np.random.Generator) -> Optimum:
    """Fit the gentlest layer that the evidence allows, by Laplace's approximation."""
    inputs = len(task.x)
    shares = task.scales.inputs if task.scales else np.ones(inputs)
    input_scales = np.minimum(shares, _INPUT_LENGTH / np.sqrt(max(inputs, 3)))
    tasks = (replace(task, scales=Scales(input_scales, each)) for each in _OUTPUT_SCALES)
    best = dispersed_start(next(tasks), int(np.clip(_MOST_WEIGHTS // (inputs + 2), 8, NODES)), rng)
    best = optimise(best.task, best.weights, 2 * _CLIMB)
    for stronger in tasks:
        found = optimise(stronger, best.weights, 2 * _CLIMB)
        if found.evidence() < best.evidence() and _held_back(best) < _MOST_BIAS:
            break
        best = found
    return best


def with_room(layer: Optimum, x: np.ndarray) -> Optimum:
    """Fit the layer to other inputs, at twice its output scale."""
    scales = layer.task.scales and layer.task.scales._replace(output=2 * layer.task.scales.output)
    return optimise(replace(layer.task, x=x, scales=scales), layer.weights, _CLIMB)


def _held_back(fit: Optimum) -> float:
    """Return the most standard errors by which the prior shrinks an input's straight line.

    Evidence sets one scale for all shapes. It starves a strong line that rests on little
    information, such as that of a site's trait.
    """
    whitening, residual = fit.linearised
    lines = whitening.apply(np.vstack([np.ones(residual.size), fit.task.x]))
    covariance = np.linalg.inv(lines @ lines.T + np.eye(len(lines)))
    return float(np.abs(covariance @ lines @ residual / np.sqrt(np.diag(covariance)))[1:].max())


def one_node_scales(fit: Optimum) -> Scales:
    """Scale the inputs down for as long as the evidence rises, and then leave twice that room.

    A prior hundreds of times wider than the effects piles up at none at all, and on few rows that
    pile outweighs good evidence. It also favours a node that bends over one that is straight.
    """
    best, scale = optimise(replace(fit.task, scales=None), fit.weights, _CLIMB), 1.0
    while scale > _LEAST_SCALE:
        task = replace(fit.task, scales=Scales(np.full(len(fit.task.x), scale / 2), 1.0))
        found = optimise(task, best.weights.like(best.weights.flat * _halving(best)), 2 * _CLIMB)
        if found.evidence() < best.evidence():
            break
        best, scale = found, scale / 2
    return Scales(np.full(len(fit.task.x), min(2 * scale, 1.0)), 1.0)


def _halving(fit: Optimum) -> np.ndarray:
    """Halve the input weights and double the output weight, which keeps a straight node's slope."""
    return Scales(np.full(fit.weights.inputs, 0.5), 2.0).flat(fit.weights.flat.size)


def dispersed_start(task: Task, hidden: int, rng: np.random.Generator) -> Optimum:
    """Start from random weights over most of the prior, and climb a little."""
    free = np.r_[rng.normal(size=hidden * (len(task.x) + 2)), 0.0]
    start = Weights(task.bounded(free), len(task.x), task.architecture.logistic)
    return optimise(task, start, _CLIMB)
