"""Asking one player about single positions."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.engine.boards import is_board
from connectgen.engine.lines import Lines
from connectgen.engine.playthrough import LANE, Playthrough
from connectgen.engine.positions import RESIGN
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.parallel.threads import Threads
from connectgen.players.interface import MOVE, POLICY, SCORES
from connectgen.players.registry import make_player, player_class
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

    @property
    def written_scores(self) -> dict[int, str]:
        return {c: f"{s:.2f}" if isinstance(s, float) else str(s) for c, s in self.scores.items()}

    def picture(self, game: Playthrough) -> Any:
        from connectgen.analysis.picture import draw

        scores, extra = self.written_scores, game.rules.cells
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


class PlayerThread:
    """A player on a thread of its own, so that Ctrl-C can end a long search."""

    def __init__(self, spec: PlayerSpec, rules: Rules) -> None:
        self.spec, self.rules = spec.with_keys(batch=1), rules
        self._pool = Threads(self._open, 1)

    def __enter__(self) -> Self:
        try:
            self._pool.submit(lambda player: None)()  # refuses a player that cannot play
        except BaseException:
            self._pool.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    @contextmanager
    def _open(self, stop: Stop) -> Iterator[Callable[[Any], Any]]:
        with closing(make_player(self.spec, self.rules, stop)) as player:
            yield lambda question: question(player)

    def choose(self, game: Playthrough, streams: Any) -> int:
        return int(self._pool.submit(lambda p: p.choose(game.positions, LANE, streams))()[0])

    def judge(self, game: Playthrough, seed: int, scores: bool) -> Opinion:
        if game.end:
            return Opinion(None, game.result * (1 - 2 * game.side), 0 if game.result else None, {})
        streams = rng.streams_for(seed, rng.JUDGING, LANE)
        kind = player_class(self.spec)
        # The solver knows the value as soon as it has a move.
        detail = SCORES if scores else MOVE if kind.is_exact else POLICY
        verdict = self._pool.submit(lambda p: p.judge(game.positions, LANE, streams, detail))()
        judged = np.flatnonzero(~np.isnan(verdict.scores[0])).tolist() if scores else []
        return Opinion(
            int(verdict.move[0]),
            None if np.isnan(verdict.value[0]) else _tidy(verdict.value[0]),
            int(verdict.plies_left[0]) or None,
            {cell: _tidy(verdict.scores[0, cell]) for cell in judged},
        )


def _tidy(number: float) -> float:
    rounded = round(float(number), 6)
    return int(rounded) if rounded.is_integer() else rounded
