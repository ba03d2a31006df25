"""The rules of Go: area scoring, no suicide, and simple ko or positional superko.

A move is a point, or `game.cells` for a pass. The side to move is `pos.ply & 1`. `board.py`
explains what a position stores: chains, each with a *head* that holds its packed
*pseudo-liberties*; the *surroundings* of each point; and a list of the empty points. A set of
directions is an integer with a bit for each, and directions 0 to 3 lead to the adjacent points.

Random games spend nearly all their time here. So `&` and `|` often stand for `and` and `or`, and
`select` for `if`: the processor could not predict those branches.
"""

from connectgen.core.batch import CAP, PASSES, Array
from connectgen.games.go.board import (
    ADJACENT,
    MARGIN,
    NO_KO,
    Go,
    empty_adjacent,
    enclosing_colour,
    head_beside,
    is_eye,
    is_in_atari,
    stones_around,
)
from connectgen.games.interface import Position, log_move, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, load_word, select, store_word, trailing_zeros, unsigned

# Which moves are legal.


@inlined
def is_legal(game: Go, pos: Position, move: int) -> bool:
    """Return whether the side to move may play this move. A pass is always legal."""
    return move == game.cells or (pos.board[unsigned(move)] == 0 and may_fill(game, pos, move))


@inlined
def may_fill(game: Go, pos: Position, point: int) -> bool:
    """Return whether the side to move may play on a point that is known to be empty."""
    side = pos.ply & 1
    # Only a point with no empty neighbour can be a ko or a suicide.
    if not empty_adjacent(pos, point) and (point == pos.ko) | _is_suicide(game, pos, point, side):
        return False
    return not (could_repeat(game, pos, point) and _repeats(game, pos, point, side))


@inlined
def could_repeat(game: Go, pos: Position, point: int) -> bool:
    """Return whether a move on this empty point needs the slow test for superko.

    An earlier board can only return if it, too, had the mover's stone here. Since the point is
    empty, that stone must have been captured.
    """
    return bool(game.superko & (pos.captured_here[unsigned(point)] >> (pos.ply & 1)))


@inlined
def _is_suicide(game: Go, pos: Position, point: int, side: int) -> bool:
    """Return whether a stone on a point with no empty neighbour would be left with no liberty.

    It lives if it joins a chain that has another liberty, or captures one that has no other.
    """
    in_atari = 0  # the directions of chains whose last liberty is this point
    for direction in range(4):
        chain = pos.points[unsigned(head_beside(game, pos, point, direction))]
        in_atari |= is_in_atari(chain.liberties) << direction
    friends = stones_around(pos, point, side)
    enemies = stones_around(pos, point, 1 - side)
    return ((friends & ~in_atari) | (enemies & in_atari)) & ADJACENT == 0


@jitted
def _repeats(game: Go, pos: Position, point: int, side: int) -> bool:
    """Return whether a stone on this point would bring back an earlier board, going by hashes."""
    # Hash the board as it would be: with the new stone, and without those that it captures.
    zobrist = pos.zobrist ^ game.tables.keys[point, side]
    for direction in range(4):
        head = head_beside(game, pos, point, direction)
        captured = pos.board[head] == -stone_of(side) and is_in_atari(pos.points[head].liberties)
        for earlier in range(direction):  # a chain that touches the point twice is taken off once
            captured &= head_beside(game, pos, point, earlier) != head
        if captured:
            stone = head
            for _ in range(pos.points[head].stones):
                zobrist ^= game.tables.keys[stone, 1 - side]
                stone = pos.points[stone].next
    # With no early exit, this loop compiles to vector instructions.
    seen = False
    for ply in range(pos.ply):
        seen |= pos.history[ply] == zobrist
    return seen


@jitted
def legal_moves(game: Go, pos: Position, out: Array) -> int:
    """List the legal moves in `out`, with the pass last, and return their number."""
    count = 0
    for slot in range(pos.empty_count):
        # Every point is written, and an illegal one is then overwritten by the next.
        out[unsigned(count)] = pos.empty[slot]
        count += may_fill(game, pos, pos.empty[slot])
    out[unsigned(count)] = game.cells
    return count + 1


@inlined
def is_sensible(game: Go, pos: Position, move: int) -> bool:
    """Return whether a move does anything but fill one of the mover's own eyes."""
    return move == game.cells or not is_eye(pos, move, pos.ply & 1)


@inlined
def random_move(game: Go, pos: Position, stream: Stream) -> int:
    """Return a uniform choice of the legal points that are no own eye, or pass if there is none."""
    for untried in range(pos.empty_count, 0, -1):
        point = draw_empty(pos, stream, untried)
        if not is_eye(pos, point, pos.ply & 1) and may_fill(game, pos, point):
            return point
    return game.cells


@inlined
def draw_empty(pos: Position, stream: Stream, untried: int) -> int:
    """Return a random one of the first `untried` points in the list of empty ones.

    It changes places with the last of them, as in a Fisher-Yates shuffle. So a further draw from
    one fewer cannot give it again.
    """
    slot = unsigned(below(stream, untried))
    last = unsigned(untried - 1)
    point = pos.empty[slot]
    other = pos.empty[last]
    pos.empty[slot] = other
    pos.slot[other] = slot
    pos.empty[last] = point
    pos.slot[point] = last
    return as_int(point)


# Making a move.


@inlined
def play(game: Go, pos: Position, move: int) -> None:
    """Make a legal move. After two passes in a row, or at `max_plies`, count the game."""
    second_pass = move == game.cells and pos.ply > 0 and pos.moves[pos.ply - 1] == move
    pos.ko = NO_KO
    if move != game.cells:
        to_join, to_capture = _place(game, pos, move, pos.ply & 1)
        _join(game, pos, move, to_join)
        if to_capture:
            _capture(game, pos, move, to_capture)
    log_move(pos, move)
    pos.history[pos.ply] = pos.zobrist
    if second_pass or pos.ply == game.max_plies:
        margin = area_lead(game, pos) - game.komi
        pos.end = PASSES if second_pass else CAP  # CAP: stopped at `max_plies`
        pos.margin = margin
        pos.result = (margin > 0) - (margin < 0)  # the margin's sign


@inlined
def _place(game: Go, pos: Position, point: int, side: int) -> tuple[int, int]:
    """Put a stone down, in the chain of the first friend beside it or else in a new chain.

    Returns two sets of directions: those of the friendly chains that it has still to join, and
    those of the enemy chains that it leaves with no liberty.
    """
    tables = game.tables
    at = unsigned(point)
    friends = stones_around(pos, point, side) & ADJACENT
    enemies = stones_around(pos, point, 1 - side) & ADJACENT
    empty = empty_adjacent(pos, point)

    # 1. Fill the point. The last entry of the list of empty points takes its place there.
    pos.empty_count -= 1
    last = pos.empty[pos.empty_count]
    slot = pos.slot[at]
    pos.empty[slot] = last
    pos.slot[last] = slot
    pos.board[at] = stone_of(side)
    pos.lead += stone_of(side)
    _toggle(game, pos, point, side)

    # 2. Choose its chain. `select` works out both choices, so `& 3` keeps the direction in range
    # when there is no friend.
    head = select(friends, head_beside(game, pos, point, trailing_zeros(friends) & 3), point)

    # 3. Gather its liberties, and take this one from each neighbour's chain. An empty neighbour
    # needs no test: its head is the point off the board, whose liberties mean nothing.
    liberties = 0
    without_liberty = 0
    in_other_chain = 0
    for direction in range(4):
        neighbour = tables.neighbours[at, direction]
        liberties += select((empty >> direction) & 1, tables.liberty[neighbour], 0)
        chain = pos.points[pos.points[neighbour].head]
        chain.liberties -= tables.liberty[at]
        without_liberty |= (chain.liberties == 0) << direction
        in_other_chain |= (pos.points[neighbour].head != head) << direction

    # 4. Link it in after the head. The same lines serve if it is the head itself.
    new = pos.points[at]
    joined = pos.points[unsigned(head)]
    new.liberties = 0
    new.stones = 0
    new.head = head
    new.next = point
    new.next, joined.next = joined.next, new.next
    joined.liberties += liberties
    joined.stones += 1
    return friends & in_other_chain, enemies & without_liberty


@inlined
def _join(game: Go, pos: Position, point: int, directions: int) -> None:
    """Merge the new stone's chain with the chains that lie in these directions from it."""
    while directions:
        own = pos.points[unsigned(point)].head
        _merge(pos, own, head_beside(game, pos, point, trailing_zeros(directions)))
        directions &= directions - 1  # drop the lowest bit


@inlined
def _capture(game: Go, pos: Position, point: int, directions: int) -> None:
    """Remove the enemy chains that lie in these directions from the new stone, and note any ko.

    It is a ko if the new stone has no friend and no empty point beside it, and takes just one.
    """
    side = pos.ply & 1
    empty_before = pos.empty_count
    enclosed = not ((stones_around(pos, point, side) & ADJACENT) | empty_adjacent(pos, point))
    while directions:
        _remove(game, pos, head_beside(game, pos, point, trailing_zeros(directions)), 1 - side)
        directions &= directions - 1  # drop the lowest bit
    is_ko = enclosed & (pos.empty_count == empty_before + 1)
    # The captured stone's point has just been appended to the list of empty ones.
    pos.ko = select(is_ko, pos.empty[empty_before], NO_KO)


@inlined
def _toggle(game: Go, pos: Position, point: int, side: int) -> None:
    """Update the Zobrist hash, and the neighbours' surroundings, as a stone comes or goes."""
    pos.zobrist ^= game.tables.keys[unsigned(point), side]
    # In the row above, the stone's own and the row below, one word covers three columns.
    for row in range(3):
        leftmost = MARGIN + point + (row - 1) * game.columns - 1
        change = game.tables.around_bits[unsigned(point), row] << (8 * side)  # O's is the high byte
        store_word(pos.around, leftmost, load_word(pos.around, leftmost) ^ change)


@inlined
def _merge(pos: Position, first: int, second: int) -> None:
    """Make one chain of the two with these heads. The larger keeps its head, which is less work."""
    if first == second:
        return
    if pos.points[first].stones <= pos.points[second].stones:
        first, second = second, first
    kept = pos.points[unsigned(first)]
    absorbed = pos.points[unsigned(second)]
    kept.liberties += absorbed.liberties
    kept.stones += absorbed.stones
    stone = second
    for _ in range(absorbed.stones):
        pos.points[unsigned(stone)].head = first
        stone = pos.points[unsigned(stone)].next
    kept.next, absorbed.next = absorbed.next, kept.next  # splices the two circular lists into one


@inlined
def _remove(game: Go, pos: Position, head: int, side: int) -> None:
    """Take a chain of this side's off the board, and give its points as liberties to its captors.

    If the chain is gone already, `head` is the point off the board, which has no stones.
    """
    stone = head
    for _ in range(pos.points[head].stones):
        pos.board[stone] = 0
        pos.lead -= stone_of(side)
        pos.captured_here[stone] |= 1 << side
        pos.points[stone].head = game.cells
        slot = pos.empty_count
        pos.empty[slot] = stone
        pos.slot[stone] = slot
        pos.empty_count += 1
        _toggle(game, pos, stone, side)
        for direction in range(4):
            chain = pos.points[head_beside(game, pos, stone, direction)]
            chain.liberties += game.tables.liberty[stone]
        stone = pos.points[stone].next


# Counting.


@inlined
def area_lead(game: Go, pos: Position) -> int:
    """Return X's area less O's: the stones, and the empty regions that only one colour touches."""
    lead = as_int(pos.lead)
    start = 0  # of the next region, in the list of empty points
    while start < pos.empty_count:
        # A game that is played out leaves mostly single points, which need no flood fill.
        end = start + 1
        owner = enclosing_colour(pos, pos.empty[start])
        if not owner:
            end, owner = next_region(game, pos, start)
        lead += (end - start) * owner
        start = end
    return lead


@jitted
def next_region(game: Go, pos: Position, start: int) -> tuple[int, int]:
    """Flood-fill the empty region around `pos.empty[start]`, and return `end` and its owner.

    The list of empty points serves as the fill's queue: it is reordered so that the region is
    `pos.empty[start:end]`. The owner is +1 if only X touches the region, -1 if only O does, or 0.
    """
    visited = start
    end = start + 1
    borders = 0  # a bit for each side that touches the region
    while visited < end:
        point = pos.empty[visited]
        visited += 1
        for side in range(2):
            borders |= (stones_around(pos, point, side) & ADJACENT != 0) << side
        for direction in range(4):
            neighbour = game.tables.neighbours[point, direction]
            if pos.board[neighbour] == 0 and pos.slot[neighbour] >= end:
                # It is new to the region, so it changes places with the first entry outside.
                other = pos.empty[end]
                slot = pos.slot[neighbour]
                pos.empty[slot] = other
                pos.slot[other] = slot
                pos.empty[end] = neighbour
                pos.slot[neighbour] = end
                end += 1
    return end, (borders == 0b01) - (borders == 0b10)  # only X, less only O
