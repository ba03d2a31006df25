"""`master` in Go and Hex, with the shipped networks."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import VARIANTS, cli, joined, refusal, save_onnx, versus

import connectgen
from connectgen.games.go.spec import GoRules
from connectgen.games.interface import WINNING
from connectgen.games.playing.planes import plane_shape
from connectgen.players import answer_cache, evaluators
from connectgen.players.identity import SHIPPED
from connectgen.players.onnx_file import open_session
from connectgen.players.spec import make_spec

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("game", ["go", "hex"])
def test_an_answer_does_not_depend_on_the_rest_of_its_batch(game):
    session = open_session(SHIPPED / f"{game}.onnx")
    shape = 40, session.get_inputs()[0].shape[1], 9, 9
    planes = (np.random.default_rng(0).random(shape) < 0.3).astype("f4")

    def run(some):
        return np.column_stack(session.run(None, {"planes": some, "bonus": np.array([7.5], "f4")}))

    for size in (1, 2, 5, 17):
        np.testing.assert_equal(
            np.vstack([run(planes[at : at + size]) for at in range(0, 40, size)]), run(planes)
        )


@pytest.mark.parametrize(
    "rules", [{"game": "go", "board": 5}, {"game": "hex", "board": 5, "swap": True}]
)
def test_it_gives_the_same_varied_games_on_any_workers_and_a_score_for_every_move(rules):
    ask = {"games": 40, "player": "master:nodes=6", "opening": 4, "seed": 1, **rules}
    one, two = (connectgen.generate(**ask, workers=j, targets=j > 1) for j in (1, 2))
    assert one["moves"] == two["moves"]
    assert len({*map(tuple, one["moves"].to_pylist())}) > 35
    rows = joined(
        connectgen.positions(one, label="master:nodes=9", extra=["scores"], sample=3, seed=0)
    )
    assert (np.isnan(rows["scores"]) != rows["legal"]).all()
    assert abs(rows["value"]).max() <= 1
    assert np.corrcoef(rows["value"], np.nanmax(rows["scores"], axis=1))[0, 1] > 0.8
    assert versus(VARIANTS[rules["game"]], "master:nodes=16", 4, 60, opening=2).score > 0.65


def test_remembered_answers_equal_fresh_ones_when_the_cache_overflows_or_the_komi_changes(
    monkeypatch,
):
    monkeypatch.setattr(answer_cache, "CACHE_BYTES", 10_000)
    spec = make_spec("net", {"path": str(SHIPPED / "go.onnx")})
    chance = np.random.default_rng(0)
    planes = (chance.random((60, *plane_shape(GoRules(), hints=True))) < 0.3).astype("f4")
    remembering = evaluators.open_evaluator(spec, GoRules())
    for komi in (7.5, 7.5, 7.5, -1.0, -2.0, -2.0, 7.5):
        some = planes[chance.integers(60, size=40)]
        fresh = remembering.session.run(None, {"planes": some, "bonus": np.array([komi], "f4")})
        np.testing.assert_equal(
            remembering(some, GoRules(komi=komi)), [each.ravel() for each in fresh]
        )


def test_in_go_the_value_follows_the_komi():
    values = [
        connectgen.analyze("E5 C3", game="go", komi=k, player="master")["value"][0]
        for k in (-30, 7.5, 45)
    ]
    assert values[0] > 0.8
    assert abs(values[1]) < 0.3
    assert values[2] < -0.8


@pytest.mark.parametrize("nodes", [1, 10, 60])
@pytest.mark.parametrize("last", ["A1", "E1"])
def test_in_go_it_fills_neither_liberty_of_a_seki(nodes, last):
    # X's three stones on the top row share their two liberties with the chain around them.
    line = "B5 A4 C5 B4 D5 C4 A3 D4 B3 E4 C3 pass D3 pass E3 pass B2 pass B1 pass D2 pass D1 pass"
    found = connectgen.analyze(
        f"{line} {last} pass", game="go", board=5, komi=9.5, player=f"master:nodes={nodes}"
    )
    assert connectgen.move_names("go", board=5)[found["move"][0]] not in ("A5", "E5")


def test_in_go_it_sees_that_even_an_early_pass_would_end_the_game():
    # With this komi X has lost for certain, unless O lets it count the board as it stands.
    found = connectgen.analyze("E5 pass", game="go", komi=70.5, player="master")
    assert found["move"][0] == 81
    assert found["value"][0] > 0.8


def test_in_go_the_values_do_not_flatter_the_mover():
    games = connectgen.generate("go", 24, player="master", opening=4, targets=True, seed=3)
    values = np.array([each[20:41] for each in games["value"].to_pylist()])
    assert abs(np.mean(values[:, 1:] + values[:, :-1])) < 0.06


@pytest.mark.parametrize("side", [9, 13, 19])
def test_in_go_it_does_not_run_a_dead_ladder(side):
    line = "C4 D4 D3 G2 E3 H3 D5 E4 F4 E5 E6 F5 G5"
    found = connectgen.analyze(line, game="go", board=side, player="master")
    assert connectgen.move_names("go", board=side)[found["move"][0]] != "F6"


@pytest.mark.parametrize("side", [3, 5])
def test_in_go_it_knows_that_x_wins_a_small_board(side):
    assert connectgen.analyze("", game="go", board=side, player="master")["value"][0] > 0


def test_in_hex_it_takes_a_strong_first_move_and_leaves_a_weak_one():
    moves = connectgen.analyze(["f6", "a1"], game="hex", swap=True, player="master")["move"]
    assert (moves == 121).tolist() == [True, False]


def test_a_file_that_does_not_fit_gets_one_clear_error():
    whole = (SHIPPED / "go.onnx").read_bytes()
    Path("cut.onnx").write_bytes(whole[:9000])
    Path("changed.onnx").write_bytes(whole[:20_000] + bytes([whole[20_000] ^ 1]) + whole[20_001:])
    save_onnx("foreign.onnx", VARIANTS["go"])
    for name, status, cause in (
        ("cut.onnx", 1, "not an ONNX model"),
        ("changed.onnx", 1, "checksum"),
        ("foreign.onnx", 2, "net:path"),
        (SHIPPED / "hex.onnx", 2, "trained for hex"),
    ):
        assert cause in refusal(f"generate go --board 5 -p master:path={name} -o g.parquet", status)
    assert not Path("g.parquet").exists()


def test_other_players_do_not_load_the_runtime():
    code = "import sys, connectgen as c; c.generate('go', 2, board=5); print(*sys.modules)"
    assert "onnxruntime" not in subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "nodes=10" in cli("analyze go --board 5 -p master").out


@pytest.mark.parametrize("nodes", [1, 5])
def test_it_takes_every_win_in_one_and_knows_it(nodes):
    games = connectgen.generate("hex", 150, board=5, swap=True, player=1, seed=1)
    (exact,), (rows,) = (
        connectgen.positions(games, label=label, extra=extra, batch_size=10**6)
        for label, extra in ((5, ["scores"]), (f"master:nodes={nodes}", []))
    )
    wins = exact["scores"] == WINNING
    can_win = wins.any(axis=1)
    assert can_win.sum() > 200
    assert (rows["value"][can_win] == 1).all()
    assert not (rows["policy"] * ~wins)[can_win].any()
