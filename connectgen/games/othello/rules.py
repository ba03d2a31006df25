"""The rules of Othello, on bitboards.

A new disc must enclose a straight *run* of the opponent's discs against one of its own side's, and
flips every run that it encloses. A side with no move passes, and the game ends as soon as neither
side has one.

A *bitboard* is a set of cells as a signed 64-bit integer. Bit n is cell n, counted row by row. So a
shift moves all its cells one *step* along an axis: 1 across, `columns` down, and one less or more
than that along the diagonals. `shift_down` is `>>` with zeros shifted in. `own` is the bitboard of
the side to move, and `other` is the opponent's. The move `game.cells` is a pass.

The functions that take a `step` work on SIMD vectors of bitboards too, lane by lane. Here each of
the four axes has a lane, so that all are handled at once.
"""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import BLOCKED, FULL, Array
from connectgen.games.interface import (
    Game,
    Position,
    Traits,
    log_move,
    position_layout,
    set_ply,
    stone_of,
)
from connectgen.games.kit.scores import nth_bit
from connectgen.jit.decorators import inlined
from connectgen.jit.rng import Stream, below, mix
from connectgen.jit.scalar import (
    count_bits,
    minus,
    plus,
    select,
    shift_down,
    trailing_zeros,
    unlikely,
    unsigned,
)
from connectgen.jit.simd.blocks import store_signs
from connectgen.jit.simd.wide import four, provided, union_of_four

POSITION = position_layout(
    cells=64,
    plies=128,
    own=np.int64,  # the discs of the side to move
    other=np.int64,  # the opponent's discs
    choices=np.int64,  # the cells that the side to move may play
)


class OthelloFields(NamedTuple):
    """The constants of one board. The first four are those that every game has."""

    cells: int
    max_plies: int
    start: Position
    traits: Traits
    columns: int
    # Bitboards of parts of the board.
    all_cells: int
    inner_columns: int  # all but the left and right edges
    left_edge: int
    right_edge: int
    end_rows: int  # the top and the bottom
    corners: int
    freedom_sign: int  # for the scorer: +1, or -1 in misère play


class Othello(Game, OthelloFields):
    """The type of `game` in Othello's functions. `engine.py` makes those functions its methods."""


def bitboard(flags: Array) -> int:
    """Return the bitboard of the cells whose flags are set."""
    return int(np.bitwise_or.reduce(np.int64(1) << np.flatnonzero(flags)))


# Runs along one axis.


@inlined
def _run_up(start: int, through: int, step: int) -> int:
    """Return the discs of `through` that follow on from any of `start`, toward higher cells.

    This is a Kogge-Stone fill: two single steps and two double ones cover the longest run, of six.
    """
    run = through & (start << step)
    run = run | (through & (run << step))
    pairs = through & (through << step)  # the discs that a double step may land on
    run = run | (pairs & (run << (step << 1)))
    return run | (pairs & (run << (step << 1)))


@inlined
def _run_down(start: int, through: int, step: int) -> int:
    """Return the same as `_run_up`, but toward lower cells."""
    run = through & shift_down(start, step)
    run = run | (through & shift_down(run, step))
    pairs = through & shift_down(through, step)
    run = run | (pairs & shift_down(run, step << 1))
    return run | (pairs & shift_down(run, step << 1))


@inlined
def run_ends(own: int, through: int, step: int) -> int:
    """Return the cells one step on from the runs of `through` that begin beside a disc of `own`.

    Those of them that are empty are the legal moves along this axis.
    """
    return (_run_up(own, through, step) << step) | shift_down(_run_down(own, through, step), step)


@inlined
def enclosed(move: int, own: int, through: int, step: int) -> int:
    """Return the discs of `through` that a move, given as one bit, flips along this axis."""
    up = _run_up(move, through, step)
    down = _run_down(move, through, step)
    # Each run counts only provided that an own disc closes it.
    return provided(own & (up << step), up) | provided(own & shift_down(down, step), down)


@inlined
def beside(bits: int, step: int) -> int:
    """Return the cells one step from these, either way. A step off one side wraps to the other."""
    return (bits << step) | shift_down(bits, step)


# All four axes at once.


@inlined
def _axes(game: Othello, other: int) -> tuple[int, int]:
    """Return two vectors with a lane for each axis: the discs that a run may cross, and the step.

    Only a vertical run may use the left and right edges. Any other would wrap around the board.
    """
    inner = game.inner_columns
    row = game.columns
    return four(-1, inner, inner, inner) & other, four(row, 1, row - 1, row + 1)


@inlined
def _on_each_axis(bits: int) -> int:
    """Return a vector with this bitboard in the lane of every axis."""
    return four(bits, bits, bits, bits)


@inlined
def moves_of(game: Othello, own: int, other: int) -> int:
    """Return the bitboard of the cells that `own` may play."""
    through, steps = _axes(game, other)
    ends = union_of_four(run_ends(_on_each_axis(own), through, steps))
    return ends & ~(own | other) & game.all_cells


@inlined
def after(game: Othello, own: int, other: int, move: int) -> tuple[int, int]:
    """Return the discs after a move by `own`: first the opponent's, who is then to move.

    The move is a single bit, or none for a pass.
    """
    through, steps = _axes(game, other)
    flips = union_of_four(enclosed(_on_each_axis(move), _on_each_axis(own), through, steps))
    return other ^ flips, own | flips | move


# The methods of a `Game`.


@inlined
def is_legal(game: Othello, pos: Position, move: int) -> bool:
    """Return whether a move is legal. A pass is so only if no other move is."""
    return bool(pos.choices == 0 if move == game.cells else (pos.choices >> move) & 1 != 0)


@inlined
def legal_moves(game: Othello, pos: Position, out: Array) -> int:
    """List the legal moves in `out`, and return their number."""
    out[0] = game.cells  # the pass, which stays only if there is no other move
    choices = pos.choices
    count = 0
    while choices:
        out[unsigned(count)] = trailing_zeros(choices)
        choices &= minus(choices, 1)  # drop the lowest bit
        count += 1
    return max(count, 1)


@inlined
def mark_legal(game: Othello, pos: Position, scratch: Array, words: Array) -> None:
    """Give each legal cell a bit in `words`."""
    words[0] = pos.choices


@inlined
def random_choice(game: Othello, choices: int, stream: Stream) -> int:
    """Return a uniform choice of a bitboard's cells, or the pass if it has none.

    A pass uses up a random number too, as it does in `random_games.py`.
    """
    nth = below(stream, count_bits(choices))
    # `select` works out both its choices, so `nth_bit` must be given a bit even for a pass.
    return select(choices, nth_bit(select(choices, choices, 1), nth), game.cells)


@inlined
def random_move(game: Othello, pos: Position, stream: Stream) -> int:
    """Return a uniform choice of the legal moves."""
    return random_choice(game, pos.choices, stream)


@inlined
def play(game: Othello, pos: Position, move: int) -> None:
    """Make a legal move, and end the game if neither side then has one."""
    # A side that passes has no choices, so its move becomes no bit. `& 63` bounds the shift.
    own, other = after(game, pos.own, pos.other, pos.choices & (1 << (move & 63)))
    log_move(pos, move)
    _set_discs(game, pos, own, other)


@inlined
def set_board(game: Othello, pos: Position, board: Array, side: int) -> None:
    """Turn the starting position into this board, of +1 for X and -1 for O, with `side` to move."""
    own = other = 0
    for cell in range(game.cells):
        own |= (board[cell] == stone_of(side)) << cell
        other |= (board[cell] == -stone_of(side)) << cell
    set_ply(pos, count_bits(own | other) - 4, side)  # the first four discs took no move
    _set_discs(game, pos, own, other)


@inlined
def _set_discs(game: Othello, pos: Position, own: int, other: int) -> None:
    """Store the discs, and all that follows from them: the choices, `board`, and the game's end."""
    pos.own = own
    pos.other = other
    pos.choices = moves_of(game, own, other)
    x, o = (other, own) if pos.ply & 1 else (own, other)
    store_signs(pos.board, 0, x, o)
    if unlikely(pos.choices == 0) and not moves_of(game, other, own):
        finish(game, pos, x, o)


@inlined
def finish(game: Othello, pos: Position, x: int, o: int) -> None:
    """End the game with these discs of X's and O's. Empty cells count for neither."""
    margin = count_bits(x) - count_bits(o)
    pos.end = FULL if (x | o) == game.all_cells else BLOCKED
    pos.margin = margin
    pos.result = (margin > 0) - (margin < 0)  # the margin's sign


@inlined
def key(game: Othello, pos: Position) -> int:
    """Return a 64-bit hash of the position, with its ply, as passes can reach it at two depths."""
    return mix(plus(mix(pos.own), pos.ply)) ^ mix(~pos.other)
