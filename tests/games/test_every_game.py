"""One suite that every game passes, and generated games replayed by independent referees."""

from unittest import mock

import numpy as np
import pyspiel
import pytest
from helpers import EVERY_GAME, VARIANTS, any_skill, batch_of, cells_in, moves_in, play, thorough
from hypothesis import example, given
from hypothesis import strategies as st
from referee import point_of, referee_for
from sgfmill import boards

import connectgen
from connectgen.core.batch import Batch
from connectgen.core.endings import END_NAMES
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.go.spec import GoRules
from connectgen.games.nineboard.spec import NineboardRules
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.replay import replay
from connectgen.games.registry import make_rules
from connectgen.jobs.check.engine import check

pytestmark = pytest.mark.bounds


every_game = pytest.mark.parametrize("rules", EVERY_GAME)


# The endings that have winning cells.
SHOWN_ENDINGS = ("line", "connected", "reached", "eliminated", "captures")


seeds = st.integers(0, 2**53 - 1)


@st.composite
def connect_rules(draw, exact=st.booleans()):  # noqa: B008
    columns, rows = draw(st.integers(3, 32)), draw(st.integers(3, 32))
    longest = draw(st.sampled_from([min(6, max(columns, rows)), max(columns, rows)]))
    return ConnectRules(
        columns, rows, draw(st.integers(3, longest)), draw(st.booleans()), draw(exact)
    )


def play_any_rules(rules, games, **options):
    """Stepwise, because the other driver takes a second to compile for each set of rules."""
    return play(rules, games, "shuffle", stepwise=True, **options)


def assert_refereed(rules, batch):
    for game, moves in enumerate(moves_in(batch)):
        referee = referee_for(rules)
        for move in moves:
            referee.play(point_of(move))
        assert (referee.end, referee.result) == (END_NAMES[batch.end[game]], batch.result[game])
        assert referee.margin == (None if np.isnan(batch.margin[game]) else batch.margin[game])


@every_game
def test_boards_and_legal_moves_are_the_referees(rules):
    for cells in cells_in(rules, play(rules, 4, any_skill(rules), opening=6)):
        game, referee = Playthrough(rules), referee_for(rules)
        for cell in cells:
            assert game.side == referee.side
            assert game.legal.tolist() == referee.legal()
            tries = batch_of(rules, [[*game.moves, move] for move in range(rules.cells + 1)])
            assert (replay(rules, tries).plies > len(game.moves)).tolist() == referee.legal()
            game.play(cell)
            referee.play(point_of(rules.hash_of(cell)))
            assert game.board.tolist() == referee.board()
        assert game.end and not game.legal.any()


@given(st.integers(3, 17), st.integers(3, 15), st.integers(3, 9), seeds)
@example(17, 15, 12, 0)
@example(3, 32, 9, 0)
@example(3, 3, 3, 0)
def test_the_quick_replay_stops_where_the_plain_one_does(columns, rows, connect, seed):
    rules = ConnectRules(columns, rows, min(connect, max(columns, rows)))
    games, rng = [], np.random.default_rng(seed)
    for _ in range(100):
        moves = [rules.hash_of(cell) for cell in rng.permutation(rules.cells)]
        at = rng.integers(rules.cells + 1)
        wrong = rng.choice([*moves[:3], 0xFFFF, rows, columns << 8])
        games += [moves, moves[:at], [*moves[:at], wrong, *moves[at:]]]
    batch = Batch.of([(moves, 0, 0, 0) for moves in games])
    assert rules.quick_replay()
    with mock.patch.object(ConnectRules, "quick_replay", return_value=None):
        plain = replay(rules, batch)
    np.testing.assert_equal(replay(rules, batch), plain)


@pytest.mark.parametrize("rules", [each for each in EVERY_GAME if each.values[0].has_scorer])
def test_the_line_that_ends_a_game_is_one_sides(rules):
    for cells in cells_in(rules, play(rules, 20, 1)):
        game = Playthrough(rules, cells)
        line = game.winning_cells
        shown = END_NAMES[game.end] in SHOWN_ENDINGS
        if END_NAMES[game.end] == "line":
            assert cells[-1] in line and len(line) >= getattr(rules, "connect", 3)
        maker = -game.result if "misere" in rules.variants else game.result
        assert {game.board[cell] for cell in line} == ({maker} if shown else set())


@every_game
def test_generated_games_pass_the_referee(rules):
    assert_refereed(rules, play(rules, 20, any_skill(rules), opening=2))


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        make_rules("skirmish"),
        make_rules("breakthrough", board=5),
        make_rules("breakthrough", board="10x5"),
    ],
    ids=str,
)
def test_many_games_of_the_rules_with_no_outside_referee_pass_ours(rules):
    assert_refereed(rules, play_any_rules(rules, 300, opening=4))


@given(seeds)
def test_othello_games_and_their_images_pass_openspiel(seed):
    rules, game = VARIANTS["othello"], pyspiel.load_game("othello")
    playing = {"game": "othello", "games": 3, "seed": seed, "player": [1, 1, 3], "workers": 1}
    (rows,) = connectgen.tokens(**playing, augment=True)
    assert len({tuple(tokens) for tokens in rows["tokens"]}) == 12
    for tokens, result in zip(rows["tokens"], rows["result"], strict=True):
        state = game.new_initial_state()
        for cell in tokens[tokens >= 0]:
            assert cell in state.legal_actions()
            state.apply_action(cell)
        assert state.is_terminal() and state.returns()[0] == result and cell != rules.cells


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        ConnectRules(16, 16, 16),
        ConnectRules(32, 32, 5),
        ConnectRules(3, 32, 8, gravity=True),
        thorough(make_rules("othello", board=6)),
        thorough(ConnectRules(3, 21, 3, gravity=True)),
        thorough(ConnectRules(32, 32, 32)),
        thorough(ConnectRules(32, 3, 9)),
        thorough(ConnectRules(20, 21, 5, exact=True)),
        thorough(ConnectRules(3, 3, 3, gravity=True)),
        thorough(GoRules(19, 2)),
        GoRules(2, 2, ko="simple"),
        GoRules(19, 19),
    ],
    ids=str,
)
def test_both_drivers_pass_the_referee_on_extreme_boards(rules):
    games = 3 + 1000 // rules.max_plies
    batch = play(rules, games, "shuffle", opening=2)
    assert_refereed(rules, batch)
    assert moves_in(batch) == moves_in(play_any_rules(rules, games, opening=2))


@pytest.mark.slow
@given(connect_rules(), seeds)
def test_connect_games_pass_the_referee(rules, seed):
    assert_refereed(rules, play_any_rules(rules, 12, seed=seed, opening=2))


@pytest.mark.slow
@given(connect_rules(exact=st.just(False)), seeds)
@example(ConnectRules(32, 32, 6), 0)
@example(ConnectRules(3, 32, 4, gravity=True), 0)
def test_connect_games_pass_openspiel(rules, seed):
    sizes = rules.columns, rules.rows, rules.connect
    name = (
        "connect_four(columns={},rows={},x_in_row={})" if rules.gravity else "mnk(m={},n={},k={})"
    )
    game, batch = pyspiel.load_game(name.format(*sizes)), play_any_rules(rules, 3, seed=seed)
    for cells, result in zip(cells_in(rules, batch), batch.result, strict=True):
        state = game.new_initial_state()
        for cell in cells:
            action = cell % rules.columns if rules.gravity else cell
            assert action in state.legal_actions()
            state.apply_action(action)
        assert state.is_terminal() and state.returns()[0] == result


@given(st.sampled_from(["anywhere", "draw"]), seeds)
def test_nineboard_games_pass_the_referee(when_full, seed):
    rules = NineboardRules(when_full=when_full)
    assert_refereed(rules, play(rules, 12, "shuffle", seed=seed))


@given(
    st.builds(
        GoRules,
        st.integers(2, 9),
        st.integers(2, 9),
        st.sampled_from([7.5, 0, -3]),
        st.sampled_from(["superko", "simple"]),
    ),
    seeds,
)
def test_go_games_pass_the_referee(rules, seed):
    assert_refereed(rules, play_any_rules(rules, 2 + 100 // rules.cells, seed=seed))


@pytest.mark.slow
@given(st.integers(2, 13), seeds)
@example(19, 0)
def test_go_games_pass_sgfmill(side, seed):
    rules = GoRules(side, side)
    batch = play_any_rules(rules, 2, seed=seed)
    for moves, margin in zip(moves_in(batch), batch.margin, strict=True):
        board, seen = boards.Board(side), {()}
        for ply, point in enumerate(map(point_of, moves)):
            if point:
                board.play(*point, "bw"[ply & 1])
                assert board.get(*point), "suicide"
                stones = tuple(board.list_occupied_points())
                assert stones not in seen
                seen.add(stones)
        assert board.area_score() - rules.komi == margin


@pytest.mark.slow
@every_game
def test_the_checker_finds_no_fault(rules):
    """It holds each game to its symmetries, its names and its plain rules."""
    assert check(rules, 8, seed=1) > 20
