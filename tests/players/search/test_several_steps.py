"""The searches in games whose turns have several steps, against a plain minimax."""

from functools import cache
from itertools import islice

import numpy as np
import pytest
from helpers import cells_in, judging, play

import connectgen
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.registry import make_rules

pytestmark = pytest.mark.slow

WIN = 1000  # less the ply on which the game ends
TO_THE_END = 1000
FEWEST_PLIES = 8  # earlier positions have too many lines for the plain minimax
GAMES = {
    "boxes": make_rules("boxes"),
    "breakthrough": make_rules("breakthrough", board=5),
    "stones": make_rules(board="4x4", connect=4, stones=2),
}
every_game = pytest.mark.parametrize("name", GAMES)
_values = {}


def move_values(game, depth):
    """Return each legal move's value for the mover, looking so many plies ahead in all."""
    values = {}
    for move in np.flatnonzero(game.legal).tolist():
        child = Playthrough.copy_of(game.positions, 0)
        child.play(move)
        values[move] = value_for_x(child, depth - 1) * (-1 if game.side else 1)
    return values


def value_for_x(game, depth):
    """Plain minimax, in which only the end of the game has a value."""
    plies = len(game.moves)
    if game.end:
        return game.result * (WIN - plies)
    if depth == 0:
        return 0
    key = (game.rules, game.board.tobytes(), game.side, game.rules.picked(game.moves), plies, depth)
    if key not in _values:
        _values[key] = max(move_values(game, depth).values()) * (-1 if game.side else 1)
    return _values[key]


@cache
def late_positions(name):
    """Return positions from 1 to 7 plies before the ends of random games."""
    rules = GAMES[name]
    games = cells_in(rules, play(rules, 70, 1, stepwise=True))
    lines = [cells[: -1 - number % 7] for number, cells in enumerate(games)]
    return [Playthrough(rules, line) for line in lines if len(line) >= FEWEST_PLIES]


@cache
def solved_positions(name):
    """Return positions with few enough lines for the plain minimax, and their moves' values."""
    rules = GAMES[name]
    if name == "breakthrough":  # its games are mostly long, so take those with few pieces left
        lines = cells_in(rules, play(rules, 3000, 1, stepwise=True))
        longest = sorted(lines, key=len)[-12:]
        games = [Playthrough(rules, cells[: -3 - nth % 4]) for nth, cells in enumerate(longest)]
    else:
        games = late_positions(name)
    return [(game, move_values(game, TO_THE_END - len(game.moves))) for game in games]


def plies_left(game, value):
    return WIN - abs(value) - len(game.moves) if value else None


@every_game
def test_perfect_gives_every_move_the_value_of_a_plain_minimax(name):
    with judging("perfect", GAMES[name]) as opinion:
        for game, values in solved_positions(name):
            signs = {move: np.sign(value) for move, value in values.items()}
            assert opinion(game, scores=True).scores == signs, game.moves


@every_game
@pytest.mark.parametrize("player", ["perfect", "alphabeta:depth=64"])
def test_a_search_to_the_end_takes_the_fastest_win_or_the_slowest_loss(name, player):
    with judging(player, GAMES[name]) as opinion:
        for game, values in solved_positions(name):
            found = opinion(game)
            best = max(values.values())
            assert (values[found.move], found.plies_left) == (best, plies_left(game, best))


@every_game
@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_alphabeta_proves_just_what_a_plain_minimax_of_its_depth_does(name, depth):
    with judging(f"alphabeta:depth={depth}", GAMES[name]) as opinion:
        for game in late_positions(name)[:28]:
            proofs = {move: int(score) for move, score in opinion(game, scores=True).scores.items()}
            signs = {move: np.sign(value) for move, value in move_values(game, depth).items()}
            assert proofs == signs, game.moves


@every_game
@pytest.mark.parametrize("depth", [2, 3, 6])
def test_pruning_changes_no_value(name, depth):
    rules = GAMES[name]
    with (
        judging(f"minimax:depth={depth}", rules) as full,
        judging(f"alphabeta:depth={depth}", rules) as pruned,
    ):
        for game in late_positions(name):
            scores = full(game, scores=True).scores
            assert scores[pruned(game).move] == pruned(game).value == max(scores.values())


def knows_nothing(rules):
    """Return a network that likes all moves alike, and takes every position for level."""

    def evaluate(planes):
        return np.zeros((len(planes), rules.cells + 1)), np.zeros(len(planes))

    return connectgen.Net(evaluate, sims=400)


def wins_in_two_steps(name):
    """Yield positions that need two steps of this turn to be won soonest, with the first steps.

    Any other first step throws the win away, within four plies.
    """
    rules = GAMES[name]
    for cells in cells_in(rules, play(rules, 2000, 1, stepwise=True)):
        game = Playthrough(rules, cells[:-2])
        quick = move_values(game, 2)
        if plies_left(game, max(*quick.values(), 0)) != 2:
            continue
        winning = {move for move, value in quick.items() if value > 0}
        others = [value for move, value in move_values(game, 4).items() if move not in winning]
        if others and max(others) < 0:
            yield game, winning


@pytest.mark.parametrize("name", [name for name in GAMES if name != "boxes"])
@pytest.mark.parametrize("player", ["mcts:sims=400", "net"])
def test_a_win_that_needs_two_steps_of_one_turn_is_found(name, player):
    rules = GAMES[name]
    with judging(knows_nothing(rules) if player == "net" else player, rules) as opinion:
        cases = islice(wins_in_two_steps(name), 5)
        found = [opinion(game).move in winning for game, winning in cases]
    assert len(found) == 5
    assert all(found)


def knows_the_values(rules, games):
    """Return a network that likes all moves alike, and knows who wins from these games on."""
    for game in games:
        value_for_x(game, TO_THE_END - len(game.moves))

    def evaluate(planes):
        values = []
        for own, opponent, _, x_to_move in planes[:, :4].astype(np.int8):
            side = 1 - int(x_to_move[0, 0])
            board = opponent - own if side else own - opponent
            plies = np.count_nonzero(board.ravel()[1::2])  # the lines that are drawn
            for_x = _values[rules, board.tobytes(), side, None, plies, TO_THE_END - plies]
            values.append(np.sign(-for_x if side else for_x))
        return np.zeros((len(planes), rules.cells + 1)), np.array(values)

    return connectgen.Net(evaluate, sims=16)


@pytest.mark.parametrize("player", ["mcts:sims=2000", "net"])
def test_a_simulating_search_keeps_a_won_game_whose_turns_vary_in_length(player):
    rules = GAMES["boxes"]
    won = [
        (game, values)
        for game, values in solved_positions("boxes")
        if len(values) <= 5 and min(values.values()) <= 0 < max(values.values())
    ]
    if player == "net":
        player = knows_the_values(rules, [game for game, _ in won])
    with judging(player, rules) as opinion:
        kept = [values[opinion(game).move] > 0 for game, values in won]
    assert len(kept) >= 5
    assert all(kept)
