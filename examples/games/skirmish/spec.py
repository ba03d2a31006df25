from dataclasses import dataclass

from connectgen.core.endings import new_ending
from connectgen.games.breakthrough.spec import BreakthroughRules

AHEAD = new_ending("ahead")


@dataclass(frozen=True)
class SkirmishRules(BreakthroughRules):
    game = "skirmish"
    takes_boards = False  # the inherited set_board knows nothing of the new way to win

    def summary(self):
        return super().summary() + " In this variant, a lead of three pieces also wins."


PRESETS = {"skirmish": SkirmishRules(columns=6, rows=6)}
