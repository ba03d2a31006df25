"""Keeping what the searches thought, turn by turn, and sorting it by game and ply at the end."""

import numpy as np

from connectgen.core.batch import Array, Targets, offsets_of
from connectgen.engine.cells import hash_table
from connectgen.games.spec import Rules
from connectgen.players.interface import Verdicts


class TargetLog:
    def __init__(self, rules: Rules) -> None:
        self.hash_of = hash_table(rules)
        self.turns: list[tuple[Array, Array, Targets]] = []

    def add(self, lanes: Array, plies: Array, verdicts: Verdicts) -> None:
        verdicts.policy[np.isnan(verdicts.value)] = 0  # a move without a value was no search
        totals = verdicts.policy.sum(axis=1)
        rows, cells = np.nonzero(verdicts.policy)
        thought = Targets(
            np.where(totals > 0, verdicts.value, np.float32(np.nan)),
            offsets_of(np.bincount(rows, minlength=len(lanes))),
            self.hash_of[cells],
            verdicts.policy[rows, cells] / totals[rows],
        )
        played = np.flatnonzero(verdicts.move >= 0)  # a resignation is no ply
        self.turns.append((lanes[played], plies[played], thought.take(played)))

    def for_games(self, offsets: Array) -> Targets:
        entry_of, first = np.zeros(offsets[-1], np.int64), 1  # entry 0 stands for no search
        for lanes, plies, _ in self.turns:
            entry_of[offsets[lanes] + plies] = first + np.arange(len(lanes))
            first += len(lanes)
        return Targets.joined([Targets.none(1), *(turn[2] for turn in self.turns)]).take(entry_of)
