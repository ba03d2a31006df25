"""The sequential test."""

from collections import Counter

import numpy as np
import pytest
from helpers import cli, cli_json, contents, fixed_net, refusal, warnings_in

import connectgen
from connectgen.analysis.sprt import Sprt, log_likelihood_ratio


def test_the_ratio_is_that_of_fastchess():
    counts = np.array([223, 9863, 21279, 10037, 246])
    assert log_likelihood_ratio(counts, 0.5, 2.5) == pytest.approx(-3.07, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize(("elo", "wrong"), [(0, "H1"), (40, "H0")])
def test_the_error_rates_are_near_five_percent(elo, wrong):
    score = 1 / (1 + 10 ** (-elo / 400))
    random = np.random.default_rng(elo)
    verdicts = Counter()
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
    assert one["sprt"] == two["sprt"]
    assert one["sprt"]["verdict"] == "H1"
    assert contents()["1.csv"] == contents()["2.csv"]
    games = cli_json("verify 2.csv")["games"]
    assert games == 2 * sum(one["sprt"]["pairs"])
    assert cli_json(f"{line} -n {games - 2}")["sprt"]["verdict"] is None
    assert "H0" in cli("match connect4 -p 1 -p 5 --sprt -5,50 --seed 1").out
    ours = connectgen.match(
        "connect4", ["mcts:sims=100", 3], 10_000, opening=4, seed=1, sprt=(0, 50)
    )
    assert ours | {"ms_per_move": None} == one | {"ms_per_move": None}


@pytest.mark.parametrize("options", ["--sprt 5", "--sprt 5,0", "--sprt a,b", "--sprt 0,5 -p 3"])
def test_an_impossible_test_is_refused(options):
    assert "--sprt" in refusal(f"match -p 1 -p 2 {options}")


def test_the_sequential_test_counts_distinct_pairs_and_stops_when_they_run_out(caplog):
    for seed in range(4):
        report = connectgen.match(
            "connect4", map(fixed_net, (seed, 9)), 1000, opening=0, sprt=(0, 20)
        )
        (pair,) = report["pairs"]
        said = warnings_in(caplog)
        assert report["sprt"]["verdict"] is None
        assert sum(report["sprt"]["pairs"]) == 1
        assert pair["wins"] + pair["draws"] + pair["losses"] == 202
        assert "no verdict" in said
        assert "opening" in said
        assert "noise=1" in said
        assert max(report["ratings"].values()) < 150  # two games show no more than that


def test_a_verdict_claims_only_what_was_shown():
    line = "match connect4 --opening 4 --seed 1 --sprt 0,20"
    assert "if it has one, is less than 20 Elo" in cli(f"{line} -p 3 -p 5").out
    assert "is more than 0 Elo" in cli(f"{line} -p 5 -p 3").out
