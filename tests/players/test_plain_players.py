"""Nothing that knows only a plain game may play one of its variants."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from helpers import judging, refusal

from connectgen import UsageError
from connectgen.core.stop import Stop
from connectgen.games.hex.spec import HexRules
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.registry import make_rules
from connectgen.players.evaluators import header_of
from connectgen.players.identity import SHIPPED
from connectgen.players.model_file import Header, Model, load_model
from connectgen.players.onnx_file import open_session
from connectgen.players.registry import make_player
from connectgen.players.spec import parse_player

VARIANTS = [
    make_rules("othello", misere=True),
    make_rules("hex", misere=True),
    make_rules("nineboard", misere=True),
    make_rules("ultimate", tie_break="boards"),
    make_rules("breakthrough"),
    make_rules("connect4", misere=True),
    make_rules("connect4", wrap=True),
    make_rules("gomoku", stones=2),
    make_rules("pente"),
]


@pytest.mark.parametrize("rules", VARIANTS, ids=str)
@pytest.mark.parametrize(
    ("player", "cause"),
    [
        ("master", "master has not learned"),
        (f"master:path={SHIPPED}/othello.npz", "master has not learned"),
        (f"master:path={SHIPPED}/hex.onnx", "was trained for hex"),
        ("perfect:margin=true", "plain othello"),
        ("qtable", "is for tictactoe"),
        ("gtp:cmd=no-such-engine", "by their plain rules"),
        ("gomocup:cmd=no-such-engine", "plain five in a row"),
    ],
    ids=["master", "patterns", "network", "margin", "qtable", "gtp", "gomocup"],
)
def test_a_player_of_the_plain_game_refuses_a_variant(rules, player, cause):
    with pytest.raises(UsageError, match=cause):
        make_player(parse_player(player), rules, Stop())


def test_train_patterns_refuses_a_variant():
    assert "only the plain rules" in refusal("train patterns othello --misere -o w.npz")


@pytest.mark.parametrize("is_trained_misere", [False, True])
def test_a_model_serves_no_other_variant_even_if_the_game_would_allow_it(is_trained_misere):
    trained = make_rules("hex", misere=is_trained_misere)
    played = make_rules("hex", misere=not is_trained_misere)
    Path("m.npz").write_bytes(Model(Header("mlp", trained), {}).to_bytes())
    with pytest.raises(UsageError, match="was trained for"):
        load_model(Path("m.npz"), "mlp", played, suits=lambda other: True)


def test_a_derived_game_does_not_inherit_its_parents_network():
    @dataclass(frozen=True)
    class DerivedRules(HexRules):
        game = "derived"

    with pytest.raises(UsageError, match="was trained for hex"):
        header_of(open_session(SHIPPED / "hex.onnx"), "hex.onnx", DerivedRules())


@pytest.mark.slow
@pytest.mark.parametrize(("line", "expected"), [("", "b2"), ("b2", "c3")])
def test_a_program_may_answer_either_ply_of_a_move_with_the_whole_move(line, expected):
    rules = make_rules("breakthrough", board=6)
    Path("bot.py").write_text("import sys\nfor line in sys.stdin: print('b2c3', flush=True)")
    game = Playthrough(rules, rules.parse_plies(line) if line else [])
    with judging(f"program:cmd={sys.executable} bot.py", rules) as opinion:
        assert rules.move_name(opinion(game).move) == expected
