from dataclasses import dataclass

from connectgen.core.endings import new_ending
from connectgen.games.spec import Rules, Symmetry

TRAPPED = new_ending("trapped")


@dataclass(frozen=True)
class IsolationRules(Rules):
    game = "isolation"
    alternates = False
    own_planes = ("removed", "has stepped")

    columns: int = 5
    rows: int = 5

    def __post_init__(self):
        self.check_sides(5, 5)

    @property
    def max_plies(self):
        return 46  # two for each of the 23 cells that can be removed

    @property
    def symmetries(self):
        return [Symmetry.IDENTITY, Symmetry.MIRROR]

    def blocked_cells(self, game):
        return {cell for cell in range(25) if game.record["removed"][cell]}


PRESETS = {"isolation": IsolationRules()}
