"""`master`, its learner, and the solver of Othello's leads."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import VARIANTS, cli, joined, manifest_of, refusal, thorough, versus

import connectgen
from connectgen.games.registry import PRESETS, make_rules
from connectgen.players.identity import SHIPPED
from connectgen.players.master.player import expertise_for
from connectgen.players.spec import parse_player

GAMES = [
    pytest.param("othello", marks=pytest.mark.bounds),
    pytest.param("gomoku", marks=pytest.mark.bounds),
    *("connect4", "nineboard", "ultimate"),
]
LEADS = {"game": "othello", "player": "perfect:margin=true,nodes=1e10"}


def published(data, name):
    """Each problem's line, and the leads of the moves that it lists."""
    lines = (data / "othello" / name).read_text().strip().splitlines()
    return lines, [re.findall(r"(\w\d):([-+]\d+)", line.lower()) for line in lines]


def test_every_lead_of_the_first_fforum_problems(data):
    lines, answers = published(data, "fforum-1-19.obf")
    found = connectgen.analyze(lines, **LEADS)
    names = connectgen.move_names("othello")
    assert len(lines) == 19
    for scores, legal, value, leads in zip(
        found["scores"], found["legal"], found["value"], answers, strict=True
    ):
        ours = {names[cell]: scores[cell] for cell in np.flatnonzero(legal)}
        assert ours == {move: int(lead) for move, lead in leads}
        assert value == np.sign(int(leads[0][1]))


@pytest.mark.slow
@pytest.mark.thorough
def test_the_best_leads_of_fforum_40_to_44(data):
    """Played out by both sides, which takes one exact lead a move, and not all."""
    lines, answers = published(data, "fforum-40-59.obf")
    env = connectgen.Env("othello", 5)
    names = connectgen.move_names("othello")
    env.load(lines[:5])
    signs = 1 - 2 * env.side
    while not env.done.all():
        env.step(cells := env.choose(LEADS["player"]))
        if lines:
            for cell, leads in zip(cells, answers, strict=False):
                assert dict(leads)[names[cell]] == leads[0][1]
            lines = []
    discs = env.board.reshape(5, -1) * ((1 - 2 * env.side) * signs)[:, None]
    leads = discs.sum(axis=1) + np.sign(discs.sum(axis=1)) * (discs == 0).sum(axis=1)
    assert leads.tolist() == [int(each[0][1]) for each in answers[:5]]


@pytest.mark.slow
@pytest.mark.bounds
@pytest.mark.parametrize(("board", "ply"), [(8, 51), (4, 0)])
def test_leads_have_the_plain_solvers_signs(board, ply):
    ask = {"game": "othello", "board": board, "games": 40, "player": 1, "seed": 1, "min_ply": ply}
    plain, leads = (
        joined(connectgen.positions(**ask, label=label, extra=["scores"]))["scores"]
        for label in ("perfect", LEADS["player"])
    )
    np.testing.assert_equal(plain, np.sign(leads))


@pytest.mark.slow
def test_plain_perfect_points_to_the_faster_solver():
    assert "perfect:margin=true" in refusal("analyze othello -p perfect:nodes=1000", 1)
    assert "for plain othello" in refusal("analyze connect4 -p perfect:margin=true")


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_it_beats_the_expert_with_the_same_games_on_any_workers(game):
    ask = {"player": "master:nodes=300", "opening": 4, "seed": 1}
    one, two = (connectgen.generate(game, 60, workers=j, targets=j > 1, **ask) for j in (1, 2))
    assert one["moves"] == two["moves"]
    assert len({*map(tuple, one["moves"].to_pylist())}) > 50
    assert manifest_of(one)["runs"][0]["players_x"] == [
        str(parse_player("master:nodes=300", PRESETS[game]))
    ]
    assert versus(PRESETS[game], "master:nodes=1000", 5, 100, opening=2).score > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("game", ["othello", "gomoku"])
@pytest.mark.thorough
def test_a_seed_gives_the_same_games_on_a_plain_processor(game):
    line = f"generate {game} -p master:nodes=2000,temperature=1 -n 30 --seed 1 -o - --format txt"
    games = cli(line).out
    assert games == cli(line, env={"NUMBA_CPU_NAME": "generic"}).out
    assert len(set(games.splitlines())) > 25


@pytest.mark.slow
@pytest.mark.parametrize(("game", "ply"), [("othello", 50), ("connect4", 18)])
def test_what_it_calls_proven_is_so(game, ply):
    ask = {"game": game, "games": 150, "player": 4, "opening": 4, "seed": 1, "min_ply": ply}
    ours, exact = (
        joined(connectgen.positions(**ask, label=label, extra=["scores"]))
        for label in ("master:nodes=3000", "perfect")
    )
    for name in ("value", "scores"):
        proven = abs(ours[name]) == 1
        assert proven.sum() > 200
        assert (ours[name] == exact[name])[proven].all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        make_rules(board=9),
        thorough(make_rules(board="12x9", exact=True)),
        thorough(VARIANTS["nineboard"]),
        VARIANTS["ultimate"],
    ],
    ids=str,
)
@pytest.mark.thorough
def test_a_proven_win_is_won_against_a_stronger_search(rules):
    options = (
        {"board": (rules.columns, rules.rows), "exact": rules.exact} if rules.line_length else {}
    )
    options["opening"] = 35 if rules.game == "ultimate" else 6  # so that X is sometimes far ahead
    players = {"player_x": "master:nodes=300", "player_o": "master:nodes=10000"}
    games = connectgen.generate(rules.game, 150, targets=True, seed=1, **players, **options)
    rows = joined(connectgen.positions(games, label="recorded"))
    lost = (rows["value"] == -1) & (rows["ply"] % 2 == 0)
    won = (rows["value"] == 1) & (rows["ply"] % 2 == 0)
    assert won.sum() > 10
    assert (rows["outcome"][won] == 1).all()
    assert (rows["outcome"][lost] == -1).all()


@pytest.mark.slow
def test_training_learns_and_a_seed_gives_one_file():
    for workers in (1, 2):
        cli(f"train patterns connect4 -n 3000 --nodes 30 --seed 1 -j {workers} -o {workers}.npz")
    cli("train patterns connect4 -n 1 --seed 1 -o 0.npz")
    assert Path("1.npz").read_bytes() == Path("2.npz").read_bytes()
    trained, blank = (f"master:nodes=30,path={name}.npz" for name in (1, 0))
    assert versus(VARIANTS["connect4"], trained, blank, 300, opening=2).score > 0.65


def test_weights_that_do_not_fit_are_refused_by_name():
    Path("cut.npz").write_bytes((SHIPPED / "othello.npz").read_bytes()[:5000])
    assert "cut.npz" in refusal("analyze othello -p master:path=cut.npz", 1)
    assert "five.npz" in refusal(f"analyze othello -p master:path={SHIPPED}/five.npz", None)
    assert "train net" in refusal("analyze othello --board 6 -p master")
    assert "perfect" in refusal("analyze tictactoe -p master")


def test_the_shipped_weights_are_small_and_name_their_commands():
    files = sorted(SHIPPED.glob("*.npz"))
    assert len(files) == 5
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 6_000_000
    for game in ("go", "hex"):
        assert f"connectgen train net {game} ".encode() in (SHIPPED / f"{game}.onnx").read_bytes()
    for path in files:
        course = expertise_for(PRESETS[path.stem.replace("five", "gomoku")]).course
        made = f"-n {course.games} --nodes {course.nodes} --seed 1"
        assert re.search(f"connectgen train patterns .* {made}", str(np.load(path)["connectgen"]))


@pytest.mark.slow
@pytest.mark.parametrize("key", ["edition", "weights"])
def test_a_folder_of_another_master_is_not_resumed(key):
    cli("generate othello -p master:nodes=10 -n 2 --seed 1 -o d/")
    manifest = Path("d/_manifest.json")
    manifest.write_text(re.sub(rf"{key}=\w+", f"{key}=0", manifest.read_text()))
    assert f"{key}=0" in refusal("generate othello -p master:nodes=10 -n 4 -o d/ --resume")


@pytest.mark.slow
def test_weights_with_no_calibration_open_and_play_the_same_moves():
    with np.load(SHIPPED / "connect4.npz") as stored:
        header = json.loads(str(stored["connectgen"]))
        del header["calibration"]
        np.savez("plain.npz", weights=stored["weights"], connectgen=json.dumps(header))
    ask = {"opening": 6, "seed": 1, "targets": True}
    new, old = (
        connectgen.generate("connect4", 30, player=f"master:nodes=300{path}", **ask)
        for path in ("", ",path=plain.npz")
    )
    assert new["moves"] == old["moves"]
    assert new["value"] != old["value"]
