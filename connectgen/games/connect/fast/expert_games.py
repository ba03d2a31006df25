"""Five in a row between experts, a game in each SIMD lane. They equal the plain games.

Every cell of the board is a vector, with a byte for each game. One turn moves in all the games:

1. `vector_scorer.add_windows` scores every cell.
2. `_find_best` takes each game's highest score, and `_choose` draws one of the cells that tie.
3. Scores saturate at 255, which hides the order of the very best cells. Where that matters,
   `_settle` scores those cells exactly, for that one game.

A game that ends is replaced in its lane by the next, as `games/relay.py` describes.
"""

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games import relay
from connectgen.games.connect.fast.vector_scorer import (
    EVEN_STONE,
    GRAIN,
    ODD_STONE,
    SATURATED,
    WINS,
    add_windows,
    exact_score,
    tables,
)
from connectgen.games.connect.rules import Connect
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position, stone_of
from connectgen.games.kit.scores import nth_bit
from connectgen.games.outcomes import WholeGames
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import below, below_again
from connectgen.jit.scalar import (
    HAS_AVX2,
    minus,
    select,
    trailing_zeros,
    unaliased,
    unsigned,
)
from connectgen.jit.simd.lanes import (
    EVERY_LANE,
    LANES,
    lanes_where,
    larger,
    load_bytes,
    store_bytes,
)

LONGEST_TAIL = 32  # the most empty cells that `_finish` can fill, once nobody can win

# The 25 spare cells keep these arrays from being a multiple of 4 kB apart, which thrashes the
# cache.
_EACH_CELL = (np.uint8, (SATURATED + 25) * LANES)
BOARDS = layout(
    **relay.FIELDS,
    won=np.int64,  # a bit for each lane
    wary=np.int64,  # a bit for each lane in which the coming move may win
    left=relay.EACH_GAME,  # empty cells
    best=relay.EACH_GAME,
    ties=relay.EACH_GAME,
    chosen=relay.EACH_GAME,
    listed=(np.uint8, SATURATED + 1),  # some cells of one game
    stones=_EACH_CELL,
    sums=_EACH_CELL,  # scores; an empty cell's start at GRAIN, so that 0 can mark a taken one
    ties_so_far=_EACH_CELL,
)


def suits(rules: ConnectRules) -> bool:
    plain = rules.connect == 5 and not (rules.gravity or rules.exact)
    return HAS_AVX2 and plain and rules.cells <= SATURATED


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    boards = new_record(BOARDS, sums=GRAIN)
    return _play(game, pins_of(game), tables(rules), boards, records[0], games)


@kernel
def _play(
    game: Connect, pins: Pins, tables: Record, boards: Record, pos: Position, games: WholeGames
) -> int:
    unaliased()
    game, turn, decided = pinned(game, pins), 0, EVERY_LANE
    pos.margin = np.nan
    while boards.finished < len(games.outcomes.plies):
        while decided:
            lane, decided = trailing_zeros(decided), decided & minus(decided, 1)
            if turn:
                _finish(game, boards, lane, turn, pos, games)
            _start(game, boards, lane, turn, pos, games)
        add_windows(tables, boards, turn)
        drawn = _find_best(game, boards)
        _choose(game, boards)
        _settle_doubts(game, tables, boards, turn)
        decided = drawn | boards.won
        for lane in range(LANES):
            _land(boards, lane, turn, boards.chosen[lane], games)
        turn += 1
    return relay.close_gaps(game, games)


@inlined
def _start(
    game: Connect, boards: Record, lane: int, turn: int, pos: Position, games: WholeGames
) -> None:
    """Start the lane's next game. One that ends within its random opening is recorded at once."""
    while True:
        opening = min(games.opening, game.cells) * (boards.started < len(games.outcomes.plies))
        relay.seat_next(game, boards, lane, turn - opening, games)
        for cell in range(game.cells):
            boards.stones[unsigned(cell * LANES + lane)] = 0
        boards.left[lane], boards.wary = game.cells - opening, boards.wary | 1 << lane
        if not opening:
            return
        game.copy(pos, game.start)
        while pos.ply < opening and not pos.end:
            game.play_at_random(pos, boards.streams[lane])
            _land(
                boards, lane, turn - opening + pos.ply - 1, pos.moves[unsigned(pos.ply - 1)], games
            )
        if not pos.end:
            return
        relay.note_end(boards, lane, pos, games)


@inlined
def _finish(
    game: Connect, boards: Record, lane: int, turn: int, pos: Position, games: WholeGames
) -> None:
    """Record a game that is won, or that nobody can win any more.

    In the second case all empty cells tie, so they are filled in random order without scoring.
    """
    pos.ply, pos.end = game.cells - boards.left[lane], LINE
    pos.result = -stone_of(pos.ply & 1)
    if not boards.won >> lane & 1:
        left, pos.ply, pos.end, pos.result = 0, game.cells, FULL, 0
        for cell in range(game.cells):
            boards.listed[unsigned(left)] = cell
            left += ~boards.stones[unsigned(cell * LANES + lane)] & 1  # both stones are odd numbers
        unplayed = (1 << left) - 1  # a bit for each listed cell
        for later in range(turn, turn + left):
            slot, left = nth_bit(unplayed, below(boards.streams[lane], left)), left - 1
            relay.note_move(boards, lane, later, boards.listed[unsigned(slot)], games)
            unplayed ^= 1 << slot
    relay.note_end(boards, lane, pos, games)


@inlined
def _land(boards: Record, lane: int, turn: int, cell: int, games: WholeGames) -> None:
    boards.stones[unsigned(cell * LANES + lane)] = ODD_STONE if turn & 1 else EVEN_STONE
    relay.note_move(boards, lane, turn, cell, games)


@inlined
def _find_best(game: Connect, boards: Record) -> int:
    """Find each game's best score. Returns the lanes whose games will be drawn after this move."""
    best = load_bytes(boards.stones, 0) & 0
    for at in range(0, game.cells * LANES, LANES):
        total = load_bytes(boards.sums, at) & (load_bytes(boards.stones, at) == 0)
        store_bytes(boards.sums, at, total)
        best = larger(best, total)
    left = load_bytes(boards.left, 0) - 1
    store_bytes(boards.best, 0, best)
    store_bytes(boards.left, 0, left)
    return lanes_where((left == 0) | (best == GRAIN) & (left <= LONGEST_TAIL))


@inlined
def _choose(game: Connect, boards: Record) -> None:
    """In each game, draw one of the cells whose score, rounded down to a GRAIN, is the best.

    The first pass keeps a running count of such cells, and the second finds where that count passes
    the drawn number. Subtracting a comparison's mask adds one where it holds.
    """
    top = load_bytes(boards.best, 0) | GRAIN - 1
    ties = cell = top & 0
    for at in range(0, game.cells * LANES, LANES):
        ties = ties - (load_bytes(boards.sums, at) | GRAIN - 1 == top)
        store_bytes(boards.ties_so_far, at, ties)
    store_bytes(boards.ties, 0, ties)
    relay.draw_below(boards, boards.ties)
    skip = load_bytes(boards.drawn, 0)
    for at in range(0, game.cells * LANES, LANES):
        cell = cell - (load_bytes(boards.ties_so_far, at) <= skip)
        store_bytes(boards.sums, at, skip & 0 | GRAIN)
    store_bytes(boards.chosen, 0, cell)


@inlined
def _settle_doubts(game: Connect, tables: Record, boards: Record, turn: int) -> None:
    """Score exactly wherever a saturated score could hide the best move, or a win.

    If only one cell is saturated it is the best, and its exact score is not needed. Experts always
    block, so that cell can win only if the game has just left its opening, or had two saturated
    cells a ply ago. `wary` marks those games.
    """
    saturated = lanes_where(load_bytes(boards.best, 0) == SATURATED)
    doubtful = saturated & (boards.wary | ~lanes_where(load_bytes(boards.ties, 0) == 1))
    boards.wary, boards.won = doubtful, 0
    while doubtful:
        lane, doubtful = trailing_zeros(doubtful), doubtful & minus(doubtful, 1)
        boards.won |= _settle(game, tables, boards, lane, turn) << lane


@inlined
def _settle(game: Connect, tables: Record, boards: Record, lane: int, turn: int) -> bool:
    """Choose again among the tied cells, by their exact sums. Returns whether the move wins."""
    best = ties = 0
    for nth in range(1, boards.ties[lane] + 1):
        cell = _nth_tie(game, boards, lane, nth)
        score = exact_score(tables, boards, lane, turn, cell)
        best, ties = max(best, score), select(score > best, 0, ties)
        boards.listed[unsigned(ties)] = cell
        ties += score == best
    boards.chosen[lane] = boards.listed[unsigned(below_again(boards.streams[lane], ties))]
    return best == WINS


@inlined
def _nth_tie(game: Connect, boards: Record, lane: int, nth: int) -> int:
    """The first cell at which the running count of ties reaches `nth`, by a binary search."""
    cell = 0
    for bit in range(7, -1, -1):
        last = min(cell + (1 << bit), game.cells) - 1
        cell = select(boards.ties_so_far[unsigned(last * LANES + lane)] < nth, last + 1, cell)
    return cell
