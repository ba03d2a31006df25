"""`train net`, and the files that it writes."""

import json
import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import VARIANTS, cli, cli_json, play, refusal, versus

from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.cells import hash_table
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.planes import LEGAL
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.replay import planes_at_plies
from connectgen.games.registry import make_rules
from connectgen.learning.net.final_match import match_mcts
from connectgen.learning.net.replay import ReplayChunk
from connectgen.learning.net.starts import draw_starts
from connectgen.players.identity import SHIPPED
from connectgen.players.model_file import Header
from connectgen.players.onnx_file import open_session

BRIEFLY = "--minutes 0.01 --seed 1 -j 1"


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def misere_network(torch):
    """Write `brief.onnx`, which has learned next to nothing. Gives what the command printed."""
    return cli(f"train net misere {BRIEFLY} -o brief.onnx").out


def header_in(path):
    metadata = open_session(Path(path)).get_modelmeta().custom_metadata_map
    return json.loads(metadata["connectgen"])


def score_at_misere(path):
    return versus(VARIANTS["misere"], f"master:nodes=1,path={path}", 1, 400).score


@pytest.mark.slow
def test_seconds_of_training_teach_an_outside_game_and_init_keeps_that(misere_network):
    # The fixture has done the compiling, so all of this time goes to learning.
    cli("train net misere --minutes 0.3 --seed 1 -j 1 -o a.onnx")
    assert score_at_misere("a.onnx") > 0.6
    cli(f"train net misere {BRIEFLY} --init a.onnx -o b.onnx")
    assert score_at_misere("b.onnx") > 0.6


@pytest.mark.slow
@pytest.mark.thorough
def test_seconds_of_training_teach_both_sides_a_game_of_several_steps(torch):
    cli(f"train net breakthrough --board 6 {BRIEFLY} -o compiled.onnx")
    cli("train net breakthrough --board 6 --minutes 0.4 --seed 1 -j 1 -o n.onnx")
    rules = VARIANTS["breakthrough"]
    policy = "master:nodes=1,path=n.onnx"
    as_x = play(rules, 200, player_x=policy, player_o=1, opening=4)
    as_o = play(rules, 200, player_x=1, player_o=policy, opening=4)
    assert min((as_x.result > 0).mean(), (as_o.result < 0).mean()) > 0.85


@pytest.mark.slow
def test_it_learns_from_recorded_games_alone(torch):
    cli("generate connect4 -p 5 -n 1500 --seed 1 -o g.csv")
    cli("train net --from g.csv --no-self-play --minutes 2 --seed 1 -j 1 -o n.onnx")
    assert versus(VARIANTS["connect4"], "master:nodes=1,path=n.onnx", 2, 200, opening=2).score > 0.6


@pytest.mark.slow
def test_a_game_with_no_scorer_is_scored_against_skill_1(misere_network):
    assert "against skill 1" in misere_network


@pytest.mark.slow
def test_it_ends_with_a_match_against_mcts(misere_network):
    assert re.search(r"32 nodes it scores \d+% against mcts:sims=\d+", misere_network)


@pytest.mark.slow
def test_the_match_tells_a_strong_network_from_mcts_at_about_equal_time():
    result = match_mcts(VARIANTS["hex"], SHIPPED / "hex.onnx", seconds=1, seed=1, workers=1)
    assert result.score > 0.55
    assert 0.2 < result.our_seconds / result.their_seconds < 5  # wide, for a busy machine


@pytest.mark.slow
def test_the_clock_leaves_out_compiling(torch, monkeypatch):
    from connectgen.jobs.train import NetRequest, net_trainer
    from connectgen.learning.net import trainer

    request = NetRequest(Stated("misere", {}), [], True, 0.01, None, None, 1)
    with net_trainer(request, Path("n.onnx"), False, 1) as training:
        compiled = trainer.seconds_compiling()
        time.sleep(1)  # longer than the whole run
        monkeypatch.setattr(trainer, "seconds_compiling", lambda: compiled + 1)
        assert training.progress < 1


@pytest.mark.slow
def test_the_file_is_calibrated(misere_network):
    assert len(header_in("brief.onnx")["calibration"]["stages"]) > 1


@pytest.mark.slow
def test_the_file_names_the_command_of_its_init_file_too(misere_network):
    cli(f"train net misere {BRIEFLY} --init brief.onnx -o b.onnx")
    assert header_in("b.onnx")["command"].count("train net misere") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "analyze connect4 -p master:path=brief.onnx",
        "train net connect4 --init brief.onnx -o c.onnx",
    ],
)
def test_the_file_is_refused_for_another_game(misere_network, line):
    assert "trained for misere" in refusal(line)


@pytest.mark.slow
def test_the_file_can_balance_openings(misere_network):
    line = "generate misere -p master:path=brief.onnx --opening 2 --balance -n 9 --no-output"
    assert cli_json(line)["balanced"]


@pytest.mark.slow
@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("is_read_back", [False, True])
def test_the_file_gives_what_the_network_does(torch, counts, is_read_back):
    from connectgen.learning.net.graph import from_onnx, to_onnx
    from connectgen.learning.net.tower import Tower

    torch.manual_seed(0)
    tower = Tower(planes=9, width=16, blocks=2, counts=counts)
    content = to_onnx(tower, Header("net", VARIANTS["go"]))
    Path("n.onnx").write_bytes(content)
    if is_read_back:
        tower = from_onnx(content, 9, counts)

    planes = (np.random.default_rng(0).random((20, 9, 4, 6)) < 0.4).astype(np.float32)
    bonus = np.array([2.5], np.float32)
    of_file = open_session(Path("n.onnx")).run(None, {"planes": planes, "bonus": bonus})
    with torch.no_grad():
        logits, value, _ = tower(torch.tensor(planes), torch.tensor(bonus))
    for found, expected in zip(of_file, (logits, value), strict=True):
        np.testing.assert_allclose(found, expected, atol=0.12)
        assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.97


@pytest.mark.slow
def test_a_network_gains_planes_with_no_change_to_its_answers(torch):
    from connectgen.learning.net.graph import from_onnx, to_onnx
    from connectgen.learning.net.tower import Tower

    content = to_onnx(Tower(6, 8, 1, False), Header("net", VARIANTS["connect4"]))
    planes = (torch.rand(5, 9, 4, 4) < 0.4).float()
    before = from_onnx(content, 6, False)(planes[:, :6], torch.zeros(1))
    after = from_onnx(content, 9, False)(planes, torch.zeros(1))
    torch.testing.assert_close(after, before)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [make_rules("hex", board=2), VARIANTS["go"], VARIANTS["boxes"]])
def test_starts_are_legal_and_unfinished_and_some_are_empty(rules):
    starts = draw_starts(rules, 100, np.random.default_rng(0))
    lines = [line.tolist() for line in np.split(starts.cells, starts.offsets[1:-1])]
    assert {0, 1, 2} <= set(map(len, lines))
    assert not any(Playthrough(rules, line).record["end"] for line in lines)


@pytest.mark.slow
def test_a_short_run_from_a_long_one_learns_at_the_long_ones_final_rate(torch):
    from connectgen.jobs.train import NetRequest, net_trainer

    request = NetRequest(Stated("hex", {}), [], True, 1, SHIPPED / "hex.onnx", None, 1)
    with net_trainer(request, Path("n.onnx"), False, 1) as training:
        assert training.progress < 0.5
        assert 0.99 < training.lifetime_progress < 1


@pytest.mark.slow
def test_the_return_is_cut_at_a_move_that_the_search_did_not_want():
    rules = VARIANTS["go"]
    games = play(rules, 20, "mcts:sims=50", targets=True)
    as_searched = ReplayChunk.of(rules, games).rows["value"]
    all_on_the_pass = np.full_like(games.targets.moves, hash_table(rules)[-1])
    overruled = replace(games, targets=games.targets._replace(moves=all_on_the_pass))
    is_stone = games.moves != all_on_the_pass[0]
    searched = games.targets.value[is_stone]
    assert abs(as_searched[is_stone] - searched).mean() > 0.05
    cut = ReplayChunk.of(rules, overruled).rows["value"]
    np.testing.assert_allclose(cut[is_stone], searched, atol=1e-6)


@pytest.mark.slow
def test_under_gravity_the_hints_show_whose_rows_a_line_needs():
    rules = VARIANTS["connect4"]
    games = Lines.of(rules, ["4 4 5 5"]).games
    (planes,) = planes_at_plies(rules, games, np.arange(1), np.array([4]), hints=True)
    hints = dict(zip(rules.teaching.hints, planes[-len(rules.teaching.hints) :], strict=True))
    assert hints["own rows"][:, 0].tolist() == [0, 1, 0, 1, 0, 1]  # from the top
    beside_the_pair = [0, 1, 1, 0, 0, 1, 1]
    assert hints["own lines two short"][-1].tolist() == beside_the_pair
    assert hints["opponent's lines two short"][-2].tolist() == beside_the_pair
    assert hints["opponent's lines on its rows"].any(axis=1).tolist() == [0, 0, 0, 0, 1, 0]


def turned_rows(name):
    """Return every row of some random games, several times, each time under a random symmetry."""
    chunk = ReplayChunk.of(VARIANTS[name], play(VARIANTS[name], 30, 1))
    random = np.random.default_rng(0)
    samples = [rows for _ in range(8) for rows in chunk.sample(3, random)]
    assert sum(len(rows["policy"]) for rows in samples) == 8 * len(chunk)
    return samples


def flat_plane(rows, plane):
    return rows["planes"][:, plane].reshape(len(rows["planes"]), -1).astype(int)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["go-oblong", "hex-oblong", "hex", "connect4", "boxes"])
def test_the_policy_turns_with_the_planes(name):
    for rows in turned_rows(name):
        assert (rows["policy"].sum(axis=1) == 1).all()
        assert (rows["policy"][:, :-1] <= flat_plane(rows, LEGAL)).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hex-oblong", "connect4", "boxes"])  # where stones stay
def test_the_owners_turn_with_the_planes(name):
    for rows in turned_rows(name):
        stones = flat_plane(rows, 0) - flat_plane(rows, 1)
        np.testing.assert_equal(rows["owners"][stones != 0], stones[stones != 0])


@pytest.mark.slow
def test_a_value_is_the_result_for_whoever_takes_the_ply():
    for rows in turned_rows("boxes"):  # whose turns vary in length
        own_boxes = rows["owners"][:, [6, 8, 16, 18]].sum(axis=1)
        np.testing.assert_equal(rows["value"], np.sign(own_boxes))


@pytest.mark.slow
def test_a_proven_value_is_the_target_whatever_the_result():
    rules = VARIANTS["connect4"]
    games = play(rules, 60, player_x="perfect", player_o=1, opening=16, targets=True)
    rows = ReplayChunk.of(rules, replace(games, result=np.zeros_like(games.result))).rows
    searched = games.targets.value[games.offsets[rows["game"]] + rows["ply"]]
    proven = abs(searched) == 1
    assert proven.any()
    np.testing.assert_allclose(rows["value"][proven], searched[proven], atol=1e-6)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("go --minutes 0", "--minutes"),
        ("", "give one GAME"),
        ("go hex", "give one GAME"),
        ("go --no-self-play", "--from"),
    ],
)
def test_what_cannot_be_trained_is_refused(line, cause):
    assert cause in refusal(f"train net {line} -o n.onnx")


def test_a_missing_extra_is_named():
    Path("sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    said = refusal("train net go -o n.onnx", env={"PYTHONPATH": str(Path.cwd())})
    assert "the torch extra" in said
