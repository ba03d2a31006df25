"""Checking a game's own faster loops, which must give just what its engine gives move by move."""

from dataclasses import replace

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.numbers import SKILLS
from connectgen.core.stop import Stop
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.replay import replay, replay_plainly
from connectgen.games.spec import Rules
from connectgen.jobs.check.trail import Method, Trail, flaw
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import make_settings

_OPENING = 2  # random plies, so that the games of a strong skill's shortcut differ


def check_shortcuts(rules: Rules, games: int, seed: int, trail: Trail) -> None:
    """Require each skill's shortcut to play the games that the engine plays step by step."""
    for skill in map(int, SKILLS):
        if not rules.shortcut(skill):
            continue
        trail.step(Method.PLAY)
        plain = _self_play(rules, skill, games, seed, stepwise=True)
        trail.step(Method.SHORTCUT)
        quick = _self_play(rules, skill, games, seed, stepwise=False)
        same_moves = [np.array_equal(plain.moves_of(n), quick.moves_of(n)) for n in range(games)]
        same_margin = np.isclose(plain.margin, quick.margin, equal_nan=True)
        agrees = (plain.result == quick.result) & (plain.end == quick.end) & same_margin
        cause = (
            f"the shortcut for skill {skill} plays another game than the engine does: "
            "if it is inherited, define shortcut in spec.py to return None"
        )
        _require_all(rules, plain, agrees & same_moves, cause)


def check_quick_replay(rules: Rules, games: int, seed: int, trail: Trail) -> None:
    """Require `quick_replay` to find the outcomes that `play` finds, in illegal games too."""
    if not rules.quick_replay():
        return
    trail.step(Method.PLAY)
    legal = _self_play(rules, 1, games, seed, stepwise=True)
    garbled = replace(legal, moves=np.roll(legal.moves, 1))  # so that many have an illegal move
    for batch in (legal, garbled):
        plain = replay_plainly(rules, batch)
        trail.step(Method.QUICK_REPLAY)
        agrees = np.isclose(plain, replay(rules, batch), equal_nan=True).all(axis=0)
        cause = (
            "quick_replay finds another outcome than play does: "
            "if it is inherited, define quick_replay in spec.py to return None"
        )
        _require_all(rules, batch, np.asarray(agrees), cause)


def _self_play(rules: Rules, skill: int, games: int, seed: int, stepwise: bool) -> Batch:
    """Play games of one skill against itself. With `stepwise`, no shortcut is taken."""
    settings = make_settings(rules, skill, opening=_OPENING, seed=seed)
    with SelfPlay(settings, Stop(), stepwise) as table:
        return table.play(range(games))


def _require_all(rules: Rules, batch: Batch, agrees: Array, cause: str) -> None:
    """Raise an error that shows the shortest game which does not agree, if there is one."""
    if not agrees.all():
        shortest = int(np.where(agrees, np.inf, batch.plies).argmin())
        raise flaw(rules, cause, cell_table(rules)[batch.moves_of(shortest)].tolist())
