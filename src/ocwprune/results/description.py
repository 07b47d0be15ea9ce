"""A result in plain words."""

import textwrap

import numpy as np
import pandas as pd

from ocwprune.results.network import FittedNetwork
from ocwprune.results.tables import CONDITIONAL

_FAMILY_NOTES = {
    "binary": "The target has two values, so it is modelled as presence or absence (Bernoulli).",
    "count": "The target is modelled as counts (negative binomial).",
}


def answer(network: FittedNetwork) -> str:
    design, kept = network.problem.design, network.round.inputs
    target, count = design.recipe.target, len(design.candidates)
    if not kept:
        return f"No input was selected for {target}, out of {count}."
    return f"Selected {len(kept)} of {count} candidates for {target}: {', '.join(kept)}."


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
    if note := _FAMILY_NOTES.get(problem.architecture.family):
        found.append(note)
    return found + modelling(network) + convergence_warnings(network)


def modelling(network: FittedNetwork) -> list[str]:
    """Return the transforms and the error model that were chosen from the data."""
    problem, design, found = network.problem, network.problem.design, []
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
        f"{ess.min():.0f}), so those intervals are rough. A larger iterations= refines them."
    ]


def _errors(network: FittedNetwork) -> list[str]:
    found, shocks = network.round.errors.describe(), network.shocks - network.shocks.mean()
    follows = network.problem.layout(network.rows).predecessors[1:] > 0
    left = (shocks[1:] * shocks[:-1]) @ follows / (shocks @ shocks + 1e-300)
    if network.problem.is_series and left > 3 / np.sqrt(shocks.size):
        found.append(f"tests and intervals widened for autocorrelation ({left:.2f} at lag 1)")
    return found or ["independent errors, as nothing else was detected"]


def as_text(network: FittedNetwork, summary: pd.DataFrame) -> str:
    lines = [textwrap.fill(answer(network), 100)]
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
    remarks = [
        textwrap.fill(each, 100, subsequent_indent="  ") for each in notes(network) + left_out
    ]
    return "\n".join([*lines, "", *remarks]).rstrip()
