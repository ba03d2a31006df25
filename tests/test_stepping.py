"""`Env`, planes and `replay`, against OpenSpiel, sgfmill and the referees."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyspiel
import pytest
from helpers import ROOT, SAMPLES, VARIANTS, cli, cli_json, load_rows, refusal, slow
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import point_of, referee_for
from sgfmill import boards

import connectgen
from connectgen.games.registry import make_rules
from connectgen.games.spec import PASS_HASH
from connectgen.storage.datasets import Stated

seeds = st.integers(0, 2**32)


def env_of(rules, games, seed=1):
    return connectgen.Env(rules.game, games, seed=seed, **Stated.of(rules).options)


@pytest.mark.parametrize(
    ("game", "peer"),
    [("connect4", "connect_four"), ("othello", "othello"), ("tictactoe", "tic_tac_toe")],
)
@settings(max_examples=5)
@given(seed=seeds)
def test_env_agrees_with_openspiel_at_every_step(game, peer, seed):
    env, theirs = connectgen.Env(game, 4, seed=seed), pyspiel.load_game(peer)
    states, actions = [theirs.new_initial_state() for _ in range(4)], theirs.num_distinct_actions()
    for _ in range(80):
        for lane, state in enumerate(states):
            assert sorted(np.flatnonzero(env.legal[lane]) % actions) == state.legal_actions()
            assert (env.done[lane], env.result[lane]) == (state.is_terminal(), state.returns()[0])
            assert env.done[lane] or (env.side[lane], env.ply[lane]) == (
                state.current_player(),
                state.move_number(),
            )
        states = [theirs.new_initial_state() if state.is_terminal() else state for state in states]
        env.reset(env.done)
        env.step(cells := env.choose(1))
        for state, cell in zip(states, cells, strict=True):
            state.apply_action(cell % actions)


@settings(max_examples=5)
@given(seeds)
def test_env_agrees_with_sgfmill_at_every_step(seed):
    env, board = connectgen.Env("go", 1, seed=seed, board=5), boards.Board(5)
    while not env.done[0]:
        side, (cell,) = env.side[0], env.choose("3:epsilon=0.5")
        env.step([cell])
        if cell < 25:
            board.play(*divmod(int(cell), 5), "bw"[side])
        stones = [{None: 0, "bw"[side]: -1}.get(board.get(*divmod(n, 5)), 1) for n in range(25)]
        assert env.board.ravel().tolist() == stones
    assert env.result[0] == np.sign(board.area_score() - 7.5)


def planes_by_hand(referee):
    mover, rules, last = referee.mover, referee.rules, referee.moves[-1:]

    def plane(holds):
        return [bool(holds(point)) for point in referee.points]

    def liberties(point):
        chain = referee.region(referee.stones, point)[0]
        return len({at for stone in chain for at in referee.beside(stone)} - set(referee.stones))

    planes = [
        plane(lambda p, stone=stone: referee.stones.get(p) == stone) for stone in (mover, -mover)
    ]
    planes += [referee.legal()[:-1], plane(lambda p: mover == 1), plane(lambda p: [p] == last)]
    planes.append(plane(lambda p: last == [None]))
    if "wins" in rules.own_planes:
        planes += [
            plane(lambda p, s=s: p not in referee.stones and referee.wins(p, s))
            for s in (mover, -mover)
        ]
    elif rules.own_planes:
        planes += [
            plane(lambda p, n=n: p in referee.stones and min(liberties(p), 3) == n)
            for n in (1, 2, 3)
        ]
    return np.reshape(planes, (-1, rules.rows, rules.columns))


@pytest.mark.bounds
@pytest.mark.parametrize(
    "rules",
    [
        *(
            rules if name in ("connect4", "go", "othello") else slow(rules)
            for name, rules in VARIANTS.items()
        ),
        slow(make_rules(board=8, connect=4)),
        slow(make_rules(board=12, connect=4, exact=True)),
        slow(make_rules("go", board=9)),
    ],
    ids=str,
)
def test_planes_are_the_referees(rules):
    env = env_of(rules, 2)
    referees = [referee_for(rules) for _ in range(2)]
    while not env.done.all():
        planes, cells, live = env.planes, env.choose(1), np.flatnonzero(~env.done)
        env.step(cells)
        for lane in live:
            np.testing.assert_equal(planes[lane], planes_by_hand(referees[lane]))
            referees[lane].play(point_of(rules.hash_of(cells[lane])))
    assert planes.dtype == np.uint8


def test_an_illegal_move_changes_nothing_and_returned_arrays_stay():
    env = connectgen.Env("connect4", 3)
    names = ("board", "legal", "planes", "side", "ply", "done", "result")
    before = [getattr(env, name) for name in names]
    copies = [array.copy() for array in before]
    for cells, cause in (
        ([38, 38, 0], "game 2: under gravity"),
        ([38, -1, 38], "off the 7x6"),
        ([38, 2**40, 38], "off the 7x6"),
        ([38, 42, 38], "no pass"),
        ([38, 38], "each of the 3 games"),
        ([38.5, 38, 38], "whole number"),
    ):
        with pytest.raises(connectgen.UsageError, match=cause):
            env.step(cells)
    np.testing.assert_equal([getattr(env, name) for name in names], copies)
    env.step(env.choose("mcts:sims=20"))
    env.reset(np.array([False, True, False]))
    assert env.ply.tolist() == [1, 0, 1]
    np.testing.assert_equal(before, copies)


def test_replay_counts_the_legal_moves_of_ragged_and_padded_rows():
    ragged = [[4, 0, 4, 1], [0, 3, 1, 4, 2], [], [0, 3, 1, 4, 2, 5], [99], [9]]
    padded = np.array([row + [-1] * (6 - len(row)) for row in ragged])
    for rows in (ragged, padded, pa.array(ragged)):
        assert {k: v.tolist() for k, v in connectgen.replay(rows, game="tictactoe").items()} == {
            "plies": [4, 5, 0, 6, 1, 1],
            "legal_plies": [2, 5, 0, 5, 0, 0],
            "done": [False, True, False, True, False, False],
            "result": [0, 1, 0, 1, 0, 0],
        }
    with pytest.raises(connectgen.UsageError, match="rows of whole numbers"):
        connectgen.replay([1, 2, 3])


def test_othello_gpt_tokens_and_boards():
    cli("generate othello -p 1 -n 200 --seed 1 -o g.parquet")
    for name in ("t.npz", "t.parquet"):
        cli(f"export g.parquet --as tokens --vocab othello-gpt --with board -o {name}")
    rows, table = load_rows("t.npz"), pq.read_table("t.parquet")
    cells = [cell for cell in range(64) if cell not in (27, 28, 35, 36)]
    assert rows["tokens"].shape == (200, 60) and set(rows["tokens"][:, 0]) == {20, 27, 34, 41}
    games = connectgen.read("g.parquet")["moves"].to_pylist()
    shortest = sorted(range(200), key=lambda game: np.count_nonzero(rows["tokens"][game]))
    for game in [*shortest[:3], *[n for n in range(200) if PASS_HASH in games[n]][:3]]:
        referee, tokens, seen = referee_for(VARIANTS["othello"]), [], []
        for point in map(point_of, games[game]):
            referee.play(point)
            if point:
                tokens.append(1 + cells.index(point[1] * 8 + point[0]))
                seen.append(np.reshape(referee.board(), (8, 8)).tolist())
        assert rows["tokens"][game].tolist() == tokens + [0] * (60 - len(tokens))
        assert rows["boards"][game, : len(seen)].tolist() == seen == table["boards"][game].as_py()
        assert table["tokens"][game].as_py() == tokens
    checked = connectgen.replay(rows["tokens"], game="othello", vocab="othello-gpt")
    assert checked["done"].all() and (checked["legal_plies"] == checked["plies"]).all()
    assert (checked["result"] == rows["result"]).all()
    assert connectgen.replay([[20, 61], [1]], game="othello", vocab="othello-gpt")[
        "legal_plies"
    ].tolist() == [1, 0]


@pytest.mark.slow
def test_othello_refuses_by_name():
    assert "may not pass" in refusal("analyze othello --notation --moves 'f5d6 pass'")
    assert "flips no disc" in refusal("analyze othello --notation --moves a1")
    assert "--vocab" in refusal(
        f"export {SAMPLES}/clean.csv --game tictactoe --as tokens --vocab othello-gpt -o t.npz"
    )
    assert cli_json("analyze othello --board 4 -p perfect")["value"] == -1


@pytest.mark.slow
def test_the_worked_example_is_shown_and_played():
    cli("generate misere -n 9 -o g.csv")
    assert "Ply" in cli("show g.csv").out and cli_json("analyze misere -p perfect")["value"] == 0
    assert "O wins. Score" in cli("play misere -p human", stdin="0,0\n1,1\n0,1\n2,1\n0,2\n").out
    assert "O plays" in cli("play misere", stdin="1,1\n").out
    assert "no scorer" in refusal("generate misere -p 5 --no-output")
    listing = (ROOT / "docs/code.md").read_text()
    assert all(
        (ROOT / "tests/games/misere" / name).read_text() in listing
        for name in ("spec.py", "rules.py")
    )
