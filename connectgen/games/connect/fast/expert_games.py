"""Five in a row between experts (skill 5), a game in each SIMD lane. They equal the plain games.

Every cell of the board is a vector, with a byte for each game. One turn moves in all the games:

1. `vector_scorer.add_windows` scores every cell.
2. `_find_best` takes each game's highest score, and `_choose` draws one of the cells that tie.
3. Scores saturate at 255, which hides the order of the very best cells. Where that matters,
   `_settle` scores those cells exactly, for that one game.

One lane's byte for a cell is at `cell * LANES + lane`. Comparing vectors gives a mask, which is 255
(or -1) where it holds, so subtracting a mask counts. `vector & 0` makes a vector of zeros.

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
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import Connect
from connectgen.games.interface import Position, stone_of
from connectgen.games.kit.scores import nth_bit
from connectgen.games.outcomes import WholeGames
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import below, below_again
from connectgen.jit.scalar import (
    minus,
    select,
    trailing_zeros,
    unaliased,
    unsigned,
)
from connectgen.jit.simd.lanes import (
    CAN_LOOK_UP,
    EVERY_LANE,
    LANES,
    lanes_where,
    larger,
    load_bytes,
    store_bytes,
)

LONGEST_TAIL = 32  # the most empty cells that `_finish` can fill, once nobody can win

# A vector for each cell. The 25 spare ones keep these arrays from being a multiple of 4 kB apart,
# which would thrash the cache.
_EACH_CELL = (np.uint8, (SATURATED + 25) * LANES)
# The games in all the lanes.
BOARDS = layout(
    **relay.FIELDS,
    won=np.int64,  # a bit for each lane whose chosen move wins
    may_win=np.int64,  # a bit for each lane in which the coming move may win
    left=relay.EACH_GAME,  # empty cells
    best=relay.EACH_GAME,  # the highest score
    ties=relay.EACH_GAME,  # how many cells tie for it
    chosen=relay.EACH_GAME,  # the cell to play
    listed=(np.uint8, SATURATED + 1),  # scratch: some cells of one game
    stones=_EACH_CELL,  # 0, EVEN_STONE or ODD_STONE
    sums=_EACH_CELL,  # scores; an empty cell's start at GRAIN, so that 0 can mark a taken one
    ties_so_far=_EACH_CELL,  # how many cells tie for the best, up to and including this one
)


def suits(rules: PlainRules) -> bool:
    """Return whether this module can play these rules here. Every cell's number must fit a byte."""
    plain = rules.connect == 5 and not (rules.gravity or rules.exact)
    return CAN_LOOK_UP and plain and rules.cells <= SATURATED


def play(rules: PlainRules, game: Connect, records: Array, games: WholeGames) -> int:
    """Play the batch of games, and return their number of moves. `records` are scratch."""
    boards = new_record(BOARDS, sums=GRAIN)
    return _play(game, pins_of(game), tables(rules), boards, records[0], games)


@kernel
def _play(
    game: Connect, pins: Pins, tables: Record, boards: Record, pos: Position, games: WholeGames
) -> int:
    """Play turns until every game has ended. `pos` is scratch, for openings and outcomes."""
    unaliased()
    game = pinned(game, pins)  # makes the rules constants of the compiled code
    turn = 0
    decided = EVERY_LANE  # a bit for each lane that needs a new game
    pos.margin = np.nan
    while boards.finished < len(games.outcomes.plies):
        while decided:
            lane = trailing_zeros(decided)
            decided &= minus(decided, 1)  # clear the lowest bit
            if turn:
                _finish(game, boards, lane, turn, pos, games)
            _start(game, boards, lane, turn, pos, games)
        add_windows(tables, boards, turn)
        exhausted = _find_best(game, boards)
        _choose(game, boards)
        _settle_doubts(game, tables, boards, turn)
        decided = exhausted | boards.won
        for lane in range(LANES):
            _place_stone(boards, lane, turn, boards.chosen[lane], games)
        turn += 1
    return relay.close_gaps(game, games)


@inlined
def _start(
    game: Connect, boards: Record, lane: int, turn: int, pos: Position, games: WholeGames
) -> None:
    """Start the lane's next game, and play its random opening by the plain rules.

    The opening counts as played in the turns before this one. A game that ends within it is
    recorded at once, and the one after it is started.
    """
    while True:
        is_spare = boards.started >= len(games.outcomes.plies)  # played only to fill the lane
        opening = 0 if is_spare else min(games.opening, game.cells)
        relay.seat_next(game, boards, lane, turn - opening, games)
        for cell in range(game.cells):
            boards.stones[unsigned(cell * LANES + lane)] = 0
        boards.left[lane] = game.cells - opening
        boards.may_win |= 1 << lane
        if not opening:
            return
        game.copy(pos, game.start)
        while pos.ply < opening and not pos.end:
            game.play_at_random(pos, boards.streams[lane])
            ply = pos.ply - 1
            _place_stone(boards, lane, turn - opening + ply, pos.moves[unsigned(ply)], games)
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
    if (boards.won >> lane) & 1:
        pos.ply = game.cells - boards.left[lane]
        pos.end = LINE
        pos.result = -stone_of(pos.ply & 1)  # the side that has just moved
    else:
        pos.ply = game.cells
        pos.end = FULL
        pos.result = 0
        # List the empty cells: write every cell, and move on only past an empty one.
        left = 0
        for cell in range(game.cells):
            boards.listed[unsigned(left)] = cell
            left += ~boards.stones[unsigned(cell * LANES + lane)] & 1  # both stones are odd numbers
        unplayed = (1 << left) - 1  # a bit for each listed cell
        for later in range(turn, turn + left):
            slot = nth_bit(unplayed, below(boards.streams[lane], left))
            left -= 1
            relay.note_move(boards, lane, later, boards.listed[unsigned(slot)], games)
            unplayed ^= 1 << slot
    relay.note_end(boards, lane, pos, games)


@inlined
def _place_stone(boards: Record, lane: int, turn: int, cell: int, games: WholeGames) -> None:
    """Put a stone on one lane's board, and record the move."""
    boards.stones[unsigned(cell * LANES + lane)] = ODD_STONE if turn & 1 else EVEN_STONE
    relay.note_move(boards, lane, turn, cell, games)


@inlined
def _find_best(game: Connect, boards: Record) -> int:
    """Set `boards.best`, zero the sums of taken cells, and count the coming move in `left`.

    It returns a bit for each lane that has nothing to score after that move: its board is full, or
    it is nearly full and has no window that can still be won.
    """
    best = load_bytes(boards.stones, 0) & 0
    for at in range(0, game.cells * LANES, LANES):
        total = load_bytes(boards.sums, at) & (load_bytes(boards.stones, at) == 0)
        store_bytes(boards.sums, at, total)
        best = larger(best, total)
    left = load_bytes(boards.left, 0) - 1
    store_bytes(boards.best, 0, best)
    store_bytes(boards.left, 0, left)
    return lanes_where((left == 0) | ((best == GRAIN) & (left <= LONGEST_TAIL)))


@inlined
def _choose(game: Connect, boards: Record) -> None:
    """Set `boards.chosen`: draw one of the cells whose score, rounded to a GRAIN, is the best.

    The first pass keeps a running count of such cells. The second finds where that count passes
    the drawn number, and resets the sums for the next turn.
    """
    top = load_bytes(boards.best, 0) | (GRAIN - 1)  # setting the low bits rounds a score
    ties = cell = top & 0
    for at in range(0, game.cells * LANES, LANES):
        ties = ties - ((load_bytes(boards.sums, at) | (GRAIN - 1)) == top)
        store_bytes(boards.ties_so_far, at, ties)
    store_bytes(boards.ties, 0, ties)
    relay.draw_below(boards, boards.ties)
    skip = load_bytes(boards.drawn, 0)
    for at in range(0, game.cells * LANES, LANES):
        cell = cell - (load_bytes(boards.ties_so_far, at) <= skip)
        store_bytes(boards.sums, at, (skip & 0) | GRAIN)
    store_bytes(boards.chosen, 0, cell)


@inlined
def _settle_doubts(game: Connect, tables: Record, boards: Record, turn: int) -> None:
    """Score exactly wherever a saturated score could hide the best move or a win, and set `won`.

    If only one cell is saturated it is the best, and its exact score is needed only if it might
    win. Experts always block, so that can happen only if the game has just left its opening, or
    had two saturated cells a ply ago. `may_win` marks those games.
    """
    saturated = lanes_where(load_bytes(boards.best, 0) == SATURATED)
    doubtful = saturated & (boards.may_win | ~lanes_where(load_bytes(boards.ties, 0) == 1))
    boards.may_win = doubtful
    boards.won = 0
    while doubtful:
        lane = trailing_zeros(doubtful)
        doubtful &= minus(doubtful, 1)  # clear the lowest bit
        boards.won |= _settle(game, tables, boards, lane, turn) << lane


@inlined
def _settle(game: Connect, tables: Record, boards: Record, lane: int, turn: int) -> bool:
    """Choose again among one lane's tied cells, by exact scores. Return whether the move wins."""
    best = ties = 0
    for nth in range(1, boards.ties[lane] + 1):
        cell = _nth_tie(game, boards, lane, nth)
        score = exact_score(tables, boards, lane, turn, cell)
        # A better cell starts the list again. A worse one is written, but not counted.
        ties = select(score > best, 0, ties)
        best = max(best, score)
        boards.listed[unsigned(ties)] = cell
        ties += score == best
    # This reuses the random number that `_choose` drew, as a plain game draws only one.
    boards.chosen[lane] = boards.listed[unsigned(below_again(boards.streams[lane], ties))]
    return best == WINS


@inlined
def _nth_tie(game: Connect, boards: Record, lane: int, nth: int) -> int:
    """Return the first cell at which the running count of ties is `nth`, by a binary search."""
    cell = 0
    for bit in range(7, -1, -1):  # the eight bits of a cell's number, from the top
        last = min(cell + (1 << bit), game.cells) - 1
        cell = select(boards.ties_so_far[unsigned(last * LANES + lane)] < nth, last + 1, cell)
    return cell
