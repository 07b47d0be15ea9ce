"""A result in plain words."""

import textwrap

import numpy as np
import pandas as pd

from ocwprune.results.network import FittedNetwork
from ocwprune.results.tables import CONDITIONAL
from ocwprune.results.words import HEADLINES, listing, outcome_name

_RIVALS = {"linear": "a linear model", "mean": "the mean", "persistence": "persistence"}


def answer(network: FittedNetwork) -> str:
    design, kept = network.problem.design, network.round.inputs
    target, count = outcome_name(network.problem), len(design.candidates)
    if not kept:
        return f"No input was selected for {target}, out of {count}."
    return f"Selected {len(kept)} of {count} candidates for {target}: {', '.join(kept)}."


def is_worse_than_mean(network: FittedNetwork, skill: pd.DataFrame | str) -> bool:
    """A network with no inputs is the mean, up to the noise of its draws."""
    if isinstance(skill, str) or not network.round.inputs:
        return False
    score = skill.get("deviance_explained", skill["nse"])
    return bool(score["network"] < score["mean"])


def skill_warning(network: FittedNetwork, skill: pd.DataFrame | str) -> str:
    warning = (
        "On held-out rows the network does worse than the mean. Do not predict with it, and treat "
        "the selected inputs with caution."
    )
    return warning if is_worse_than_mean(network, skill) else ""


def skill_sentence(skill: pd.DataFrame | str) -> str:
    if isinstance(skill, str):
        return f"The skill is not known. {skill}"
    name = next((each for each in HEADLINES if each in skill and skill[each].notna().any()), "nse")
    score, coverage = skill[name].dropna(), skill["coverage"].to_dict()["network"]
    if "network" not in score:
        return "The skill is not known, as the held-out target does not vary."
    rivals = [f"{score[each]:z.2f} for {words}" for each, words in _RIVALS.items() if each in score]
    text = f"Held-out {HEADLINES[name]} is {score['network']:z.2f}, against {listing(rivals)}."
    covered = f" Its {skill.attrs['interval']:.0%} intervals cover {coverage:.0%}."
    return text + covered * bool(np.isfinite(coverage))


def notes(network: FittedNetwork) -> list[str]:
    problem, last = network.problem, network.round
    design, found = problem.design, list(problem.design.notes)
    if last.rows < design.y.size:
        found.append(
            f"The final network uses {last.rows:,} of {design.y.size:,} rows; the others lack one "
            "of its inputs."
        )
    if design.recipe.ordered and not problem.is_series:
        found.append("The rows are sorted by the target, so they are not taken as a time series.")
    return found + modelling(network) + convergence_warnings(network)


def _family(network: FittedNetwork) -> list[str]:
    design, family = network.problem.design, network.problem.architecture.family
    if family == "binary":
        ends = [f"{each:g}" for each in (design.y.min(), design.y.max())]
        absent, present = design.recipe.target_levels or ends
        return [
            f"The target has two values, so it is modelled as the probability of {present} "
            f"against {absent} (Bernoulli)."
        ]
    return ["The target is modelled as counts (negative binomial)."] * (family == "count")


def modelling(network: FittedNetwork) -> list[str]:
    """Return the family, the transforms and the error model that were chosen from the data."""
    problem, design, found = network.problem, network.problem.design, _family(network)
    scales = {design.recipe.target: problem.target_scale}
    for name in network.round.inputs:
        candidate = design.candidates[name]
        label = candidate.source if candidate.kind == "value" else name
        scales.setdefault(label or name, problem.scales[design.positions_of([name])[0]])
    if bent := [scale.describe(name) for name, scale in scales.items() if scale.kind != "none"]:
        found.append(f"Transformed for the fit: {'; '.join(bent)}.")
    if problem.settings.method == "effects":
        found.append(f"Error model: {'; '.join(_errors(network))}.")
    return found


def convergence_warnings(network: FittedNetwork) -> list[str]:
    r_hat, ess = network.convergence
    if not (r_hat.size and r_hat.max() > 1.1):
        return []
    return [
        f"The chains differ on some effects (R-hat up to {r_hat.max():.2f}, ESS down to "
        f"{ess.min():.0f}), so those intervals are rough."
    ]


def _errors(network: FittedNetwork) -> list[str]:
    found, shocks = network.round.errors.describe(), network.shocks - network.shocks.mean()
    follows = network.problem.layout(network.rows).predecessors[1:] > 0
    left = (shocks[1:] * shocks[:-1]) @ follows / (shocks @ shocks + 1e-300)
    if network.problem.is_series and left > 3 / np.sqrt(shocks.size):
        found.append(f"tests and intervals widened for autocorrelation ({left:.2f} at lag 1)")
    if (rows := network.round.widening.rows) >= 1.5:
        found.append(f"the likelihood counts {rows:.2g} rows as one, for what the network misses")
    if not network.task.gaussian:  # these have terms, but no filter that could show independence
        return found or ["no further terms, as the residuals called for none"]
    return found or ["independent errors, as nothing else was detected"]


def as_text(network: FittedNetwork, summary: pd.DataFrame, skill: pd.DataFrame | str) -> str:
    opening = skill_warning(network, skill), answer(network), skill_sentence(skill)
    lines = [textwrap.fill(each, 100) for each in opening if each]
    listed = summary[summary["selected"] | summary["borderline"]]
    if len(listed):
        table = pd.DataFrame({"verdict": listed["verdict"]}).rename_axis(None)
        for name, label in (("effect", "effect"), ("ocw", "OCW")):
            figures = listed[[name, f"{name}_lower", f"{name}_upper"]].to_numpy()
            table[label] = ["{:.3g} [{:.3g}, {:.3g}]".format(*row) for row in figures]
        if (listed["shows"] != "").any():
            table["shows"] = [
                textwrap.shorten(text, 44, placeholder=" ...") for text in listed["shows"]
            ]
        lines += ["", table.to_string(), CONDITIONAL]
    left_out = [f"Left out {each.name}: {each.reason}." for each in network.problem.design.left_out]
    if len(left_out) > 8:
        left_out[7:] = [f"Left out {len(left_out) - 7} more; the summary lists them."]
    scored = [] if isinstance(skill, str) else [skill.attrs["note"]]
    remarks = [
        textwrap.fill(each, 100, subsequent_indent="  ")
        for each in scored + notes(network) + left_out
    ]
    return "\n".join([*lines, "", *remarks]).rstrip()
