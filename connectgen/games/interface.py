"""What every game offers, so that each algorithm is written once.

A game is an immutable NamedTuple of its rules and tables, whose methods run in jitted code only.
A position is a record. Moves are cells, and `cells` itself is the pass. Sides are 0 for X and 1
for O, and `pos.ply & 1` is to move. No method checks its arguments: only `is_legal` takes an
illegal move, and no move is asked for or played once `pos.end` is set.
"""

from abc import abstractmethod
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.checking import require_checked
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.methods import with_jitted_methods
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, no_unroll, prefetch, unsigned
from connectgen.jit.simd.blocks import BLOCK, copy_blocks, copy_record, fetch_blocks

Position = Record

# Scores of moves, from `score_moves`. The searches trust the meanings of the last three, so only a
# `tactical` game may use them, and it must then use LOSING and WINNING wherever they are true.
ILLEGAL = -1  # as is any negative score
LOSING = 0  # lets the opponent win at once
FORCED = 2000  # every move that scores less lets the opponent win at once
WINNING = 2600  # wins at once; every such move scores this

UNKNOWN = -(1 << 30)  # lower than any evaluation
NO_MOVE = 0xFFFF  # such as in `pos.moves`, for the unknown past of a position from a board


def position_layout(cells: int, plies: int, **own_fields: Any) -> np.dtype[Any]:
    return layout(
        ply=np.uint32,
        end=np.int8,  # a code from `core.endings`
        result=np.int8,  # +1 X won, -1 O won
        from_board=np.bool_,
        margin=np.float32,
        board=(np.int8, cells + 1),  # +1 X, -1 O
        moves=(np.uint16, plies),
        **own_fields,
    )


def new_position(kind: np.dtype[Any], **values: Any) -> Position:
    return new_record(kind, margin=np.nan, **values)


class Traits(NamedTuple):
    """What the search players need to know about a game's character."""

    tactical: bool = False  # games end on the winner's move, and scores foresee that
    transposes: bool = False  # `key` says everything about a position's future
    random_first_move: bool = False  # a shallow search cannot tell first moves apart
    decisive_lead: float = 1.0  # an `evaluate` that means "probably winning"
    exploration: float = 0.5  # MCTS: the weight of the bonus for little-tried moves
    rave_bias: float = 0.1  # MCTS: the larger, the sooner all-moves-as-first statistics fade
    expand_after: int = 2  # MCTS: the visits that a leaf needs before it grows children


class GameFields(NamedTuple):
    """The fields that every game has. A game that needs more declares its own NamedTuple."""

    cells: int
    max_plies: int
    start: Position  # to copy from
    traits: Traits


@with_jitted_methods
class Game:
    """A game must define `is_legal` and `play`. It may replace any other method."""

    if TYPE_CHECKING:

        @property
        def cells(self) -> int: ...
        @property
        def max_plies(self) -> int: ...
        @property
        def start(self) -> Position: ...
        @property
        def traits(self) -> Traits: ...

    @abstractmethod
    def is_legal(self, pos: Position, move: int) -> bool:
        """Takes any move from 0 to `cells`."""

    @abstractmethod
    def play(self, pos: Position, move: int) -> None:
        """Make a move and `log_move` it. If the game ends, set `end`, `result` and any `margin`."""

    @inlined
    def set_board(self, pos: Position, board: Array, side: int) -> None:
        """In a game that `takes_boards`, turn the start into this position, which may be over.

        `ply` gets the side's parity, and must leave room under `max_plies` for the moves to come.
        """

    # Faster ways to do what `is_legal` and `play` imply.

    @inlined
    def copy(self, target: Position, source: Position) -> None:
        copy_record(target, source)

    @inlined
    def fetch(self, pos: Position) -> None:
        """Start to bring what the rules read into the processor's cache."""
        fetch_common(self, pos)

    @jitted
    def legal_moves(self, pos: Position, out: Array) -> int:
        """List the legal moves in `out`, in any order, and return their number."""
        count = 0
        for move in range(self.cells + 1):
            out[unsigned(count)] = move
            count += self.is_legal(pos, move)
        return count

    @inlined
    def mark_legal(self, pos: Position, scratch: Array, words: Array) -> None:
        """Give each legal cell a bit, and none once the game is over. The pass may get one."""
        mark_listed(self, scratch, 0 if pos.end else self.legal_moves(pos, scratch), words)

    @jitted
    def random_move(self, pos: Position, stream: Stream) -> int:
        """Skill 1's move. It may reorder a position's lists, which later draws then depend on."""
        while True:
            move = below(stream, self.cells + 1)
            if self.is_legal(pos, move):
                return move

    @inlined
    def play_at_random(self, pos: Position, stream: Stream) -> None:
        """Play what `random_move` gives."""
        self.play(pos, self.random_move(pos, stream))

    # Judgement, for the skills and the searches.

    @jitted
    def score_moves(self, pos: Position, scores: Array) -> int:
        """Score every move, by cell, into `score_count` int16s. Returns the best score."""
        for move in range(self.cells + 1):
            scores[move] = 1 if self.is_legal(pos, move) else ILLEGAL
        return 1

    @inlined
    def clean_up(self, pos: Position, scores: Array, best: int) -> int:
        """If the scores favour passing too early, raise the moves that must come first."""
        return best

    @inlined
    def catch_up(self, pos: Position) -> None:
        """Do now any work that `play` leaves to the scorer. Nothing depends on calling this."""

    @inlined
    def evaluate(self, pos: Position) -> int:
        """How good an unfinished position looks for the side to move."""
        return 0

    @inlined
    def look_ahead(self, pos: Position) -> int:
        """The most that one move makes of `evaluate`, or UNKNOWN to have the moves played."""
        return UNKNOWN

    @inlined
    def key(self, pos: Position) -> int:
        """A 64-bit hash of the position, for a game that `transposes`."""
        return 0

    @inlined
    def is_sensible(self, pos: Position, move: int) -> bool:
        """False for a legal move that even skill 1 never plays. A pass is sensible."""
        return True

    @inlined
    def in_contact(self, pos: Position, move: int) -> bool:
        """Whether a move lands beside an enemy stone, in a game that `has_contact`."""
        return True

    @inlined
    def play_quickly(self, pos: Position, stream: Stream) -> None:
        """Make one move of a Monte-Carlo playout."""
        self.play_at_random(pos, stream)

    # What people and networks are shown.

    @inlined
    def cell_worth(self, pos: Position, cell: int, side: int, /) -> int:
        """How much a side wants an empty cell for itself, whoever is to move."""
        return 0

    @inlined
    def completes_line(self, pos: Position, cell: int, side: int) -> bool:
        """Whether a side's stone on this empty cell would make a winning line."""
        return False

    @inlined
    def mark_planes(self, pos: Position, scratch: Array, planes: Array, /) -> None:
        """Set the bits of the spec's `own_planes`: a row of zeroed words for each.

        For a network from `train net`, rows for the `hints` of its `teaching` follow.
        """

    @inlined
    def mark_owners(self, pos: Position, owners: Array) -> None:
        """Whose each cell is at the end: +1 X's, -1 O's."""
        for cell in range(self.cells):
            owners[cell] = pos.board[cell]


@inlined
def stone_of(side: int) -> int:
    """+1 for X and -1 for O, as in `pos.board` and `pos.result`."""
    return 1 - 2 * side


@inlined
def log_move(pos: Position, move: int) -> None:
    ply = pos.ply
    pos.moves[ply] = move
    pos.ply = ply + 1


@inlined
def set_ply(pos: Position, placed: int, side: int) -> None:
    """For `set_board`: the number of stones placed, less one if the other side is then to move."""
    pos.ply = max(placed - (placed + side & 1), side)


@inlined
def mark_cell(planes: Array, plane: int, cell: int, holds: bool) -> None:
    planes[unsigned(plane), unsigned(cell >> 6)] |= as_int(holds) << (cell & 63)


@inlined
def mark_listed(game: Game, listed: Array, count: int, words: Array) -> None:
    for start in range(0, game.cells, BLOCK):
        bits = 0
        for slot in range(count):
            if game.cells <= BLOCK:
                no_unroll()
            bits |= bit_in_word(listed[slot], start)
        words[unsigned(start >> 6)] = bits


@inlined
def bit_in_word(cell: int, start: int) -> int:
    """A cell's bit in the word that begins at `start`, if it lies there."""
    return as_int(cell & -BLOCK == start) << (cell & 63)


@inlined
def fetch_common(game: Game, pos: Position) -> None:
    fetch_blocks(pos.board, game.cells)
    prefetch(pos.moves, as_int(pos.ply) - 1)


@inlined
def copy_common(game: Game, target: Position, source: Position) -> None:
    """Copy all the scalars, and the arrays that every game has."""
    copy_blocks(target.board, source.board, game.cells + 1)
    copy_blocks(target.moves, source.moves, 2 * source.ply)
    copy_blocks(target, source, BLOCK)


@lru_cache(maxsize=16)
def build_game(rules: Rules) -> Game:
    """Return the engine for these rules. An outside game must first pass a short check."""
    game = rules.build()
    require_checked(rules, type(game))
    return game
