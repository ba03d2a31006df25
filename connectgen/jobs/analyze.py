"""Asking one player about positions that are given as text: one at a time, or many on all cores."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.rows import Rows, join_rows
from connectgen.games.playing.counting import require_right_counting
from connectgen.games.playing.lines import Lines, is_board
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import RESIGN, Positions
from connectgen.games.spec import Rules
from connectgen.players.agreement import reconcile
from connectgen.players.interface import MOVE, POLICY, SCORES, Verdicts
from connectgen.players.judge import MOST_POSITIONS, Judge, judges, positions_a_task
from connectgen.players.spec import PlayerSpec

_HASHES = r"\s*(\d{1,5}\b[\s,;]*)+"


def set_up(rules: Rules, moves: str, notation: bool) -> Playthrough:
    """The position of a line or, without `notation`, after a written list of hashes."""
    if notation or is_board(moves):
        game = Playthrough(rules)
        if not (line := Lines.of(rules, [moves], game.positions)).valid[0]:
            cause, move, ply = line.fault(0)
            hint = "; for hashes, add --hashes" * bool(re.fullmatch(_HASHES, moves))
            raise _illegal(move, ply, cause) if move else UsageError(cause + hint)
        return game
    return _after_hashes(rules, re.sub("[,;]", " ", moves).split())


def _illegal(move: str, ply: int, cause: object) -> UsageError:
    return UsageError(f"illegal move {move[:20]} at ply {ply} (from 0): {cause}")


def _after_hashes(rules: Rules, hashes: list[str]) -> Playthrough:
    game = Playthrough(rules)
    for ply, name in enumerate(hashes):
        try:
            game.play(_cell(rules, name))
        except UsageError as error:
            raise _illegal(name, ply, error) from None
    return game


def _cell(rules: Rules, name: str) -> int | None:
    if not re.fullmatch("[0-9]{1,9}", name):
        raise UsageError("it is not a position hash")
    return rules.cell_of(int(name))


class Opinion(NamedTuple):
    move: int | None  # a cell, RESIGN, or None once the game is over
    value: float | None  # None from a player that has no opinion on who is winning
    plies_left: int | None
    scores: dict[int, float]  # by cell

    @classmethod
    def of(cls, judge: Judge, game: Playthrough, scores: bool) -> Self:
        if scores:
            found = _scored(judge, game.positions)
        elif judge.player.is_exact:  # the solver knows the value as soon as it has a move
            found = judge.positions(game.positions, MOVE)
        else:
            found = judge.positions(game.positions, POLICY)
        judged = np.flatnonzero(~np.isnan(found.scores[0])).tolist() if scores else []
        return cls(
            None if game.end else int(found.move[0]),
            None if np.isnan(found.value[0]) else _tidy(found.value[0]),
            0 if game.result else int(found.plies_left[0]) or None,
            {cell: _tidy(found.scores[0, cell]) for cell in judged},
        )

    @property
    def written_scores(self) -> dict[int, str]:
        return {c: f"{s:.2f}" if isinstance(s, float) else str(s) for c, s in self.scores.items()}

    def picture(self, game: Playthrough) -> Any:
        from connectgen.analysis.picture import draw

        scores = self.written_scores
        extra = game.rules.cells
        passing = f" A {game.rules.move_name(extra)}: {scores[extra]}." if extra in scores else ""
        chosen = {} if self.move is None or self.move == RESIGN else {self.move: "best"}
        return draw(game, game.state + passing, scores or chosen, self.move)

    def to_json(self, rules: Rules) -> dict[str, Any]:
        move = None if self.move is None or self.move == RESIGN else rules.hash_of(self.move)
        scores = {str(rules.hash_of(cell)): score for cell, score in self.scores.items()}
        return (
            {"move": move, "value": self.value}
            | ({} if self.plies_left is None else {"plies_left": self.plies_left})
            | ({"scores": scores} if scores else {})
        )


def _scored(judge: Judge, positions: Positions, asked: Array | bool = True) -> Verdicts:
    """Judge positions with a score for every move, and choose a move that agrees with them."""
    found = judge.positions(positions, SCORES, asked)
    reconcile(judge.player, found)
    return found


def _tidy(number: float) -> float:
    rounded = round(float(number), 6)
    return int(rounded) if rounded.is_integer() else rounded


def judge_lines(
    rules: Rules, spec: PlayerSpec, texts: Sequence[str], seed: int, workers: int,
    skip_invalid: bool, skip_unsolved: bool,
) -> Rows:  # fmt: skip
    if not skip_invalid:
        _require_valid(rules, texts)
    elif len(texts):
        require_right_counting("the input", Lines.of(rules, texts), range(len(texts)))
    size = positions_a_task(spec, rules)
    starts = range(0, max(len(texts), 1), size)
    with judges(spec, rules, min(workers, len(starts)), seed, skip_unsolved) as pool:
        return join_rows(list(pool.map(partial(_rows, texts[at : at + size]) for at in starts)))


def _require_valid(rules: Rules, texts: Sequence[str]) -> None:
    """Before any search, so that a late slip wastes none."""
    scratch = Positions(rules, min(len(texts), MOST_POSITIONS))
    for start in range(0, len(texts), MOST_POSITIONS):
        lines = Lines.of(rules, texts[start : start + MOST_POSITIONS], scratch)
        for row in np.flatnonzero(~lines.valid)[:1]:
            raise UsageError(
                f"line {start + row} (from 0): {lines.fault(row)} (--skip-invalid goes on past it)"
            )


def _rows(texts: Sequence[str], judge: Judge) -> Rows:
    positions = Positions(judge.rules, len(texts))
    count = len(texts)
    valid = Lines.of(judge.rules, texts, positions).valid if count else np.empty(0, np.bool_)
    found = _scored(judge, positions, valid)
    return {
        "valid": valid,
        "done": valid & (positions.records["end"] > 0),
        "legal": positions.view(np.arange(count)).legal & valid[:, None],
        "move": np.where(found.policy.any(axis=1), found.move, RESIGN).astype(np.int16),
        "value": found.value,
        "scores": found.scores,
        "plies_left": found.plies_by_move,
    }
