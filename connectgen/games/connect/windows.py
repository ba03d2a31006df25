"""Keeps count of the stones in every window of a connect position, and of what each cell is worth.

A *window* is a run of K cells along a row, column or diagonal. It is *live* while only one side has
stones in it, and is worth more the fewer it lacks. Its *state* is its two counts, as the digits of
one number: X's stones + (K + 2) * O's stones. Each cell has a slot in `pos.windows` for each
direction, for the window that ends on it. The cells of a line have consecutive slots, so the K
windows over a cell lie side by side. A window that would leave the board starts with a stone of
each side, so it is never live.

A cell's *sum* is the total worth of its windows, which `scorer.py` turns into a score. Both sides'
sums share one word, so that one addition updates both:

    bit 31   bits 16-30   bit 15   bits 0-14
    taken    O's sum      taken    X's sum        as an int16, a taken cell's half is negative

All this is updated lazily, in `catch_up`, so a game that is never scored pays nothing.
"""

from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect import rules as connect
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import DIRECTIONS, MAX_CELLS, Connect
from connectgen.games.interface import Position, set_ply, stone_of
from connectgen.games.kit.scores import score_count
from connectgen.games.spec import MAX_SIDE
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.rng import constant_keys
from connectgen.jit.scalar import (
    as_int,
    load_word,
    no_unroll,
    out_of_line,
    store_word,
    trailing_zeros,
    unlikely,
    unsigned,
)
from connectgen.jit.simd.blocks import BLOCK, copy_blocks

# What a live window is worth, by the stones that it lacks (0, 1, 2, ...). These were tuned by
# matches. The last entry also serves windows that lack more.
ATTACK = [0, 1, 200, 50, 14, 4]  # in its cells' sums, for its owner
DEFENCE = [0, 1, 150, 40, 12, 4]  # in its cells' sums, for the side that could block it
STANDING = [0, 120, 30, 8, 2, 1]  # in the evaluation of its owner's whole position
# A score is a sum less this many low bits. Nearly equal moves then tie, so skill 5 varies.
GRAIN_BITS = 5
BASE = 1 << GRAIN_BITS  # the sum of a cell with no live window, which still scores 1

BOTH_SIDES = 0x0001_0001  # times a sum, puts it in both halves of a word
TAKEN = 0x8000 * BOTH_SIDES  # marks the sums of a cell that has a stone
# Updates still reach a taken cell. Its sums start halfway up, so that none disturbs TAKEN's bits.
LEEWAY = 0x4000 * BOTH_SIDES
THREAT_BIT = 40  # set in a window's change if the stone leaves it one short of full
OFF_BOARD = 2  # in place of a stone
STATES = (MAX_SIDE + 2) ** 2  # enough for any K

TABLES = {
    "empty_sums": (np.uint32, MAX_CELLS + BLOCK),  # the sums at the start
    "empty_windows": (np.uint16, 4 * MAX_CELLS + 2 * MAX_SIDE),  # the states at the start
    "first_slot": (np.uint16, (MAX_CELLS, 4)),  # by cell and direction, the window that ends there
    # By side, the words that add one of its stones to K states in a row, at four states to a word.
    "one_more": (np.int64, (2, MAX_SIDE // 4)),
    "change": (np.int64, (2, STATES)),  # by side and state, what its stone adds to the cells' sums
    "attack": (np.int16, (2, STATES)),  # by side and state, the worth without DEFENCE
    "standing": (np.int16, STATES),  # X's STANDING less O's
    "keys": (np.int64, (MAX_CELLS, 2)),  # Zobrist keys, by cell and side
}


def position_fields(cells: int) -> dict[str, Any]:
    """Return the fields that this module keeps in a position with room for this many cells."""
    return {
        "scored": np.uint32,  # the number of moves that the fields below take into account
        "zobrist": np.int64,  # the hash of those moves
        "sums": (np.uint32, 3 * cells + BLOCK),  # by cell, with a `margin` on each side
        "windows": (np.uint16, 4 * cells + 2 * MAX_SIDE),  # states, by slot
        # By word and side, the cells that would fill a window: c is bit `c & 63` of word `c >> 6`.
        "threats": (np.int64, (cells // 64 + 1, 2)),
    }


@inlined
def margin(pos: Position) -> int:
    """Return the index of cell 0 in `pos.sums`.

    There are that many spare sums on either side of the board's, so no update need look for an
    edge. A window that would leave the board is never live, and adds nothing to them.
    """
    return (len(pos.sums) - BLOCK) // 3


def list_windows(rules: PlainRules) -> tuple[Array, Array]:
    """Return the direction of every window, and a row of its cells in rising order."""
    directions = []
    windows = []
    for direction, cells in connect.lines(rules):
        for first in range(len(cells) - rules.connect + 1):
            directions.append(direction)
            windows.append(cells[first : first + rules.connect])
    return np.array(directions), np.array(windows)


def window_worth(length: int, x: Array, o: Array) -> Array:
    """Return what windows add to the sums of their cells, with a row for each side.

    `x` and `o` are the numbers of X's stones and of O's in each window, and `length` is K.
    """
    own = np.array([x, o])
    other = own[::-1]
    attack = np.take(ATTACK, length - own, mode="clip") * (other == 0)
    defence = np.take(DEFENCE, length - other, mode="clip") * (own == 0) * (other > 0)
    worth: Array = attack + defence
    return worth


def empty_sums(rules: PlainRules) -> Array:
    """Return each cell's sum on the empty board, for either side.

    The centre is made the best first move, even where other cells lie in as many windows.
    """
    crossing = np.bincount(list_windows(rules)[1].ravel(), minlength=rules.cells)
    sums: Array = BASE + crossing * np.take(ATTACK, rules.connect, mode="clip")
    grid = sums.reshape(rules.rows, rules.columns)
    playable = grid[-1:] if rules.gravity else grid  # a view of `sums`
    centre = tuple(slice((side - 1) // 2, side // 2 + 1) for side in playable.shape)
    playable[centre] = playable.max() + BASE
    return sums


def tables(rules: PlainRules) -> dict[str, Any]:
    """Return the values of TABLES for these rules."""
    length = rules.connect
    base = length + 2
    state = np.arange(base**2)
    stone = np.array([[1], [base]])  # by side, what its stone adds to a state
    own = state // stone % base  # by side and state, its stones
    is_live = own[::-1] == 0  # the other side has none
    worth = window_worth(length, *own)
    packed = worth[0] + (worth[1] << 16)
    change = (packed.take(state + stone, mode="clip") - packed) % 2**32
    makes_threat = (own == length - 2) & is_live
    standing = np.take(STANDING, length - own, mode="clip") * (own > 0) * is_live

    # In each direction, sort the cells line by line. A cell's slot is its rank in that order.
    row, column = np.divmod(np.arange(rules.cells), rules.columns)
    by_line = np.argsort([row, column, column - row, column + row], kind="stable")
    first_slot = np.argsort(by_line).T + rules.cells * np.arange(4)
    directions, cells = list_windows(rules)
    empty_windows = np.full(4 * rules.cells + length, 1 + base)  # a stone of each side
    empty_windows[first_slot[cells[:, -1], directions]] = 0

    past_the_board = np.full(score_count(rules.cells) - rules.cells, TAKEN)
    return {
        "empty_sums": np.append(empty_sums(rules) * BOTH_SIDES, past_the_board),
        "empty_windows": empty_windows,
        "first_slot": first_slot,
        "one_more": (stone * (np.arange(MAX_SIDE) < length)).astype(np.uint16).view(np.int64),
        "change": change | (makes_threat << THREAT_BIT),
        "attack": worth * is_live,
        "standing": standing[0] - standing[1],
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
    }


@inlined
def copy(game: Connect, target: Position, source: Position) -> None:
    """Copy a position. The arrays of this module are copied only if they have been filled."""
    connect.copy(game, target, source)
    if source.scored or source.from_board:
        start = margin(source)
        copy_blocks(target.sums[start:], source.sums[start:], 4 * game.score_count)
        copy_blocks(target.windows, source.windows, _window_bytes(game))
        copy_blocks(target.threats, source.threats, game.score_count // 4)  # two bits a cell


@inlined
def _window_bytes(game: Connect) -> int:
    """Return how many bytes of `pos.windows` this board uses."""
    return 2 * (4 * game.cells + game.connect)


@inlined
def catch_up(game: Connect, pos: Position) -> None:
    """Bring the states, sums, threats and hash up to date with the moves that have been played."""
    if unlikely(pos.scored == 0) and not pos.from_board:  # first use: start from the empty board
        copy_blocks(pos.sums[margin(pos) :], game.tables.empty_sums, 4 * game.score_count)
        copy_blocks(pos.windows, game.tables.empty_windows, _window_bytes(game))
        copy_blocks(pos.threats, game.start.threats, game.score_count // 4)
    while pos.scored < pos.ply:
        _count_stone(game, pos, pos.moves[pos.scored], pos.scored & 1)
        pos.scored += 1


@inlined
def key(game: Connect, pos: Position) -> int:
    """Return the position's Zobrist hash.

    It does not `catch_up`, so a search can start to fetch its table entry before that work.
    """
    zobrist = as_int(pos.zobrist)
    for ply in range(pos.scored, pos.ply):
        no_unroll()
        zobrist ^= game.tables.keys[pos.moves[unsigned(ply)], ply & 1]
    return zobrist


@inlined
def set_board(game: Connect, pos: Position, board: Array, side: int) -> None:
    """Turn the start into this board, with `side` to move.

    Each stone is played out of turn and counted at once, since no list of moves will hold it.
    """
    placed = 0
    catch_up(game, pos)
    for cell in range(game.cells - 1, -1, -1):  # from the bottom up, for gravity
        if board[cell]:
            # Ply 2 is X's and ply 3 is O's. At ply 0, `catch_up` might clear the stones so far.
            pos.ply = pos.scored = 2 + (board[cell] < 0)
            connect.play(game, pos, cell)
            catch_up(game, pos)
            placed += 1
    set_ply(pos, placed, side)
    pos.scored = pos.ply
    connect.judge_board(game, pos)


@inlined
def step_of(direction: int, columns: int) -> int:
    """Return the difference between a cell's number and the next one's in this direction."""
    right, down = DIRECTIONS[direction]
    return right + down * columns


@inlined
def _count_stone(game: Connect, pos: Position, cell: int, side: int) -> None:
    """Update all the fields of this module for one new stone."""
    at = unsigned(margin(pos) + cell)
    in_live_window = pos.sums[at] != BASE * BOTH_SIDES
    pos.sums[at] = TAKEN | LEEWAY
    pos.zobrist ^= game.tables.keys[unsigned(cell), unsigned(side)]
    for owner in range(2):  # a taken cell is nobody's threat
        pos.threats[unsigned(cell >> 6), owner] &= ~(1 << (cell & 63))
    if in_live_window:
        _update_windows(game.tables, pos, cell, side, game.connect, game.columns)
    if unlikely(game.exact):
        _block_overlines(game, pos, cell, side)


@inlined
def _stone_along(game: Connect, pos: Position, cell: int, direction: int, steps: int) -> int:
    """Return what is on the board so many steps from a cell, or OFF_BOARD."""
    column = cell % game.columns + steps * DIRECTIONS[direction][0]
    at = cell + steps * step_of(direction, game.columns)
    return pos.board[at] if 0 <= column < game.columns and 0 <= at < game.cells else OFF_BOARD


@jitted
def _block_overlines(game: Connect, pos: Position, cell: int, side: int) -> None:
    """Stop counting the windows near a new stone that could only make too long a line.

    This is for rules in which longer lines do not win. Such a window has a stone of its owner's
    just beyond an end. It is counted as if the other side had played in it, so it is not live.
    """
    length = game.connect
    stone = stone_of(side)
    base = length + 2
    for direction in range(4):
        for last in range(-1, length + 1):  # the steps from the stone to the window's last cell
            first = last - length + 1
            if (
                _stone_along(game, pos, cell, direction, first - 1) != stone
                and _stone_along(game, pos, cell, direction, last + 1) != stone
            ):
                continue
            if OFF_BOARD in (
                _stone_along(game, pos, cell, direction, first),
                _stone_along(game, pos, cell, direction, last),
            ):
                continue
            slot = game.tables.first_slot[cell, direction] + last
            state = as_int(pos.windows[slot])
            opposing_stones = state % base if side else state // base
            if state and not opposing_stones:
                pos.windows[slot] += 1 if side else base
                for steps in range(first, last + 1):
                    at = margin(pos) + cell + steps * step_of(direction, game.columns)
                    pos.sums[at] += game.tables.change[1 - side, state]


@inlined
def _update_windows(
    tables: Record, pos: Position, cell: int, side: int, length: int, columns: int
) -> None:
    """Count a stone in its windows, and record any threats that it makes. `length` is K."""
    # With a constant length the loops unroll, which halves their time.
    if length == 5:
        changes = _update_lines(tables, pos, cell, side, 5, columns)
    elif length == 4:
        changes = _update_lines(tables, pos, cell, side, 4, columns)
    else:
        changes = _update_lines(tables, pos, cell, side, length, columns)
    if changes >> THREAT_BIT:
        _note_threats(tables, pos, cell, side, length, columns)


@inlined
def _update_lines(
    tables: Record, pos: Position, cell: int, side: int, length: int, columns: int
) -> int:
    """Count the stone in its windows, and pass each window's change in worth on to its cells.

    A cell n steps away shares `length - n` of those windows, so a running total from each end
    serves. The result has a bit at or above THREAT_BIT if some window is left one stone short.
    """
    changes = 0
    at = margin(pos) + cell
    change = tables.change[unsigned(side)]
    for direction in range(4):
        first = as_int(tables.first_slot[unsigned(cell), direction])
        step = step_of(direction, columns)
        before = after = 0  # the running totals for the cells before the stone, and after it
        for nth in range(length - 1):
            distance = length - 1 - nth
            before += change[pos.windows[unsigned(first + nth)]]
            after += change[pos.windows[unsigned(first + distance)]]
            pos.sums[unsigned(at - distance * step)] += before
            pos.sums[unsigned(at + distance * step)] += after
        changes |= before | after
        for nth in range(0, length, 4):  # one 64-bit addition updates four states
            states = load_word(pos.windows, first + nth)
            store_word(pos.windows, first + nth, states + tables.one_more[unsigned(side), nth >> 2])
    return changes


@jitted
def _note_threats(
    tables: Record, pos: Position, cell: int, side: int, length: int, columns: int
) -> None:
    """Add to `pos.threats` the empty cell of each window that this stone has left one short."""
    out_of_line()
    one_short = (length - 1) * (length + 2 if side else 1)  # the state of such a window
    for direction in range(4):
        last = tables.first_slot[unsigned(cell), direction] + length - 1
        found = 0  # bit n is for the window that starts n steps before the stone
        for back in range(length):
            no_unroll()
            found |= (pos.windows[unsigned(last - back)] == one_short) << back
        while found:
            step = step_of(direction, columns)
            gap = cell - trailing_zeros(found) * step
            while pos.sums[unsigned(margin(pos) + gap)] & TAKEN:
                gap += step
            pos.threats[unsigned(gap >> 6), unsigned(side)] |= 1 << (gap & 63)
            found &= found - 1  # clear the lowest bit
