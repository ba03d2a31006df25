"""The Gymnasium environments, and `Env.step` with a mask."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import slow, thorough

import connectgen
from connectgen.games.registry import PRESETS

CONNECT4 = "connectgen.gym:connect4-v0"


def test_step_moves_only_the_masked_games():
    env = connectgen.Env("tictactoe", 3)
    env.step([4, 99, 0], np.array([True, False, True]))
    with pytest.raises(connectgen.UsageError, match="game 2"):
        env.step([0, 0, 0], np.array([False, True, True]))
    assert env.ply.tolist() == [1, 0, 1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", [g if g in ("connect4", "othello") else slow(g) for g in PRESETS])
def test_check_env_passes_and_a_seed_repeats_an_episode(game):
    env = gymnasium.make(f"connectgen.gym:{game}-v0", opponent=1)
    check_env(env.unwrapped)

    def episode(seed):
        (planes, info), ended, seen = env.reset(seed=seed), False, []
        while not ended:
            assert (info["action_mask"] == env.unwrapped.action_masks()).all()
            planes, reward, ended, _, info = env.step(info["action_mask"].argmax())
            seen.append((planes.tobytes(), reward))
        return seen

    assert episode(1) == episode(1) != episode(2)


@pytest.mark.parametrize("side", ["X", "O"])
def test_rewards_are_the_agents_own_and_an_illegal_action_loses(side):
    env = gymnasium.make("connectgen.gym:tictactoe-v0", opponent=5, side=side, render_mode="ansi")
    rewards = set()
    for seed in range(30):
        (planes, info), ended = env.reset(seed=seed), False
        assert planes[3].all() == (side == "X") and planes[1].sum() == env.render().count("X")
        while not ended:
            _, reward, ended, _, info = env.step(env.action_space.sample(info["action_mask"]))
        rewards.add(reward)
    assert -1 in rewards and 1 not in rewards
    env.reset(seed=1)
    env.step(action := env.unwrapped.action_masks().argmax())
    assert env.step(action)[1:3] == (-1, True)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_form_restarts_each_game_by_itself(mode):
    def run(seed):
        games = gymnasium.make_vec(CONNECT4, 200, opponent="shuffle", autoreset_mode=mode)
        (planes, info), results, ended = games.reset(seed=seed), [], np.zeros(200, bool)
        assert games.single_action_space.n == 7 and 50 < planes[:, 3, 0, 0].sum() < 150
        for _ in range(60):
            playing = ~ended | (mode == "SameStep")
            open_columns = ~planes[:, :2, 0].any(axis=1)
            assert (info["action_mask"] == open_columns)[playing].all()
            before = planes[:, 0].sum(axis=(1, 2))
            planes, rewards, ended, _, info = games.step(open_columns.argmax(axis=1))
            own = planes[:, 0].sum(axis=(1, 2))
            assert (own == before + 1)[playing & ~ended].all() and not rewards[~ended].any()
            assert not own[ended if mode == "SameStep" else ~playing].any()
            results += rewards[ended].tolist()
        return results

    results = run(1)
    assert results == run(1) and len(results) > 800 and {1, -1} <= set(results)


def test_bad_settings_are_refused_at_once():
    for options, cause in (({"side": "Z"}, "side is"), ({"opponent": "nobody"}, "unknown player")):
        with pytest.raises(connectgen.UsageError, match=cause):
            gymnasium.make(CONNECT4, **options)
    assert gymnasium.make(CONNECT4, board="9x5", opponent=1).action_space.n == 9


def test_the_default_opponent_gives_a_fixed_agent_varied_episodes():
    def distinct(**options):
        env, finals = gymnasium.make("connectgen.gym:connect4-v0", **options), set()
        env.reset(seed=1)
        for _ in range(200):
            planes, ended = env.reset()[0], False
            while not ended:
                planes, _, ended, _, _ = env.step(env.action_masks().argmax())
            finals.add(planes.tobytes())
        return len(finals)

    assert distinct() > 190 and distinct(opening=0) < 50


@pytest.mark.parametrize("side", [0, 1, "x", "O"])
def test_every_observation_is_the_agents_and_no_mask_is_empty(side):
    games = gymnasium.make_vec("connectgen.gym:tictactoe-v0", 50, opponent=1, side=side)
    planes, info = games.reset(seed=list(range(50)))
    wins = 0
    for _ in range(12):
        assert (planes[:, 3] == (side in (0, "x"))).all() and info["action_mask"].any(axis=1).all()
        planes, rewards, _, _, info = games.step(info["action_mask"].argmax(axis=1))
        won = planes[rewards > 0]
        assert ((won[:, 0] & won[:, 4]).sum(axis=(1, 2)) == 1).all()  # its own last move
        wins += len(won)
    assert wins


def test_arguments_are_taken_as_gymnasium_documents_them():
    games = gymnasium.make_vec("connectgen.gym:tictactoe-v0", 2, side="X", render_mode="ansi")
    games.reset(seed=[1, None])
    games.step(np.array([4, 4]))
    planes, _ = games.reset(options={"reset_mask": [True, False]})
    assert planes[:, 0].sum(axis=(1, 2)).tolist() == [0, 1]
    assert ["X" in text for text in games.render()] == [False, True]
    with pytest.raises(connectgen.UsageError, match="at least one"):
        gymnasium.make("connectgen.gym:tictactoe-v0", opponent=[])
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make("connectgen.gym:tictactoe-v0").step(0)


@pytest.mark.parametrize("side", ["X", "O"])
def test_the_opponent_plays_its_whole_turn_and_the_agent_may_move_twice(side):
    games = gymnasium.make_vec("connectgen.gym:boxes-v0", 100, opponent=1, side=side)
    planes, info = games.reset(seed=1)
    ended = np.zeros(100, bool)
    replies = set()
    for _ in range(6):
        theirs = lines_drawn(planes[:, 1])
        playing = ~ended
        planes, _, ended, _, info = games.step(info["action_mask"].argmax(axis=1))
        assert (planes[:, 3] == (side == "X")).all()
        assert planes[~ended, 2].any(axis=(1, 2)).all()  # only the side to move has legal cells
        replies |= set((lines_drawn(planes[:, 1]) - theirs)[playing & ~ended].tolist())
    assert {0, 1, 2} <= replies


def lines_drawn(stones):
    """Count the lines in boards of Dots and Boxes, which are the odd cells."""
    return stones.reshape(len(stones), -1)[:, 1::2].sum(axis=1, dtype=int)


@pytest.mark.parametrize(
    "game", ["tictactoe", "boxes", slow("breakthrough"), thorough("connect6"), thorough("pente")]
)
@pytest.mark.parametrize("opening", [0, 3])
def test_one_game_is_played_as_the_vector_form_plays_it(game, opening):
    name = f"connectgen.gym:{game}-v0"
    single = gymnasium.make(name, opponent=1, opening=opening)
    vector = gymnasium.make_vec(name, 1, opponent=1, opening=opening)
    for seed in range(10):
        _, info = single.reset(seed=seed)
        vector.reset(seed=seed)
        ended = False
        while not ended:
            action = info["action_mask"].argmax()
            planes, reward, ended, _, info = single.step(action)
            theirs = [column[0] for column in vector.step([action])[:3]]
            np.testing.assert_equal([planes, reward, ended], theirs)


def test_an_unknown_autoreset_mode_is_refused():
    with pytest.raises(connectgen.UsageError, match="SameStep"):
        gymnasium.make_vec(CONNECT4, 2, autoreset_mode="never")


def test_a_deep_copy_plays_on_as_the_original_does():
    env = gymnasium.make(CONNECT4, opponent=1)
    env.reset(seed=1)
    twin = copy.deepcopy(env)
    np.testing.assert_equal(twin.step(3), env.step(3))
