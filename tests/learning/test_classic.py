"""`train`."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import TICTACTOE, VARIANTS, batch_of, cli, names, refusal, versus
from walks import can_lose

from connectgen import DataError
from connectgen.learning.classic.imitation import examples_of_table, gather_examples
from connectgen.learning.classic.qlearning import Method, QLearner
from connectgen.storage.formats.feature_table import read_feature_table
from connectgen.storage.reading.stated import Stated


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.slow
def test_the_default_qtable_cannot_lose(seed):
    curve = cli(f"train qtable --seed {seed} -o q.npz").out
    assert "470,000" in curve and not can_lose("qtable:path=q.npz", 0)
    assert not can_lose("qtable:path=q.npz", 1)
    assert can_lose("qtable:path=q.npz,mode=worst", 1)


@pytest.mark.slow
@pytest.mark.bounds
def test_practice_teaches_both_sides():
    learner = QLearner(TICTACTOE, Method(0.5, 0.5, "reply", "best", "worst"))
    *_, first = learner.practise(2000, 0.5, seed=1)
    *_, last = learner.practise(2000, 0, seed=1)
    assert last.x_wins > first.x_wins > first.o_wins


@pytest.mark.bounds
@pytest.mark.parametrize("rule", ["reply", "original"])
def test_the_update_rules_by_hand(rule):
    learner = QLearner(TICTACTOE, Method(0.5, 0.5, rule, "random", "best"))
    game = batch_of(TICTACTOE, [[0, 3, 1, 4, 8, 5]])
    game.result[0] = -1
    learner.study(game)
    before_last = 1 + 3 + 2 * 27 + 2 * 81
    x, o = learner.model().arrays["tables"]
    assert o[before_last + 6561, 5] == -0.5
    # X's last move let O win. Only the default rule lets X's table see that.
    assert x[before_last, 8] == (-0.125 if rule == "reply" else 0)
    assert o[before_last, 8] == (0 if rule == "reply" else -0.125)


def test_qtable_learns_from_games_and_continues_from_a_model():
    cli("generate tictactoe -p 1 -n 50k --seed 1 -o g.csv")
    cli("train qtable --from g.csv -o a.npz")
    assert versus(TICTACTOE, "qtable:path=a.npz", 1, 2000).losses < 20
    cli("train qtable --init a.npz --epsilons '' --rounds 0 -o b.npz")
    assert Path("a.npz").read_bytes() == Path("b.npz").read_bytes()
    assert "cannot fit" in refusal("train qtable connect4 -o c.npz")
    assert "c.npz" not in str(names())


def accuracy_and_baseline(line):
    said = cli(f"train mlp {line} --seed 1 -o m.npz").out
    return map(float, re.findall(r"([\d.]+)%", said)[:2])


@pytest.mark.parametrize("opening", [0, 2])
@pytest.mark.slow
def test_an_mlp_from_expert_games_rarely_loses_at_tictactoe(opening):
    cli(f"generate tictactoe -p 5 -n 3000 --opening {opening} --seed 1 -o g.csv")
    accuracy, baseline = accuracy_and_baseline("g.csv")
    assert accuracy > baseline + 10
    assert versus(TICTACTOE, "mlp:path=m.npz", 1, 4000).losses < 0.02 * 4000


@pytest.mark.slow
def test_an_mlp_from_expert_games_beats_a_beginner_at_connect_four():
    cli("generate connect4 -p 5 -n 1000 --seed 1 -o g.csv")
    cli("train mlp g.csv --seed 1 --epochs 3 -o m.npz")
    assert versus(VARIANTS["connect4"], "mlp:path=m.npz", 1, 2000).points > 0.9 * 2000


@pytest.mark.slow
def test_an_mlp_from_random_games_picks_up_no_habits():
    cli("generate connect4 -p 1 -n 200 --seed 1 -o g.csv")
    cli("train mlp g.csv --epochs 1 -o m.npz")
    assert not np.load("m.npz")["habits"].any()


@pytest.mark.slow
def test_an_mlp_imitates_go():
    cli("generate go --board 5 -n 300 --seed 1 -o g.csv")
    accuracy, baseline = accuracy_and_baseline("g.csv --epochs 10")
    assert accuracy > 2 * baseline
    assert versus(VARIANTS["go"], "mlp:path=m.npz", 1, 400).points > 0.6 * 400


def test_the_human_tables_are_read_as_they_are(data):
    paths = sorted((data / "tictactoe-human").glob("*.csv"))
    for path in paths:
        table = read_feature_table(path, 10**6)
        stones = np.count_nonzero(table.played, axis=1)
        goes_on = np.flatnonzero(np.diff(stones) == 1)
        goes_on = goes_on[stones[goes_on] > 0]
        made = abs(table.played[goes_on + 1] - table.played[goes_on]).argmax(axis=1)
        assert examples_of_table(table, TICTACTOE)[0]["move"].tolist() == made.tolist()
    assert "under 1,000" in cli(f"train mlp {' '.join(map(str, paths))} --epochs 5 -o m.npz").err


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: "\ufeffMy table\r\n" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.upper().replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", ") + "," * 128 + "\n",
    ],
)
def test_a_feature_table_teaches_what_its_games_do(edit):
    cli("generate connect4 -p 2 --opening 3 -n 20 --seed 1 -o g.csv -q")
    cli("export g.csv --as features -o f.csv")
    Path("f.csv").write_text(edit(Path("f.csv").read_text()), newline="")

    def lessons(name):
        _, examples = gather_examples([name], Stated(), 10**6, 0, 1)
        return sorted(
            zip(*(part.tolist() for part in (*examples.view, examples.move)), strict=True)
        )

    assert lessons("f.csv") == lessons("g.csv")


@pytest.mark.parametrize("value", ["", "NaN", "7", "0.5"])
def test_a_bad_cell_in_a_feature_table_is_named(value):
    header = ["win", *(f"{n}_{kind}" for kind in ("played", "threat", "win") for n in range(1, 10))]
    Path("f.csv").write_text(f"{','.join(header)},next_move\n0,1,{value}{',0' * 25},5\n")
    with pytest.raises(DataError, match="data row 1: 2_played"):
        read_feature_table(Path("f.csv"), 10**6)
