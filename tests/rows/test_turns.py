"""Rows of games whose turns have several steps, against plain rules and a plain minimax."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from helpers import batch_of, cli, cli_json, joined, load_rows, refusal, thorough

import connectgen
from connectgen.analysis.variety import variety
from connectgen.games.registry import make_rules

pytestmark = pytest.mark.slow


class Plain(NamedTuple):
    """A position. `mover` and the stones are +1 for X, and `result` is None until the end."""

    board: tuple
    mover: int = 1
    result: int | None = None


class Boxes:
    """Dots and Boxes, in which closing a box earns another move."""

    name = "boxes"
    start = Plain((0,) * 25)
    first_ply = 3

    def legal(self, board):
        return [cell for cell in range(1, 25, 2) if not board[cell]]

    def after(self, position, move):
        board = list(position.board)
        board[move] = position.mover
        mover = -position.mover
        for box in (6, 8, 16, 18):
            if not board[box] and all(board[box + step] for step in (-5, -1, 1, 5)):
                board[box] = position.mover
                mover = position.mover
        lead = sum(board[box] for box in (6, 8, 16, 18))
        return Plain(tuple(board), mover, None if self.legal(board) else int(np.sign(lead)))


class TwoStones:
    """Four in a row on 4x4, with one stone in the first turn and two in each later one."""

    name = "connect --board 4 --connect 4 --stones 2"
    start = Plain((0,) * 16)
    first_ply = 8
    grid = np.arange(16).reshape(4, 4)
    lines = np.array([*grid, *grid.T, grid.diagonal(), grid[::-1].diagonal()]).tolist()

    def legal(self, board):
        return [cell for cell in range(16) if not board[cell]]

    def after(self, position, move):
        board = list(position.board)
        board[move] = position.mover
        result = 0 if all(board) else None
        if any(all(board[cell] == position.mover for cell in line) for line in self.lines):
            result = position.mover
        ends_turn = np.count_nonzero(board) % 2
        return Plain(tuple(board), -position.mover if ends_turn else position.mover, result)


def rank(outcome):
    """Orders a mover's outcomes: the fastest win is best, and the slowest loss beats other ones."""
    value, plies = outcome
    return value, -value * plies


@cache
def outcomes(game, position):
    """By legal move, its value for the mover and the plies to the end, which are 0 in a draw."""
    found = {}
    for move in game.legal(position.board):
        child = game.after(position, move)
        if child.result is None:
            value, plies = max(outcomes(game, child).values(), key=rank)
            value *= child.mover * position.mover
        else:
            value = child.result * position.mover
            plies = 0
        found[move] = (value, plies + 1 if value else 0)
    return found


def lines_in(rules, path):
    table = connectgen.read(path)
    return [[rules.cell_of(move) for move in moves] for moves in table["moves"].to_pylist()]


def walk(game, line):
    positions = [game.start]
    for move in line:
        positions.append(game.after(positions[-1], move))
    return positions


def by_cell(rules, values, elsewhere):
    return [values.get(cell, elsewhere) for cell in range(rules.cells + 1)]


class Case(NamedTuple):
    game: object
    rules: object
    path: Path
    lines: list

    def export(self, options, output):
        cli(f"export {self.path} {options} --workers 1 -o {output}")


@pytest.fixture(scope="module", params=[Boxes, thorough(TwoStones)])
def case(request, tmp_path_factory):
    game = request.param()
    path = tmp_path_factory.mktemp("turns") / "games.parquet"
    cli(f"generate {game.name} -p 1 -n 12 --seed 3 -o {path}")
    rules = (
        make_rules("boxes") if game.name == "boxes" else make_rules(board=4, connect=4, stones=2)
    )
    return Case(game, rules, path, lines_in(rules, path))


def position_rows(case):
    """The rows that `export` must give for positions."""
    game = case.game
    rules = case.rules
    for number, line in enumerate(case.lines):
        positions = walk(game, line)
        for ply in range(game.first_ply, len(line)):
            here, there = positions[ply : ply + 2]
            done = there.result is not None
            same_side = there.mover == here.mover and not done
            next_mover = here.mover if same_side else -here.mover
            known = outcomes(game, here)
            top = max(map(rank, known.values()))
            best = [move for move in known if rank(known[move]) == top]
            outcome = positions[-1].result * here.mover
            yield {
                "board": np.multiply(here.board, here.mover),
                "legal": by_cell(rules, dict.fromkeys(known, True), False),
                "move": line[ply],
                "outcome": outcome,
                "game_id": number,
                "ply": ply,
                "side": here.mover < 0,
                "next_board": np.multiply(there.board, next_mover),
                "next_legal": by_cell(
                    rules, dict.fromkeys([] if done else game.legal(there.board), True), False
                ),
                "reward": outcome * done,
                "done": done,
                "same_side": same_side,
                "value": top[0],
                "policy": by_cell(rules, dict.fromkeys(best, 1 / len(best)), 0),
                "scores": by_cell(rules, {move: known[move][0] for move in known}, np.nan),
                "plies_left": by_cell(rules, {move: known[move][1] for move in known}, 0),
            }


def test_every_column_of_positions_agrees_with_minimax(case):
    options = f"--label perfect --with side,next,scores --min-ply {case.game.first_ply}"
    case.export(options, "rows.npz")
    rows = load_rows("rows.npz")
    wanted = list(position_rows(case))
    assert rows.keys() == wanted[0].keys()
    assert {row["same_side"] for row in wanted} == {True, False}
    for name, column in rows.items():
        expected = np.array([row[name] for row in wanted], float).reshape(column.shape)
        np.testing.assert_allclose(column, expected, rtol=1e-6, err_msg=name)


def test_planes_are_the_movers(case):
    case.export("--with planes,side", "rows.npz")
    rows = load_rows("rows.npz")
    own, opponent, _, x_to_move = rows["planes"].astype(int).swapaxes(0, 1)[:4]
    assert (own - opponent == rows["board"]).all()
    assert (x_to_move[:, 0, 0] == 1 - rows["side"]).all()


def test_tokens_name_each_mover_and_keep_x_positive(case):
    case.export("--as tokens --with board,side", "rows.npz")
    rows = load_rows("rows.npz")
    for line, sides, boards in zip(case.lines, rows["side"], rows["boards"], strict=True):
        positions = walk(case.game, line)
        assert sides[: len(line)].tolist() == [each.mover < 0 for each in positions[:-1]]
        shown = boards[: len(line)].reshape(len(line), -1).tolist()
        assert shown == [list(each.board) for each in positions[1:]]


def test_every_column_of_tasks_agrees_with_minimax(case):
    game = case.game
    rules = case.rules
    Path("t.txt").write_text("{side} {moves}")
    options = f"--as text --template t.txt --label perfect --min-ply {game.first_ply}"
    case.export(options, "tasks.jsonl")
    tasks = [json.loads(line) for line in Path("tasks.jsonl").read_text().splitlines()]
    assert len(tasks) == len(list(position_rows(case)))
    for task in tasks:
        line = case.lines[task["game_id"]][: task["ply"]]
        here = walk(game, line)[-1]
        known = {rules.move_name(move): each for move, each in outcomes(game, here).items()}
        value, plies = max(known.values(), key=rank)
        best = [name for name in known if known[name][0] == value]
        wrong = [known[name][1] for name in known if name not in best]
        depth = plies if value > 0 else max(wrong, default=0)
        end = walk(game, line + [rules.parse_move(name) for name in task["solution"]])[-1]
        assert task["prompt"] == f"{'O' if here.mover < 0 else 'X'} {rules.write_line(line)}"
        assert task["legal"] == list(known)
        assert task["best"] == best
        assert task["completion"] in best
        assert list(zip(task["values"], task["plies_left"], strict=True)) == list(known.values())
        assert task["chance"] == pytest.approx(len(best) / len(known))
        assert task["depth"] == (depth if wrong else 0)
        assert end.result == value * here.mover


def test_review_charges_each_loss_to_the_side_that_took_the_ply(case):
    cli(
        f"generate {case.game.name} --player-x 1 --player-o 1:epsilon=1 -n 12 --seed 4 -o g.parquet"
    )
    losses = {1: [], -1: []}
    for line in lines_in(case.rules, "g.parquet"):
        for here, move in list(zip(walk(case.game, line), line, strict=False))[
            case.game.first_ply :
        ]:
            known = outcomes(case.game, here)
            losses[here.mover].append(max(known.values())[0] - known[move][0])
    report = cli_json(f"review g.parquet -p perfect --min-ply {case.game.first_ply} --workers 1")
    found = [(each["moves"], each["mean_loss"]) for each in report["players"].values()]
    assert found == [(len(each), pytest.approx(np.mean(each))) for each in losses.values()]


def test_stats_after_a_line_scores_the_next_move_for_whoever_makes_it(case):
    line, ply, positions = next(
        (line, ply, positions)
        for line in case.lines
        for positions in [walk(case.game, line)]
        for ply in range(5, len(line))
        if positions[-1].result and positions[ply].mover != (-1) ** ply
    )
    report = cli_json(f"stats {case.path} --after '{case.rules.write_line(line[:ply])}'")
    assert report["next_moves"][0]["score"] == (positions[-1].result == positions[ply].mover)


def test_a_feature_table_is_refused(case):
    assert "plain connect games" in refusal(f"export {case.path} --as features -o f.csv")


# In Breakthrough, a picked piece is all that tells some positions apart.

SMALL = {"game": "breakthrough", "board": 6}


def breakthrough_games(*lines):
    Path("lines.txt").write_text("\n".join(lines))
    return "lines.txt --game breakthrough --board 6"


def tasks_of(games, options):
    cli(f"export {games} --as text {options} --workers 1 -o tasks.jsonl")
    return [json.loads(line) for line in Path("tasks.jsonl").read_text().splitlines()]


# X's pieces on b3 and e3 leave those on c2 and d2 the same two targets, on a symmetric board.
SAME_TARGETS = "b2b3 a5a4 e2e3 f5f4"


def test_positions_that_differ_only_in_the_picked_piece_are_both_kept():
    games = breakthrough_games(f"{SAME_TARGETS} c2c3", f"{SAME_TARGETS} d2c3")
    first, second = tasks_of(games, "--unique --min-ply 9")
    assert first["legal"] == second["legal"]
    assert first["prompt"] != second["prompt"]


def test_a_mirror_image_moves_the_picked_piece_in_the_prompt():
    games = breakthrough_games(f"{SAME_TARGETS} c2c3")
    tasks = tasks_of(games, "--unique --augment --min-ply 9")
    positions = [task["position"] for task in tasks]
    assert positions == [f"{SAME_TARGETS} c2", "e2e3 f5f4 b2b3 a5a4 d2"]
    assert [task["prompt"] for task in tasks] == connectgen.prompt(
        positions, question="What is the next move?", **SMALL
    )


def test_a_users_template_gets_the_picked_piece_with_the_board():
    Path("t.txt").write_text("{last}|{board}")
    tasks = tasks_of(breakthrough_games("b2b3 a5a4"), "--template t.txt")
    lasts, boards = zip(*(task["prompt"].split("|") for task in tasks), strict=True)
    assert lasts == ("none", "b2", "b2b3", "a5")
    assert ["b2" in board for board in boards] == [False, True, False, False]


def test_unique_rows_are_the_distinct_positions():
    def keys(**options):
        arguments = {"games": 200, "player": 1, "seed": 1, "max_ply": 6, "workers": 1}
        rows = joined(connectgen.positions(**SMALL, **arguments, extra=["planes"], **options))
        shown = rows["planes"][:, [0, 1, 3, 6]]  # the stones, the side, and the picked piece
        return [each.tobytes() for each in shown]

    assert keys(unique=True) == list(dict.fromkeys(keys()))


def test_a_split_shares_no_position_in_either_direction():
    cli("generate breakthrough --board 6 -p 1 -n 300 --seed 1 -o g.parquet")
    cli("export g.parquet --with planes --split 80,20 --workers 1 -o rows.npz")
    train, test = (
        load_rows(f"rows.{name}.npz")["planes"][:, [0, 1, 6]] for name in ("train", "test")
    )
    seen = {each.tobytes() for each in np.concatenate([train, train[..., ::-1]])}
    assert not seen & {each.tobytes() for each in test}


def test_variety_tells_picked_pieces_apart():
    rules = make_rules("breakthrough", board=6)
    games = [rules.parse_plies(move) for move in ("a2a3", "b2b3", "c2c3", "f2f3")]
    assert variety(rules, batch_of(rules, games)) == 3 / 4  # a2 and f2 are mirror images


def test_review_names_a_target_with_its_piece():
    cli("generate breakthrough --board 6 -p 1 -n 1 --seed 2 -o g.parquet")
    worst = cli_json("review g.parquet -p 5 --index 0")["worst"]
    found = {
        (each["side"], len(each["move"]), len(each["better"]), each["ply"] % 4) for each in worst
    }
    assert found and found <= {("X", 2, 2, 0), ("X", 4, 4, 1), ("O", 2, 2, 2), ("O", 4, 4, 3)}
