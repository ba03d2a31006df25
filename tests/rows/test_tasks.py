"""Rows for language models, the filters and the reward."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import VARIANTS, cli, contents, joined, refusal, slow

import connectgen
from connectgen.datasets.reading.stated import Stated, rules_words


def tasks(arguments, kind="text"):
    cli(f"export g.parquet --as {kind} {arguments} -o t.jsonl --force")
    return [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    "rules",
    [rules if name in ("connect4", "othello") else slow(rules) for name, rules in VARIANTS.items()],
    ids=str,
)
def test_every_position_reads_back_to_the_board_in_its_prompt(rules):
    cli(f"generate {' '.join(rules_words(rules))} -p 1 -n 12 --seed 1 -o g.parquet")
    Path("t.txt").write_text("{board}@{side}@{legal}@{moves}")
    rows = tasks("--augment --template t.txt")
    usual = tasks("--augment") if rules.summary() else rows
    env = connectgen.Env(rules.game, len(rows), **Stated.of(rules).options)
    env.load([row["position"] for row in rows])
    names = np.array(connectgen.move_names(rules.game, **Stated.of(rules).options))
    for row, full, stones, side, legal in zip(
        rows, usual, env.board, env.side, env.legal, strict=True
    ):
        board, mover, moves, line = row["prompt"].split("@")
        grid = [each for each in board.splitlines() if each and "choose" not in each]
        drawn = [each.replace("|", "").split() for each in grid[-rules.rows :]]
        marks = [[{"X": 1, "O": -1}.get(m, 0) for m in each[-rules.columns :]] for each in drawn]
        assert marks == (stones * (1 - 2 * side)).tolist()
        assert mover == "XO"[side]
        assert sorted(names[legal]) == sorted(row["legal"])
        assert moves.split() == row["legal"]
        assert row["completion"] in row["legal"]
        assert line == row["position"]
        assert board in full["prompt"]
        assert rules.summary() in full["prompt"]
        is_open = (
            "an empty cell alone" in full["prompt"] and legal[:-1].sum() == (stones == 0).sum()
        )
        assert f"moves are: {moves}\n" in full["prompt"] or is_open or not rules.summary()
    if rules.summary():
        lines, options = [row["position"] for row in usual], Stated.of(rules).options
        written = connectgen.prompt(
            lines, game=rules.game, question="What is the next move?", **options
        )
        assert written == [row["prompt"] for row in usual]


@pytest.mark.parametrize("kind", ["text", "chat"])
def test_every_output_holds_the_same_rows(kind):
    cli("generate tictactoe -p 1 -n 300 --opening 1 --seed 1 -o g.parquet")
    arguments = "--label perfect --unique --shuffle"
    rows = tasks(arguments, kind)
    cli(f"export g.parquet --as {kind} {arguments} -o t.parquet")
    cli(f"export g.parquet --as {kind} {arguments} -o t/ -j 2")
    cli("stats t --card t/README.md")
    assert rows == pq.read_table("t.parquet").to_pylist()
    assert rows == pq.read_table("t/part-00000.parquet").to_pylist()
    assert " ".join(rows[0]) == (
        "prompt completion position legal best values plies_left solution chance depth game_id ply"
    )
    assert re.search(r"`best` .* the right answers \| exact", Path("t/README.md").read_text())
    if kind == "chat":
        assert [(m["role"], [*m]) for m in rows[0]["prompt"] + rows[0]["completion"]] == [
            (role, ["role", "content"]) for role in ("user", "assistant")
        ]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    for reward in (connectgen.reward, connectgen.graded_reward):
        assert set(reward(columns["completion"], **columns)) == {1}
    firsts = [
        row["completion"] in (row["best"][0], [{"role": "assistant", "content": row["best"][0]}])
        for row in rows
        if row["best"][2:]
    ]
    assert np.mean(firsts) < 0.45  # ties are not broken toward the first cell


@pytest.mark.slow
@pytest.mark.parametrize("choice", ["--decisive", "--only-move", "--win-in 5", "--win-in 1"])
def test_the_right_answers_are_bitbullys(choice):
    bitbully = pytest.importorskip("bitbully")
    cli("generate connect4 -p 3 --opening 4 -n 12k --seed 1 -o g.parquet")
    rows, agent = tasks(f"--label perfect --min-ply 24 --unique {choice}"), bitbully.BitBully()
    assert len(rows) >= 1000
    for row in rows[:1000]:
        columns = [int(move) - 1 for move in row["position"].split()]
        scores = dict(sorted(agent.score_all_moves(bitbully.Board(columns)).items()))
        top, fastest = max(scores.values()), choice.startswith("--win-in")
        best = [
            str(c + 1)
            for c, s in scores.items()
            if (s == top if fastest else np.sign(s) == np.sign(top))
        ]
        assert row["best"] == best
        assert row["values"] == np.sign([*scores.values()]).tolist()
        left = {
            c: 2 * (22 - abs(s)) - len(columns) - (len(columns) + (s > 0)) % 2
            for c, s in scores.items()
        }
        depth = (
            left[max(scores, key=scores.get)]
            if top > 0
            else max(left[c] for c in scores if scores[c] < 0)
        )
        assert row["depth"] == depth
        assert row["chance"] == len(best) / len(scores)
        assert len(row["solution"]) == (depth if top > 0 else 42 - len(columns))
        for move in row["solution"][:-1]:  # each keeps the exact score
            found = agent.score_all_moves(bitbully.Board(columns))
            assert found[int(move) - 1] == max(found.values())
            columns = [*columns, int(move) - 1]
        columns = columns[: len(row["position"].split())]
        if fastest:  # a score is 22 less the winner's pieces at the end
            assert top > 0
            assert 2 * (22 - top - len(columns) // 2) - 1 == int(choice[-1])
        else:
            assert len(best) < len(scores)
            assert len(best) == 1 or choice == "--decisive"


def test_the_filters_keep_just_the_rows_that_they_say_and_add_no_column():
    ask = {"game": "tictactoe", "games": 400, "player": 1, "seed": 1, "label": "perfect"}
    every = joined(connectgen.positions(**ask, extra=["scores"]))
    right = every["scores"] == every["value"][:, None]
    moves, soonest = every["legal"].sum(1), np.where(right, every["plies_left"], 99).min(1)
    fastest = right & (every["plies_left"] == soonest[:, None])
    for choice, kept in (
        ({"decisive": True}, right.sum(1) < moves),
        ({"only_move": True}, (right.sum(1) == 1) & (moves > 1)),
        ({"win_in": 3}, (every["value"] == 1) & (soonest == 3) & (fastest.sum(1) < moves)),
        ({"max_chance": 0.3}, right.sum(1) <= 0.3 * moves),
        ({"depth": (None, 1)}, (right.sum(1) == moves) | ((every["value"] == 1) & (soonest == 1))),
    ):
        rows = joined(connectgen.positions(**ask, **choice))
        assert 0 < kept.sum() < len(kept)
        assert rows.keys() == every.keys() - {"scores", "plies_left"}
        np.testing.assert_equal(rows, {name: every[name][kept] for name in rows})


def test_a_templates_other_text_stays_text():
    cli("generate tictactoe -n 1 -o g.parquet")
    text = 'é "{0}" {board.__class__} %s \\boxed{} {{side}}\t\x01\n{bord} {moves}'
    Path("t.txt").write_text("\ufeff" + text, newline="\r\n")
    assert tasks("--template t.txt")[0]["prompt"] == text.replace("{side}", "X").replace(
        "{moves}", ""
    )
    assert (
        "{0} stays as it is" in cli("export g.parquet --as chat --template t.txt -o c.parquet").err
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--as text --decisive", "need a --label"),
        ("--as text --label 5 --win-in 3", "needs --label perfect"),
        ("--as text --label mcts --depth 3:", "knows how long"),
        ("--as text --label perfect --depth 5:3", "MIN:MAX"),
        ("--as text --label perfect --max-chance 30", "at most 1"),
        ("--as chat --template none.txt", "cannot read the template"),
        ("--as chat --template g.csv", "shows no position"),
        ("--as chat --with planes", "does not apply"),
        ("--as tokens", "go to .npz"),
    ],
)
def test_what_cannot_be_made_is_refused(arguments, cause):
    cli("generate tictactoe -n 1 -o g.csv")
    before = contents()
    assert cause in refusal(f"export g.csv {arguments} -o t.jsonl")
    assert contents() == before


def test_each_go_prompt_has_its_own_games_komi():
    Path("g.sgf").write_text("(;SZ[5]KM[0.5];B[aa])(;SZ[5]KM[6.5];B[bb];W[])")
    cli("convert g.sgf -o g.parquet")
    komis = [re.search(r"komi of ([\d.]+)", row["prompt"])[1] for row in tasks("")]
    assert komis == ["0.5", "6.5", "6.5"]


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        (" D3\n", 1),
        ("c4", 0),
        ("a1", -1),
        ("", -1),
        ("c4 d3", -1),
        ("The move is d3", 1),
        ("<answer>c4</answer> or rather <answer> d3 </answer>.", 1),
        ("<answer>d3</answer> \\boxed{c4}", 0),
        ("<answer>\\boxed{d3}</answer>", 1),
        ("<answer>c4, d3</answer>", -1),
        ("\\boxed{3, 4}", 1),
        ([{"role": "assistant", "content": "d3"}], 1),
        pytest.param("<answer>\\boxed{" * 100_000, -1, id="endless marks"),
    ],
)
def test_the_reward(completion, expected):
    moves = {"legal": [["c4", "d3", "3,4"]], "best": [["d3", "3,4"]], "prompts": ["ignored"]}
    assert connectgen.reward([completion], **moves) == [expected]


@cache
def minimax(line):
    """Of tic-tac-toe, by move: 10 less the plies to a win, the negative for a loss, or 0."""
    triples = "123", "456", "789", "147", "258", "369", "159", "357"
    scores = {}
    for move in sorted({*"123456789"} - {*line}):
        mine = {*(line + move)[len(line) % 2 :: 2]}
        if any({*triple} <= mine for triple in triples):
            scores[move] = 9
        else:
            reply = max(minimax(line + move).values(), default=0)
            scores[move] = -reply + np.sign(reply)
    return scores


def test_depth_and_solution_are_a_plain_minimaxs():
    cli("generate tictactoe -p 1 -n 200 --seed 1 -o g.parquet")
    rows = tasks("--label perfect --unique --augment --min-ply 2")
    for row in rows:
        scores = minimax(line := row["position"].replace(" ", ""))
        top, wrong = max(scores.values()), [s for m, s in scores.items() if m not in row["best"]]
        assert row["depth"] == (0 if not wrong else 10 - top if top > 0 else 10 + max(wrong))
        assert row["solution"][0] == row["completion"]
        for move in row["solution"]:
            assert minimax(line)[move] == max(minimax(line).values())
            line += move
        assert len(row["solution"]) == (10 - abs(top) if top else 9 - row["ply"])
    assert {row["depth"] for row in rows} >= {0, 1, 2, 3, 4, 5}
    said = cli("export g.parquet --as text --label perfect --depth 3:4 -o few.jsonl").err
    few = [json.loads(line) for line in Path("few.jsonl").read_text().splitlines()]
    assert {row["depth"] for row in few} == {3, 4}
    assert f"right in {np.mean([row['chance'] for row in few]):.1%}" in said


@pytest.mark.slow
def test_leads_have_a_solution_that_reaches_them_and_no_depth():
    cli("generate othello -p 1 -n 20 --seed 1 -o g.parquet")
    rows = tasks("--label perfect:margin=true --min-ply 52")
    Path("s.txt").write_text("\n".join(" ".join([r["position"], *r["solution"]]) for r in rows))
    margins = connectgen.read("s.txt", game="othello")["margin"].to_pylist()
    assert margins == [max(row["values"]) * (1 - 2 * (row["ply"] % 2)) for row in rows]
    assert "depth" not in rows[0]
    assert "chance" in rows[0]
