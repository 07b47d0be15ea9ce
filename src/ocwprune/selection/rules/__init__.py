"""One rule for each value of `method`."""

from ocwprune.selection.controller import Rule
from ocwprune.selection.rules.backward import Backward
from ocwprune.selection.rules.effects import EffectsRule
from ocwprune.selection.rules.hinton import Hinton
from ocwprune.selection.rules.kingston import Kingston
from ocwprune.selection.rules.olden import Olden

RULES: dict[str, type[Rule]] = {
    "effects": EffectsRule,
    "kingston": Kingston,
    "olden": Olden,
    "hinton": Hinton,
    "backward": Backward,
}
