"""Scores the moves and positions of connect-N's variants, from the counts that `worth.py` keeps.

A move's *quiet* score is what its cell is worth for building lines and blocking them, and for
making and avoiding captures. `threats.py` then raises the moves that cannot wait.
"""

from connectgen.core.batch import Array
from connectgen.games.connect.variants.rules import Variant, closes_pair, completes_line
from connectgen.games.connect.variants.threats import BEST_QUIET, score_threats, stones_to_fill
from connectgen.games.connect.variants.worth import (
    GRAIN_BITS,
    catch_up,
    hot_words,
    owner_of,
    takes_at,
    worth_at,
)
from connectgen.games.interface import ILLEGAL, LOSING, WINNING, Position, stone_of
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, minus, no_unroll, select, trailing_zeros, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_equal, block_max

NEUTRAL = 16  # the score of a cell that is worth nothing, which leaves room for harmful ones
WASTES_THREAT = NEUTRAL - 2  # under gravity, a move below one's own win, which is then blocked

# What a capture adds to a cell's worth: a part for each pair, and a part that is divided by the
# pairs that the side still needs. Saving one's own pair is worth the same share of the opponent's.
PAIR = 200
LAST_PAIR = 600
SAVING_PERCENT = 75

# In the evaluation.
PAIR_STANDING = 40  # for each captured pair
LAST_PAIR_STANDING = 400  # divided by the pairs that the side still needs
WON_STANDING = 2000  # if the mover can fill a window in this turn


@jitted
def score_moves(game: Variant, pos: Position, scores: Array) -> int:
    """Score every cell for the side to move, and return the best score. Taken ones are negative."""
    catch_up(game, pos)
    side = as_int(pos.side)
    clear_scores(game, scores)
    if game.gravity:
        _score_columns(game, pos, scores, side)
    else:
        for cell in range(game.cells):
            scores[cell] = select(pos.board[cell], ILLEGAL, _quiet(worth_at(pos, cell, side)))

    is_urgent = game.captures > 0 and _score_captures(game, pos, scores, side)
    for word in range(hot_words(game)):
        is_urgent |= pos.hot[word] != 0
    if is_urgent:
        score_threats(game, pos, scores)

    best = ILLEGAL
    for start in range(0, game.cells, BLOCK):
        best = max(best, block_max(scores, start))
    return best


@inlined
def _quiet(worth: int) -> int:
    """Return the quiet score of a move that is worth so much."""
    return max(LOSING + 1, min(NEUTRAL + (worth >> GRAIN_BITS), BEST_QUIET))


@inlined
def _score_columns(game: Variant, pos: Position, scores: Array, side: int) -> None:
    """Give the quiet scores under gravity. A turn's last move opens a cell to the opponent."""
    for slot in range(pos.open_count):
        no_unroll()
        cell = as_int(pos.open[slot])
        above = cell - game.columns
        worth = worth_at(pos, cell, side)
        # The first move is exempt, so that it stays in the centre.
        if above < 0 or pos.left > 1 or pos.ply == 0:
            scores[cell] = _quiet(worth)
        elif completes_line(game, pos, above, 1 - side):
            scores[cell] = LOSING
        elif completes_line(game, pos, above, side):
            scores[cell] = WASTES_THREAT
        else:
            scores[cell] = _quiet(worth - (worth_at(pos, above, 1 - side) >> 2))


@inlined
def _score_captures(game: Variant, pos: Position, scores: Array, side: int) -> bool:
    """Raise the moves that capture a pair or save one. Return whether any capture would win."""
    any_wins = False
    for start in range(0, game.cells, BLOCK):
        no_unroll()
        cells = ~block_equal(pos.takes, start, 0)
        while cells:
            cell = start + trailing_zeros(cells)
            cells &= minus(cells, 1)  # clear the lowest bit
            worth = worth_at(pos, cell, side)
            for taker in range(2):
                if takes_at(pos, cell, taker):
                    percent = 100 if taker == side else SAVING_PERCENT
                    worth += _capture_worth(game, pos, cell, taker) * percent // 100
                    any_wins |= pos.pairs[taker] + takes_at(pos, cell, taker) >= game.captures
            scores[cell] = _quiet(worth)
    return any_wins


@jitted
def _capture_worth(game: Variant, pos: Position, cell: int, side: int) -> int:
    """Return what a side gains by the captures on a cell: the pairs, and the lines they were in."""
    needed = max(game.captures - pos.pairs[side], 1)
    worth = 0
    for direction in range(4):
        place = as_int(game.tables.place[cell, direction])
        for way in (-1, 1):
            if closes_pair(game, pos, place, way, side):
                near = worth_at(pos, game.tables.track[place + way], side)
                far = worth_at(pos, game.tables.track[place + 2 * way], side)
                worth += PAIR + LAST_PAIR // needed + (near + far) // 4
    return worth


@jitted
def evaluate(game: Variant, pos: Position) -> int:
    """Return the worth of the mover's windows and captures, less that of the opponent's."""
    catch_up(game, pos)
    for_x = as_int(pos.standing)
    if game.captures:
        for side in range(2):
            pairs = as_int(pos.pairs[side])
            needed = max(game.captures - pairs, 1)
            for_x += stone_of(side) * (PAIR_STANDING * pairs + LAST_PAIR_STANDING // needed)
    value = stone_of(pos.side) * for_x
    return value + WON_STANDING if _can_fill_window(game, pos) else value


@inlined
def _can_fill_window(game: Variant, pos: Position) -> bool:
    """Return whether the mover has stones enough left in this turn to make a line."""
    for word in range(hot_words(game)):
        no_unroll()
        hot = pos.hot[word]
        while hot:
            window = 64 * word + trailing_zeros(hot)
            hot &= minus(hot, 1)  # clear the lowest bit
            is_own = owner_of(game, pos, window) == pos.side
            if is_own and stones_to_fill(game, pos, window) <= pos.left:
                return True
    return False


@jitted
def cell_worth(game: Variant, pos: Position, cell: int, side: int) -> int:
    """Return what an empty cell is worth to a side for its own ends, leaving defence aside."""
    catch_up(game, pos)
    if completes_line(game, pos, cell, side):
        return WINNING
    tables = game.tables
    total = _capture_worth(game, pos, cell, side) if game.captures else 0
    for direction in range(4):
        for back in range(game.connect):
            window = tables.window_at[unsigned(tables.place[cell, direction] - back)]
            total += tables.attack[side, pos.windows[window]]
    return min(total, WINNING - 1)
