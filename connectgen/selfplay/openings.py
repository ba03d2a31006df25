"""A list of legal, unfinished openings, which games take in turn."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.engine.cells import cell_table
from connectgen.engine.positions import Positions
from connectgen.games.spec import Rules


@dataclass(frozen=True)
class Openings:
    digest: str  # of the moves, so that a file saved another way has the same
    cells: Array = field(compare=False)
    offsets: Array = field(compare=False)

    @classmethod
    def of(cls, rules: Rules, games: Batch) -> "Openings":
        content = games.offsets.astype("<i4").tobytes() + games.moves.astype("<u2").tobytes()
        cells = cell_table(rules)[games.moves].astype(np.int64)
        return cls(hashlib.sha256(content).hexdigest(), cells, games.offsets)

    @property
    def longest(self) -> int:
        return int(np.diff(self.offsets).max())

    def play(self, positions: Positions, numbers: Array) -> None:
        """Play opening `numbers[lane]`, counted cyclically, in each of the first lanes."""
        rows = numbers % (len(self.offsets) - 1)
        first, lengths = self.offsets[rows], self.offsets[rows + 1] - self.offsets[rows]
        for ply in range(lengths.max(initial=0)):
            lanes = np.flatnonzero(lengths > ply)
            positions.play(lanes, self.cells[first[lanes] + ply])
