"""Breakthrough's hand-made judgement, for skills 2 to 5, `alphabeta` and the playouts of MCTS.

It first looks for a race that one side cannot lose, and otherwise counts pieces and their shape. A
move scores by the position that it leads to, and a piece by its best move.

A piece's *distance* is the number of rows that it has still to go. An *intruder* has a distance of
1, so it must be captured at once. A *runner* has passed all the pieces that could ever reach it.
`own` is the bitboard of one side's pieces, `side` is that side, and `other` is its opponent's.
"""

from connectgen.core.batch import Array
from connectgen.games.breakthrough.rules import (
    CHOICES,
    Breakthrough,
    attacks,
    far_rows,
    forward,
    has_picked,
    only,
    picked_cell,
    random_cell,
    sideways,
    stored,
    targets,
)
from connectgen.games.interface import FORCED, UNKNOWN, Position
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.bitboards import (
    Bitboard,
    count_cells,
    first_cell,
    has_cells,
    last_cell,
    without_first,
)
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import as_int, unsigned

# What a side gains for each piece of these kinds.
PIECE_WORTH = 100  # any
GUARD_WORTH = 20  # on its home row
DEFENDED_WORTH = 3  # diagonally ahead of another
ABREAST_WORTH = 3  # beside another, so that they attack four cells in a row
CENTRE_WORTH = 2  # off the edges, where it attacks two cells
OUTPOST_WORTH = 12  # that cannot be taken, for each of NEAR_DISTANCES that it is within
RUNNER_WORTH = 60
NEAR_DISTANCES = (2, 3)
TAKING_WORTH = 90  # for the side to move, if it can take a piece without loss
THREAT_WORTH = 10  # for the other side, for each piece that it threatens to take so

# A race that ends in n whole moves, counting both sides', is worth WON - n, or n - WON if lost.
WON = 10_000
LONGEST_RACE = 20  # in whole moves
MIDDLE = FORCED // 2  # the score of a move that changes nothing
# Outside a race, scores stay this near MIDDLE, so that even a weak skill tells a race from them.
GREATEST_GAIN = 400


@inlined
def _distance(game: Breakthrough, pieces: Bitboard, side: int) -> int:
    """Return the distance of the foremost of these pieces, or more than any if there is none."""
    if not has_cells(pieces):
        return game.rows
    cells_ahead = game.cells - 1 - last_cell(pieces) if side else first_cell(pieces)
    return as_int(unsigned(cells_ahead) // unsigned(game.columns))


@inlined
def runners(game: Breakthrough, own: Bitboard, other: Bitboard, side: int) -> Bitboard:
    """Return the pieces on cells that no enemy piece can ever step onto."""
    reach = other
    for _ in range(game.rows - 1):
        ahead = forward(game, reach, side ^ 1)
        left, right = sideways(game, ahead)
        reach = reach | left | ahead | right
    return own & ~reach


@inlined
def takeable(game: Breakthrough, own: Bitboard, other: Bitboard, side: int) -> Bitboard:
    """Return the enemy pieces that have more attackers than defenders."""
    attack, second_attack = _once_and_twice(game, own, side)
    defence, second_defence = _once_and_twice(game, other, side ^ 1)
    return other & ((attack & ~defence) | (second_attack & ~second_defence))


@inlined
def _once_and_twice(game: Breakthrough, own: Bitboard, side: int) -> tuple[Bitboard, Bitboard]:
    """Return the cells that a side attacks, and those that it attacks twice."""
    left, right = sideways(game, forward(game, own, side))
    return left | right, left & right


@inlined
def _can_break_in(game: Breakthrough, own: Bitboard, other: Bitboard, side: int) -> bool:
    """Return whether a move makes an intruder that can be replaced as often as it is captured."""
    attack, second_attack = _once_and_twice(game, own, side)
    guard, second_guard = _once_and_twice(game, other, side ^ 1)
    straight = forward(game, own, side) & ~other
    # The cells that at least one, two and three pieces can enter in turn. One more is needed than
    # there are guards.
    one = attack | straight
    two = second_attack | (attack & straight)
    three = second_attack & straight
    entered = (one & ~guard) | (two & ~second_guard) | three
    return has_cells(entered & far_rows(game, side, 2))


@inlined
def _shape(game: Breakthrough, own: Bitboard, threatened: Bitboard, side: int) -> int:
    """Return what a side's pieces are worth where they stand. The `threatened` can be taken."""
    left, right = sideways(game, own)
    worth = (
        PIECE_WORTH * count_cells(own)
        + GUARD_WORTH * count_cells(own & far_rows(game, side ^ 1, 1))
        + DEFENDED_WORTH * count_cells(own & attacks(game, own, side))
        + ABREAST_WORTH * count_cells(own & left)
        + CENTRE_WORTH * (count_cells(left) + count_cells(right) - count_cells(own))
    )
    for distance in NEAR_DISTANCES:
        worth += OUTPOST_WORTH * count_cells(own & ~threatened & far_rows(game, side, distance + 1))
    return worth


@jitted
def _value(game: Breakthrough, own: Bitboard, other: Bitboard, side: int) -> int:
    """Return what a position is worth to `own`, which is to pick a piece. The game may be over."""
    opponent = side ^ 1
    own_distance = _distance(game, own, side)
    other_distance = _distance(game, other, opponent)
    if other_distance == 0 or not has_cells(own):
        return -WON
    if own_distance == 1:
        return WON - 1

    prey = takeable(game, own, other, side)
    intruders = other & far_rows(game, opponent, 2)
    # An intruder that cannot be taken for good wins, though capturing it puts that off by a turn.
    if has_cells(intruders & ~prey) or count_cells(intruders) > 1:
        can_delay = has_cells(intruders & attacks(game, own, side))
        return 4 - WON if can_delay else 2 - WON
    if other_distance > 1 and _can_break_in(game, own, other, side):
        return WON - 3

    own_runners = runners(game, own, other, side)
    other_runners = runners(game, other, own, opponent)
    own_run = _distance(game, own_runners, side)
    other_run = _distance(game, other_runners, opponent)
    # A runner wins if no enemy piece, runner or not, is quicker. The side to move wins a tie.
    if own_run <= other_distance:
        return WON - (2 * own_run - 1)
    if other_run < own_distance:
        return 2 * other_run - WON

    threatened = takeable(game, other, own, opponent)
    return (
        _shape(game, own, threatened, side)
        - _shape(game, other, prey, opponent)
        + RUNNER_WORTH * (count_cells(own_runners) - count_cells(other_runners))
        + TAKING_WORTH * has_cells(prey)
        - THREAT_WORTH * count_cells(threatened)
    )


@inlined
def _move_value(game: Breakthrough, pos: Position, piece: int, target: int) -> int:
    """Return the value for the mover of the position after a whole move."""
    side = as_int(pos.side)
    landed = only(game, target)
    own = stored(game, pos, side) ^ only(game, piece) ^ landed
    other = stored(game, pos, side ^ 1) & ~landed
    return -_value(game, other, own, side ^ 1)


@jitted
def _piece_value(game: Breakthrough, pos: Position, piece: int) -> int:
    """Return the value of the best move of a piece that has one."""
    side = as_int(pos.side)
    own = stored(game, pos, side)
    cells = targets(game, only(game, piece), own, stored(game, pos, side ^ 1), side)
    best = UNKNOWN
    while has_cells(cells):
        best = max(best, _move_value(game, pos, piece, first_cell(cells)))
        cells = without_first(cells)
    return best


@inlined
def evaluate(game: Breakthrough, pos: Position) -> int:
    """Return the lead of the side to move. A piece that is picked must move, for good or ill."""
    if has_picked(pos):
        return _piece_value(game, pos, picked_cell(pos))
    side = as_int(pos.side)
    return _value(game, stored(game, pos, side), stored(game, pos, side ^ 1), side)


@inlined
def _score(value: int, material: int) -> int:
    """Return the score for a move's value. `material` is the worth of the mover's lead before it.

    It stays above LOSING and below FORCED, which a search would take as proofs.
    """
    moves_left = WON - abs(value)
    if moves_left <= LONGEST_RACE:
        return FORCED - 1 - moves_left if value > 0 else 1 + moves_left
    return MIDDLE + min(max(value - material, -GREATEST_GAIN), GREATEST_GAIN)


@jitted
def score_moves(game: Breakthrough, pos: Position, scores: Array) -> int:
    """Fill `scores` for the pieces that can move, or for the targets, and return the best."""
    clear_scores(game, scores)
    side = as_int(pos.side)
    lead = count_cells(stored(game, pos, side)) - count_cells(stored(game, pos, side ^ 1))
    choices = stored(game, pos, CHOICES)
    best = 0
    while has_cells(choices):
        cell = first_cell(choices)
        choices = without_first(choices)
        if has_picked(pos):
            value = _move_value(game, pos, picked_cell(pos), cell)
        else:
            value = _piece_value(game, pos, cell)
        score = _score(value, PIECE_WORTH * lead)
        scores[unsigned(cell)] = score
        best = max(best, score)
    return best


@inlined
def play_quickly(game: Breakthrough, pos: Position, stream: Stream) -> None:
    """Make one ply of a playout: win, or else capture an intruder, or else a `takeable` piece."""
    side = as_int(pos.side)
    own = stored(game, pos, side)
    other = stored(game, pos, side ^ 1)
    attacked = attacks(game, own, side)
    wanted = attacked & far_rows(game, side, 1)
    if not has_cells(wanted):
        wanted = attacked & other & far_rows(game, side ^ 1, 2)
    if not has_cells(wanted):
        wanted = takeable(game, own, other, side)
    if not has_picked(pos):
        wanted = attacks(game, wanted, side ^ 1)  # the pieces that can go there
    choices = stored(game, pos, CHOICES)
    if has_cells(choices & wanted):
        choices = choices & wanted
    game.play(pos, random_cell(game, choices, stream))
