"""Find the columns that the user named in a table that has them in another letter case."""

from collections.abc import Iterable, Sequence

import pandas as pd


def respelled(labels: Sequence, names: Iterable[str | None]) -> list:
    """Return the labels, with each as it was named where only one can be meant.

    A single letter is a symbol, whose case counts: `Q` is a flow, and `q` a flow per area.
    """
    found, wanted = list(labels), {name for name in names if name}
    for name in sorted(wanted - set(map(str, labels))):
        alike = [at for at, each in enumerate(labels) if str(each).casefold() == name.casefold()]
        if len(alike) == 1 and len(name) > 1 and found[alike[0]] not in wanted:
            found[alike[0]] = name
    return found


def as_named(frame: pd.DataFrame, names: Iterable[str | None]) -> pd.DataFrame:
    labels = respelled(list(frame.columns), names)
    return frame if labels == list(frame.columns) else frame.set_axis(labels, axis=1)
