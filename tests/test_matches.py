"""Openings, the sequential test and names."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, cli_json, contents, manifest_of, names, refusal

import connectgen
from connectgen.analysis.sprt import Sprt, log_likelihood_ratio
from connectgen.games.spec import PASS_HASH

OPENINGS = "# as typed\nf5 d6\n\nF5F6e6\n  c4, c3 \n"


def starts(name, plies):
    return [moves[:plies] for moves in connectgen.read(name)["moves"].to_pylist()]


def test_games_take_the_openings_in_turn_and_a_match_plays_each_twice():
    Path("o.txt").write_text("\ufeff" + OPENINGS, newline="\r\n")
    Path("clean.txt").write_text("f5 d6\nf5 f6 e6\nc4 c3")
    cli("generate othello --openings o.txt -n 5 --start 1 --seed 1 -o g.parquet")
    cli("match othello -p 2:name=Two -p 3 --openings o.txt -n 8 -o m.parquet")
    games = connectgen.read("g.parquet")
    (a, b, c) = ([0x504, 0x305], [0x504, 0x505], [0x203, 0x202])
    assert starts("g.parquet", 2) == [b, c, a, b, c] and games["opening"].to_pylist() == [
        3,
        2,
        2,
        3,
        2,
    ]
    assert starts("m.parquet", 2) == [a, a, b, b, c, c, a, a]
    assert connectgen.read("m.parquet")["player_x"].to_pylist() == ["Two", "3"] * 4
    again = connectgen.generate("othello", 5, start=1, seed=1, openings="clean.txt")
    assert again == games and manifest_of(again) == manifest_of(games)
    cli("generate othello --openings o.txt -n 5 -o d/")
    Path("clean.txt").write_text("f5 d6 c3")
    assert "--openings" in refusal("generate othello --openings clean.txt -o d/ --resume")


def test_a_dataset_gives_its_first_plies():
    cli("generate connect4 -p 1 -n 9 --seed 1 -o g.csv")
    cli("generate connect4 --openings g.csv --opening 5 -n 9 -o h.parquet")
    assert starts("h.parquet", 5) == starts("g.csv", 5)
    assert "--opening N" in refusal("generate connect4 --openings g.csv --no-output")
    assert "cannot open" in refusal("generate --openings g.csv --opening 5 --no-output")
    Path("h.sgf").write_text("(;SZ[9]AB[cc][gg];W[ee];B[ce];W[aa])")
    cli("generate go --openings h.sgf --opening 1 -n 1 -o i.parquet")
    assert starts("i.parquet", 4) == [[0x202, PASS_HASH, 0x606, 0x404]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5\n\n5 5", "line 3: move 2, 5, is illegal"),
        ("5\nx", "line 2: 'x'"),
        ("14253", "line 1: the game is over"),
        ("\n", "no openings"),
    ],
)
def test_a_bad_opening_is_named_before_any_game(text, cause):
    Path("o.txt").write_text(text)
    assert cause in refusal("generate tictactoe --openings o.txt -o g.csv", 1) and names() == [
        "o.txt"
    ]


def test_the_ratio_is_that_of_fastchess():
    counts = np.array([223, 9863, 21279, 10037, 246])
    assert log_likelihood_ratio(counts, 0.5, 2.5) == pytest.approx(-3.07, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize(("elo", "wrong"), [(0, "H1"), (40, "H0")])
def test_the_error_rates_are_near_five_percent(elo, wrong):
    score, random, verdicts = 1 / (1 + 10 ** (-elo / 400)), np.random.default_rng(elo), Counter()
    for _ in range(600):
        test = Sprt(0, 40)
        while not test.verdict:
            results = random.choice([1, 0, -1], 201, p=[score - 0.15, 0.3, 0.85 - score])
            test.add(results, random.integers(2**63, size=201))
        verdicts[test.verdict] += 1
    assert 0.025 < verdicts[wrong] / 600 < 0.07


@pytest.mark.slow
def test_a_sequential_match_stops_at_one_game_for_any_workers():
    line = "match connect4 -p mcts:sims=100 -p 3 --opening 4 --seed 1 --sprt 0,50"
    one, two = (cli_json(f"{line} -j {n} -o {n}.csv") for n in (1, 2))
    assert (
        one["sprt"] == two["sprt"]
        and one["sprt"]["verdict"] == "H1"
        and contents()["1.csv"] == contents()["2.csv"]
    )
    games = cli_json("verify 2.csv")["games"]
    assert games == 2 * sum(one["sprt"]["pairs"])
    assert cli_json(f"{line} -n {games - 2}")["sprt"]["verdict"] is None
    assert "H0" in cli("match connect4 -p 1 -p 5 --sprt -5,50 --seed 1").out
    ours = connectgen.match(
        "connect4", ["mcts:sims=100", 3], 10_000, opening=4, seed=1, sprt=(0, 50)
    )
    assert ours | {"ms_per_move": None} == one | {"ms_per_move": None}
    for options in ("--sprt 5", "--sprt 5,0", "--sprt a,b", "--sprt 0,5 -p 3"):
        assert "--sprt" in refusal(f"match -p 1 -p 2 {options}")
