"""Numbers and lists as a reader wants them."""

from collections.abc import Iterable
from math import isfinite

BLANK = "\N{EN DASH}"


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


def listing(names: Iterable[str]) -> str:
    """Return "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
