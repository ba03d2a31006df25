"""Skills, mixes and random streams."""

from collections import Counter
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from helpers import EVERY_VARIANT, VARIANTS, cells_in, cli, judging, moves_in, play, slow, versus
from referee import point_of, referee_for
from walks import can_lose

import connectgen
from connectgen.core.batch import concatenate
from connectgen.games.registry import make_rules
from connectgen.jit.scalar import HAS_AVX512, HAS_SSSE3
from connectgen.jit.simd.lanes import CAN_LOOK_UP
from connectgen.jobs.analyze import set_up
from connectgen.selfplay import skill_games

every_game = pytest.mark.parametrize("rules", EVERY_VARIANT)
SHORTCUTS = "--board 10 -p 5", "othello -p 1", "connect4 -p 1", "nineboard -p 1"
needs_avx512 = pytest.mark.skipif(not HAS_AVX512, reason="needs 64 lanes, to compare with 32")
needs_ssse3 = pytest.mark.skipif(not HAS_SSSE3, reason="needs an x86 processor")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("games", "processor", "features"),
    [
        *((games, "generic", "") for games in ("--board 10 -p shuffle", *SHORTCUTS)),
        pytest.param("--board 10 -p 5", "haswell", "+avx2", marks=needs_avx512),
        pytest.param("--board 10 -p 5", "core2", "+ssse3", marks=needs_ssse3),
    ],
)
def test_a_processor_with_fewer_instructions_plays_the_same_games(games, processor, features):
    line = f"generate {games} -n 500 --seed 7 -q -o - --format csv"
    plain = cli(line, env={"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": features})
    assert plain.out.count(";") == 500
    assert plain.out == cli(line).out


@every_game
def test_both_drivers_play_the_same_games(rules):
    for mix in (1, ["shuffle", "4:epsilon=0.2"] if rules.has_scorer else "1:epsilon=0.2"):
        fused, stepwise = (play(rules, 101, mix, opening=3, stepwise=way) for way in (False, True))
        assert moves_in(fused) == moves_in(stepwise)
        for column in ("result", "end", "margin", "opening"):
            np.testing.assert_equal(getattr(fused, column), getattr(stepwise, column))


@pytest.mark.parametrize(
    ("skill", "options"),
    [
        pytest.param(5, {}, marks=pytest.mark.bounds),
        pytest.param(
            1, {"board": "17x15", "connect": 9}, marks=[pytest.mark.bounds, pytest.mark.slow]
        ),
        pytest.param(1, {"game": "nineboard"}, marks=[pytest.mark.bounds, pytest.mark.slow]),
        slow(1, {"game": "nineboard", "when_full": "draw"}),
        slow(5, {"board": "17x15"}),
        slow(5, {"board": "3x7"}),
        slow(1, {"board": "3x32", "connect": 4}),
        slow(1, {"board": "16x8", "connect": 9, "gravity": True}),
        slow(1, {"board": "3x8", "connect": 4, "gravity": True}),
    ],
    ids=str,
)
def test_shortcuts_play_the_same_games_to_the_edges_of_what_they_take(skill, options):
    rules = make_rules(**options)
    if skill == 5 and not CAN_LOOK_UP:
        pytest.skip("the experts' shortcut needs SSSE3 or NEON")
    general_loops = dict.fromkeys(("_play_at_random", "_play_side_by_side"))  # switched off
    for opening in (0, 5, rules.cells // 2, rules.cells + 1):  # long ones leave double threats
        with mock.patch.multiple(skill_games, **general_loops):
            short = play(rules, 1001, skill, opening=opening)
        full = play(rules, 1001, skill, opening=opening, stepwise=True)
        for column in ("moves", "offsets", "result", "end", "margin"):
            np.testing.assert_equal(getattr(short, column), getattr(full, column))


@pytest.mark.slow
@pytest.mark.parametrize("player", ["shuffle", "alphabeta:depth=4", "mcts:sims=50", "perfect"])
def test_a_game_does_not_depend_on_the_ones_before_it(player):
    rules = make_rules(board="4x3", connect=3)
    singly = concatenate(play(rules, 1, player, start=number) for number in range(5, 12))
    assert moves_in(singly) == moves_in(play(rules, 12, player))[5:]


def test_neighbouring_seeds_share_no_games():
    first, second = ({*map(tuple, moves_in(play(make_rules(), 5000, 1, seed=s)))} for s in (7, 8))
    assert len(first | second) == 10_000


def test_mixes_are_uniform_and_independent():
    batch = play(VARIANTS["tictactoe"], 60_000, ["shuffle", "2:epsilon=0.5"])
    pairs = Counter(zip(batch.skill_x.tolist(), batch.skill_o.tolist(), strict=True))
    share = {0: 0.5} | dict.fromkeys(range(1, 6), 0.1)
    assert len(pairs) == 36
    for (x, o), count in pairs.items():
        assert count == pytest.approx(60_000 * share[x] * share[o], rel=0.15)


@pytest.mark.parametrize(
    ("player", "opening", "off_centre"), [(5, 1, 1), ("5:epsilon=0.25", 0, 0.25)]
)
def test_opening_and_epsilon_play_at_random(player, opening, off_centre):
    batch = play(make_rules(), 20_000, player, opening=opening)
    strays = (batch.moves[batch.offsets[:-1]] != 0x0404).mean()
    assert strays == pytest.approx(off_centre * 80 / 81, abs=0.01)


@pytest.mark.parametrize(
    ("options", "firsts"),
    [
        ({"board": 10}, {(4, 4), (4, 5), (5, 4), (5, 5)}),
        ({"board": "15x8"}, {(7, 3), (7, 4)}),
        ({"board": 32, "connect": 3}, {(15, 15), (15, 16), (16, 15), (16, 16)}),
        ({"board": 3, "connect": 3}, {(1, 1)}),
        ({"board": "7x6", "connect": 4, "gravity": True}, {(3, 5)}),
        ({"board": "12x4", "connect": 4, "gravity": True}, {(5, 3), (6, 3)}),
    ],
)
@pytest.mark.slow
def test_the_expert_opens_in_the_centre(options, firsts):
    assert {point_of(moves[0]) for moves in moves_in(play(make_rules(**options), 60))} == firsts


def winning_points(referee):
    points = [p for p, legal in zip(referee.points, referee.legal(), strict=False) if legal]
    return [point for point in points if referee.wins(point, referee.mover)]


def allows_a_win(referee, point):
    trial = referee_for(referee.rules)
    trial.stones = dict(referee.stones)
    trial.moves = list(referee.moves)
    trial.play(point)
    return bool(winning_points(trial))


@pytest.mark.parametrize(
    "rules",
    [
        *(rules for rules in VARIANTS.values() if "wins" in rules.own_planes),
        slow(make_rules(board="6x7", connect=3, gravity=True, exact=True)),
        slow(make_rules(board="22x4", connect=4)),
    ],
    ids=str,
)
def test_the_expert_takes_a_win_and_prevents_a_loss(rules):
    batch = play(rules, 40, [2, 5, 5], opening=4)
    wins = 0
    for game, moves in enumerate(moves_in(batch)):
        referee = referee_for(rules)
        for ply, point in enumerate(map(point_of, moves)):
            if ply >= 4 and (batch.skill_x, batch.skill_o)[ply & 1][game] == 5:
                if winning := winning_points(referee):
                    assert point in winning
                    wins += 1
                elif allows_a_win(referee, point):
                    others = [p for p in referee.points if referee.allows(p)]
                    assert all(allows_a_win(referee, other) for other in others)
            referee.play(point)
    assert wins


@pytest.mark.slow
@pytest.mark.parametrize("side", [0, 1])
def test_the_expert_cannot_lose_at_tictactoe_but_a_beginner_can(side):
    assert not can_lose("5", side)
    assert can_lose("1", side)


@pytest.mark.parametrize("skill", [2, 3, 4])
def test_middle_skills_keep_within_their_share_of_the_best(skill):
    rules = make_rules()
    with judging(skill, rules) as thinker:
        game = set_up(rules, "4,4 4,5 5,4 3,3", True)
        scores = thinker(game, 0, scores=True).scores
        chosen = {thinker(game, seed, scores=False).move for seed in range(600)}
    best = max(scores.values())
    worst = min(scores.values())
    assert chosen == {c for c in scores if scores[c] >= best - (5 - skill) / 4 * (best - worst)}


@pytest.mark.parametrize(
    ("moves", "answer"),
    [("D5 E5 F5 A9 E6 A1", "E4"), ("E5 D5 B8 F5 H8 E6", "E4")],
    ids=["captures", "escapes atari"],
)
def test_the_go_expert(moves, answer):
    rules = make_rules("go")
    with judging(5, rules) as thinker:
        move = thinker(set_up(rules, moves, True), 0, scores=False).move
    assert move == set_up(rules, answer, True).moves[0]


def test_go_experts_finish_by_passing_with_their_eyes_open():
    rules = make_rules("go")
    for cells in cells_in(rules, play(rules, 50)):
        assert cells[-2:] == [81, 81]
        assert len(cells) > 60


@pytest.mark.parametrize("game", ["connect", "connect4", "nineboard", "go", "othello"])
def test_each_skill_beats_the_one_below(game):
    for weaker, stronger in pairwise(range(1, 6)):
        pair = versus(make_rules(game), stronger, weaker, 1000, opening=2)
        assert pair.points / pair.games > 0.52


@pytest.mark.slow
def test_random_moves_are_uniform():
    batch = play(make_rules("go", board=3), 90_000, 1)
    counts = np.unique(batch.moves[batch.offsets[:-1]], return_counts=True)[1]
    assert counts == pytest.approx([10_000] * 9, rel=0.04)


@pytest.mark.slow
def test_where_longer_lines_do_not_win_a_score_counts_only_the_windows_that_can():
    line = "c8 a1 d8 c1 e8 o15 g8 m15 h8 a15"
    found = connectgen.analyze([line], game="gomoku", exact=True, player=5)
    assert connectgen.move_names("gomoku")[found["move"][0]] != "5,7"
    assert found["value"][0] < 0.5
    mirrored = "m8 o1 l8 m1 k8 a15 i8 c15 h8 o15", "h8 a15 g8 m15 e8 o15 d8 c1 c8 a1"
    scores = connectgen.analyze(mirrored, game="gomoku", exact=True, player=5)["scores"][:, :-1]
    own = found["scores"][0, :-1].reshape(15, 15)
    np.testing.assert_array_equal(scores.reshape(2, 15, 15), [own[:, ::-1], own])
