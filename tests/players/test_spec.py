"""Players as people type them."""

import pytest

from connectgen.core.errors import UsageError
from connectgen.players.spec import parse_player

SPELLINGS = pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        ("Expert", "5"),
        ("random:epsilon=0", "1"),
        ("3:epsilon=0.10", "3:epsilon=0.1"),
        ("MCTS: temperature = 1.0, sims=4e2", "mcts:sims=400,temperature=1"),
        ('gtp:cmd="go --a,b"', 'gtp:cmd="go --a,b"'),
        ('1:name="say ""hi"", then"', '1:name="say ""hi"", then"'),
    ],
)


@SPELLINGS
def test_players_have_one_spelling(typed, canonical):
    assert str(parse_player(typed)) == canonical


@SPELLINGS
def test_that_spelling_names_the_same_player(typed, canonical):
    assert parse_player(canonical) == parse_player(typed)


@pytest.mark.parametrize(
    ("typed", "digit"),
    [("Expert", 5), ("random:epsilon=0", 1), ("3:epsilon=0.1", 0), ("mcts", 0), ("gtp:cmd=go", 0)],
)
def test_only_a_plain_skill_has_a_digit(typed, digit):
    assert parse_player(typed).digit == digit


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
def test_a_bad_player_is_refused_with_the_cause(typed, named):
    with pytest.raises(UsageError, match=named):
        parse_player(typed)
