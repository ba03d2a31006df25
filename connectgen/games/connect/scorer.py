"""Judging connect-N by its windows.

A window that holds stones of one side only is worth more the fewer it lacks, and a cell scores
the sum of its windows. The sums are updated as stones land, but lazily, in `catch_up`: a game
that is never scored pays nothing.

Both sides' sums share one word, so that one addition updates both:

    bit 31   bits 16-30   bit 15   bits 0-14
    taken    O's score    taken    X's score      either half, read as int16, is a score
"""

from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect import rules as connect
from connectgen.games.connect.rules import DIRECTIONS, MAX_CELLS, Connect, completes_line
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import FORCED, LOSING, WINNING, Position, set_ply, stone_of
from connectgen.games.kit.scores import clear_scores, score_count
from connectgen.games.spec import MAX_SIDE
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.rng import constant_keys
from connectgen.jit.scalar import (
    as_int,
    load_word,
    minus,
    no_unroll,
    out_of_line,
    select,
    store_word,
    trailing_zeros,
    unlikely,
    unsigned,
)
from connectgen.jit.simd.blocks import BLOCK, block_max, block_unpack, copy_blocks

# What a window adds to its cells, by the stones that it lacks (0, 1, 2, ...), for its owner and
# for the side that could spoil it. Tuned by matches; the last entry serves all longer windows.
ATTACK = [0, 1, 200, 50, 14, 4]
DEFENCE = [0, 1, 150, 40, 12, 4]
# What it adds to its owner's whole position.
STANDING = [0, 120, 30, 8, 2, 1]
# Scores drop this many low bits. Nearly equal moves then tie, and experts vary their play.
GRAIN_BITS = 5
BASE = 1 << GRAIN_BITS  # keeps a cell with no live window above LOSING
SAFE_COLUMN = 32  # under gravity, sets the moves that lose at once well apart from the rest


OFF_BOARD = 2  # in place of a stone
TAKEN = 0x8000_8000
THREAT_BIT = 40  # set in a window's change if it leaves the window one stone short
LEEWAY = 0x4000_4000  # updates still add to a taken cell, and must not carry into its TAKEN bits

# A window's state counts X's stones and O's, as two digits in base K + 2. A window that would run
# off the board starts with a stone of each side, so that nobody can ever win in it.
STATES = (MAX_SIDE + 2) ** 2
SLOTS = 4 * MAX_CELLS + 2 * MAX_SIDE


TABLES = {
    "empty_sums": (np.uint32, MAX_CELLS + BLOCK),
    "empty_windows": (np.uint16, SLOTS),
    "first_slot": (np.uint16, (MAX_CELLS, 4)),  # by direction, the window that ends on the cell
    "one_more": (np.int64, (2, MAX_SIDE // 4)),  # by side, a stone in K windows, four to a word
    "change": (np.int64, (2, STATES)),
    "attack": (np.int16, (2, STATES)),
    "standing": (np.int16, STATES),
    "keys": (np.int64, (MAX_CELLS, 2)),
}


def position_fields(cells: int) -> dict[str, Any]:
    return {
        "scored": np.uint32,  # how many of the moves the fields below have seen
        "zobrist": np.int64,
        "sums": (np.uint32, 3 * cells + BLOCK),
        "windows": (np.uint16, 4 * cells + 2 * MAX_SIDE),  # those over one cell lie side by side
        "threats": (np.int64, (cells // 64 + 1, 2)),  # by side, the cells that would fill a window
    }


@inlined
def _margin(pos: Position) -> int:
    """The spare sums on either side of the board's, so that no update need look for an edge.

    A window that would leave the board is dead from the start, and adds nothing to them.
    """
    return (len(pos.sums) - BLOCK) // 3


def windows(rules: ConnectRules) -> tuple[Array, Array]:
    """The direction of every window, and its cells in rising order."""
    found = [
        (direction, cells[first : first + rules.connect])
        for direction, cells in connect.lines(rules)
        for first in range(len(cells) - rules.connect + 1)
    ]
    return np.array([window[0] for window in found]), np.array([window[1] for window in found])


def window_worth(length: int, x: Array, o: Array) -> Array:
    """What a window with so many stones of each side adds to its cells, for X and for O."""
    own = np.array([x, o])
    other, lacking = own[::-1], _lacking(length, own)
    attack = np.take(ATTACK, lacking) * (other == 0)
    worth: Array = attack + np.take(DEFENCE, lacking[::-1]) * (own == 0) * (other > 0)
    return worth


def _lacking(length: int, stones: Array) -> Array:
    lacking: Array = np.clip(length - stones, 0, len(ATTACK) - 1)
    return lacking


def empty_sums(rules: ConnectRules) -> Array:
    """The centre is made the best first move, even where other cells cross as many windows."""
    crossing = np.bincount(windows(rules)[1].ravel(), minlength=rules.cells)
    sums: Array = BASE + crossing * ATTACK[min(rules.connect, len(ATTACK) - 1)]
    grid = sums.reshape(rules.rows, rules.columns)
    playable = grid[-1:] if rules.gravity else grid
    centre = tuple(slice((side - 1) // 2, side // 2 + 1) for side in playable.shape)
    playable[centre] = playable.max() + BASE
    return sums


def tables(rules: ConnectRules) -> dict[str, Any]:
    length, base = rules.connect, rules.connect + 2
    state, stone = np.arange(base**2), np.array([[1], [base]])
    own = state // stone % base  # by side
    other, worth = own[::-1], window_worth(length, *own)
    packed = worth[0] + (worth[1] << 16)
    one_short = (own == length - 2) & (other == 0)
    standing = np.take(STANDING, _lacking(length, own)) * (own > 0) * (other == 0)

    row, column = np.divmod(np.arange(rules.cells), rules.columns)
    along = np.argsort([row, column, column - row, column + row], kind="stable")
    first_slot = np.argsort(along).T + rules.cells * np.arange(4)
    directions, cells_of = windows(rules)
    empty_windows = np.full(4 * rules.cells + length, 1 + base)
    empty_windows[first_slot[cells_of[:, -1], directions]] = 0

    beyond = np.full(score_count(rules.cells) - rules.cells, TAKEN)
    return {
        "empty_sums": np.r_[empty_sums(rules) * (1 | 1 << 16), beyond],
        "empty_windows": empty_windows,
        "first_slot": first_slot,
        "one_more": (stone * (np.arange(MAX_SIDE) < length)).astype(np.uint16).view(np.int64),
        "change": (packed.take(state + stone, mode="clip") - packed) % 2**32
        | one_short << THREAT_BIT,
        "attack": worth * (other == 0),
        "standing": standing[0] - standing[1],
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
    }


@inlined
def copy(game: Connect, target: Position, source: Position) -> None:
    connect.copy(game, target, source)
    if source.scored or source.from_board:
        copy_blocks(
            target.sums[_margin(target) :], source.sums[_margin(source) :], 4 * game.score_count
        )
        copy_blocks(target.windows, source.windows, _window_bytes(game))
        copy_blocks(target.threats, source.threats, game.score_count // 4)


@inlined
def _window_bytes(game: Connect) -> int:
    return 2 * (4 * game.cells + game.connect)


@inlined
def catch_up(game: Connect, pos: Position) -> None:
    if unlikely(pos.scored == 0) and not pos.from_board:
        copy_blocks(pos.sums[_margin(pos) :], game.tables.empty_sums, 4 * game.score_count)
        copy_blocks(pos.windows, game.tables.empty_windows, _window_bytes(game))
        copy_blocks(pos.threats, game.start.threats, game.score_count // 4)
    while pos.scored < pos.ply:
        _land(game, pos, pos.moves[pos.scored], pos.scored & 1)
        pos.scored += 1


@inlined
def set_board(game: Connect, pos: Position, board: Array, side: int) -> None:
    """Each stone is played out of turn and scored at once, since no list of moves will hold it."""
    placed = 0
    catch_up(game, pos)
    for cell in range(game.cells - 1, -1, -1):  # from the bottom up, for gravity
        if board[cell]:
            pos.ply = pos.scored = 2 + (board[cell] < 0)
            connect.play(game, pos, cell)
            catch_up(game, pos)
            placed += 1
    set_ply(pos, placed, side)
    pos.scored = pos.ply
    connect.judge_board(game, pos)


@inlined
def step_of(direction: int, columns: int) -> int:
    right, down = DIRECTIONS[direction]
    return right + down * columns


@inlined
def _land(game: Connect, pos: Position, cell: int, side: int) -> None:
    matters = (
        pos.sums[unsigned(_margin(pos) + cell)] != BASE | BASE << 16
    )  # it lies in a live window
    pos.sums[unsigned(_margin(pos) + cell)] = TAKEN | LEEWAY
    pos.zobrist ^= game.tables.keys[unsigned(cell), unsigned(side)]
    for owner in range(2):
        pos.threats[unsigned(cell >> 6), owner] &= ~(1 << (cell & 63))
    if matters:
        _update_windows(game.tables, pos, cell, side, game.connect, game.columns)
    if unlikely(game.exact):
        _spoil_overlines(game, pos, cell, side)


@inlined
def _stone_along(game: Connect, pos: Position, cell: int, direction: int, steps: int) -> int:
    """What stands so many steps from a cell, or OFF_BOARD."""
    a = cell % game.columns + steps * DIRECTIONS[direction][0]
    at = cell + steps * step_of(direction, game.columns)
    return pos.board[at] if 0 <= a < game.columns and 0 <= at < game.cells else OFF_BOARD


@jitted
def _spoil_overlines(game: Connect, pos: Position, cell: int, side: int) -> None:
    """Where longer lines do not win, a window is dead once its owner has a stone just beyond it.

    Such a window, over this stone or next to it, is counted as if the other side had played in it.
    """
    length, stone, base = game.connect, stone_of(side), game.connect + 2
    for direction in range(4):
        for last in range(-1, length + 1):  # the steps from the stone to the window's last cell
            first = last - length + 1
            if (
                _stone_along(game, pos, cell, direction, first - 1) != stone
                and _stone_along(game, pos, cell, direction, last + 1) != stone
            ) or OFF_BOARD in (
                _stone_along(game, pos, cell, direction, first),
                _stone_along(game, pos, cell, direction, last),
            ):
                continue
            slot = game.tables.first_slot[cell, direction] + last
            state = as_int(pos.windows[slot])
            if state and (state % base if side else state // base) == 0:
                pos.windows[slot] += 1 if side else base
                for steps in range(first, last + 1):
                    at = _margin(pos) + cell + steps * step_of(direction, game.columns)
                    pos.sums[at] += game.tables.change[1 - side, state]


@inlined
def _update_windows(
    tables: Record, pos: Position, cell: int, side: int, length: int, columns: int
) -> None:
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

    A cell n steps away lies in `length - n` of those windows, so a running sum from each end
    serves.
    """
    changes, at, change = 0, _margin(pos) + cell, tables.change[unsigned(side)]
    for direction in range(4):
        first = as_int(tables.first_slot[unsigned(cell), direction])
        step = step_of(direction, columns)
        before = after = 0
        for nth in range(length - 1):
            before += change[pos.windows[unsigned(first + nth)]]
            after += change[pos.windows[unsigned(first + length - 1 - nth)]]
            pos.sums[unsigned(at - (length - 1 - nth) * step)] += before
            pos.sums[unsigned(at + (length - 1 - nth) * step)] += after
        changes |= before | after
        for nth in range(0, length, 4):
            counted = (
                load_word(pos.windows, first + nth) + tables.one_more[unsigned(side), nth >> 2]
            )
            store_word(pos.windows, first + nth, counted)
    return changes


@jitted
def _note_threats(
    tables: Record, pos: Position, cell: int, side: int, length: int, columns: int
) -> None:
    out_of_line()
    one_short = (length - 1) * (length + 2 if side else 1)
    for direction in range(4):
        last, short = tables.first_slot[unsigned(cell), direction] + length - 1, 0
        for back in range(length):
            no_unroll()
            short |= (pos.windows[unsigned(last - back)] == one_short) << back
        while short:
            step = step_of(direction, columns)
            gap = cell - trailing_zeros(short) * step
            while pos.sums[unsigned(_margin(pos) + gap)] & TAKEN:
                gap += step
            pos.threats[unsigned(gap >> 6), unsigned(side)] |= 1 << (gap & 63)
            short &= short - 1


@inlined
def _wins_at(game: Connect, pos: Position, cell: int, side: int) -> bool:
    word = cell >> 6 if game.cells > 64 else 0  # a constant lets a small board's stay in a register
    threatens: bool = pos.threats[unsigned(word), side] >> (cell & 63) & 1 != 0
    if unlikely(game.exact & threatens):
        return completes_line(game, pos, cell, side)
    return threatens


@inlined
def score_moves(game: Connect, pos: Position, scores: Array) -> int:
    catch_up(game, pos)
    side, best, threatened = pos.ply & 1, 0, 0
    if game.gravity:
        return _score_columns(game, pos, scores, side)
    for start in range(0, game.score_count, BLOCK):
        block_unpack(scores, pos.sums[_margin(pos) :], start, side, GRAIN_BITS)
        best = max(best, block_max(scores, start))
        threatened |= pos.threats[unsigned(start >> 6), 0] | pos.threats[unsigned(start >> 6), 1]
    for word in range(game.score_count >> 6 if unlikely(threatened) else 0):
        no_unroll()
        threats = pos.threats[word, 0] | pos.threats[word, 1]
        while threats:
            cell = 64 * word + trailing_zeros(threats)
            threats &= minus(threats, 1)
            if _wins_at(game, pos, cell, side):
                scores[cell] = WINNING
            elif _wins_at(game, pos, cell, 1 - side):
                scores[cell] = FORCED
            best = max(best, scores[cell])
    return best


@inlined
def _sum_at(pos: Position, cell: int, side: int) -> int:
    return as_int(pos.sums[unsigned(_margin(pos) + cell)] >> 16 * side & 0xFFFF)


@inlined
def _score_columns(game: Connect, pos: Position, scores: Array, side: int) -> int:
    """Under gravity a move also opens the cell above it to the opponent."""
    clear_scores(game, scores)
    best = 0
    for slot in range(pos.open_count):
        no_unroll()
        cell = as_int(pos.open[slot])
        above = select(cell >= game.columns, cell - game.columns, cell)
        opens = (above != cell) & (pos.ply > 0)  # the first move keeps to the centre
        total = _sum_at(pos, cell, side) - opens * (_sum_at(pos, above, 1 - side) >> 2)
        score = max(SAFE_COLUMN + (total >> GRAIN_BITS), LOSING + 1)
        # Each case overrides the one before. The first: playing under one's own threat wastes it.
        score = select(_wins_at(game, pos, above, side), SAFE_COLUMN - 2, score)
        score = select(_wins_at(game, pos, above, 1 - side), LOSING, score)
        score = select(_wins_at(game, pos, cell, 1 - side), FORCED, score)
        score = select(_wins_at(game, pos, cell, side), WINNING, score)
        scores[unsigned(cell)], best = score, max(best, score)
    return best


@inlined
def evaluate(game: Connect, pos: Position) -> int:
    catch_up(game, pos)
    total = 0
    for slot in range(4 * game.cells):
        total += game.tables.standing[pos.windows[slot]]
    return -total if pos.ply & 1 else total


@inlined
def key(game: Connect, pos: Position) -> int:
    """It leaves the lazy sums alone, so that a search can prefetch its table entry before them."""
    zobrist = as_int(pos.zobrist)
    for ply in range(pos.scored, pos.ply):
        no_unroll()
        zobrist ^= game.tables.keys[pos.moves[unsigned(ply)], ply & 1]
    return zobrist


@jitted
def cell_worth(game: Connect, pos: Position, cell: int, side: int) -> int:
    catch_up(game, pos)
    if completes_line(game, pos, cell, side):
        return WINNING
    tables = game.tables
    total = 0
    for direction in range(4):
        for nth in range(game.connect):
            total += tables.attack[side, pos.windows[tables.first_slot[cell, direction] + nth]]
    return total
