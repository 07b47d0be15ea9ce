"""What was done, in a paragraph that a paper can use, and what is needed to repeat it."""

from dataclasses import asdict

import pandas as pd

from ocwprune.data.timeline import describe_step
from ocwprune.results.description import modelling
from ocwprune.results.selection import Selection
from ocwprune.results.storage import data_hash
from ocwprune.results.words import counted, percent
from ocwprune.sampling.run import is_guided

_RULES = {
    "effects": (
        "An input was pruned when the highest-density intervals (HDIs) of its trend, curvature and "
        "interactions all held 0. After the first round, score tests on the residuals chose which "
        "inputs to add or leave out, and none stayed unless an HDI excluded 0. Tests and HDIs were "
        "set for a {alpha} chance of keeping any false input, and were widened by a sandwich "
        "estimate of any dependence or uneven spread that the residuals still showed."
    ),
    "kingston": (
        "Following Kingston, Maier and Lambert (2004), an input was pruned when the "
        "highest-density interval (HDI) of its overall connection weight held 0, and the interval "
        "was widened whenever none did."
    ),
    "olden": (
        "Following Olden and Jackson (2002), an input was kept when its overall connection weight "
        "stood out from those of networks fitted to a shuffled target, with a {alpha} chance of "
        "keeping any false input."
    ),
    "hinton": (
        "The input whose weights were nearest 0 was dropped, one at a time, while the loss on "
        "held-out blocks was watched."
    ),
    "backward": (
        "The input that was least missed on held-out blocks was dropped, one at a time, and one "
        "size was chosen from the curve of held-out loss."
    ),
}
# What decided the `effects` results that releases 0.1 and 0.2 saved.
_SCORE_TESTS = (
    "The inputs were decided by score tests on the residuals, starting from those whose "
    "highest-density intervals excluded 0, with a {alpha} chance of keeping any false input."
)
_LIKELIHOODS = {"gaussian": "Gaussian", "binary": "Bernoulli", "count": "negative binomial"}
_SAMPLERS = {"metropolis": "adaptive Metropolis", "nuts": "NUTS"}


def paragraph(result: Selection) -> str:
    problem, settings, final = result.record.problem, result.settings, result.final
    design = problem.design
    sites = f" at {len(design.sites)} sites" if len(design.sites) > 1 else ""
    guided = settings.sampler == "metropolis" and is_guided(result.network.task, final.hidden)
    steps = "leapfrog steps (gradient-guided proposals)" if guided else "iterations"
    rule = _RULES[settings.method]
    if settings.method == "effects" and result.record.versions["ocwprune"][:4] in ("0.1.", "0.2."):
        rule = _SCORE_TESTS
    return (
        f"Inputs for {result.outcome} were selected from "
        f"{counted(len(design.candidates), 'candidate')} and {design.y.size:,} rows{sites} with "
        f'ocwprune {result.record.versions["ocwprune"]} (method "{settings.method}", seed '
        f"{settings.seed}), in {counted(len(result.rounds), 'round')}. Each round fitted a "
        f"Bayesian neural network with one hidden layer of {settings.activation} nodes, "
        f"Uniform(\N{MINUS SIGN}{settings.bound:g}, {settings.bound:g}) priors on its weights and "
        f"a {_LIKELIHOODS[problem.architecture.family]} likelihood. "
        f"{rule.format(alpha=percent(settings.alpha))} The final network has "
        f"{counted(len(final.inputs), 'input')} and {counted(final.hidden, 'hidden node')}, and "
        f"was sampled on {final.rows:,} rows by {_SAMPLERS[settings.sampler]}, with "
        f"{counted(len(final.noise), 'chain')} of {final.iterations:,} {steps} after warm-up. "
        + " ".join(modelling(result.network))
    ).rstrip()


def coverage(result: Selection) -> str:
    """Say which record the answer rests on, and what a lag counts."""
    design = result.record.problem.design
    index, clock = design.index[result.network.rows], design.recipe.clock
    text = f"Based on {len(index):,} rows"
    if len(design.sites) > 1:
        text += f" at {len(design.sites)} sites"
    if isinstance(index, pd.DatetimeIndex):
        text += f" from {index.min():%Y-%m-%d} to {index.max():%Y-%m-%d}"
    if not any(each.reach for each in design.recipe.candidates):
        return f"{text}."
    timed = clock.unit in ("microsecond", "month")
    step = describe_step(clock.unit, clock.size) if timed else "one step"
    return f"{text}. [t-1] is the value {step} before the {result.target} that it predicts."


def level(result: Selection) -> str:
    """Return the paper's level in both of the ways that it is counted."""
    mass = result.final.level
    if result.settings.method != "kingston" or mass is None:
        return ""
    return (
        f"The final round used an HDI mass of {percent(mass)}, which the paper calls a "
        f"significance level of {percent(1 - mass)}."
    )


def provenance(result: Selection) -> dict[str, str]:
    problem = result.record.problem
    recipe = problem.design.recipe
    about_data = {"horizon": recipe.horizon, "site": recipe.site, "time": recipe.time}
    about_data |= {"ordered": recipe.ordered, "keep": problem.keep, "missing": recipe.missing}  # type: ignore[dict-item]
    options = asdict(result.settings) | about_data
    return {
        "Settings": ", ".join(f"{k}={v!r}" for k, v in options.items() if v not in (None, ())),
        "Versions": ", ".join(f"{k} {v}" for k, v in result.record.versions.items()),
        "Data SHA-256": data_hash(problem.design),
    }
