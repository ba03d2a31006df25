"""Train sb3-contrib's MaskablePPO at Connect Four against a skill.

It needs the `gym` extra and `pip install sb3-contrib`.
Usage: python maskable_ppo.py [STEPS [SKILL]]
"""

import sys

import gymnasium
import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

steps, skill = int(sys.argv[1]) if sys.argv[1:] else 1_000_000, sys.argv[2] if sys.argv[2:] else 2


class AllAtOnce(VecEnv):
    """Stable-Baselines3 has a vector interface of its own. This keeps every step one call."""

    def __init__(self, count):
        self.games = gymnasium.make_vec(
            "connectgen.gym:connect4-v0", count, opponent=skill, autoreset_mode="SameStep"
        )
        super().__init__(count, self.games.single_observation_space, self.games.single_action_space)

    def reset(self):
        return self.games.reset(seed=self._seeds[0])[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        planes, rewards, ends, _, _ = self.games.step(self.actions)
        return planes, rewards, ends, [{} for _ in ends]

    def env_method(self, name, *arguments, **options):
        return getattr(self.games, name)()  # only action_masks is asked for

    def get_attr(self, name, indices=None):
        return [getattr(self.games, name)] * self.num_envs

    def close(self):
        self.games.close()

    set_attr = env_is_wrapped = None


def score(model, count=2000):
    """Over each game's first episode, since counting the first to end would favour short ones."""
    games, results = AllAtOnce(count), np.full(count, np.nan)
    planes = games.reset()
    while np.isnan(results).any():
        actions, _ = model.predict(
            planes, action_masks=games.games.action_masks(), deterministic=True
        )
        planes, rewards, ends, _ = games.step(actions)
        results = np.where(ends & np.isnan(results), rewards, results)
    return f"{(1 + results.mean()) / 2:.1%} against skill {skill}"


settings = {"n_steps": 32, "batch_size": 1024, "n_epochs": 3, "learning_rate": 1e-3, "seed": 1}
model = MaskablePPO("MlpPolicy", AllAtOnce(256), policy_kwargs={"net_arch": [256, 128]}, **settings)
print("Before:", score(model))
model.learn(steps)
print("After:", score(model))
