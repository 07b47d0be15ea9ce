"""The step method beside stock PyMC and nutpie, on the paper's problem, on one core."""

import argparse
import time

import arviz as az
import numpy as np
import pymc as pm
from threadpoolctl import threadpool_limits

import ocwprune as op
from benchmarks import problems
from benchmarks.contenders import peer_matrix
from ocwprune.model.weights import Weights
from ocwprune.sampling.density import LogDensity
from ocwprune.sampling.metropolis import Chain
from ocwprune.selection.intervals import modal_hdi

QUIET = {"cores": 1, "quiet": True, "compute_convergence_checks": False}


def small_weights(model, rng):
    shapes = model.eval_rv_shapes()
    return {rv.name: rng.uniform(-0.1, 0.1, shapes[rv.name]) for rv in model.free_RVs[:4]}


def seconds(idata):
    return idata.posterior.attrs["sampling_time"]


def iteration_rates(x, y):
    passes = []
    with op.build_model(x, y, 2):
        for _ in range(6):
            stock = pm.sample(10_000, tune=10_000, step=pm.DEMetropolisZ(), chains=1, **QUIET)
            step = op.AdaptiveMetropolis(steps_per_draw=100)
            ours = pm.sample(3000, tune=3000, step=step, chains=1, **QUIET)
            passes.append((1e6 * seconds(stock) / 20_000, 1e6 * seconds(ours) / 600_000))
    theirs, mine = np.median(passes[1:], axis=0)  # the first pass compiles
    print(
        f"pm.sample: DEMetropolisZ {theirs:.0f} us, ours {mine:.2f} us: {theirs / mine:.1f} times"
    )


def distance_from_forward_pass(x, y, count=100_000):
    model, rng = op.build_model(x, y, 2), np.random.default_rng(0)
    point = model.initial_point()
    density = LogDensity(model).bind(point, list(point))
    chain = Chain.start(density.position, 1e-3 * np.eye(density.position.size), trust=360)
    chain.advance(density, rng, 1, 10_000)
    start = time.perf_counter()
    chain.advance(density, rng, 1, count)
    iteration = (time.perf_counter() - start) / count

    # Twenty copies of the rows in one call, so that Python's overhead does not count.
    weights, rows = Weights(rng.normal(size=35), 15), np.tile(x.T, 20).copy()
    passes = []
    for size in (rows, rows[:, :1].copy()) * 2:
        start = time.perf_counter()
        for _ in range(5000):
            weights.output(size)
        passes.append((time.perf_counter() - start) / 5000)
    bare = (passes[2] - passes[3]) / 20
    print(f"compiled iteration {1e6 * iteration:.2f} us, bare forward pass {1e6 * bare:.2f} us")


def effective_rates(seeds):
    for hidden, steps in ((1, 25), (2, 100)):  # one node decorrelates in far fewer iterations
        rates = []
        for seed in seeds:
            x, y, _ = peer_matrix(problems.make("ar9", seed))
            with op.build_model(x, y, hidden):
                options = {"chains": 4, "random_seed": seed} | QUIET
                step = op.AdaptiveMetropolis(steps_per_draw=steps)
                runs = (
                    pm.sample(4000, tune=500, step=step, **options),
                    pm.sample(1000, nuts_sampler="nutpie", **options),
                )
            rates.append([float(az.ess(each)["ecw"].median()) / seconds(each) for each in runs])
        ours, nutpie = np.array(rates).T
        print(
            f"{hidden} node(s), median ESS of ecw a second: ours {np.median(ours):.0f}, nutpie "
            f"{np.median(nutpie):.0f}; ratios {np.sort(ours / nutpie).round(1)}",
            flush=True,
        )


def gradient_rates(seeds):
    """Both samplers get the final model of a selection on Friedman's problem."""
    rates = []
    for seed in seeds:
        case = problems.make("friedman10", seed)
        with op.select(case.table, "y", seed=seed, iterations=2500, progress=False).model:
            options = {"chains": 4, "random_seed": seed, "var_names": ["ecw"]} | QUIET
            step = op.AdaptiveMetropolis(proposal="gradient")
            runs = (
                pm.sample(500, tune=200, step=step, **options),
                pm.sample(250, nuts_sampler="nutpie", **options),
            )
        rates.append([float(az.ess(each)["ecw"].median()) / seconds(each) for each in runs])
        print(f"gentle layer, ESS a second, ours and nutpie: {np.round(rates[-1], 1)}", flush=True)
    print(f"median ratio {np.median(np.divide(*np.transpose(rates))):.1f}")


def stock_pruning(x, y, seed):
    """The paper's loop as one would write it with `pm.sample`."""
    rng, kept, masses = np.random.default_rng(seed), np.arange(x.shape[1]), np.arange(1, 20) / 20
    rounds = 0
    while kept.size and masses.size:
        with op.build_model(x[:, kept], y, 2) as model:
            options = {"chains": 1, "initvals": small_weights(model, rng), "random_seed": rng}
            idata = pm.sample(100_000, tune=30_000, step=pm.DEMetropolisZ(), **options, **QUIET)
        rounds += 1
        while masses.size:
            lower, upper = modal_hdi(idata.posterior["ocw"].to_numpy()[0], masses[0])
            if (holds_zero := (lower <= 0) & (upper >= 0)).any():
                kept = kept[~holds_zero]
                break
            masses = masses[1:]
    return rounds


def whole_runs(x, y, seed):
    def ours(x, y, seed):
        return len(op.select(x, y, method="kingston", seed=seed, cores=1, progress=False).rounds)

    ours(x[:, :2], y, seed)
    for run in (ours, stock_pruning):
        start = time.perf_counter()
        rounds = run(x, y, seed)
        print(
            f"{run.__name__}: {time.perf_counter() - start:.1f} s for {rounds} rounds", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["iterations", "ess", "gradient", "run"])
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    x, y, _ = peer_matrix(problems.make("ar9", arguments.first))
    threadpool_limits(1)
    if "iterations" in arguments.parts:
        iteration_rates(x, y)
        distance_from_forward_pass(x, y)
    if "ess" in arguments.parts:
        effective_rates(range(arguments.first, arguments.first + 5))
    if "gradient" in arguments.parts:
        gradient_rates(range(arguments.first, arguments.first + 3))
    if "run" in arguments.parts:
        whole_runs(x, y, arguments.first)


if __name__ == "__main__":
    main()
