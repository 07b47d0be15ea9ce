"""The user's choices about the method, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import pairwise
from numbers import Real
from typing import Any

from ocwprune.data.options import as_names
from ocwprune.data.scaling import TRANSFORMS
from ocwprune.errors import SettingsError, require_choice, require_whole

METHODS = ("effects", "kingston", "olden", "hinton", "backward")
FAMILY_NAMES = ("gaussian", "binary", "count")
_PAPER = {"hidden": 2, "chains": 1, "warmup": 30_000, "iterations": 100_000}
_PAPER_SCHEDULE = tuple(round(0.05 * step, 2) for step in range(1, 20))
_RANGES = {
    "seed": (0, 2**128),
    "hidden": (1, 100),
    "chains": (1, 64),
    "warmup": (0, 10**8),
    "iterations": (100, 10**8),
    "steps": (1, 10**6),
    "subsample": (50, 10**9),
    "permutations": (19, 10**5),
}
ONLY_FOR = {
    "schedule": ("kingston",),
    "steps": ("hinton",),
    "subsample": ("hinton", "backward"),
    "permutations": ("olden",),
}


@dataclass(frozen=True)
class Settings:
    """None stands for the method's own choice. `docs/reference.md` explains each field."""

    method: str = "effects"
    seed: int = 0
    alpha: float = 0.05
    groups: Any = ()
    family: str | None = None
    transform: Any = None  # a name for the target, or {column: name}
    hidden: int | None = None
    activation: str = "tanh"
    bound: float = 3.0
    sampler: str = "metropolis"
    chains: int | None = None
    warmup: int | None = None
    iterations: int | None = None
    schedule: Any = None
    steps: int | None = None
    subsample: int | None = None
    permutations: int | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        require_choice("sampler", self.sampler, ("metropolis", "nuts"))
        if self.family is not None:
            require_choice("family", self.family, FAMILY_NAMES)
        if not (isinstance(self.alpha, Real) and 0 < self.alpha <= 0.5):
            raise SettingsError(f"alpha must lie above 0 and at most at 0.5, not {self.alpha!r}.")
        for option, methods in ONLY_FOR.items():
            if getattr(self, option) is not None and self.method not in methods:
                raise SettingsError(
                    f"{option}= belongs to method {' or '.join(map(repr, methods))}, "
                    f"not {self.method!r}. Drop it or change the method."
                )
        plain: dict[str, Any] = {"alpha": float(self.alpha), "groups": _groups(self.groups)}
        if isinstance(self.bound, Real):
            plain["bound"] = float(self.bound)
        for option, (least, most) in _RANGES.items():
            if (value := getattr(self, option)) is not None:
                require_whole(option, value, least, most)
                plain[option] = int(value)
        if isinstance(self.transform, Mapping):
            plain["transform"] = {str(name): kind for name, kind in self.transform.items()}
        if self.transform is not None:
            for kind in plain.get("transform", {"": self.transform}).values():
                require_choice("transform", kind, TRANSFORMS)
        if self.method == "kingston":
            paper = _PAPER if self.sampler == "metropolis" else {"hidden": 2}
            plain = paper | plain | {"schedule": _schedule(self.schedule)}
        for option, value in plain.items():
            object.__setattr__(self, option, value)

    @property
    def as_published(self) -> bool:
        """Whether the method is a published one that knows no transforms, season or trend."""
        return self.method in ("kingston", "olden")

    def transform_of(self, column: str | None, is_target: bool) -> str:
        if isinstance(self.transform, dict) and column in self.transform:
            return self.transform[column]
        if isinstance(self.transform, str) and (is_target or self.transform in ("none", "auto")):
            return self.transform
        return "none" if self.as_published else "auto"


OPTIONS = tuple(each.name for each in fields(Settings))


def _groups(groups: Any) -> tuple[tuple[str, ...], ...]:
    listed = groups.values() if isinstance(groups, Mapping) else groups or ()
    if isinstance(listed, str) or not hasattr(listed, "__iter__"):
        raise SettingsError('groups= takes a list of lists of names, such as [["u", "v"]].')
    return tuple(as_names(group) for group in listed)


def _schedule(masses: Any) -> tuple[float, ...]:
    try:
        schedule = _PAPER_SCHEDULE if masses is None else tuple(map(float, masses))
    except TypeError, ValueError:
        schedule = ()
    if not schedule or not all(low < high for low, high in pairwise((0, *schedule, 1))):
        raise SettingsError(
            f"schedule must list rising HDI masses between 0 and 1, such as [0.05, 0.5, 0.95], "
            f"not {masses!r}."
        )
    return schedule
