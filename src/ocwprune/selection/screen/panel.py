"""What every test of one run shares."""

from functools import cache, partial

from ocwprune.selection.problem import Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.screen.score import Guards, ScoreTests
from ocwprune.selection.screen.shapes import Shapes

MARGIN = 5.0  # a p-value within this factor of alpha is borderline
CLEAR = MARGIN**3  # and one this far below it is beyond doubt


class Panel:
    """A p-value times `count` compares with `alpha`, the chance of any false input."""

    def __init__(self, fitter: QuickFitter) -> None:
        self.fitter, self.problem = fitter, fitter.problem
        self.alpha, self.count = self.problem.settings.alpha, max(len(self.problem.free_units), 1)
        self.shapes = cache(partial(Shapes, self.problem))
        # These stand for time itself, so they are not asked to beat the calendar's curves.
        self.clocks = {
            unit
            for unit in self.problem.free_units
            if self.problem.is_calendar(unit)
            or fitter.calendar.could_be(self.problem.x[self.shapes(unit).positions[0]])
        }

    def guards(self, unit: Unit) -> Guards:
        """A site's traits may explain why slopes differ by site; nothing else may claim to."""
        return Guards(unit not in self.clocks, not self.shapes(unit).is_site_trait)

    def tests(self, fit: QuickFit, guards: Guards) -> ScoreTests:
        return ScoreTests(self.fitter, self.shapes, fit, guards)
