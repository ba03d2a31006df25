"""Trying a game's engine against its own plain rules, `is_legal` and `play`.

Many random games advance together, a ply at a time, so the first fault found is in the shortest.
Then the game's shortcuts, if it has any, must play and replay the games of those plain rules.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import UNSAID, Array, Batch
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import RunError, UsageError
from connectgen.core.numbers import SKILLS
from connectgen.core.stop import Stop
from connectgen.games.interface import (
    ILLEGAL,
    UNKNOWN,
    WINNING,
    Game,
    Position,
    build_game,
    stone_of,
)
from connectgen.games.kit.scores import new_scores
from connectgen.games.playing.cells import cell_table, symmetries
from connectgen.games.playing.planes import Planes, fill_planes
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.replay import replay, replay_plainly
from connectgen.games.spec import Rules, Symmetry
from connectgen.jit import rng
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.scalar import no_unroll
from connectgen.jit.simd.blocks import BLOCK, copy_record
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import make_settings

_OPENING = 2  # random plies, so that the games of a strong skill's shortcut differ
_NO_MOVE = -1
_LISTED = -2  # a score that marks a move as listed by `legal_moves`


class _Method(IntEnum):
    """The methods of a game that the check calls."""

    COPY = 0
    IS_LEGAL = 1
    PLAY = 2
    LEGAL_MOVES = 3
    MARK_LEGAL = 4
    MARK_PLANES = 5
    EVALUATE = 6
    KEY = 7
    SCORE_MOVES = 8
    LOOK_AHEAD = 9
    RANDOM_MOVE = 10
    PLAY_AT_RANDOM = 11
    PLAY_QUICKLY = 12
    SHORTCUT = 13
    QUICK_REPLAY = 14


class _Fault(IntEnum):
    """What jitted code can find wrong with a position. `_CAUSES` has the words."""

    NONE = 0
    STUCK = 1
    LISTING = 2
    MARKING = 3
    SCORING = 4
    RANDOM = 5
    AT_RANDOM = 6
    QUICKLY = 7
    LOGGING = 8
    COPYING = 9
    WINNING = 10
    LOOKING = 11


_CAUSES = {
    _Fault.STUCK: "the game is not over, but no move is legal",
    _Fault.LISTING: "legal_moves does not list just the moves that is_legal allows",
    _Fault.MARKING: "mark_legal does not mark just the cells that is_legal allows",
    _Fault.SCORING: (
        "score_moves does not score just the legal moves, or does not return the best score"
    ),
    _Fault.RANDOM: "random_move gives an illegal move",
    _Fault.AT_RANDOM: "play_at_random does not play the move that random_move gives",
    _Fault.QUICKLY: "play_quickly does not make one legal move",
    _Fault.LOGGING: "play does not call log_move once, with its move",
    _Fault.COPYING: "a position from copy plays on differently from the original",
    _Fault.WINNING: (
        "the game is tactical, but WINNING is not the score of just the moves that win at once"
    ),
    _Fault.LOOKING: "look_ahead is not the best evaluate after one move",
}


class Trail:
    """Where a check has got to, so that a method which fails or hangs can be named."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.steps = 0
        self.calling = np.zeros(1, np.int64)  # a `_Method`, which jitted code sets too
        self.moves: Sequence[int] | None = None  # of the one game that is being looked at

    def step(self, method: _Method, moves: Sequence[int] | None = None) -> None:
        """Note that a method is about to be called: after these moves, or else in many games."""
        self.steps += 1
        self.calling[0] = method
        self.moves = moves

    @property
    def method(self) -> str:
        """The name of the method that was called last."""
        return _Method(self.calling[0]).name.lower()

    def flaw(self, cause: str) -> RunError:
        """Make the error for a fault in the present step."""
        return _flaw(self.rules, cause, self.moves)


def _flaw(rules: Rules, cause: str, moves: Sequence[int] | None = None) -> RunError:
    """Make the error for a fault, with the game that shows it, if one does."""
    if moves is None:
        return RunError(f"{rules}: {cause}")
    if not moves:
        return RunError(f"{rules}: {cause}. It shows at the start.")
    names = " ".join(map(rules.move_name, moves))
    return RunError(f"{rules}: {cause}. The shortest game that shows it: {names}")


def check(rules: Rules, games: int, seed: int, trail: Trail | None = None) -> int:
    """Check a game in this process, and return the number of positions tried.

    Raises RunError for a fault. `check_apart` calls this with bounds checks on.
    """
    trail = trail or Trail(rules)
    # Those of the specs. One that the engine adds would be unknown to a reader of its files.
    endings = [code for code, name in enumerate(END_NAMES) if name]
    _check_sizes(rules)
    try:
        tried = _check_engine(rules, games, seed, endings, trail)
        _check_shortcuts(rules, games, seed, trail)
        _check_quick_replay(rules, games, seed, trail)
    except IndexError as error:
        if error.args != ("index is out of bounds",):  # numba's words, so it is Python that failed
            raise
        cause = f"{trail.method} reads or writes out of bounds, here or on the next move"
        raise trail.flaw(cause) from None
    return tried


def _check_sizes(rules: Rules) -> None:
    """Require the engine and the spec to agree on the board, since both size buffers."""
    cells = build_game(rules).cells
    if cells != rules.cells:
        raise _flaw(rules, f"the engine has {cells} cells, but the spec's board has {rules.cells}")


def _check_shortcuts(rules: Rules, games: int, seed: int, trail: Trail) -> None:
    """Require each skill's shortcut to play the games that the engine plays step by step."""
    for skill in map(int, SKILLS):
        if not rules.shortcut(skill):
            continue
        trail.step(_Method.PLAY)
        plain = _self_play(rules, skill, games, seed, stepwise=True)
        trail.step(_Method.SHORTCUT)
        quick = _self_play(rules, skill, games, seed, stepwise=False)
        same_moves = [np.array_equal(plain.moves_of(n), quick.moves_of(n)) for n in range(games)]
        same_margin = np.isclose(plain.margin, quick.margin, equal_nan=True)
        agrees = (plain.result == quick.result) & (plain.end == quick.end) & same_margin
        cause = (
            f"the shortcut for skill {skill} plays another game than the engine does: "
            "if it is inherited, define shortcut in spec.py to return None"
        )
        _require_all(rules, plain, agrees & same_moves, cause)


def _check_quick_replay(rules: Rules, games: int, seed: int, trail: Trail) -> None:
    """Require `quick_replay` to find the outcomes that `play` finds, in illegal games too."""
    if not rules.quick_replay():
        return
    trail.step(_Method.PLAY)
    legal = _self_play(rules, 1, games, seed, stepwise=True)
    garbled = replace(legal, moves=np.roll(legal.moves, 1))
    for batch in (legal, garbled):
        plain = replay_plainly(rules, batch)
        trail.step(_Method.QUICK_REPLAY)
        agrees = np.isclose(plain, replay(rules, batch), equal_nan=True).all(axis=0)
        cause = (
            "quick_replay finds another outcome than play does: "
            "if it is inherited, define quick_replay in spec.py to return None"
        )
        _require_all(rules, batch, np.asarray(agrees), cause)


def _self_play(rules: Rules, skill: int, games: int, seed: int, stepwise: bool) -> Batch:
    """Play games of one skill against itself. With `stepwise`, no shortcut is taken."""
    settings = make_settings(rules, skill, opening=_OPENING, seed=seed)
    with SelfPlay(settings, Stop(), stepwise) as table:
        return table.play(range(games))


def _require_all(rules: Rules, batch: Batch, agrees: Array, cause: str) -> None:
    """Raise an error that shows the shortest game which does not agree, if there is one."""
    if not agrees.all():
        shortest = int(np.where(agrees, np.inf, batch.plies).argmin())
        raise _flaw(rules, cause, cell_table(rules)[batch.moves_of(shortest)].tolist())


class _Scratch(NamedTuple):
    """The buffers for examining one position."""

    spares: Array  # two positions
    listed: Array
    scores: Array
    planes: Planes
    calling: Array  # the trail's


def _check_engine(rules: Rules, games: int, seed: int, endings: list[int], trail: Trail) -> int:
    """Play random games, and examine every position. Return the number of positions."""
    images = symmetries(rules)
    tables = [Positions(rules, games) for _ in images]  # the games, and then their images
    positions = tables[0]
    game = positions.game
    scratch = _Scratch(
        spares=Positions(rules, 2).records,
        listed=np.empty(rules.cells + 2, np.int64),
        scores=new_scores(game),
        planes=Planes.blank(rules, 1),
        calling=trail.calling,
    )
    lanes = np.arange(games)  # of the games that go on
    streams = rng.streams_for(seed, rng.PLAYING, lanes)
    random = np.random.default_rng(seed)
    legal = np.zeros((games, rules.cells + 1), np.bool_)
    max_plies = min(rules.max_plies, game.max_plies)
    tried = 0

    trail.step(_Method.COPY)
    for table in tables:
        table.reset(lanes)
    while len(lanes):
        if positions.records["ply"][lanes[0]] >= max_plies:
            cause = f"the game is not over after max_plies, {max_plies}"
            raise _flaw(rules, cause, positions.moves_in(lanes[0]))
        for lane in lanes.tolist():
            moves = positions.moves_in(lane)
            trail.step(_Method.IS_LEGAL, moves)
            fault, move = _examine(
                game, positions.records[lane], streams[lane], scratch, legal[lane]
            )
            if fault:
                raise _flaw(rules, _CAUSES[fault], moves if move == _NO_MOVE else [*moves, move])
        _check_names(rules, positions.moves_in(lanes[0]), legal[lanes[0]])
        _check_images(tables, lanes, trail)

        # Every legal move draws above 1, and every other below.
        chosen = (random.random(legal[lanes].shape) + legal[lanes]).argmax(axis=1)
        trail.step(_Method.PLAY)
        for table, image in zip(tables, images, strict=True):
            table.play(lanes, image[chosen])
        _check_images(tables, lanes, trail)

        tried += len(lanes)
        is_over = positions.records["end"][lanes] != UNSAID
        for lane in lanes[is_over]:
            _check_outcome(positions, lane, endings)
        lanes = lanes[~is_over]
    return tried


def _check_outcome(positions: Positions, lane: int, endings: list[int]) -> None:
    """Require a finished game to have an end and a result that a file can hold."""
    pos = positions.records[lane]
    if pos["end"] not in endings:
        cause = (
            f"play sets pos.end to {pos['end']}, which no spec declares: "
            "call new_ending in spec.py, and import its code from there"
        )
        raise _flaw(positions.rules, cause, positions.moves_in(lane))
    if pos["result"] not in (-1, 0, 1):
        cause = f"play sets pos.result to {pos['result']}, but it must be 1, 0 or -1"
        raise _flaw(positions.rules, cause, positions.moves_in(lane))


def _check_names(rules: Rules, moves: list[int], legal: Array) -> None:
    """Require the name of each legal move to parse back to that move."""
    for cell in np.flatnonzero(legal).tolist():
        name = rules.move_name(cell)
        try:
            parsed = rules.parse_move(name, moves)
        except UsageError:
            parsed = None
        if parsed != cell:
            hint = ": declare has_pass" if cell == rules.cells and not rules.has_pass else ""
            raise _flaw(rules, f"the name {name!r} does not parse back to cell {cell}{hint}", moves)


def _check_images(tables: list[Positions], lanes: Array, trail: Trail) -> None:
    """Require each game's image under a symmetry to have its board, legal moves and outcome."""

    def facts(table: Positions, image: Array) -> Array:
        view = table.view(lanes)
        outcome = [table.records[name][lanes] for name in ("end", "result", "margin")]
        columns = [view.board[:, image[:-1]], view.legal[:, image], *outcome]
        return np.nan_to_num(np.column_stack(columns))  # type: ignore[no-any-return]

    rules = trail.rules
    trail.step(_Method.MARK_LEGAL)
    plain, *others = map(facts, tables, symmetries(rules))
    for symmetry, turned in zip(rules.symmetries[1:], others, strict=True):
        differing = lanes[(turned != plain).any(axis=1)]
        if len(differing):
            cause = f"the symmetry {Symmetry(symmetry).name} is false: this game's image differs"
            raise _flaw(rules, cause, tables[0].moves_in(differing[0]))


@inlined
def _calling(scratch: _Scratch, method: _Method) -> None:
    """Note on the trail which method is called next."""
    scratch.calling[0] = method.value
    no_unroll()  # LLVM cannot see through this, so it keeps the store even before an endless loop


@kernel
def _examine(
    game: Game, pos: Position, stream: rng.Stream, scratch: _Scratch, legal: Array
) -> tuple[_Fault, int]:
    """Fill `legal`, and hold the other methods to it. Return any fault, and its move."""
    count = 0
    for move in range(game.cells + 1):
        legal[move] = game.is_legal(pos, move)
        count += legal[move]
    if not count:
        return _Fault.STUCK, _NO_MOVE
    fault = _compare_lists(game, pos, scratch, legal, count)
    if fault != _Fault.NONE:
        return fault, _NO_MOVE
    fault, move = _try_every_move(game, pos, scratch, legal)
    if fault != _Fault.NONE:
        return fault, move
    return _compare_draws(game, pos, stream, scratch, legal), _NO_MOVE


@jitted
def _compare_lists(
    game: Game, pos: Position, scratch: _Scratch, legal: Array, count: int
) -> _Fault:
    """Require the moves that are listed, marked and scored to be the `count` legal ones."""
    scores = scratch.scores
    planes = scratch.planes
    _calling(scratch, _Method.LEGAL_MOVES)
    if game.legal_moves(pos, scratch.listed) != count:
        return _Fault.LISTING
    for slot in range(count):
        if not 0 <= scratch.listed[slot] <= game.cells:
            return _Fault.LISTING
        scores[scratch.listed[slot]] = _LISTED
    for move in range(game.cells + 1):
        if legal[move] != (scores[move] == _LISTED):
            return _Fault.LISTING
        scores[move] = ILLEGAL

    _calling(scratch, _Method.MARK_LEGAL)
    game.mark_legal(pos, planes.scratch, planes.legal)
    for cell in range(game.cells):
        if legal[cell] != (planes.legal[cell // BLOCK] >> (cell % BLOCK)) & 1:
            return _Fault.MARKING

    # These three have no plain twin, so they can only fail by leaving their bounds, or hanging.
    _calling(scratch, _Method.MARK_PLANES)
    fill_planes(game, pos, planes, 0)
    _calling(scratch, _Method.EVALUATE)
    game.evaluate(pos)
    _calling(scratch, _Method.KEY)
    game.key(pos)

    _calling(scratch, _Method.SCORE_MOVES)
    claimed = game.score_moves(pos, scores)
    best = ILLEGAL
    for move in range(game.cells + 1):
        if legal[move] != (scores[move] >= 0):
            return _Fault.SCORING
        best = max(best, scores[move])
    return _Fault.SCORING if claimed != best else _Fault.NONE


@jitted
def _try_every_move(
    game: Game, pos: Position, scratch: _Scratch, legal: Array
) -> tuple[_Fault, int]:
    """Play each legal move on a copy, and compare what follows with what the game foretold."""
    child = scratch.spares[0]
    _calling(scratch, _Method.LOOK_AHEAD)
    foretold = game.look_ahead(pos)
    best = UNKNOWN
    for move in range(game.cells + 1):
        if not legal[move]:
            continue
        _calling(scratch, _Method.COPY)
        game.copy(child, pos)
        _calling(scratch, _Method.PLAY)
        game.play(child, move)
        if child.ply != pos.ply + 1 or child.moves[pos.ply] != move:
            return _Fault.LOGGING, move
        wins = child.end != UNSAID and child.result == stone_of(pos.ply & 1)
        if game.traits.tactical and wins != (scratch.scores[move] == WINNING):
            return _Fault.WINNING, move
        if foretold != UNKNOWN and not child.end:
            _calling(scratch, _Method.EVALUATE)
            best = max(best, -game.evaluate(child))
    return _Fault.LOOKING if foretold != best else _Fault.NONE, _NO_MOVE


@jitted
def _compare_draws(
    game: Game, pos: Position, stream: rng.Stream, scratch: _Scratch, legal: Array
) -> _Fault:
    """Require the ways to make a random move to agree, and the game's `copy` to lose nothing."""
    whole = scratch.spares[0]  # copied byte for byte
    own = scratch.spares[1]  # copied by the game
    state = stream.state
    copy_record(whole, pos)
    _calling(scratch, _Method.RANDOM_MOVE)
    move = game.random_move(whole, stream)
    if not (0 <= move <= game.cells and legal[move]):
        return _Fault.RANDOM
    _calling(scratch, _Method.PLAY)
    game.play(whole, move)

    game.copy(own, pos)
    stream.state = state
    _calling(scratch, _Method.PLAY_AT_RANDOM)
    game.play_at_random(own, stream)
    if own.moves[pos.ply] != whole.moves[pos.ply]:
        return _Fault.AT_RANDOM
    _calling(scratch, _Method.IS_LEGAL)
    for cell in range(game.cells):
        differs = not own.end and game.is_legal(own, cell) != game.is_legal(whole, cell)
        if differs or own.end != whole.end or own.board[cell] != whole.board[cell]:
            return _Fault.COPYING

    game.copy(own, pos)
    _calling(scratch, _Method.PLAY_QUICKLY)
    game.play_quickly(own, stream)
    return _Fault.NONE if own.ply == whole.ply and legal[own.moves[pos.ply]] else _Fault.QUICKLY
