"""Numbers and lists as a reader wants them."""

from collections.abc import Iterable
from math import isfinite
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a batch that is already done prints without loading PyMC
    from ocwprune.selection.problem import Problem

BLANK = "\N{EN DASH}"
# The score that sums up a result is the first of these that it has.
HEADLINES = {"auc": "AUC", "deviance_explained": "deviance explained", "nse": "NSE"}


def number(value: float) -> str:
    """Return three significant digits, with no exponent at everyday sizes."""
    if not isfinite(value):
        return BLANK
    text = f"{value:,.0f}" if 99.95 <= abs(value) < 1e7 else f"{value:#.3g}" if value else "0"
    return text.replace("-", "\N{MINUS SIGN}")


def interval(estimate: float, lower: float, upper: float) -> str:
    if not isfinite(estimate):
        return BLANK
    return f"{number(estimate)} [{number(lower)},\N{NO-BREAK SPACE}{number(upper)}]"


def p_value(value: float) -> str:
    if not isfinite(value):
        return BLANK
    return "< 0.001" if value < 0.001 else f"{value:.2g}" if value < 0.1 else f"{value:.2f}"


def percent(share: float) -> str:
    return f"{100 * share:.4g}%" if isfinite(share) else BLANK


def outcome_name(problem: Problem) -> str:
    """Return what the network predicts: the target or, for presence, its probability."""
    y, recipe = problem.design.y, problem.design.recipe
    if problem.architecture.family != "binary" or (y.min(), y.max()) != (0, 1):
        return recipe.target
    return f"P({recipe.target} = {recipe.target_levels[1] if recipe.target_levels else 1})"


def listing(names: Iterable[str]) -> str:
    """Return "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
