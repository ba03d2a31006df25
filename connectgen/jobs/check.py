"""Checking a game's engine: its methods one by one, and then any loops of its own."""

from dataclasses import replace

import numpy as np

from connectgen.core.batch import Batch
from connectgen.core.stop import Stop
from connectgen.engine.cells import cell_table
from connectgen.engine.checks import Flaw, check_engine
from connectgen.engine.replay import replay, replay_plainly
from connectgen.games.spec import Rules
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import make_settings


def check(rules: Rules, games: int, seed: int) -> int:
    """Raises Flaw. Returns the number of positions that were tried."""
    tried = check_engine(rules, games, seed)
    for skill in range(1, 6):
        if rules.shortcut(skill):
            plain, quick = (_play(rules, skill, games, seed, way) for way in (True, False))
            same = [np.array_equal(plain.moves_of(n), quick.moves_of(n)) for n in range(games)]
            agrees = (plain.result == quick.result) & (plain.end == quick.end) & same
            _require(rules, plain, agrees, f"the shortcut for skill {skill} plays another game")
    if rules.quick_replay():
        played = _play(rules, 1, games, seed, stepwise=True)
        for batch in (played, replace(played, moves=np.roll(played.moves, 1))):  # sound, and not
            slow, fast = replay_plainly(rules, batch), replay(rules, batch)
            agrees = np.asarray(np.isclose(slow, fast, equal_nan=True).all(axis=0))
            _require(rules, batch, agrees, "quick_replay finds another outcome than play does")
    return tried


def _play(rules: Rules, skill: int, games: int, seed: int, stepwise: bool) -> Batch:
    with SelfPlay(make_settings(rules, skill, opening=2, seed=seed), Stop(), stepwise) as table:
        return table.play(range(games))


def _require(rules: Rules, batch: Batch, agrees: np.ndarray, cause: str) -> None:
    if not agrees.all():
        shortest = int(np.where(agrees, np.inf, batch.plies).argmin())
        raise Flaw(cause, cell_table(rules)[batch.moves_of(shortest)].tolist())
