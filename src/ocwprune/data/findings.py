"""What the stages of `prepare` have to tell the user."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ocwprune.data.design import LeftOut


@dataclass
class Findings:
    """Each stage appends to these lists, and they end up on the `Design`."""

    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out.append(LeftOut(name, reason))


def list_some(names: Collection[str]) -> str:
    return ", ".join(map(repr, list(names)[:10])) + (" and others" if len(names) > 10 else "")
