"""Candidates that share values: a day's rain is also in every trailing sum that covers that day."""

from collections.abc import Sequence

import numpy as np

from ocwprune.data.design import Candidate

_QUANTITIES = ("value", "sum", "mean")


def joint_moves(candidates: Sequence[Candidate]) -> np.ndarray:
    """Return (columns, columns): how much each rises, down a column, as one rises by a unit.

    A window rises evenly over those of its steps that no shorter candidate covers. So shorter ones
    stay as they are, and longer ones follow.
    """
    owners = [each for each in candidates for _ in each.columns]
    moves = np.eye(len(owners))
    for source in {each.source for each in owners if each.window > 1}:
        own = [k for k, each in enumerate(owners) if each.source == source]
        own = [k for k in own if owners[k].kind in _QUANTITIES]
        steps = np.arange(max(owners[k].reach for k in own) + 1)
        covers = np.array(
            [(steps >= (owners[k].lag or 0)) & (steps <= owners[k].reach) for k in own]
        )
        lengths = covers.sum(axis=1)
        weights = covers / np.where([owners[k].kind == "mean" for k in own], lengths, 1)[:, None]
        for at, k in enumerate(own):
            free = covers[at] & ~covers[lengths < lengths[at]].any(axis=0)
            change = weights @ (free if free.any() else covers[at])
            moves[own, k] = change / change[at]
    return moves
