"""Trying a game's engine against its own plain rules, `is_legal` and `play`.

Many random games advance together, a ply at a time, so the first fault found is in the shortest.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.engine.cells import cell_table, symmetries
from connectgen.engine.planes import Planes, fill_planes
from connectgen.engine.positions import Positions
from connectgen.engine.replay import replay, replay_plainly
from connectgen.games.interface import UNKNOWN, WINNING, Game, Position, stone_of
from connectgen.games.kit.scores import new_scores
from connectgen.games.spec import Rules, Symmetry
from connectgen.jit import rng
from connectgen.jit.decorators import jitted, kernel
from connectgen.jit.simd.blocks import copy_record
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import make_settings

_CAUSES = (
    "",
    "the game is not over, but no move is legal",
    "legal_moves does not list just the moves that is_legal allows",
    "mark_legal does not mark just the cells that is_legal allows",
    "score_moves does not score just the legal moves, or does not return the best score",
    "random_move gives an illegal move",
    "play_at_random does not play the move that random_move gives",
    "play_quickly does not make one legal move",
    "play does not call log_move once, with its move",
    "a position from copy plays on differently from the original",
    "the game is tactical, but WINNING is not the score of just the moves that win at once",
    "look_ahead is not the best evaluate after one move",
)
(
    _SOUND, _STUCK, _LISTING, _MARKING, _SCORING, _RANDOM, _AT_RANDOM, _QUICKLY, _LOGGING, _COPYING,
    _WINNING, _LOOKING,
) = range(len(_CAUSES))  # fmt: skip


def check(rules: Rules, games: int, seed: int) -> int:
    """Raises Flaw. Returns the number of positions that were tried."""
    tried = check_engine(rules, games, seed)
    for skill in range(1, 6):
        if rules.shortcut(skill):
            plain, quick = (_play(rules, skill, games, seed, way) for way in (True, False))
            same = [np.array_equal(plain.moves_of(n), quick.moves_of(n)) for n in range(games)]
            agrees = (plain.result == quick.result) & (plain.end == quick.end) & same
            _require_all(rules, plain, agrees, f"the shortcut for skill {skill} plays another game")
    if rules.quick_replay():
        played = _play(rules, 1, games, seed, stepwise=True)
        for batch in (played, replace(played, moves=np.roll(played.moves, 1))):  # sound, and not
            slow, fast = replay_plainly(rules, batch), replay(rules, batch)
            agrees = np.asarray(np.isclose(slow, fast, equal_nan=True).all(axis=0))
            _require_all(rules, batch, agrees, "quick_replay finds another outcome than play does")
    return tried


def _play(rules: Rules, skill: int, games: int, seed: int, stepwise: bool) -> Batch:
    with SelfPlay(make_settings(rules, skill, opening=2, seed=seed), Stop(), stepwise) as table:
        return table.play(range(games))


def _require_all(rules: Rules, batch: Batch, agrees: np.ndarray, cause: str) -> None:
    if not agrees.all():
        shortest = int(np.where(agrees, np.inf, batch.plies).argmin())
        raise Flaw(cause, cell_table(rules)[batch.moves_of(shortest)].tolist())


class Flaw(Exception):
    def __init__(self, cause: str, moves: list[int]) -> None:
        self.cause, self.moves = cause, moves


class _Bench(NamedTuple):
    """Scratch for looking at one position."""

    spares: Array  # two positions
    listed: Array
    scores: Array
    planes: Planes


def check_engine(rules: Rules, games: int, seed: int) -> int:
    """Raises Flaw. Returns the number of positions that were tried."""
    images, lanes = symmetries(rules), np.arange(games)
    tables = [Positions(rules, games) for _ in images]  # the games, and then their images
    positions, streams, tried = tables[0], rng.streams_for(seed, rng.PLAYING, lanes), 0
    spares, listed = Positions(rules, 2).records, np.empty(rules.cells + 2, np.int64)
    bench = _Bench(spares, listed, new_scores(positions.game), Planes.blank(rules, 1))
    legal, random = np.zeros((games, rules.cells + 1), np.bool_), np.random.default_rng(seed)
    for table in tables:
        table.reset(lanes)
    while len(lanes):
        if positions.records["ply"][lanes[0]] >= rules.max_plies:
            cause = f"the game is not over after max_plies, {rules.max_plies}"
            raise Flaw(cause, positions.moves_in(int(lanes[0])))
        for lane in lanes.tolist():
            look = partial(_look, positions.game, positions.records[lane], streams[lane], bench)
            _require(partial(look, legal[lane]), positions.moves_in(lane))
        _check_names(rules, positions, int(lanes[0]), legal[lanes[0]])
        _check_images(rules, tables, lanes)
        moves = (random.random(legal[lanes].shape) + legal[lanes]).argmax(axis=1)
        for table, image in zip(tables, images, strict=True):
            table.play(lanes, image[moves])
        _check_images(rules, tables, lanes)
        tried, lanes = tried + len(lanes), lanes[positions.records["end"][lanes] == 0]
    return tried


def _require(look: Callable[[], tuple[int, int]], moves: list[int]) -> None:
    try:
        cause, move = look()
    except IndexError:
        raise Flaw(
            "a method reads or writes out of bounds, here or on the next move", moves
        ) from None
    if cause:
        raise Flaw(_CAUSES[cause], [*moves, move] if move >= 0 else moves)


def _check_names(rules: Rules, positions: Positions, lane: int, legal: Array) -> None:
    moves = positions.moves_in(lane)
    for cell in np.flatnonzero(legal).tolist():
        name, found = rules.move_name(cell), None
        with suppress(UsageError):
            found = rules.parse_move(name, moves)
        if found != cell:
            hint = ": declare has_pass" if cell == rules.cells and not rules.has_pass else ""
            raise Flaw(f"the name {name!r} does not parse back to cell {cell}{hint}", moves)


def _check_images(rules: Rules, tables: list[Positions], lanes: Array) -> None:
    def facts(table: Positions, image: Array) -> Array:
        view, records = table.view(lanes), table.records
        ending = [records[name][lanes] for name in ("end", "result", "margin")]
        columns = [view.board[:, image[:-1]], view.legal[:, image], *ending]
        return np.nan_to_num(np.column_stack(columns))  # type: ignore[no-any-return]

    plain, *others = map(facts, tables, symmetries(rules))
    for symmetry, turned in zip(rules.symmetries[1:], others, strict=True):
        for lane in lanes[(turned != plain).any(axis=1)][:1]:
            cause = f"the symmetry {Symmetry(symmetry).name} is false: this game's image differs"
            raise Flaw(cause, tables[0].moves_in(lane))


@kernel
def _look(
    game: Game, pos: Position, stream: rng.Stream, bench: _Bench, legal: Array
) -> tuple[int, int]:
    """Fills `legal`. Returns what is wrong, if anything, and the move that shows it, or -1."""
    count = 0
    for move in range(game.cells + 1):
        legal[move] = game.is_legal(pos, move)
        count += legal[move]
    if not count:
        return _STUCK, -1
    cause = _compare_lists(game, pos, bench, legal, count)
    cause = cause or _compare_draws(game, pos, stream, bench, legal)
    if cause:
        return cause, -1
    child, ahead, best = bench.spares[0], game.look_ahead(pos), UNKNOWN
    for move in range(game.cells + 1):
        if legal[move]:
            game.copy(child, pos)
            game.play(child, move)
            if child.ply != pos.ply + 1 or child.moves[pos.ply] != move:
                return _LOGGING, move
            wins = child.end != 0 and child.result == stone_of(pos.ply & 1)
            if game.traits.tactical and wins != (bench.scores[move] == WINNING):
                return _WINNING, move
            if ahead != UNKNOWN and not child.end:
                best = max(best, -game.evaluate(child))
    return _LOOKING if ahead != best else _SOUND, -1


@jitted
def _compare_lists(game: Game, pos: Position, bench: _Bench, legal: Array, count: int) -> int:
    if game.legal_moves(pos, bench.listed) != count:
        return _LISTING
    for slot in range(count):
        bench.scores[bench.listed[slot]] = -2
    for move in range(game.cells + 1):
        if legal[move] != (bench.scores[move] == -2):
            return _LISTING
        bench.scores[move] = -1
    game.mark_legal(pos, bench.planes.scratch, bench.planes.legal)
    fill_planes(game, pos, bench.planes, 0)
    game.evaluate(pos)
    game.key(pos)
    claimed, best = game.score_moves(pos, bench.scores), -1
    for move in range(game.cells + 1):
        if move < game.cells and legal[move] != bench.planes.legal[move >> 6] >> (move & 63) & 1:
            return _MARKING
        if legal[move] != (bench.scores[move] >= 0):
            return _SCORING
        best = max(best, bench.scores[move])
    return _SCORING if claimed != best else _SOUND


@jitted
def _compare_draws(
    game: Game, pos: Position, stream: rng.Stream, bench: _Bench, legal: Array
) -> int:
    """`whole` is copied byte for byte, and `own` by the game's `copy`."""
    whole, own, state = bench.spares[0], bench.spares[1], stream.state
    copy_record(whole, pos)
    move = game.random_move(whole, stream)
    if not (0 <= move <= game.cells and legal[move]):
        return _RANDOM
    game.play(whole, move)
    game.copy(own, pos)
    stream.state = state
    game.play_at_random(own, stream)
    if own.moves[pos.ply] != whole.moves[pos.ply]:
        return _AT_RANDOM
    for cell in range(game.cells):
        differs = not own.end and game.is_legal(own, cell) != game.is_legal(whole, cell)
        if differs or own.end != whole.end or own.board[cell] != whole.board[cell]:
            return _COPYING
    game.copy(own, pos)
    game.play_quickly(own, stream)
    return _SOUND if own.ply == whole.ply and legal[own.moves[pos.ply]] else _QUICKLY
