"""Results, variety and labels are what they claim to be."""

import json
import re
import subprocess
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import SAMPLES, cli, cli_json, joined, moves_in, names, play, refusal
from pins import STORED
from referee import point_of, referee_for

import connectgen
from connectgen.analysis.statistics import interval
from connectgen.games.cells import symmetries
from connectgen.games.registry import make_rules
from connectgen.games.spec import PASS_HASH
from connectgen.jobs.analyze import PlayerThread, set_up
from connectgen.players.spec import parse_player


def gnu_go_verdicts(gnugo, table):
    """For each game, whether GNU Go names the other winner, and whether it sees dead stones."""
    rules, lines = make_rules("go"), []
    for moves in table["moves"].to_pylist():
        lines += ["boardsize 9", "clear_board", "komi 7.5"]
        lines += [
            f"play {'bw'[n & 1]} {rules.move_name(rules.cell_of(m))}" for n, m in enumerate(moves)
        ]
        lines += ["1 final_score", "2 final_status_list dead"]
    command = [gnugo, "--mode", "gtp", "--chinese-rules"]
    out = subprocess.check_output(command, input="\n".join(lines), text=True)
    winners = [1 if colour == "B" else -1 for colour in re.findall(r"=1 (\w)", out)]
    return np.not_equal(winners, table["result"]), [
        bool(dead) for dead in re.findall(r"=2 (.*)", out)
    ]


@pytest.mark.slow
def test_go_skills_capture_dead_groups_before_the_count(gnugo):
    reversed_, dead = gnu_go_verdicts(gnugo, connectgen.generate("go", 60, seed=1))
    assert len(dead) == 60 and not reversed_.any() and sum(dead) <= 3
    reversed_, dead = gnu_go_verdicts(
        gnugo, connectgen.generate("go", 20, seed=1, player="5:cleanup=false")
    )
    assert reversed_[3] and sum(dead) > 3


@pytest.mark.parametrize("skill", [2, 3, 4, 5])
def test_cleaned_up_games_equal_the_old_ones_up_to_the_first_pass(skill):
    new, old = (
        moves_in(play(make_rules("go"), 200, f"{skill}:cleanup={on}")) for on in ("true", "false")
    )
    assert new != old
    for ours, theirs in zip(new, old, strict=True):
        assert ours[: theirs.index(PASS_HASH)] == theirs[: theirs.index(PASS_HASH)]


@pytest.mark.parametrize("game", ["connect4", "nineboard", "othello"])
def test_variety_is_the_share_of_distinct_positions_halfway(game):
    rules = make_rules(game)
    made = cli_json(f"generate {game} -n 300 --opening 2 --seed 1 -o g.csv")
    forms = set()
    for moves in connectgen.read("g.csv")["moves"].to_pylist():
        referee = referee_for(rules)
        for move in moves[: int(made["mean_plies"] / 2)]:
            referee.play(point_of(move))
        forms.add(min(tuple(np.take(referee.board(), way[:-1])) for way in symmetries(rules)))
    assert made["variety"] == cli_json("stats g.csv")["variety"] == len(forms) / 300
    Path("g.csv.manifest").unlink()
    assert cli_json("stats g.csv")["variety"] is None


def test_little_variety_is_named_with_a_cure_that_works():
    done = cli("generate go --seed 1 -n 2000 -o g.parquet --json")
    report = json.loads(done.out)
    assert report["distinct"] > 1800 and report["variety"] < 0.5 and "--opening 4" in done.err
    assert "--opening 4" in cli("stats g.parquet").err
    assert "Warning" not in cli("generate go --seed 1 -n 2000 --opening 4 --no-output").err


def test_variety_looks_at_the_first_ten_thousand_games_wherever_they_are_written():
    line = "generate connect4 -p 4 --seed 1"
    runs = ("-n 10k --no-output", "-n 60k --no-output", "-n 20k -o d/ --part-size 3000")
    assert len({cli_json(f"{line} {run}")["variety"] for run in runs}) == 1


def test_a_match_counts_a_repeated_game_once():
    done = cli("match connect4 -p 5 -p alphabeta:depth=4 -n 200 --seed 1 -o m.parquet --json")
    (pair,), games = json.loads(done.out)["pairs"], connectgen.read("m.parquet").to_pylist()
    points = {
        (tuple(game["moves"]), game["player_x"]): (1 + game["result"] * (-1) ** game["game_id"]) / 2
        for game in games
    }
    assert pair["distinct"] == len(points) == 76 and "76 of the 200" in done.err
    assert pair["interval"] == pytest.approx(interval(76 * pair["score"], 76))


def first_plies(source, **options):
    rows = joined(connectgen.positions(source, **options))
    return {
        int(game): int(rows["ply"][rows["game_id"] == game].min()) for game in set(rows["game_id"])
    }


@pytest.mark.parametrize("released", [False, True])
def test_openings_travel_with_their_rows(released):
    cli("generate tictactoe -n 30 --opening 4 --seed 1 -o a.parquet")
    cli("generate tictactoe -n 30 --seed 2 -o b.parquet")
    cli("convert a.parquet b.parquet -o m.parquet")
    table = pq.read_table(STORED / "merged.parquet" if released else "m.parquet")
    right = {game: 4 if game < 30 else 0 for game in range(60)}
    pq.write_table(table.sort_by([("game_id", "descending")]), "sorted.parquet")
    pq.write_table(table.slice(25), "cut.parquet")
    assert first_plies("sorted.parquet") == right
    assert first_plies("cut.parquet") == {game: right[game] for game in range(25, 60)}
    cli("convert sorted.parquet --unique -o unique.parquet")
    assert connectgen.read("unique.parquet")["opening"][0].as_py() == 0
    assert "drops the opening" in cli("convert sorted.parquet -o sorted.csv").err
    assert set(first_plies("sorted.csv").values()) == {4}  # no random ply becomes a label
    if not released:
        table.to_pandas().sample(frac=1, random_state=1).to_parquet("pandas.parquet")
        assert first_plies("pandas.parquet", game="tictactoe") == right


@pytest.mark.parametrize("games", [3, 1000, 10_000])
def test_shards_of_self_play_are_even(games):
    options = {"game": "connect4", "games": games, "max_ply": 0, "seed": 1}
    shares = [
        [int(n) for rows in connectgen.positions(**options, shard=(k, 4)) for n in rows["game_id"]]
        for k in (1, 2, 3, 4)
    ]
    assert sorted(chain(*shares)) == list(range(games)) and np.ptp([*map(len, shares)]) <= 1


def test_a_line_of_pons_sets_is_refused_and_the_batch_goes_on():
    line = "analyze connect4 -p 5 --notation --moves - --json"
    first, second, third = map(
        json.loads, cli(line, 1, stdin="32164625 11\n4 4\n44\n").out.splitlines()
    )
    assert "run-together" in first["error"] and "line 1" in first["error"] and second == third


@pytest.mark.parametrize(
    ("record", "cause"), [("55:65535,65535,65534;", "O won"), ("55:0;", "stop")]
)
def test_sgf_never_gets_an_invented_result(record, cause):
    Path("g.csv").write_text(record)
    assert cause in refusal("convert g.csv --game go -o g.sgf", 1) and names() == ["g.csv"]


def test_the_originals_ai_flag_is_kept():
    report = json.loads((SAMPLES / "original.json").read_text()) | {"skillOEngineAIML": True}
    Path("a.json").write_text(json.dumps(report))
    cli("convert a.json -o b.parquet")
    cli("convert b.parquet -o c.json")
    again = json.loads(Path("c.json").read_text())
    assert (again["skillOEngineAIML"], again["skillXEngineAIML"]) == (True, False)


def test_a_label_with_no_value_says_so():
    cli("generate tictactoe -n 3 -o g.csv")
    Path("mine.py").write_text("def p(board, legal): return legal")
    assert (
        "`value` is 0" in cli("export g.csv --as positions --label python:fn=mine.p -o r.npz").err
    )


def test_verify_recognises_the_habits_of_the_originals_generator():
    cli("generate --board 5 --connect 4 -p 1 -n 50 -o g.csv")
    Path("g.csv.manifest").unlink()
    assert "try --board 5x5" in cli("verify g.csv --board 4 --connect 4", 1).err
    drawn = cli(f"verify {SAMPLES}/bad-last-cell-win-as-draw.csv --game tictactoe", 1)
    assert "win on the last cell as a draw" in drawn.err
    assert "original" not in cli(f"verify {SAMPLES}/bad-occupied-cell.csv --game tictactoe", 1).err


@pytest.mark.parametrize("player", ["1", "3:epsilon=0.9"])
def test_one_position_and_seed_give_one_answer(player):
    game = set_up(make_rules("go"), "D4 E5", True)
    with PlayerThread(parse_player(player), game.rules) as thinker:
        for seed in range(5):
            assert len({thinker.judge(game, seed, False).move for _ in range(5)}) == 1
