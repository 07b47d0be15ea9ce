"""The size of the hidden layer, and independent optima of that size for chains to start from."""

import numpy as np

from ocwprune.model.weights import Weights
from ocwprune.sampling.optimiser import Optimum, Task, optimise

MOST_NODES = 8
_THRESHOLDS = np.array([-1.3, -0.6, 0.0, 0.6, 1.3])  # where a proposed node turns, in deviations
_STEEPNESS = (0.8, 2.2)


def random_weights(task: Task, hidden: int, rng: np.random.Generator, size: float = 0.5) -> Weights:
    """Return weights that keep the nodes off their flat tails."""
    inputs = len(task.x)
    flat = rng.uniform(-size, size, hidden * (inputs + 2) + 1)
    flat[: inputs * hidden] *= min(1.0, 2 / np.sqrt(max(inputs, 1)))
    return Weights(
        flat * np.minimum(1.0, task.bounds(flat.size)), inputs, task.architecture.logistic
    )


def linear_weights(task: Task) -> Weights:
    """Return one almost straight node, or none for no inputs."""
    inputs, hidden = len(task.x), min(len(task.x), 1)
    steep = np.full(hidden, 0.6 * task.architecture.bound)
    return Weights.join(
        np.zeros((inputs, hidden)), np.zeros(hidden), steep, 0.0, task.architecture.logistic
    )


def resize(
    best: Optimum, most: int = MOST_NODES, eager: bool = False, inflation: float = 1.0
) -> Optimum:
    """Add nodes while each pays for its weights, or else remove those that do not.

    An `eager` search asks only what Akaike would, for when an input is known to be ill fitted.
    Correlated errors that the fit does not undo make every gain `inflation` times too large.
    """
    task = best.task
    inputs, rows = task.x.shape
    if inputs == 0:
        return best

    def cost(fit: Optimum) -> float:
        # A node fitted to noise gains about two per weight, and more for the search that found it.
        count = fit.weights.flat.size
        per_node = 2.0 * (inputs + 2) if eager else 2.0 * (inputs + 2) + np.log(rows) + rows / 70
        penalty = fit.weights.hidden * per_node * rows / max(rows - count - 1, 1)
        return fit.deviance / inflation + penalty

    most = max(1, min(most, (rows // 3 - 1) // (inputs + 2)))
    started_with, grown = best.weights.hidden, best
    # A hump or a product needs nodes in pairs, so look one node past the first that fails.
    while grown.weights.hidden < min(most, best.weights.hidden + 2):
        before, grown = grown, optimise(task, _with_new_node(grown), 25)
        if cost(grown) < cost(best):
            best = grown
        elif before.deviance - grown.deviance < 1.5 * (inputs + 2) + rows / 100:
            break
    while 1 < best.weights.hidden <= started_with:
        smaller = optimise(task, _without_weakest_node(best), 25)
        if cost(smaller) > cost(best) and best.weights.hidden <= most:
            break
        best = smaller
    return best


def with_nodes(fit: Optimum, hidden: int) -> Optimum:
    """Grow the network to the size that the user fixed."""
    while len(fit.task.x) and fit.weights.hidden < hidden:
        fit = optimise(fit.task, _with_new_node(fit), 25)
    return fit


def random_optimum(task: Task, hidden: int, rng: np.random.Generator) -> Optimum:
    return optimise(task, random_weights(task, hidden, rng), 60)


def independent_optimum(best: Optimum, rng: np.random.Generator) -> Optimum:
    """Fit the same size from random weights. Return `best` if that fit is clearly worse."""
    other = random_optimum(best.task, best.weights.hidden, rng)
    return other if is_rival(other, best) else best


def is_rival(other: Optimum, best: Optimum) -> bool:
    # Draws from one posterior differ in deviance by about this much.
    return other.deviance < best.deviance + 2 * np.sqrt(2 * best.weights.flat.size)


def _with_new_node(fit: Optimum) -> Weights:
    """Add whichever of many proposed nodes best explains what the present weights cannot."""
    x, weights, bound = fit.task.x, fit.weights, fit.task.architecture.bound
    whitening, residual = fit.linearised
    directions = _directions(fit)
    gain = 2.0 if weights.logistic else 1.0
    slopes = np.concatenate([np.repeat(directions, 5, axis=1) * s for s in _STEEPNESS], axis=1)
    biases = np.concatenate([np.tile(_THRESHOLDS, directions.shape[1]) * s for s in _STEEPNESS])
    slopes, biases = (np.clip(gain * each, -0.9 * bound, 0.9 * bound) for each in (slopes, biases))

    jacobian = fit.jacobian()
    inverse = np.linalg.inv(jacobian @ jacobian.T + np.eye(len(jacobian)))
    pull = inverse @ (jacobian @ residual)
    reach, length = [], []
    for start in range(0, biases.size, 64):
        part = slice(start, start + 64)
        pool = Weights.join(slopes[:, part], biases[part], biases[part], 0.0, weights.logistic)
        active = whitening.apply_in_place(pool.activations(x))
        overlap = active @ jacobian.T
        reach.append(active @ residual - overlap @ pull)
        length.append(np.einsum("ij,ij->i", active, active) - (overlap @ inverse * overlap).sum(1))
    along, squared = np.concatenate(reach), np.concatenate(length) + 0.5
    pick = np.argmax(along**2 / squared)
    return weights.with_layers(
        input_weights=np.column_stack([weights.input_weights, slopes[:, pick]]),
        hidden_bias=np.append(weights.hidden_bias, biases[pick]),
        output_weights=np.append(weights.output_weights, np.sign(along[pick]) * 0.05),
    )


def _directions(fit: Optimum) -> np.ndarray:
    """Return (inputs, directions) of unit spread: each input, each node, and where the residual
    bends most (Li's principal Hessian directions, which find products)."""
    x, residual = fit.task.x, fit.linearised[1]
    covariance = x @ x.T / x.shape[1]
    root = np.linalg.inv(np.linalg.cholesky(covariance + 0.01 * np.eye(len(x))))
    bend = (x * (residual - residual.mean())) @ x.T
    strengths, axes = np.linalg.eigh(root @ bend @ root.T)
    bent = root.T @ axes[:, np.argsort(-np.abs(strengths))[:4]]
    single = np.eye(len(x))[:, np.argsort(-np.abs(np.diag(bend)))[:12]]
    directions = np.concatenate([single, bent, fit.weights.input_weights], axis=1)
    return directions / np.sqrt((directions * (covariance @ directions)).sum(axis=0) + 1e-9)


def _without_weakest_node(fit: Optimum) -> Weights:
    """Remove the node that the others can best stand in for, and hand its work to them."""
    weights = fit.weights
    active = np.concatenate([weights.activations(fit.task.x), np.ones((1, fit.task.y.size))])
    inverse = np.linalg.inv(active @ active.T + 1e-3 * fit.task.y.size * np.eye(len(active)))
    outputs = np.append(weights.output_weights, weights.output_bias)
    node = int(np.argmin((outputs**2 / np.diag(inverse))[:-1]))
    outputs = np.delete(outputs - inverse[node] * outputs[node] / inverse[node, node], node)
    return weights.with_layers(
        input_weights=np.delete(weights.input_weights, node, axis=1),
        hidden_bias=np.delete(weights.hidden_bias, node),
        output_weights=outputs[:-1],
        output_bias=outputs[-1],
    )
