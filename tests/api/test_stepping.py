"""`Env` and planes, against OpenSpiel, sgfmill and the referees."""

import copy

import numpy as np
import pyspiel
import pytest
from helpers import VARIANTS, slow
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import point_of, referee_for, small_board
from sgfmill import boards

import connectgen
from connectgen.datasets.reading.stated import Stated
from connectgen.games.registry import make_rules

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
    elif rules.game == "ultimate":
        planes += [
            plane(lambda p, s=s: referee.won.get(small_board(p)) == s) for s in (mover, -mover)
        ]
    elif rules.game == "breakthrough":
        planes.append(plane(lambda p: p == referee.picked))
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


def test_the_side_stays_when_a_turn_goes_on():
    env = connectgen.Env("boxes")
    sides = []
    for line in (1, 5, 7, 11):  # the fourth closes a box
        env.step([line])
        sides.append(int(env.side[0]))
    assert sides == [1, 0, 1, 1]


def test_a_deep_copy_steps_by_itself():
    env = connectgen.Env("tictactoe")
    env.step(env.choose(1))
    twin = copy.deepcopy(env)
    twin.step(twin.choose(1))
    assert (env.legal.sum(), twin.legal.sum()) == (8, 7)
