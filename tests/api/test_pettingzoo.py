"""`connectgen.pettingzoo`, by PettingZoo's own tests."""

from functools import partial

import pytest
from helpers import slow, thorough
from pettingzoo.test import api_test, seed_test

from connectgen import UsageError
from connectgen.games.registry import PRESETS
from connectgen.pettingzoo import env as make

QUICK = ("tictactoe", "connect4", "boxes")
SLOW = ("othello", "breakthrough")
EVERY_PRESET = [
    *QUICK,
    *map(slow, SLOW),
    *(thorough(name) for name in PRESETS if name not in QUICK + SLOW),
]


def after(game, *actions):
    env = make(game, render_mode="ansi")
    env.reset()
    for action in actions:
        env.step(action)
    return env


def final_rewards(env):
    """Let the agents of a finished game leave, and return what each was paid."""
    rewards = {}
    for agent in env.agent_iter():
        rewards[agent] = env.last()[1]
        env.step(None)
    return rewards


# It warns of what its own classic games do too, which it knows by their names.
@pytest.mark.filterwarnings("ignore:Observation")
@pytest.mark.parametrize("game", EVERY_PRESET)
def test_pettingzoos_api_test_passes(game):
    api_test(make(game), num_cycles=1000)


@pytest.mark.parametrize("game", EVERY_PRESET)
def test_pettingzoos_seed_test_passes(game):
    seed_test(partial(make, game))


@pytest.mark.parametrize(
    ("actions", "rewards"),
    [([0, 3, 1, 4, 2], (1, -1)), ([0, 3, 1, 4, 8, 5], (-1, 1)), ([4, 4], (0, -1))],
    ids=["X wins", "O wins", "O moves illegally"],
)
def test_each_agent_is_paid_at_the_end(actions, rewards):
    paid = final_rewards(after("tictactoe", *actions))
    assert (paid["player_0"], paid["player_1"]) == rewards


def test_each_agent_sees_its_own_stones_first():
    env = after("connect4", 3)
    own = [env.observe(agent)["observation"][5, 3, :2].tolist() for agent in env.agents]
    assert own == [[1, 0], [0, 1]]


def test_a_waiting_agent_has_no_legal_action():
    env = after("connect4", 3)
    assert [env.observe(agent)["action_mask"].sum() for agent in env.agents] == [0, 7]


def test_an_agent_that_closes_a_box_is_selected_again():
    assert after("boxes", 1, 5, 7, 11).agent_selection == "player_1"


@pytest.mark.parametrize("action", [-1, 9, 2**70, 1.0, None, "5"])
def test_an_action_outside_the_space_is_refused_and_changes_nothing(action):
    env = after("tictactoe")
    with pytest.raises(UsageError, match="from 0 to 8"):
        env.step(action)
    assert env.render().endswith("X to move.")
