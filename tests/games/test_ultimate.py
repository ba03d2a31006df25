"""Ultimate tic-tac-toe, against OpenSpiel."""

from openspiel_replay import assert_ultimate_agrees


def test_games_agree_with_openspiel():
    assert_ultimate_agrees(games=100)
