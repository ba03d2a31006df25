"""Players as people type them."""

import pytest

from connectgen.core.errors import UsageError
from connectgen.players.spec import parse_player


@pytest.mark.parametrize(
    ("typed", "canonical", "digit"),
    [
        ("Expert", "5", 5),
        ("random:epsilon=0", "1", 1),
        ("3:epsilon=0.10", "3:epsilon=0.1", 0),
        ("MCTS: temperature = 1.0, sims=4e2", "mcts:sims=400,temperature=1", 0),
        ('gtp:cmd="go --a,b"', 'gtp:cmd="go --a,b"', 0),
    ],
)
def test_players_have_one_spelling(typed, canonical, digit):
    player = parse_player(typed)
    assert (str(player), player.digit, parse_player(canonical)) == (canonical, digit, player)


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("6", "unknown player '6'"),
        ("mcts:depth=3", "no key 'depth'"),
        ("mcts:sims=0", "sims must be"),
        ("5:epsilon=nan", "epsilon must be"),
        ("alphabeta:depth=2,depth=3", "twice"),
        ("gtp", "needs cmd="),
        ("gtp:cmd=a,b", "double quotes"),
        ("gtp:cmd=katago -override-config a=1,numSearchThreads=1", "double quotes"),
        ("5:cleanup=true", "no key 'cleanup'"),
        ("net", "either fn="),
        ("mlp:path=absent.npz", "absent.npz"),
    ],
)
def test_bad_players(typed, named):
    with pytest.raises(UsageError, match=named):
        parse_player(typed)
