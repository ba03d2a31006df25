"""Asking one player about positions that are given as text.

A *line* is such a text: moves in the game's notation, or a board. `set_up` and `Opinion` deal with
one position at a time, for `analyze` and for pictures. `judge_lines` judges many, on all cores.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import Argument, Progress, UsageError, silent
from connectgen.core.rows import Rows, join_rows
from connectgen.core.stop import Stop
from connectgen.games.playing.counting import require_right_counting
from connectgen.games.playing.lines import Lines, is_board
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import RESIGN, Positions
from connectgen.games.spec import Rules
from connectgen.jobs import Report
from connectgen.players.agreement import reconcile
from connectgen.players.interface import MOVE, POLICY, SCORES, Verdicts
from connectgen.players.judge import MOST_POSITIONS, Judge, judges, positions_a_task
from connectgen.players.spec import PlayerSpec

_LIST_OF_HASHES = r"\s*(\d{1,5}\b[\s,;]*)+"


def set_up(rules: Rules, moves: str, notation: bool, hashes_advice: str = "") -> Playthrough:
    """Return the position of a line or, without `notation`, that after a written list of hashes.

    A *hash* is the number that files give a move. `hashes_advice` is added to the error if the text
    cannot be read as notation, and looks like a list of hashes.
    """
    game = Playthrough(rules)
    if not notation and not is_board(moves):
        _play_hashes(game, moves)
        return game
    line = Lines.of(rules, [moves], game.positions)
    if line.valid[0]:
        return game
    cause, move, ply = line.fault(0)
    if move:
        raise _illegal(move, ply, cause)
    if re.fullmatch(_LIST_OF_HASHES, moves):
        raise UsageError(cause, hashes_advice)
    raise UsageError(cause)


def _illegal(move: str, ply: int, *cause: object) -> UsageError:
    """Return the error for an illegal move, which is quoted only in part if it is long."""
    return UsageError(f"illegal move {move[:20]} at ply {ply} (from 0): ", *cause)


def _play_hashes(game: Playthrough, text: str) -> None:
    """Play a list of hashes, which are set apart by spaces, commas or semicolons."""
    for ply, word in enumerate(re.findall(r"[^\s,;]+", text)):
        if not re.fullmatch("[0-9]{1,9}", word):
            raise _illegal(word, ply, "it is not a position hash")
        try:
            game.play(game.rules.cell_of(int(word)))
        except UsageError as error:
            raise _illegal(word, ply, *error.args) from None


class Opinion(NamedTuple):
    """What a player makes of one position. Values are for the side to move."""

    move: int | None  # a cell, RESIGN, or None once the game is over
    value: float | None  # None from a player that has no opinion on who is winning
    plies_left: int | None  # until a proven win or loss
    scores: dict[int, float]  # by cell

    @classmethod
    def of(cls, judge: Judge, game: Playthrough, scores: bool) -> Self:
        """Ask a judge about a game's position. With `scores`, ask for a score for every move."""
        if scores:
            found = _scored(judge, game.positions)
        else:  # the solver knows the value as soon as it has a move
            found = judge.positions(game.positions, MOVE if judge.player.is_exact else POLICY)
        judged = np.flatnonzero(~np.isnan(found.scores[0])).tolist() if scores else []
        return cls(
            None if game.end else int(found.move[0]),
            None if np.isnan(found.value[0]) else _tidy(found.value[0]),
            0 if game.result else int(found.plies_left[0]) or None,
            {cell: _tidy(found.scores[0, cell]) for cell in judged},
        )

    @property
    def written_scores(self) -> dict[int, str]:
        """Each cell's score as text: a whole number, or else one with two decimals."""
        return {
            cell: f"{score:.2f}" if isinstance(score, float) else str(score)
            for cell, score in self.scores.items()
        }

    def picture(self, game: Playthrough) -> Any:
        """Return a matplotlib figure of the position with the scores, or else the chosen move."""
        from connectgen.analysis.picture import draw

        labels = self.written_scores
        title = game.state
        pass_move = game.rules.cells
        if pass_move in labels:
            title += f" A {game.rules.move_name(pass_move)}: {labels[pass_move]}."
        if not labels and self.move is not None and self.move != RESIGN:
            labels = {self.move: "best"}
        return draw(game, title, labels, self.move)

    def to_json(self, rules: Rules) -> Report:
        """Return what `analyze --json` prints, in which moves are hashes."""
        move = None if self.move is None or self.move == RESIGN else rules.hash_of(self.move)
        report: Report = {"move": move, "value": self.value}
        if self.plies_left is not None:
            report["plies_left"] = self.plies_left
        if self.scores:
            report["scores"] = {
                str(rules.hash_of(cell)): score for cell, score in self.scores.items()
            }
        return report


@contextmanager
def opinions(
    spec: PlayerSpec, rules: Rules, seed: int, scores: bool
) -> Iterator[Callable[[Playthrough], Opinion]]:
    """Start a player, and yield a function that returns its opinion of a position."""
    # Where scores can change the move, they are always found, so that the move is the same.
    scores = scores or spec.kind.scores_apart
    with judges(spec.with_keys(batch=1), rules, seed=seed) as pool:
        yield lambda game: pool.submit(partial(Opinion.of, game=game, scores=scores))()


def _scored(judge: Judge, positions: Positions, asked: Array | bool = True) -> Verdicts:
    """Judge positions with a score for every move, and choose a move that agrees with them."""
    found = judge.positions(positions, SCORES, asked)
    reconcile(judge.player, found)
    return found


def _tidy(number: float) -> float:
    """Round away the noise of float32, and return a whole number as an int."""
    rounded = round(float(number), 6)
    return int(rounded) if rounded.is_integer() else rounded


def judge_lines(
    rules: Rules,
    spec: PlayerSpec,
    texts: Sequence[str],
    seed: int,
    workers: int,
    skip_invalid: bool,
    skip_unsolved: bool,
    progress: Progress = silent,
) -> Rows:
    """Judge the position of every line, and return the columns of `connectgen.analyze`."""
    size = positions_a_task(spec, rules)
    if spec.digit and len(texts) <= size:
        # A skill is done so soon that a thread, or checking the lines first, would double the time.
        with closing(Judge(spec, rules, Stop(), seed, skip_unsolved)) as judge:
            rows = _rows(texts, judge)
        if not rows["valid"].all():
            _check_lines(rules, texts, skip_invalid)
        progress(len(texts), len(texts))
        return rows

    _check_lines(rules, texts, skip_invalid)
    starts = range(0, max(len(texts), 1), size)  # with no lines, one task gives empty columns
    parts = []
    with judges(spec, rules, min(workers, len(starts)), seed, skip_unsolved) as pool:
        for rows in pool.map(partial(_rows, texts[at : at + size]) for at in starts):
            parts.append(rows)
            progress(min(len(parts) * size, len(texts)), len(texts))
    return join_rows(parts)


def _check_lines(rules: Rules, texts: Sequence[str], skip_invalid: bool) -> None:
    """Refuse any bad line or, with `skip_invalid`, only lines that number the cells wrongly."""
    if not skip_invalid:
        _require_valid(rules, texts)
    elif len(texts):
        require_right_counting("the input", Lines.of(rules, texts), range(len(texts)))


def _require_valid(rules: Rules, texts: Sequence[str]) -> None:
    """Refuse the first bad line. This comes before any search, so that a late slip wastes none."""
    scratch = Positions(rules, min(len(texts), MOST_POSITIONS))
    for start in range(0, len(texts), MOST_POSITIONS):
        lines = Lines.of(rules, texts[start : start + MOST_POSITIONS], scratch)
        if not lines.valid.all():
            row = int(lines.valid.argmin())
            raise UsageError(
                f"line {start + row} (from 0): {lines.fault(row)} (",
                Argument("skip_invalid", True),
                " goes on past it)",
            )


def _rows(texts: Sequence[str], judge: Judge) -> Rows:
    """Judge some lines on one worker. A bad line gets a row that is not `valid`."""
    count = len(texts)
    positions = Positions(judge.rules, count)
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
