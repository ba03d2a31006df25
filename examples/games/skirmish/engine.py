import numpy as np

from connectgen.games.breakthrough import engine, rules
from connectgen.jit.decorators import inlined

from .spec import AHEAD


class Skirmish(engine.BreakthroughEngine):
    @inlined
    def play(self, pos, move):
        rules.play(self, pos, move)
        lead = pos.board.sum()
        if abs(lead) == 3 and not pos.end:
            pos.end = AHEAD
            pos.result = np.sign(lead)


def build(spec):
    return Skirmish(*engine.build(spec))
