# mypy: disable-error-code="empty-body"
"""What every game offers, so that each algorithm is written once.

A game is an immutable NamedTuple of its rules and tables, whose methods run in jitted code only.
A position is a record. Moves are cells, and `cells` itself is the pass. Sides are 0 for X and 1
for O, and `pos.ply & 1` is to move. No method checks its arguments: only `is_legal` takes an
illegal move, and no move is asked for or played once `pos.end` is set.
"""

import inspect
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba import types
from numba.extending import overload_method

from connectgen.engine.jit import HELPER_OPTIONS, inlined
from connectgen.engine.machine import BLOCK, copy_blocks
from connectgen.engine.records import Record, layout
from connectgen.engine.rng import Stream
from connectgen.model.batch import Array

Position = Record

# Scores of moves, from `score_moves`. A game with `tactical` set keeps the three promises, and
# any other game never uses these three values.
ILLEGAL = -1  # as is any negative score
LOSING = 0  # lets the opponent win at once
FORCED = 2000  # every move that scores less lets the opponent win at once
WINNING = 2600  # wins at once; every such move scores this


def position_layout(cells: int, plies: int, **own_fields: Any) -> np.dtype[Any]:
    return layout(
        ply=np.uint32,
        end=np.int8,  # a code from `model.batch`
        result=np.int8,  # +1 X won, -1 O won
        margin=np.float32,
        board=(np.int8, cells + 1),  # +1 X, -1 O
        moves=(np.uint16, plies),
        **own_fields,
    )


class Traits(NamedTuple):
    """What the search players need to know about a game's character."""

    tactical: bool  # games end on the winner's move, and scores foresee that
    transposes: bool  # `key` says everything about a position's future
    random_first_move: bool  # a shallow search cannot tell first moves apart
    decisive_lead: float  # an `evaluate` that means "probably winning"
    exploration: float  # MCTS: the weight of the bonus for little-tried moves
    rave_bias: float  # MCTS: the larger, the sooner all-moves-as-first statistics fade
    expand_after: int  # MCTS: the visits that a leaf needs before it grows children


class Game(Protocol):
    @property
    def cells(self) -> int: ...

    @property
    def max_plies(self) -> int: ...

    @property
    def start(self) -> Position:
        """The empty board, to copy from."""

    @property
    def traits(self) -> Traits: ...

    def copy(self, target: Position, source: Position) -> None: ...

    def is_legal(self, pos: Position, move: int) -> bool:
        """Takes any move from 0 to `cells`."""

    def legal_moves(self, pos: Position, out: Array) -> int:
        """List the legal moves in `out`, in any order, and return their number."""

    def play(self, pos: Position, move: int) -> None:
        """Make a move. If it ends the game, set `end`, `result` and any `margin`."""

    def random_move(self, pos: Position, stream: Stream) -> int:
        """Skill 1's move."""

    def play_at_random(self, pos: Position, stream: Stream) -> None:
        """Play what `random_move` would give, without having to look the move up again."""

    def is_sensible(self, pos: Position, move: int) -> bool:
        """False for a legal move that even skill 1 never plays. A pass is sensible."""

    def in_contact(self, pos: Position, move: int) -> bool:
        """Whether a move lands beside an enemy stone, in a game where that matters."""

    def play_quickly(self, pos: Position, stream: Stream) -> None:
        """Make one move of a Monte-Carlo playout."""

    def catch_up(self, pos: Position) -> None:
        """Do now any work that `play` leaves to the scorer. Nothing depends on calling this."""

    def score_moves(self, pos: Position, scores: Array) -> int:
        """Score every move, by cell, into `score_count` int16s. Returns the best score."""

    def evaluate(self, pos: Position) -> int:
        """How good an unfinished position looks for the side to move."""

    def key(self, pos: Position) -> int:
        """A 64-bit hash of the position."""

    def appeal(self, pos: Position, cell: int, side: int) -> int:
        """How much a side wants an empty cell for itself, whoever is to move."""

    def completes_line(self, pos: Position, cell: int, side: int) -> bool:
        """Whether a side's stone on this empty cell would make a winning line."""


@inlined
def stone_of(side: int) -> int:
    """+1 for X and -1 for O, as in `pos.board` and `pos.result`."""
    return 1 - 2 * side


@inlined
def every_move(game: Game, pos: Position, move: int) -> bool:
    """For the questions that a game answers with yes, whatever the move."""
    return True


@inlined
def nothing_to_do(game: Game, pos: Position) -> None:
    """`catch_up`, for a game whose scorer keeps nothing between moves."""


@inlined
def log_move(pos: Position, move: int) -> None:
    ply = pos.ply
    pos.moves[ply] = move
    pos.ply = ply + 1


@inlined
def copy_common(game: Game, target: Position, source: Position) -> None:
    """Copy all the scalars, and the arrays that every game has."""
    copy_blocks(target.board, source.board, game.cells + 1)
    copy_blocks(target.moves, source.moves, 2 * source.ply)
    copy_blocks(target, source, BLOCK)


def _expose(name: str) -> None:
    """Let jitted code call `game.name(...)`, resolved when it is compiled."""

    def resolve(game: Any, *args: Any) -> Any:
        method: Any = getattr(game.instance_class, name, None)

        def call(game: Any, *args: Any) -> Any:
            return method(game, *args)

        return call if method else None

    overload_method(types.BaseNamedTuple, name, jit_options=HELPER_OPTIONS | {"forceinline": True})(
        resolve
    )


for _name, _ in inspect.getmembers(Game, inspect.isfunction):
    if not _name.startswith("_"):
        _expose(_name)
