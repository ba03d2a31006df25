"""Keeps count of the stones in every window of a position, and of what each cell is worth.

A *window* is a run of K cells in a line. Its *state* is one number whose digits count X's stones in
it, O's, and then each side's *flanks*: its stones just beyond either end, which are counted only
where a longer line does not win. A window is *live* for a side while the other has no stone in it,
and it has no flank itself. It is *hot* if it is live, and one turn has stones enough to fill it.

Where stones are captured, each run of four cells is a *span*, whose pattern is worth something too.

A cell's *sum* is the total worth of its windows and spans, plus ZERO. X's sum is the lower half of
a 32-bit word and O's the upper, so that one addition updates both.

All this is updated lazily, in `catch_up`, so a game that is never scored pays nothing.
"""

from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect.variants import rules as variant
from connectgen.games.connect.variants.rules import Variant
from connectgen.games.connect.variants.spec import CAPTURE_SPAN, VariantRules
from connectgen.games.connect.variants.track import MAX_CELLS, MAX_TRACK, lines
from connectgen.games.interface import Position
from connectgen.games.spec import MAX_SIDE
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, minus, no_unroll, select, trailing_zeros, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_equal, copy_blocks

# What a live window is worth, by the stones that it lacks to be hot (0, 1, 2, ...). The last entry
# also serves windows that lack more. Hot windows get little here, since `threats.py` scores them.
ATTACK = [1, 200, 50, 14, 4]  # in its cells' sums, for its owner
DEFENCE = [1, 150, 40, 12, 4]  # in its cells' sums, for the side that could block it
STANDING = [120, 30, 8, 2, 1]  # in the evaluation of its owner's whole position

# ATTACK and DEFENCE where a turn has several stones. A lone threat is then cheap to answer, so a
# win needs many short lines, and two sides that block early fill the board. Tuned on Connect6.
SEVERAL_STONES_ATTACK = [6, 200, 75, 26, 6]
SEVERAL_STONES_DEFENCE = [1, 100, 30, 12, 4]

# What a span is worth to the mover at the cell `*`, read either way. The mover's stones are `x`,
# the opponent's `o`, and an empty cell is `.`. `scorer.py` scores the captures themselves.
SPAN_WORTH = {
    "*oo.": 100,  # threatens to capture
    "ox*.": -200,  # makes a pair that can be captured at once
    "o*x.": -200,
    ".x*.": -20,  # makes a pair that can be threatened
}
CAPTURE_PATTERN = "*oox"

ZERO = 4096  # the sum of a cell that is worth nothing; no sum is negative
GRAIN_BITS = 5  # a score is a sum less this many low bits, so that nearly equal moves tie
BOTH_SIDES = 0x0001_0001  # times a sum, puts it in both halves of a word

# What `pos.counted` has for a cell. A span's *pattern* has two bits of this for each of its cells.
EMPTY, X_STONE, O_STONE, OFF_BOARD = range(4)
PATTERNS = 4**CAPTURE_SPAN
STATES = 3 * 3 * (MAX_SIDE + 2) ** 2  # enough for any K
NO_WINDOW = 0  # stands for each window that would leave the board, or overlap itself on a ring

TABLES = {
    "window_at": (np.uint16, MAX_TRACK),  # by place in the track, the window that starts there
    "window_place": (np.uint16, 4 * MAX_CELLS + 1),  # by window, where it starts in the track
    "stone_digit": (np.int64, 3),  # by what a cell has, what that adds to its windows' states
    "flank_digit": (np.int64, 3),  # and to the states of the windows that it flanks
    "worth": (np.int64, STATES),  # by state, what a window adds to its cells' sums
    "attack": (np.int16, (2, STATES)),  # by side and state, that worth without DEFENCE
    "standing": (np.int16, STATES),  # X's STANDING less O's
    "is_hot": (np.uint8, STATES),
    "span_worth": (np.int64, (PATTERNS, CAPTURE_SPAN)),  # what a span adds to each cell's sums
    "span_takes": (np.int64, (PATTERNS, CAPTURE_SPAN)),  # and to each cell's `takes`
}


def position_fields(cells: int) -> dict[str, Any]:
    """Return the fields that this module keeps in a position with room for this many cells."""
    return {
        "is_counted": np.bool_,  # the arrays below have been filled
        "standing": np.int64,  # X's total STANDING less O's
        "counted": (np.int8, cells + 1),  # the board as these fields last saw it
        "windows": (np.uint16, 4 * cells + 1),  # their states
        "hot": (np.int64, 4 * cells // 64 + 1),  # window w is bit `w & 63` of word `w >> 6`
        "sums": (np.uint32, cells + 1),
        # By cell, the pairs that a stone there would capture: X's in the low four bits, then O's.
        "takes": (np.uint8, cells + 1),
    }


def tables(rules: VariantRules, place: Array, track: list[int]) -> dict[str, Any]:
    """Return the values of TABLES for these rules, given two tables of `track.py`."""
    return _window_tables(rules, place, track) | _state_tables(rules) | _span_tables()


def _windows(rules: VariantRules) -> list[tuple[int, list[int]]]:
    """Return the direction and the cells of every window. The first is window 1."""
    length = rules.connect
    windows = []
    for direction, cells, is_ring in lines(rules):
        # A ring of exactly K cells is one window, wherever it is begun.
        count = len(cells) if is_ring and len(cells) > length else len(cells) - length + 1
        twice = cells + cells
        windows += [(direction, twice[first : first + length]) for first in range(count)]
    return windows


def _window_tables(rules: VariantRules, place: Array, track: list[int]) -> dict[str, Any]:
    """Return the tables that say where each window is."""
    starting = np.full((rules.cells + 1, 4), NO_WINDOW)  # by first cell and direction
    window_place = [0]
    for number, (direction, cells) in enumerate(_windows(rules), 1):
        starting[cells[0], direction] = number
        window_place.append(place[cells[0], direction])
    # The track has all the lines of one direction before those of the next.
    direction_starts = place.min(axis=0) - rules.connect
    directions = np.searchsorted(direction_starts, np.arange(len(track)), side="right") - 1
    return {"window_at": starting[track, directions], "window_place": window_place}


def _weights(rules: VariantRules) -> tuple[list[int], list[int]]:
    """Return what windows are worth by these rules, in attack and in defence."""
    if rules.stones > 1:
        return SEVERAL_STONES_ATTACK, SEVERAL_STONES_DEFENCE
    return ATTACK, DEFENCE


def _state_tables(rules: VariantRules) -> dict[str, Any]:
    """Return the tables that say what a window is worth in each state."""
    base = rules.connect + 2
    flank_o, flank_x, o, x = np.indices((3, 3, base, base)).reshape(4, -1)
    own = np.array([x, o])  # this and what follows are by side and state
    is_live = (own[::-1] == 0) & (np.array([flank_x, flank_o]) == 0)
    is_begun = is_live & (own > 0)
    to_be_hot = rules.connect - rules.stones - own
    attack_weights, defence_weights = _weights(rules)
    attack = np.take(attack_weights, to_be_hot, mode="clip") * is_live
    defence = np.take(defence_weights, to_be_hot, mode="clip") * is_begun
    standing = np.take(STANDING, to_be_hot, mode="clip") * is_begun
    worth = attack + defence[::-1]
    return {
        "stone_digit": [0, 1, base],
        "flank_digit": [0, base**2, 3 * base**2],
        "worth": worth[0] + (worth[1] << 16),
        "attack": attack,
        "standing": standing[0] - standing[1],
        "is_hot": (is_live & (to_be_hot <= 0)).any(axis=0),
    }


def _span_tables() -> dict[str, Any]:
    """Return the tables that say what a span is worth with each pattern."""

    def table(values: dict[str, int], o_shift: int) -> Array:
        """Return these values by pattern and cell, with O's shifted above X's."""
        by_pattern = np.zeros((PATTERNS, CAPTURE_SPAN), np.int64)
        for own, other, shift in ((X_STONE, O_STONE, 0), (O_STONE, X_STONE, o_shift)):
            contents = {"*": EMPTY, ".": EMPTY, "x": own, "o": other}
            for text, value in values.items():
                for span in (text, text[::-1]):
                    pattern = sum(contents[mark] << (2 * nth) for nth, mark in enumerate(span))
                    by_pattern[pattern, span.index("*")] += value << shift
        return by_pattern

    return {"span_worth": table(SPAN_WORTH, 16), "span_takes": table({CAPTURE_PATTERN: 1}, 4)}


def empty_board(rules: VariantRules) -> dict[str, Any]:
    """Return the values of `position_fields` at the start of a game.

    On a board with a centre, that is made the best first move.
    """
    crossing = np.bincount(
        np.ravel([cells for _, cells in _windows(rules)]), minlength=rules.cells + 1
    )
    attack_weights, _ = _weights(rules)
    sums = ZERO + crossing * np.take(attack_weights, rules.connect - rules.stones, mode="clip")
    if not rules.wrap:
        grid = sums[:-1].reshape(rules.rows, rules.columns)
        playable = grid[-1:] if rules.gravity else grid  # a view of `sums`
        centre = tuple(slice((side - 1) // 2, side // 2 + 1) for side in playable.shape)
        playable[centre] = playable.max() + (1 << GRAIN_BITS)
    one_stone_each = 1 + (rules.connect + 2)  # the state of NO_WINDOW, which is thus never live
    return {
        "counted": [EMPTY] * rules.cells + [OFF_BOARD],
        "windows": [one_stone_each],
        "sums": sums * BOTH_SIDES,
    }


@inlined
def copy(game: Variant, target: Position, source: Position) -> None:
    """Copy a position. The arrays of this module are copied only if they have been filled."""
    variant.copy(game, target, source)
    if source.is_counted:
        _copy_counts(game, target, source)


@inlined
def _copy_counts(game: Variant, target: Position, source: Position) -> None:
    """Copy the arrays of this module, as far as this board uses them. Sizes are in bytes."""
    copy_blocks(target.counted, source.counted, game.cells + 1)
    copy_blocks(target.windows, source.windows, 2 * (4 * game.cells + 1))
    copy_blocks(target.hot, source.hot, 8 * hot_words(game))
    copy_blocks(target.sums, source.sums, 4 * (game.cells + 1))
    copy_blocks(target.takes, source.takes, game.cells + 1)


@inlined
def hot_words(game: Variant) -> int:
    """Return how many words of `pos.hot` this board uses."""
    return ((4 * game.cells) >> 6) + 1


@inlined
def worth_at(pos: Position, cell: int, side: int) -> int:
    """Return a side's sum for a cell, less ZERO. The position must be caught up."""
    return as_int((pos.sums[unsigned(cell)] >> (16 * side)) & 0xFFFF) - ZERO


@inlined
def takes_at(pos: Position, cell: int, side: int) -> int:
    """Return how many pairs a side's stone on a cell would capture. It must be caught up."""
    return as_int((pos.takes[unsigned(cell)] >> (4 * side)) & 0xF)


@inlined
def cell_in(game: Variant, window: int, nth: int) -> int:
    """Return one of a window's K cells."""
    tables = game.tables
    return as_int(tables.track[unsigned(tables.window_place[unsigned(window)] + nth)])


@inlined
def owner_of(game: Variant, pos: Position, window: int) -> int:
    """Return the side whose stones are in a hot window."""
    return as_int(game.tables.standing[pos.windows[unsigned(window)]] < 0)


@inlined
def catch_up(game: Variant, pos: Position) -> None:
    """Bring this module's fields up to date, by comparing the board with the one last counted."""
    if not pos.is_counted:
        _copy_counts(game, pos, game.start)
        pos.is_counted = True
    for start in range(0, game.cells, BLOCK):
        no_unroll()
        changed = block_equal(pos.board, start, 1) ^ block_equal(pos.counted, start, X_STONE)
        changed |= block_equal(pos.board, start, -1) ^ block_equal(pos.counted, start, O_STONE)
        while changed:
            _recount(game, pos, start + trailing_zeros(changed))
            changed &= minus(changed, 1)  # clear the lowest bit


@jitted
def _recount(game: Variant, pos: Position, cell: int) -> None:
    """Update this module's fields for a cell that has gained a stone, lost one, or both."""
    tables = game.tables
    stone = pos.board[unsigned(cell)]
    before = as_int(pos.counted[unsigned(cell)])
    after = select(stone < 0, O_STONE, stone)
    inside = tables.stone_digit[unsigned(after)] - tables.stone_digit[unsigned(before)]
    flank = tables.flank_digit[unsigned(after)] - tables.flank_digit[unsigned(before)]
    for direction in range(4):
        no_unroll()
        place = as_int(tables.place[unsigned(cell), direction])
        _update_windows(game, pos, place - game.connect + 1, game.connect, inside)
        if game.exact and tables.longest[direction] > game.connect:  # else none has a flank
            _update_windows(game, pos, place - game.connect, 1, flank)
            _update_windows(game, pos, place + 1, 1, flank)
        if game.captures:
            _update_spans(game, pos, place, after - before)
    pos.counted[unsigned(cell)] = after


@inlined
def _update_windows(game: Variant, pos: Position, first: int, count: int, digits: int) -> None:
    """Add `digits` to the states of `count` windows, which start at the places from `first` on."""
    tables = game.tables
    for place in range(first, first + count):
        no_unroll()
        window = as_int(tables.window_at[unsigned(place)])
        old = unsigned(pos.windows[unsigned(window)])
        new = unsigned(as_int(old) + select(window == NO_WINDOW, 0, digits))
        pos.windows[unsigned(window)] = new
        change = tables.worth[new] - tables.worth[old]
        if change:
            for nth in range(game.connect):
                no_unroll()
                pos.sums[tables.track[unsigned(place + nth)]] += change
        pos.standing += tables.standing[new] - tables.standing[old]
        flips = as_int(tables.is_hot[new] != tables.is_hot[old])
        pos.hot[unsigned(window >> 6)] ^= flips << (window & 63)


@inlined
def _update_spans(game: Variant, pos: Position, place: int, change: int) -> None:
    """Update the four spans over one place of the track, whose content goes up by `change`."""
    tables = game.tables
    first = place - (CAPTURE_SPAN - 1)
    before = 0  # the pattern of all seven cells of these spans
    for nth in range(2 * CAPTURE_SPAN - 1):
        before |= as_int(pos.counted[tables.track[unsigned(first + nth)]]) << (2 * nth)
    after = before + change * 4 ** (CAPTURE_SPAN - 1)
    for span in range(CAPTURE_SPAN):
        old = unsigned((before >> (2 * span)) & (PATTERNS - 1))
        new = unsigned((after >> (2 * span)) & (PATTERNS - 1))
        for nth in range(CAPTURE_SPAN):
            cell = tables.track[unsigned(first + span + nth)]
            pos.sums[cell] += tables.span_worth[new, nth] - tables.span_worth[old, nth]
            pos.takes[cell] += tables.span_takes[new, nth] - tables.span_takes[old, nth]
