"""A round's terms as tests and as a table: which of them exclude 0, and by how much."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ocwprune.data.design import Design
from ocwprune.model.effects import Effects
from ocwprune.selection import intervals
from ocwprune.selection.intervals import REPORTED_MASS

TERM_TYPES = dict.fromkeys(("column", "term", "partner", "detail"), "str") | {"shown": "bool"}
_MATERIAL = 0.2  # of a column's largest term; bounded weights bend even a straight line a little


def term_table(
    columns: Sequence[str],
    ocw: np.ndarray,
    trends: np.ndarray,
    effects: Effects,
    design_effects: tuple[np.ndarray, np.ndarray],
    smooth: bool,
) -> pd.DataFrame:
    """Return each column's OCW, its trend, and every further term that it clearly shows."""
    owner = effects.owners
    factor, freedom = (each[owner] for each in design_effects)
    natural = np.concatenate([trends, effects.shapes], axis=1)
    mean, spread = natural.mean(axis=0), natural.std(axis=0) + 1e-300
    clear = intervals.tail_mass(mean / spread / np.sqrt(factor), freedom) < 0.01 * effects.shares
    largest = np.zeros(len(columns))
    np.maximum.at(largest, owner, np.abs(mean) * clear)
    shown = clear & (np.abs(mean) >= _MATERIAL * largest[owner])
    listed = shown.copy()
    listed[effects.trends] = True

    widened = intervals.widened(natural, factor, freedom)[:, listed]
    bounds = intervals.hdi(widened, REPORTED_MASS)
    ocw_bounds = (intervals.modal_hdi if smooth else intervals.hdi)(ocw, REPORTED_MASS)
    terms = [term for term, wanted in zip(effects.terms, listed, strict=True) if wanted]
    lower, upper = np.concatenate([ocw_bounds, bounds], axis=1)
    blank = [""] * len(columns)
    return pd.DataFrame(
        {
            "column": [*columns, *(columns[term.column] for term in terms)],
            "term": ["ocw"] * len(columns) + [term.kind for term in terms],
            "partner": blank
            + [columns[term.partner] if term.partner >= 0 else "" for term in terms],
            "detail": blank + [term.detail_in(columns) for term in terms],
            "estimate": np.r_[ocw.mean(axis=0), widened.mean(axis=0)],
            "lower": lower,
            "upper": upper,
            "shown": np.r_[np.zeros(len(columns), bool), shown[listed]],
        }
    ).astype(TERM_TYPES)


def term_labels(
    design: Design, inputs: Sequence[str], effects: Effects, freedom: np.ndarray
) -> dict[str, np.ndarray]:
    """Return each tested term's name, its candidate, its share of alpha and its freedom."""
    owned = [(name, column) for name in inputs for column in design.columns_of([name])]
    names, owners, columns = [], [], design.columns_of(inputs)
    for term in effects.terms:
        owner, column = owned[term.column]
        partner = f" with {columns[term.partner]}" * (term.partner >= 0)
        detail = term.detail_in(columns)
        names.append(f"{column}: {term.kind}{partner}" + f" ({detail})" * bool(detail))
        owners.append(owner)
    widths = [len(design.columns_of([name])) for name in owners]
    return {
        "term": np.array(names, str),
        "term_input": np.array(owners, str),
        "term_share": effects.shares / widths,
        "term_freedom": freedom[effects.owners],
    }
