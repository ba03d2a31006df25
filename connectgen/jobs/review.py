"""Judging the moves of recorded games.

A judge, which is any player, values the position before each move and after it, both for the side
that moved. The move's *loss* is how far that value falls, and a *blunder* is a large loss. Where a
turn has several steps, each of them is judged as a move.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import Argument, DataError, Progress, UsageError, log
from connectgen.core.numbers import optional_number, whole_number
from connectgen.core.rows import rows_of_plies
from connectgen.datasets.reading.batches import (
    FileBatch,
    merged_batches,
    read_game,
    required_rules,
    total_games,
)
from connectgen.datasets.reading.datasets import Dataset
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.replay import sides_at
from connectgen.games.spec import Rules
from connectgen.jobs import Report
from connectgen.players.interface import POLICY
from connectgen.players.judge import Judge, judges, positions_a_task
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import OnePlayer

BLUNDER = 0.5  # A blunder loses more than this. An exact value falls by 1 or 2, if at all.
WORST_LISTED = 10


@dataclass
class Request:
    """The options of `review`."""

    player: OnePlayer  # the judge
    index: int | str | None = None  # of the one game to judge, whose worst moves are then listed
    min_ply: int = 0
    max_ply: int | None = None
    skip_unsolved: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        """Refuse numbers that are out of range."""
        self.min_ply = whole_number("min_ply", self.min_ply)
        self.max_ply = optional_number("max_ply", self.max_ply)
        self.seed = whole_number("seed", self.seed)
        if self.max_ply is not None and self.max_ply < self.min_ply:
            raise UsageError(
                Argument("max_ply", self.max_ply), " is below ", Argument("min_ply", self.min_ply)
            )

    def most_moves(self, rules: Rules) -> int:
        """Return the most moves of one game that are judged, and at least 1."""
        end = rules.max_plies if self.max_ply is None else min(self.max_ply + 1, rules.max_plies)
        return max(end - self.min_ply, 1)


def review(
    datasets: Sequence[Dataset], request: Request, workers: int, progress: Progress
) -> Report:
    """Judge the games' moves, and return what `review --json` prints."""
    index = optional_number("index", request.index)
    if index is not None and len(datasets) > 1:
        raise UsageError(Argument("index"), " takes one dataset")
    rules = required_rules(datasets)
    spec = parse_player(request.player, rules)
    if request.skip_unsolved and not spec.kind.is_exact:
        raise UsageError(Argument("skip_unsolved"), " goes with ", Argument("player", "perfect"))

    batches = merged_batches(datasets, 1) if index is None else [read_game(datasets[0], index)]
    games_a_task = max(positions_a_task(spec, rules) // request.most_moves(rules), 1)
    sections = (section for stored in batches for section in stored.sections(games_a_task))
    totals = Totals()
    with judges(spec, rules, workers, request.seed, request.skip_unsolved) as pool:
        for judged in pool.map(partial(_judge_moves, section, request) for section in sections):
            totals.add(judged)
            progress(totals.games, total_games(datasets, roughly=True))

    report = {"judge": spec.label} | totals.to_json()
    if index is not None:
        report["worst"] = _worst_moves(rules, judged)  # one game is one task
    return report


class Judged(NamedTuple):
    """The judged moves of some games. Each array has a row for each move."""

    batch: Batch
    unsolved: int  # how many moves are left out, as too hard for an exact judge
    games: Array  # the game's row in the batch
    plies: Array
    sides: Array  # who moved: 0 for X and 1 for O
    played: Array  # a cell
    better: Array  # the judge's own move
    agreed: Array  # whether the judge rates no move above the one played
    before: Array  # the value for the mover, NaN if the judge has none
    after: Array

    @property
    def loss(self) -> Array:
        """How far each move lowers the value, or NaN if a value is missing."""
        loss: Array = np.maximum(self.before - self.after, 0)
        return loss

    @property
    def movers(self) -> tuple[Array, list[str]]:
        """Each move's player, as an index into a list of names, and that list.

        The list has each player twice, as X and as O, because a nameless one goes by its side.
        """
        batch = self.batch
        side = self.sides
        codes = np.where(side, batch.player_o[self.games], batch.player_x[self.games])
        return 2 * codes + side, [name or letter for name in batch.players for letter in "XO"]


def _judge_moves(stored: FileBatch, request: Request, judge: Judge) -> Judged:
    """Judge some games on one worker. Nobody chose an opening's moves, so they are left out."""
    stored.require_valid()
    batch = stored.batch
    is_exact = judge.player.is_exact

    # 1. Value each game's positions from ply `first` to ply `last`: one more than its moves.
    first = np.maximum(batch.opening_plies, request.min_ply, dtype=np.int64)
    last = batch.plies
    if request.max_ply is not None:
        last = np.minimum(last, request.max_ply + 1)
    games, plies = rows_of_plies(first, np.where(first < last, last - first + 1, 0))
    verdicts = judge.plies(batch, games, plies, POLICY)
    sides = sides_at(judge.rules, batch, games, plies)

    # 2. Every position but a game's last is followed by a move, whose result is in the next row.
    rows = np.flatnonzero(plies < last[games])
    games = games[rows]
    plies = plies[rows]
    played = cell_table(judge.rules)[batch.moves[batch.offsets[games] + plies]]
    agreed = verdicts.policy[rows, played] == verdicts.policy[rows].max(axis=1)
    before = verdicts.value[rows]
    after = verdicts.value[rows + 1]
    # For the mover. A plain minus would make -0.0 of a draw.
    after = np.where(sides[rows + 1] == sides[rows], after, 0 - after)

    # 3. A move that the judge agrees with loses nothing. But if the next position has no value, it
    # counts only for an exact judge. Otherwise only the other moves would be left out for lack of a
    # value, which would flatter the player.
    after = np.where(agreed & (is_exact | ~np.isnan(after)), before, after)
    unsolved = is_exact & np.isnan(before + after)
    columns = games, plies, sides[rows], played, verdicts.move[rows], agreed, before, after
    return Judged(batch, int(unsolved.sum()), *(column[~unsolved] for column in columns))


class Totals:
    """The sums over all the moves that have been judged."""

    def __init__(self) -> None:
        self.games = 0
        self.unsolved = 0
        # By player, five sums: all its moves, those that the judge agrees with, those whose loss is
        # known, the blunders, and the loss.
        self.sums: dict[str, Array] = defaultdict(lambda: np.zeros(5))

    def add(self, judged: Judged) -> None:
        """Count some more games."""
        self.games += len(judged.batch)
        self.unsolved += judged.unsolved
        codes, names = judged.movers
        loss = judged.loss
        terms = (
            np.ones_like(loss),
            judged.agreed,
            ~np.isnan(loss),
            loss > BLUNDER,
            np.nan_to_num(loss),
        )
        for code in np.unique(codes):
            self.sums[names[code]] += [term[codes == code].sum(dtype=float) for term in terms]

    def to_json(self) -> Report:
        """Return the counts, and each player's rates. Warn of any moves that were left out."""
        if not self.sums:
            raise DataError(
                "no move is left to judge: check ",
                Argument("min_ply"),
                ", ",
                Argument("max_ply"),
                " and the judge",
            )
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


def _worst_moves(rules: Rules, judged: Judged) -> list[Report]:
    """Describe the moves that lose the most, the worst first. There is one game."""
    cells = cell_table(rules)[judged.batch.moves].tolist()

    def word(row: int, cell: int) -> str:
        """Name a move in a row's position. A target comes with its piece."""
        return rules.move_words([*cells[: judged.plies[row]], cell])[-1] if cell >= 0 else "resign"

    codes, names = judged.movers
    worst = [row for row in np.argsort(-judged.loss, kind="stable") if judged.loss[row] > 0]
    return [
        {
            "ply": int(judged.plies[row]),
            "side": "XO"[judged.sides[row]],
            "player": names[codes[row]],
            "move": word(row, judged.played[row]),
            "better": word(row, judged.better[row]),
            "before": round(float(judged.before[row]), 6),
            "after": round(float(judged.after[row]), 6),
            "loss": round(float(judged.loss[row]), 6),
        }
        for row in worst[:WORST_LISTED]
    ]
