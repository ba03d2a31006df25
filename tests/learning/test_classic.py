"""`train qtable` and `train mlp`."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import TICTACTOE, VARIANTS, batch_of, cli, names, refusal, versus
from walks import can_lose

from connectgen import DataError
from connectgen.datasets.formats.feature_table import read_feature_table
from connectgen.datasets.reading.stated import Stated
from connectgen.learning.classic.imitation import examples_of_table, gather_examples
from connectgen.learning.classic.qlearning import Method, QLearner


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.slow
def test_the_default_qtable_cannot_lose(seed):
    cli(f"train qtable --seed {seed} -o q.npz")
    assert not can_lose("qtable:path=q.npz", 0)
    assert not can_lose("qtable:path=q.npz", 1)
    assert can_lose("qtable:path=q.npz,mode=worst", 1)  # so the walk does find losses


def test_the_schedule_is_each_stage_and_then_the_rounds():
    curve = cli("train qtable --epsilons 0.5,0.2 --stage-rounds 10 --rounds 7 -o q.npz").out
    points = [line.split()[:2] for line in curve.splitlines()[-3:]]
    assert points == [["10", "0.5"], ["20", "0.2"], ["27", "0.0"]]


@pytest.mark.slow
@pytest.mark.bounds
def test_practice_teaches_x_to_win_and_o_to_lose_if_those_are_their_modes():
    learner = QLearner(TICTACTOE, Method(0.5, 0.5, "reply", "best", "worst"))
    _, greedy = learner.practise([(2000, 0.5), (2000, 0.0)], seed=1)
    assert greedy.x_wins > 0.8 * 2000  # random play gives 58%


def board_number(x_cells, o_cells):
    """Return a board's row in a table, in which each cell is a digit in base 3."""
    return sum(3**cell for cell in x_cells) + sum(2 * 3**cell for cell in o_cells)


@pytest.mark.bounds
@pytest.mark.parametrize(("rule", "in_x", "in_o"), [("reply", -0.125, 0), ("original", 0, -0.125)])
def test_the_update_rules_by_hand(rule, in_x, in_o):
    learner = QLearner(TICTACTOE, Method(0.5, 0.5, rule, "random", "best"))
    game = batch_of(TICTACTOE, [[0, 3, 1, 4, 8, 5]])
    game.result[0] = -1
    learner.study(game)
    x_table, o_table = learner.model.arrays["tables"]
    assert o_table[board_number([0, 1, 8], [3, 4]), 5] == -0.5
    # X's last move let O win. Only the default rule lets X's table see that.
    before_blunder = board_number([0, 1], [3, 4])
    assert x_table[before_blunder, 8] == in_x
    assert o_table[before_blunder, 8] == in_o


def test_a_qtable_learns_from_recorded_games():
    cli("generate tictactoe -p 1 -n 50k --seed 1 -o g.csv")
    cli("train qtable --from g.csv -o a.npz")
    assert versus(TICTACTOE, "qtable:path=a.npz", 1, 2000).losses < 20


def test_init_starts_from_the_tables_of_a_model():
    cli("train qtable --epsilons '' --rounds 100 -o a.npz")
    cli("train qtable --init a.npz --epsilons '' --rounds 0 -o b.npz")
    assert Path("a.npz").read_bytes() == Path("b.npz").read_bytes()


def test_a_board_too_large_for_a_table_is_refused_and_leaves_no_file():
    assert "cannot fit" in refusal("train qtable connect4 -o c.npz")
    assert names() == []


def accuracy_and_baseline(line):
    """Train `m.npz`, and return the two percentages that the command prints."""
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
    assert paths
    for path in paths:
        table = read_feature_table(path, 10**6)
        stones = np.count_nonzero(table.played, axis=1)
        goes_on = np.flatnonzero(np.diff(stones) == 1)
        goes_on = goes_on[stones[goes_on] > 0]
        made = abs(table.played[goes_on + 1] - table.played[goes_on]).argmax(axis=1)
        rows, _ = examples_of_table(table, TICTACTOE)
        assert rows["move"].tolist() == made.tolist()


def test_few_rows_get_a_warning():
    cli("generate tictactoe -p 1 -n 20 --seed 1 -o g.csv")
    assert "under 1,000" in cli("train mlp g.csv --epochs 1 -o m.npz").err


def sorted_examples(name):
    examples = gather_examples([name], Stated(), max_rows=10**6, seed=0, workers=1)
    columns = [column.tolist() for column in (*examples.view, examples.move)]
    return sorted(zip(*columns, strict=True))


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: "\ufeffMy table\r\n" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.upper().replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", ") + "," * 128 + "\n",
    ],
    ids=["as-written", "title-and-blank-lines", "semicolons", "tabs", "spaces-and-an-empty-row"],
)
def test_a_feature_table_teaches_what_its_games_do(edit):
    cli("generate connect4 -p 2 --opening 3 -n 20 --seed 1 -o g.csv -q")
    cli("export g.csv --as features -o f.csv")
    Path("f.csv").write_text(edit(Path("f.csv").read_text()), newline="")
    assert sorted_examples("f.csv") == sorted_examples("g.csv")


@pytest.mark.parametrize("value", ["", "NaN", "7", "0.5"])
def test_a_bad_cell_in_a_feature_table_is_named(value):
    header = ["win", *(f"{n}_{kind}" for kind in ("played", "threat", "win") for n in range(1, 10))]
    Path("f.csv").write_text(f"{','.join(header)},next_move\n0,1,{value}{',0' * 25},5\n")
    with pytest.raises(DataError, match="data row 1: 2_played"):
        read_feature_table(Path("f.csv"), 10**6)
