"""The value and the policy of a row: from a player, or from the search that was recorded."""

from collections.abc import Iterator

import numpy as np

from connectgen.core.batch import Array, Batch, Targets
from connectgen.core.errors import RunError
from connectgen.core.rows import Rows
from connectgen.engine.cells import cell_table
from connectgen.engine.positions import RESIGN, Positions
from connectgen.engine.replay import restore_plies
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.players.interface import POLICY, SCORES, Player, PositionError, Verdicts
from connectgen.training.picks import Picks
from connectgen.training.recipe import Recipe

ROWS_AT_ONCE = 1024
_PLY_BITS = 11

UNVALUED = "rows have the value NaN, since the label gave none there"
RESIGNED_ROWS = "rows have an even policy, since the label resigned there"


def recorded_labels(rules: Rules, batch: Batch, games: Array, plies: Array) -> Rows:
    targets = (batch.targets or Targets.none(0)).take(batch.offsets[games] + plies)
    rows = np.repeat(np.arange(len(games)), np.diff(targets.offsets))
    cells = cell_table(rules)[targets.moves]
    policy = np.zeros((len(games), rules.cells + 1), np.float32)
    policy[rows, cells] = targets.weights
    return {"value": targets.value, "policy": policy}


def judged_labels(recipe: Recipe, rules: Rules, player: Player, picks: Picks, valued: bool) -> Rows:
    """A row that the player could not judge has a policy of zeros.

    `valued` says whether the rows have a `value` column, which was settled before the first.
    """
    batch, games, plies = picks.batch, picks.games, picks.plies
    asked = "scores" in recipe.extras or (recipe.needs_answers and player.has_scores)
    detail = SCORES if asked else POLICY
    if recipe.skip_unsolved and len(games):
        player.skip_unsolved()
    found = judge_plies(rules, player, batch, games, plies, recipe.seed, detail)
    resigned, has_value = found.move == RESIGN, ~np.isnan(found.value)
    picks.left_out[RESIGNED_ROWS] += int(resigned.sum())
    if valued and not recipe.is_text:
        picks.left_out[UNVALUED] += int((~has_value & found.policy.any(axis=1)).sum())
    elif not valued and (has_value & ~resigned).any():
        raise RunError(
            f"{player.spec.label} gave no value when it was first tried, so there is no column "
            "for the one that it gives now: have it give a value for the empty board too"
        )
    labels = {"value": found.value} if valued else {}
    labels |= {"policy": found.policy, "choice": np.where(resigned, 0, found.move)}
    if detail == SCORES:
        labels["scores"] = found.scores
        if player.spec.counts_plies:
            labels["plies_left"] = found.plies_by_move
    return labels


def judge_plies(
    rules: Rules, player: Player, batch: Batch, games: Array, plies: Array, seed: int, detail: int
) -> Verdicts:
    """On each game's position after so many plies, where it must not be over."""
    found = Verdicts.blank(player.rules, len(games), detail)
    for rows in _in_groups(rules, player, batch, games):
        positions = Positions(player.rules, len(rows))
        restore_plies(positions, batch, games[rows], plies[rows])
        numbers = batch.game_id[games[rows]] << _PLY_BITS | plies[rows]
        streams = rng.streams_for(seed, rng.JUDGING, numbers)
        try:
            verdicts = player.judge(positions, np.arange(len(rows)), streams, detail)
        except PositionError as error:
            raise error.in_game(batch.game_id[games[rows[error.lane]]]) from None
        for column, judged in zip(found, verdicts, strict=True):
            if len(column) and len(judged):
                column[rows] = judged
    return found


def _in_groups(rules: Rules, player: Player, batch: Batch, games: Array) -> Iterator[Array]:
    """The rows, a few at a time, with the player set to the options of their games."""
    kinds = np.zeros(len(games), np.int64)
    if batch.options:
        own = [batch.option(name, default)[games] for name, default in rules.varying.items()]
        kinds = np.unique(own, axis=1, return_inverse=True)[1].ravel()
    for kind in np.unique(kinds):
        rows = np.flatnonzero(kinds == kind)
        if batch.options:
            player.set_rules(rules.for_game(batch, games[rows[0]]))
        yield from (
            rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)
        )
