"""`--wrap`, `--stones` and `--captures`, against OpenSpiel, Ludax and the plain referee."""

from collections import Counter
from copy import copy
from importlib.resources import files
from itertools import product

import numpy as np
import pyspiel
import pytest
from helpers import WITH_OPTIONS, cells_in, moves_in, play, slow, thorough, versus
from referee import point_of, referee_for

from connectgen.analysis.variety import variety
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import UsageError
from connectgen.games.playing.replay import sides_at, view_plies
from connectgen.games.registry import make_rules
from connectgen.players.spec import parse_player
from connectgen.selfplay.default_opening import default_opening

STONES = WITH_OPTIONS["connect6-small"]
CAPTURES = WITH_OPTIONS["pente-small"]
WRAP = make_rules(board=6, connect=4, wrap=True)


def games_of(rules, count, player="shuffle", **options):
    """Stepwise, so that all variants share their compiled code."""
    return play(rules, count, player, stepwise=True, **options)


def steps_of(rules, batch, game):
    """Before each ply of a game: the side to move, the board as X sees it, and the legal cells."""
    plies = np.arange(len(batch.moves_of(game)))
    games = np.full(len(plies), game)
    sides = sides_at(rules, batch, games, plies)
    view = view_plies(rules, batch, games, plies)
    boards = view.board.reshape(len(plies), -1) * (1 - 2 * sides[:, None])
    return sides, boards, view.legal[:, :-1]


def assert_the_referee_agrees(rules, batch):
    for game, moves in enumerate(moves_in(batch)):
        referee = referee_for(rules)
        for move, side, board, legal in zip(moves, *steps_of(rules, batch, game), strict=True):
            assert side == referee.side
            assert board.tolist() == referee.board()
            assert legal.tolist() == referee.legal()[:-1]
            referee.play(point_of(move))
        assert (referee.end, referee.result) == (END_NAMES[batch.end[game]], batch.result[game])


def mixtures():
    """Every allowed mixture of the options, on boards whose rings are short, uneven or folded."""
    boards = [("3x3", 3), ("4x5", 4), ("3x7", 5), ("5x5", 3), ("7x5", 4), ("9x8", 5)]
    switches = [False, True]
    choices = product(boards, switches, switches, switches, [1, 2, 3], [0, 1, 3])
    for (board, connect), gravity, exact, wrap, stones, captures in choices:
        plain = {"board": board, "connect": connect, "gravity": gravity, "exact": exact}
        try:
            rules = make_rules(**plain, wrap=wrap, stones=stones, captures=captures)
        except UsageError:
            continue
        if rules.variants:
            yield rules


@pytest.mark.bounds
@pytest.mark.parametrize("games", [2, thorough(30)])
def test_every_mixture_of_options_passes_the_referee(games):
    every = list(mixtures())
    assert len(every) > 150
    for seed, rules in enumerate(every):
        assert_the_referee_agrees(rules, games_of(rules, games, seed=seed))


@pytest.mark.parametrize(
    ("side", "connect", "games"),
    [
        (6, 4, 200),
        slow(3, 3, 100),
        slow(5, 5, 300),
        slow(15, 5, 100),
        thorough(9, 5, 3000),
        thorough(15, 5, 2000),
        thorough(32, 6, 100),
    ],
)
def test_wrapped_games_agree_with_openspiel_move_by_move(side, connect, games):
    rules = make_rules(board=side, connect=connect, wrap=True)
    peer = pyspiel.load_game("gomoku", {"size": side, "connect": connect, "wrap": True})
    batch = games_of(rules, games)
    for game, cells in enumerate(cells_in(rules, batch)):
        state = peer.new_initial_state()
        for cell, mover, _, legal in zip(cells, *steps_of(rules, batch, game), strict=True):
            assert state.current_player() == mover
            assert state.legal_actions() == legal.nonzero()[0].tolist()
            state.apply_action(cell)
        assert state.is_terminal()
        assert state.returns()[0] == batch.result[game]


def ludax_replayer(name):
    """A function from a game's cells to Ludax's states before each ply, and its last state."""
    ludax = pytest.importorskip("ludax")
    import jax

    # Its Pente opens in the centre, and ours has no opening rule.
    rules = (files("ludax.games") / f"{name}.ldx").read_text().replace("(center)", "(empty)")
    peer = ludax.LudaxEnvironment(game_str=rules)
    start = peer.init(jax.random.key(0))
    step = jax.jit(peer.step)

    def replay(cells):
        states = [start]
        for cell in cells:
            states.append(step(states[-1], cell))
        return states[:-1], states[-1]

    return replay


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("preset", "name", "endings"),
    [("connect6", "connect_six", {"line"}), ("pente", "pente", {"line", "captures"})],
)
def test_the_presets_agree_with_ludax_move_by_move(preset, name, endings):
    replay = ludax_replayer(name)
    rules = make_rules(preset)
    batch = games_of(rules, 2000, [1, 1, 2, 3, 4, 5], opening=4)
    stone_of_owner = np.array([1, -1, 0])  # Ludax marks an empty cell with -1
    for game, cells in enumerate(cells_in(rules, batch)):
        states, last = replay(cells)
        for state, side, board, legal in zip(states, *steps_of(rules, batch, game), strict=True):
            assert not state.terminated, cells
            assert int(state.current_player) == side, cells
            assert (stone_of_owner[np.asarray(state.game_state.board)] == board).all(), cells
            assert (np.asarray(state.legal_action_mask) == legal).all(), cells
        if batch.result[game]:
            assert last.terminated, cells
        else:  # Ludax has no rule for a full board, and is just left without a move
            assert not last.legal_action_mask.any(), cells
        assert np.asarray(last.rewards)[0] == batch.result[game], cells
    assert {END_NAMES[end] for end in batch.end} >= endings


# The skills.


def after(referee, point):
    child = copy(referee)
    child.stones = dict(referee.stones)
    child.moves = list(referee.moves)
    child.pairs = dict(referee.pairs)
    child.play(point)
    return child


def wins_in_turn(referee, side):
    """Whether a side has won, or is to move and can win before its turn is over."""
    if referee.end:
        return referee.result == 1 - 2 * side
    points = filter(referee.allows, referee.points)
    return referee.side == side and any(wins_in_turn(after(referee, at), side) for at in points)


def late_positions_of_skill_5(rules, games):
    """The last positions of games in which skill 5 is to move, each with the point it chose."""
    batch = games_of(rules, games, [2, 3, 5, 5], opening=4)
    for game, moves in enumerate(moves_in(batch)):
        referee = referee_for(rules)
        skills = batch.skill_x[game], batch.skill_o[game]
        for ply, point in enumerate(map(point_of, moves)):
            if ply >= max(len(moves) - 4, batch.opening[game]) and skills[referee.side] == 5:
                yield referee, point
            referee = after(referee, point)


@pytest.mark.parametrize("rules", [WRAP, slow(STONES), CAPTURES], ids=str)
def test_skill_5_wins_within_its_turn_whenever_it_can(rules):
    wins = Counter()
    for referee, point in late_positions_of_skill_5(rules, 60):
        if wins_in_turn(referee, referee.side):
            child = after(referee, point)
            assert wins_in_turn(child, referee.side), referee.moves
            wins[child.end] += 1
    assert wins["line"] > 5
    assert wins["captures"] or not rules.captures
    assert wins[None] or rules.alternates  # the first stone of a winning turn


@pytest.mark.slow
@pytest.mark.parametrize("rules", [WRAP, make_rules("connect4", wrap=True)], ids=str)
def test_skill_5_allows_no_line_across_an_edge_that_it_could_prevent(rules):
    lost_positions = 0
    for referee, point in late_positions_of_skill_5(rules, 60):
        opponent = 1 - referee.side
        if wins_in_turn(after(referee, point), opponent):
            others = filter(referee.allows, referee.points)
            assert all(wins_in_turn(after(referee, other), opponent) for other in others)
            lost_positions += 1
    assert lost_positions


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [make_rules(wrap=True), thorough(make_rules("connect6")), thorough(make_rules("pente"))],
    ids=str,
)
def test_each_skill_beats_the_one_below(rules):
    scores = [versus(rules, skill, skill - 1, 1000, opening=4).score for skill in (2, 3, 4, 5)]
    assert min(scores) > 0.55, scores


@pytest.mark.slow
@pytest.mark.parametrize("skill", [3, 4, 5])
@pytest.mark.parametrize(
    "options",
    [{"game": "pente"}, {"game": "connect6"}, {"wrap": True}, {"stones": 2}, {"captures": 2}],
    ids=str,
)
def test_default_games_have_variety(options, skill):
    rules = make_rules(**options)
    opening = default_opening(rules, [parse_player(skill)])
    assert variety(rules, games_of(rules, 3000, skill, opening=opening)) >= 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"game": "connect6"},
        {"game": "connect6", "board": 13},
        {"game": "connect6", "wrap": True},
        {"game": "connect6", "exact": True},
        {"game": "pente"},
        {"stones": 2},
        {"stones": 3},
    ],
    ids=str,
)
def test_skill_5_decides_most_of_its_default_games(options):
    rules = make_rules(**options)
    games = games_of(rules, 500, 5, opening=default_opening(rules, [parse_player(5)]))
    assert np.mean(games.result == 0) < 0.3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": "connect4", "captures": 3}, "cannot go with"),
        ({"game": "tictactoe", "captures": 1}, "4 cells in a line"),
        ({"board": "4x9", "wrap": True, "captures": 1}, "5 cells a side"),
        ({"game": "pente", "captures": 21}, "20"),
        ({"game": "tictactoe", "stones": 3}, "with 3 in a row"),
        ({"stones": 0}, "stones"),
        ({"game": "hex", "wrap": True}, "wrap"),
        ({"game": "breakthrough", "stones": 2}, "stones"),
    ],
)
def test_options_that_make_no_sense_together_are_refused_by_name(options, cause):
    with pytest.raises(UsageError, match=cause):
        make_rules(**options)
