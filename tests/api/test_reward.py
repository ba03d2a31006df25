from importlib import import_module

import pytest

import connectgen

COLUMNS = [*"1234567"]


def paid(completion, legal=COLUMNS, best="4"):
    return connectgen.reward([completion], legal=[legal], best=[[best]])[0]


def test_only_what_follows_the_thinking_counts():
    assert paid(r"<think>\boxed{4}, no</think>3") == 0


def test_every_games_names_are_read():
    assert paid("d3.", ["d3", "c4"], "d3") == paid("I play D3!", ["d3", "c4"], "d3") == 1
    assert paid("(4, 4)", ["4,4", "4,5"], "4,4") == paid("Pass.", ["A1", "pass"], "pass") == 1
    assert paid("d3 or h8", ["d3", "c4"], "d3") == paid("4,4 4,5", ["4,4", "4,5"], "4,4") == -1


def test_answers_and_grades_take_the_columns_as_datasets_gives_them():
    rows = import_module("datasets").Dataset.from_dict(
        {
            "legal": [["A1", "B2", "C3", "pass"]] * 5,
            "best": [["A1"], ["B2"], ["B2"], ["B2"], ["A1", "C3"]],
            "values": [[1, 0, -1, None]] * 5,
            "depth": [1, 1, 3, 3, 3],
        }
    )
    said, columns = ["**a1**", "B2.", "D4", "Hmm.", "pass"], {n: rows[n] for n in rows.column_names}
    assert connectgen.answer(said, legal=rows["legal"]) == ["A1", "B2", None, None, "pass"]
    assert connectgen.graded_reward(said, **columns) == [1, 0.5, -1, -1, 0]
    marks = connectgen.grade(said, **columns)
    shares = [marks[key] for key in ("right", "illegal", "unanswered", "chance", "best_fixed")]
    assert shares == pytest.approx([0.4, 0.2, 0.2, 0.3, 0.6])
    assert marks["interval"] == pytest.approx((0.1176, 0.7693), abs=1e-4)
    assert {depth: each["right"] for depth, each in marks["by_depth"].items()} == {1: 1, 3: 0}


def test_a_prompt_is_made_of_a_board_too_and_never_of_a_finished_game():
    by_moves, by_board = connectgen.prompt(["15", "X---O---- X"], game="tictactoe")
    assert by_moves == by_board and "are: 2 3 4 6 7 8 9\n" in by_moves
    assert connectgen.prompt("111111", game="connect4", template="{moves}: {legal}") == [
        "1 1 1 1 1 1: 2 3 4 5 6 7"
    ]
    with pytest.raises(connectgen.UsageError, match="the game is over"):
        connectgen.prompt("14253", game="tictactoe")
