"""Judging the moves of recorded games. A move's loss is the value before it, less that after it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import DataError, UsageError, log
from connectgen.core.rows import rows_of_plies
from connectgen.datasets.reading.batches import FileBatch
from connectgen.games.playing.cells import cell_table
from connectgen.games.spec import Rules
from connectgen.players.interface import POLICY
from connectgen.players.judge import Judge, judges, positions_a_task
from connectgen.players.spec import PlayerSpec

BLUNDER = 0.5  # a larger loss is one. An exact value falls by 1 or 2, if at all.
WORST_LISTED = 10


class Judged(NamedTuple):
    """Some games' moves, a row each."""

    batch: Batch
    games: Array
    plies: Array
    played: Array
    better: Array  # the judge's own move
    agreed: Array
    before: Array  # the value for the mover, NaN if the judge has none
    after: Array
    unsolved: int  # the moves that are left out

    @property
    def loss(self) -> Array:
        loss: Array = np.maximum(self.before - self.after, 0)
        return loss

    @property
    def movers(self) -> tuple[Array, list[str]]:
        """Each move's player as a code, and the names. A nameless player goes by its side."""
        batch = self.batch
        side = self.plies & 1
        codes = np.where(side, batch.player_o[self.games], batch.player_x[self.games])
        return 2 * codes + side, [name or side for name in batch.players for side in "XO"]


@dataclass(frozen=True)
class Reviewer:
    spec: PlayerSpec
    rules: Rules
    seed: int = 0
    min_ply: int = 0
    max_ply: int | None = None
    skip_unsolved: bool = False

    def __post_init__(self) -> None:
        if self.skip_unsolved and not self.spec.kind.is_exact:
            raise UsageError("--skip-unsolved goes with -p perfect")
        if self.max_ply is not None and self.max_ply < self.min_ply:
            raise UsageError(f"--max-ply {self.max_ply} is below --min-ply {self.min_ply}")

    def moves_of(self, batches: Iterable[FileBatch], workers: int) -> Iterator[Judged]:
        size = max(positions_a_task(self.spec, self.rules) // self.rules.max_plies, 1)
        sections = (some for stored in batches for some in stored.sections(size))
        with judges(self.spec, self.rules, workers, self.seed, self.skip_unsolved) as pool:
            yield from pool.map(partial(self._judged, some) for some in sections)

    def _judged(self, stored: FileBatch, judge: Judge) -> Judged:
        """Nobody chose an opening's moves, so they are left out."""
        stored.require_valid()
        batch = stored.batch
        rules = self.rules
        player = judge.player
        first = np.maximum(batch.opening_plies, self.min_ply, dtype=np.int64)
        last = batch.plies if self.max_ply is None else np.minimum(batch.plies, self.max_ply + 1)
        counts = np.where(first < last, last - first + 1, 0)  # of positions: one more than moves
        games, plies = rows_of_plies(first, counts)

        verdicts = judge.plies(batch, games, plies, POLICY)
        at = np.flatnonzero(plies < last[games])
        values = verdicts.value
        policy = verdicts.policy[at]
        played = cell_table(rules)[batch.moves[batch.offsets[games[at]] + plies[at]]]
        agreed = policy[np.arange(len(at)), played] == policy.max(axis=1)
        after = 0 - values[at + 1]
        # A move that the judge agrees with loses nothing. Counting it where the next position has
        # no value would leave out only the other moves, and flatter the player.
        after = np.where(agreed & (player.is_exact | ~np.isnan(after)), values[at], after)
        columns = games[at], plies[at], played, verdicts.move[at], agreed, values[at], after
        kept = ~np.isnan(values[at] + after) if player.is_exact else np.ones(len(at), np.bool_)
        judged: Any = (column[kept] for column in columns)
        return Judged._make((batch, *judged, int((~kept).sum())))


@dataclass
class Review:
    games: int = 0
    unsolved: int = 0
    # By player: the moves, the best ones, those that have a loss, the blunders, and the total loss.
    sums: dict[str, Array] = field(default_factory=lambda: defaultdict(lambda: np.zeros(5)))

    def add(self, judged: Judged) -> None:
        self.games, self.unsolved = self.games + len(judged.batch), self.unsolved + judged.unsolved
        (codes, names) = judged.movers
        loss = judged.loss
        counted = codes >= 0, judged.agreed, ~np.isnan(loss), loss > BLUNDER, np.nan_to_num(loss)
        for code in np.unique(codes).tolist():
            self.sums[names[code]] += [each[codes == code].sum(dtype=float) for each in counted]

    def to_json(self) -> dict[str, Any]:
        if not self.sums:
            raise DataError("no move is left to judge: check --min-ply, --max-ply and the judge")
        if self.unsolved:
            log.warning("Left out %s moves that were too hard to solve.", f"{self.unsolved:,}")
        players = {
            name: {
                "moves": int(moves),
                "unvalued": int(moves - valued),
                "best": best / moves,
                "blunders": blunders / valued if valued else None,
                "mean_loss": loss / valued if valued else None,
            }
            for name, (moves, best, valued, blunders, loss) in sorted(self.sums.items())
        }
        return {"games": self.games, "unsolved": self.unsolved, "players": players}


def worst_moves(rules: Rules, judged: Judged) -> list[dict[str, Any]]:
    codes, names = judged.movers
    worst = [row for row in np.argsort(-judged.loss, kind="stable") if judged.loss[row] > 0]
    return [
        {
            "ply": int(judged.plies[row]),
            "side": "XO"[judged.plies[row] & 1],
            "player": names[codes[row]],
            "move": rules.move_name(judged.played[row]),
            "better": rules.move_name(judged.better[row]) if judged.better[row] >= 0 else "resign",
            "before": round(float(judged.before[row]), 6),
            "after": round(float(judged.after[row]), 6),
            "loss": round(float(judged.loss[row]), 6),
        }
        for row in worst[:WORST_LISTED]
    ]
