"""Misère play against OpenSpiel and plain referees, and what it must not take from normal play."""

import numpy as np
import pyspiel
import pytest
from helpers import SAMPLES, cells_in, cli, play, refusal, slow, thorough, versus
from openspiel_replay import assert_same_actions, assert_ultimate_agrees
from referee import point_of, referee_for

import connectgen
from connectgen.games.kit.misere_spec import MISERE
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.replay import final_owners
from connectgen.games.registry import PRESETS, make_rules, rules_from_json
from connectgen.jobs.analyze import set_up
from connectgen.players.identity import shipped_file

GAMES = [name for name, rules in PRESETS.items() if MISERE in rules.options]
every_game = pytest.mark.parametrize("game", GAMES)


def misere(game, **options):
    return make_rules(game, misere=True, **options)


def test_every_built_in_game_offers_it_but_go_and_breakthrough():
    offering = {PRESETS[name].game for name in GAMES}
    assert offering >= {"connect", "hex", "nineboard", "othello", "ultimate"}
    assert not offering & {"go", "breakthrough"}


@every_game
def test_its_words_state_it(game):
    rules = misere(game)
    words = [str(rules), rules.summary(), rules.file_words()]
    assert ["misere" in each for each in words] == [True] * 3


@every_game
def test_normal_play_is_stored_without_it(game):
    assert "misere" not in make_rules(game).to_json()


@every_game
def test_it_is_stored_in_a_format_that_older_releases_refuse(game):
    rules = misere(game)
    assert rules_from_json(rules.to_json()) == rules
    assert rules.format_version > make_rules("hex").format_version


@every_game
def test_nothing_with_the_normal_goal_is_offered(game):
    rules = misere(game)
    offered = {
        "solver": rules.solver(),
        "lead_solver": rules.lead_solver(),
        "expertise": rules.expertise(),
        "shipped": shipped_file(rules),
        "gtp": rules.gtp_setup(),
        "gomocup": rules.gomocup_rule is not None,
        "sgf": rules.sgf_game,
        "line_length": rules.line_length,
        **{f"skill {skill}": rules.shortcut(skill) for skill in range(2, 6)},
    }
    assert [name for name, found in offered.items() if found] == []


@every_game
def test_networks_are_not_shared_between_the_goals(game):
    assert not misere(game).shares_networks(make_rules(game))
    assert not make_rules(game).shares_networks(misere(game))
    assert misere(game).shares_networks(misere(game))


@every_game
def test_a_network_practises_only_misere_play(game):
    assert {each.misere for share in (0, 0.2, 1) for each in misere(game).practice(share)} == {True}


@pytest.mark.parametrize(
    "line",
    [
        "generate hex --misere -p 1 --opening 0 -o games.sgf",
        f"stats {SAMPLES}/records/hex-folder/a.sgf --game hex --misere",
        f"stats {SAMPLES}/records/two-dates.pgn --game othello --misere",
        "generate othello --misere -p master --opening 0",
        "generate go --misere",
    ],
)
def test_what_serves_only_normal_play_refuses_it_by_name(line):
    assert "misere" in refusal(line)


@pytest.mark.parametrize(
    ("game", "options", "theirs"),
    [
        ("connect", {}, "gomoku(size=9,anti=true)"),
        thorough("tictactoe", {}, "misere(game=tic_tac_toe())"),
        slow("othello", {}, "misere(game=othello())"),
        thorough("hex", {"board": 5, "swap": True}, "misere(game=hex(board_size=5,swap=true))"),
    ],
)
def test_games_agree_with_openspiel(game, options, theirs):
    assert_same_actions(pyspiel.load_game(theirs), game, 1000, misere=True, **options)


@pytest.mark.thorough
@pytest.mark.slow
def test_ultimate_agrees_with_openspiel():
    assert_ultimate_agrees(1000, misere=True)


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("connect", {}),
        slow("connect4", {}),
        slow("othello", {}),
        thorough("nineboard", {"when_full": "draw"}),
        thorough("ultimate", {"tie_break": "boards"}),
        thorough("connect", {"board": 6, "connect": 4, "wrap": True, "stones": 2}),
        thorough("connect", {"board": 7, "captures": 2}),
    ],
)
@pytest.mark.parametrize("player", [1, "shuffle"])
def test_games_agree_with_the_plain_referee(game, options, player):
    rules = misere(game, **options)
    batch = play(rules, 100, player, opening=2)
    found = []
    for cells in cells_in(rules, batch):
        referee = refereed(rules, cells)
        found.append((referee.result, np.nan if referee.margin is None else referee.margin))
    np.testing.assert_equal(found, list(zip(batch.result, batch.margin, strict=True)))


def refereed(rules, cells):
    referee = referee_for(rules)
    for cell in cells:
        referee.play(point_of(rules.hash_of(cell)))
    return referee


def test_verify_takes_the_loser_of_a_line_and_not_its_maker():
    cli("generate --misere -p 1 -n 50 -o games.json")
    assert cli("verify games.json").returncode == 0
    bare = cli("convert games.json -o - --format csv").out
    cli("verify - --format csv --game connect", status=1, stdin=bare)


def test_a_board_with_a_line_is_lost_by_its_maker():
    rules = misere("connect")
    board = "XXXXX----OOOO".ljust(rules.cells, "-")
    assert set_up(rules, f"{board} O", notation=True).state == "O wins."


def test_the_caption_states_it():
    rules = misere("connect")
    assert "Misere" in rules.caption(Playthrough(rules))


@pytest.mark.slow
def test_the_owners_of_the_cells_add_up_to_the_margin():
    rules = misere("othello")
    batch = play(rules, 200, 1)
    is_full = (owners := final_owners(rules, batch)).all(axis=1)
    assert owners.sum(axis=1)[is_full].tolist() == batch.margin[is_full].tolist()


def minimax(rules, cells, known):
    """Value a line for X, by trying every move with the plain referee. `known` is a memo."""
    referee = refereed(rules, cells)
    if referee.end:
        return referee.result
    key = (*referee.board(), referee.side)
    if key not in known:
        moves = np.flatnonzero(referee.legal()).tolist()
        values = [minimax(rules, [*cells, move], known) for move in moves]
        known[key] = max(values) if referee.mover == 1 else min(values)
    return known[key]


@pytest.mark.parametrize(
    ("game", "options", "first_ply"),
    [
        slow("connect", {"board": "4x3", "connect": 3, "gravity": True}, 0),
        slow("connect", {"board": 4, "connect": 3}, 8),
        thorough("tictactoe", {}, 0),
        thorough("hex", {"board": 3}, 0),
        thorough("othello", {"board": 4}, 4),
    ],
)
def test_perfect_agrees_with_a_plain_minimax(game, options, first_ply):
    rules = misere(game, **options)
    games = cells_in(rules, play(rules, 30, 1, stepwise=True))
    lines = [cells[:ply] for cells in games for ply in range(first_ply, len(cells))]
    written = [rules.write_line(line) for line in lines]
    found = connectgen.analyze(written, game=game, player="perfect", misere=True, **options)
    known = {}
    expected = np.full_like(found["scores"], np.nan)
    for row, move in np.argwhere(found["legal"]).tolist():
        for_x = minimax(rules, [*lines[row], move], known)
        expected[row, move] = refereed(rules, lines[row]).mover * for_x
    np.testing.assert_equal(found["scores"], expected)


def test_skill_5_makes_a_line_only_when_every_move_does():
    rules = misere("connect")
    batch = play(rules, 2000, "shuffle")
    loser = np.where(batch.result > 0, batch.skill_o, batch.skill_x)
    lost = cells_in(rules, batch.where((batch.result != 0) & (loser == 5)))
    assert lost
    for cells in lost:
        referee = refereed(rules, cells[:-1])
        assert all(referee.wins(at, referee.mover) for at in referee.points if referee.allows(at))


@pytest.mark.parametrize(
    "game",
    [slow("connect4"), *map(thorough, ("tictactoe", "hex", "othello", "nineboard", "ultimate"))],
)
def test_each_skill_beats_the_one_below(game):
    pairs = [versus(misere(game), skill + 1, skill, 2000, opening=2) for skill in range(1, 5)]
    assert min(pair.score for pair in pairs) > 0.52
