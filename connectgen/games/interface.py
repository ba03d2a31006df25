"""What every game's engine offers, so that each algorithm is written once.

An engine is an immutable NamedTuple of a game's rules and tables, whose methods run in jitted code
only. A *position* is a numpy record. Moves are cells, and `cells` itself is the pass. Sides are 0
for X and 1 for O, and `pos.side` is to move. A *ply* is one move, and a *turn* is one or more plies
in a row by the same side. A set of cells is often held as *words*: 64-bit integers, with a bit for
each cell.

No method checks its arguments: only `is_legal` takes an illegal move, and no move is asked for or
played once `pos.end` is set.
"""

from abc import abstractmethod
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.games.checking import require_checked
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.methods import with_jitted_methods
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, no_unroll, prefetch, unsigned
from connectgen.jit.simd.blocks import BLOCK, copy_blocks, copy_record, fetch_blocks

Position = Record

# Scores of moves, from `score_moves`. The searches trust the last three, so use them only where
# they are true. A `tactical` game must use LOSING and WINNING wherever they are. In any other game
# that uses LOSING, every ply that loses on the spot must have it.
# They speak of single plies, even where a turn has several steps. So only a turn's last step can be
# LOSING or FORCED, and a step that needs another to win is not WINNING. All else is from 1 to 1999.
ILLEGAL = -1  # as is any negative score
LOSING = 0  # this ply loses, or the next is the opponent's and can win
FORCED = 2000  # every move that scores less is as bad as LOSING
WINNING = 2600  # this very ply wins; every such move scores this

UNKNOWN = -(1 << 30)  # lower than any evaluation
NO_MOVE = 0xFFFF  # such as in `pos.moves`, for the unknown past of a position from a board


def position_layout(cells: int, plies: int, **own_fields: Any) -> np.dtype[Any]:
    """Return the type of a game's positions: the fields of every game, and its own.

    `plies` is the most moves that a game can have. Give each of `own_fields` as a type, or as a
    type and a length for an array.
    """
    common = {
        "ply": np.uint32,  # the number of moves so far
        "side": np.int8,  # who is to move: 0 for X and 1 for O
        "end": np.int8,  # a code from `core.endings`, or 0 while the game goes on
        "result": np.int8,  # +1 X won, -1 O won
        "from_board": np.bool_,  # play began from `set_board`, and not from the start
        "margin": np.float32,  # X's lead at the end of a game that is counted, and otherwise NaN
        "board": (np.int8, cells + 1),  # by cell, +1 for X and -1 for O; one extra for the pass
        "moves": (np.uint16, plies),  # the cell of each ply so far
    }
    if taken := sorted(own_fields.keys() & common.keys()):
        cure = ", or drop it, since log_move keeps it up to date" if taken[0] == "side" else ""
        raise UsageError(
            f"every position has a field named {taken[0]}: give your game's own field another "
            f"name{cure}"
        )
    return layout(**common, **own_fields)


def new_position(kind: np.dtype[Any], **values: Any) -> Position:
    """Return the starting position, of a type from `position_layout`.

    Its margin is NaN. Every other field is zero unless `values` gives it.
    """
    return new_record(kind, margin=np.nan, **values)


class Traits(NamedTuple):
    """What the search players need to know about a game's character."""

    tactical: bool = False  # a game is won only by the winner's ply, and scores foresee that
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
    start: Position  # the position before any move, to copy from
    traits: Traits


@with_jitted_methods
class Game:
    """The base of every engine. It must define `is_legal` and `play`, and may replace the rest."""

    if TYPE_CHECKING:  # the fields of `GameFields`, which the engine's NamedTuple supplies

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
        """Return whether the side to move may make this move, which is any from 0 to `cells`."""

    @abstractmethod
    def play(self, pos: Position, move: int) -> None:
        """Make a move, and record it with `log_move`, or with `log_step` if the turn goes on.

        If the game ends, set `end`, `result` and any `margin`.
        """

    @inlined
    def set_board(self, pos: Position, board: Array, side: int) -> None:
        """Turn the start into the position on `board`, in a game that `takes_boards`.

        `board` has +1 for X and -1 for O. The position may be one in which the game is over. `ply`
        must get the parity of `side`, and leave room under `max_plies` for the moves to come: see
        `set_ply`.
        """

    # Faster ways to do what `is_legal` and `play` imply.

    @inlined
    def copy(self, target: Position, source: Position) -> None:
        """Copy a position. A game may leave out the parts of its arrays that are not in use."""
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
            # With no branch: an illegal move is written too, and then overwritten.
            out[unsigned(count)] = move
            count += self.is_legal(pos, move)
        return count

    @inlined
    def mark_legal(self, pos: Position, scratch: Array, words: Array) -> None:
        """Set the bit of each legal cell in `words`, and clear the rest.

        None is legal once the game is over. The pass may get a bit too. `scratch` has room for a
        list of all the moves.
        """
        count = 0 if pos.end else self.legal_moves(pos, scratch)
        mark_listed(self, scratch, count, words)

    @jitted
    def random_move(self, pos: Position, stream: Stream) -> int:
        """Return a random legal move, as skill 1 plays.

        A game may reorder lists that it keeps in the position, and later draws then depend on that.
        """
        while True:
            move = below(stream, self.cells + 1)
            if self.is_legal(pos, move):
                return move

    @inlined
    def play_at_random(self, pos: Position, stream: Stream) -> None:
        """Play the move that `random_move` would return."""
        self.play(pos, self.random_move(pos, stream))

    # Judgement, for the skills and the searches.

    @jitted
    def score_moves(self, pos: Position, scores: Array) -> int:
        """Write a score for every move into `scores`, by cell, and return the best.

        Higher is better, and just the illegal moves are negative. `scores` has `score_count` int16s
        (see `kit/scores.py`). Without this method, the searches hold all moves alike, and the
        skills use `kit/any_scorer.py`.
        """
        for move in range(self.cells + 1):
            scores[move] = 1 if self.is_legal(pos, move) else ILLEGAL
        return 1

    @inlined
    def clean_up(self, pos: Position, scores: Array, best: int) -> int:
        """Raise the scores of any moves that must come before a pass, and return the new best.

        Go needs this, as dead stones count until they are captured.
        """
        return best

    @inlined
    def catch_up(self, pos: Position) -> None:
        """Do now any work that `play` leaves to the scorer. Nothing depends on calling this."""

    @inlined
    def evaluate(self, pos: Position) -> int:
        """Return how good an unfinished position looks for `pos.side`. Level is 0.

        A search may end in the middle of a turn, so allow for the steps that are left.
        """
        return 0

    @inlined
    def look_ahead(self, pos: Position) -> int:
        """Return the best value that one ply reaches, as `evaluate` judges it for the mover.

        So `evaluate` is negated after a ply that ends the turn, and not after any other.
        Return UNKNOWN to have the search play each move and find out.
        """
        return UNKNOWN

    @inlined
    def key(self, pos: Position) -> int:
        """Return a 64-bit hash of the position, in a game that `transposes`.

        It must cover what was done earlier in the turn, such as the piece that was picked. The
        search adds `pos.ply` and `pos.side` itself.
        """
        return 0

    @inlined
    def is_sensible(self, pos: Position, move: int) -> bool:
        """Return False for a legal move that even skill 1 never plays. A pass is sensible."""
        return True

    @inlined
    def is_worth_searching(self, pos: Position, move: int) -> bool:
        """Return False for a legal move that the search of a `train net` network may leave out."""
        return self.is_sensible(pos, move)

    @inlined
    def in_contact(self, pos: Position, move: int) -> bool:
        """Return whether a move lands beside an enemy stone, in a game that `has_contact`."""
        return True

    @inlined
    def play_quickly(self, pos: Position, stream: Stream) -> None:
        """Make one move of a Monte-Carlo playout."""
        self.play_at_random(pos, stream)

    # What people and networks are shown.

    @inlined
    def cell_worth(self, pos: Position, cell: int, side: int, /) -> int:
        """Return how much a side wants an empty cell for itself, whoever is to move."""
        return 0

    @inlined
    def completes_line(self, pos: Position, cell: int, side: int) -> bool:
        """Return whether a side would win at once by one ply on this cell, whoever is to move.

        The network's search trusts a True for any legal move of `pos.side`. So it must be False
        where a line loses, and for a step that needs another to win.
        """
        return False

    @inlined
    def mark_planes(self, pos: Position, scratch: Array, planes: Array, /) -> None:
        """Set the bits of the spec's `own_planes`, as `mark_cell` does.

        `planes` has a row of zeroed words for each plane. For a network from `train net`, rows for
        the extra planes in `teaching.hints` follow. `scratch` has room for a list of all the moves.
        """

    @inlined
    def mark_owners(self, pos: Position, owners: Array) -> None:
        """Write whose each cell is at the end of the game: +1 for X, -1 for O, or else 0."""
        for cell in range(self.cells):
            owners[cell] = pos.board[cell]


@inlined
def stone_of(side: int) -> int:
    """Return a side's sign, as in `pos.board` and `pos.result`: +1 for X and -1 for O."""
    return 1 - 2 * side


@inlined
def log_move(pos: Position, move: int) -> None:
    """Append a move to the position's history, and give the turn to the other side."""
    log_step(pos, move)
    pos.side ^= 1


@inlined
def log_step(pos: Position, move: int) -> None:
    """Append a move after which the same side moves again, in a game that does not alternate."""
    ply = pos.ply
    pos.moves[ply] = move
    pos.ply = ply + 1


@inlined
def sign_between(side: int, other: int) -> int:
    """Return what turns a value for one side into the value for another: +1 or -1."""
    return 1 - 2 * (side ^ other)


@inlined
def set_ply(pos: Position, placed: int, side: int) -> None:
    """Set the ply of a position from a board, and that `side` is to move.

    The ply is the number of stones `placed`, less one if that is not of the same parity as `side`.
    It is never negative.
    """
    pos.side = side
    pos.ply = max(placed - ((placed + side) & 1), side)


@inlined
def mark_cell(planes: Array, plane: int, cell: int, holds: bool) -> None:
    """Set a cell's bit in one plane, which is a row of 64-bit words, if `holds` is true."""
    planes[unsigned(plane), unsigned(cell >> 6)] |= as_int(holds) << (cell & 63)


@inlined
def mark_listed(game: Game, listed: Array, count: int, words: Array) -> None:
    """Fill `words` with the bits of the first `count` cells in `listed`."""
    for start in range(0, game.cells, BLOCK):
        bits = 0
        for slot in range(count):
            if game.cells <= BLOCK:
                no_unroll()
            bits |= bit_in_word(listed[slot], start)
        words[unsigned(start >> 6)] = bits


@inlined
def bit_in_word(cell: int, start: int) -> int:
    """Return a cell's bit in the word that begins at cell `start`, or 0 if it lies in another."""
    return as_int((cell & -BLOCK) == start) << (cell & 63)


@inlined
def fetch_common(game: Game, pos: Position) -> None:
    """Start to bring the board and the last move into the processor's cache."""
    fetch_blocks(pos.board, game.cells)
    prefetch(pos.moves, as_int(pos.ply) - 1)


@inlined
def copy_common(game: Game, target: Position, source: Position) -> None:
    """Copy all the scalars, and the arrays that every game has."""
    copy_blocks(target.board, source.board, game.cells + 1)
    copy_blocks(target.moves, source.moves, 2 * source.ply)  # two bytes a move
    copy_blocks(target, source, BLOCK)  # the scalars lead the record


@lru_cache(maxsize=16)
def build_game(rules: Rules) -> Game:
    """Return the engine for these rules. An outside game must first pass a short check."""
    engine = rules.build()
    require_checked(rules, type(engine))
    return rules.adapted(engine)
