"""Turning legal games into training rows: positions, tokens or features."""

from dataclasses import dataclass

import numpy as np

from connectgen.analysis.symmetry import fingerprints
from connectgen.core.batch import LINE, PADDING, Array, Batch, Rows
from connectgen.core.errors import UsageError
from connectgen.games.cells import cell_table, symmetries
from connectgen.games.positions import Positions
from connectgen.games.replay import replay, restore_plies, view_plies
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import kernel
from connectgen.players.interface import POLICY, Player
from connectgen.players.spec import PlayerSpec

KINDS = ("positions", "tokens", "features")
LABEL_LANES = 512
_PLY_BITS = 11

_BY_CELL = ("board", "legal", "policy", "played", "threat", "wins", "lines")
_CELLS = ("move", "tokens", "next_move")


@dataclass(frozen=True)
class Recipe:
    """Which rows to make. A row's ply is the number of moves before the row's own move."""

    kind: str = "positions"
    label: PlayerSpec | None = None
    min_ply: int | None = None  # None leaves the random opening out of positions
    max_ply: int | None = None
    sample: int | None = None
    augment: bool = False
    seed: int = 0
    lines: bool = False  # add the winning and threatened cells to positions

    def check(self, rules: Rules) -> None:
        if self.kind not in KINDS:
            raise UsageError(f"unknown kind {self.kind!r}: --as takes {', '.join(KINDS)}")
        if self.kind == "features" and not rules.line_length:
            raise UsageError(f"features are for connect games, not {rules.game}: use positions")
        if self.label and self.kind != "positions":
            raise UsageError(f"--label applies to positions, not to {self.kind}")
        if self.kind == "tokens" and (self.min_ply, self.max_ply, self.sample) != (None,) * 3:
            raise UsageError("--min-ply, --max-ply and --sample do not apply to tokens")
        if self.max_ply is not None and self.max_ply < (self.min_ply or 0):
            raise UsageError(f"--max-ply {self.max_ply} is below --min-ply {self.min_ply}")

    def copies(self, rules: Rules) -> int:
        return len(symmetries(rules)) if self.augment else 1

    def ply_ranges(self, plies: Array, openings: Array) -> tuple[Array, Array, Array]:
        """For each game: the first eligible ply, one past the last, and how many to take."""
        unstated = openings if self.kind == "positions" else 0
        low = np.minimum(plies, unstated if self.min_ply is None else np.int64(self.min_ply))
        high = np.clip(plies, low, None if self.max_ply is None else np.int64(self.max_ply + 1))
        high = np.maximum(low, high)
        wanted = np.minimum(high - low, np.int64(self.sample or 1 << 16))
        return low.astype(np.int64), high.astype(np.int64), wanted.astype(np.int64)

    def rows_by_game(self, rules: Rules, plies: Array, openings: Array) -> Array:
        each = np.ones_like(plies) if self.kind == "tokens" else self.ply_ranges(plies, openings)[2]
        return each * self.copies(rules)


def split_parts(rules: Rules, batch: Batch, shares: tuple[float, ...]) -> Array:
    """Which share each game falls in. It depends on nothing but the game's form under symmetry."""
    if len(shares) == 1:
        return np.zeros(len(batch), np.int64)
    places = (fingerprints(batch, rules).view(np.uint64) >> np.uint64(11)) * 2.0**-53
    return np.searchsorted(np.cumsum(shares)[:-1] / sum(shares), places, side="right")


def make_rows(
    recipe: Recipe, rules: Rules, batch: Batch, openings: Array, labeller: Player | None = None
) -> Rows:
    if recipe.kind == "tokens":
        rows = _tokens(rules, batch)
    else:
        games, plies = _choose(recipe, batch, openings)
        if recipe.kind == "features":
            rows = _features(rules, batch, games, plies)
        else:
            rows = _positions(rules, batch, games, plies, recipe.lines)
            if labeller:
                rows |= _labels(labeller, recipe.seed, batch, games, plies)
    if recipe.augment:
        rows = augmented(rules, rows)
    if recipe.kind == "positions":
        rows["board"] = rows["board"].reshape(-1, rules.rows, rules.columns)
    return _spread_features(rows) if recipe.kind == "features" else rows


def _choose(recipe: Recipe, batch: Batch, openings: Array) -> tuple[Array, Array]:
    low, high, wanted = recipe.ply_ranges(batch.plies, openings)
    plies = np.empty(wanted.sum(), np.int64)
    _sample_plies(
        low, high, wanted, rng.streams_for(recipe.seed, rng.SAMPLING, batch.game_id), plies
    )
    return np.repeat(np.arange(len(batch)), wanted), plies


@kernel
def _sample_plies(low: Array, high: Array, wanted: Array, streams: Array, plies: Array) -> None:
    """Selection sampling: a uniform subset of each game's plies, in order."""
    row = 0
    for game in range(len(wanted)):
        left = wanted[game]
        for ply in range(low[game], high[game]):
            if left == high[game] - ply or rng.below(streams[game], high[game] - ply) < left:
                plies[row] = ply
                row, left = row + 1, left - 1


def _positions(rules: Rules, batch: Batch, games: Array, plies: Array, lines: bool) -> Rows:
    view = view_plies(rules, batch, games, plies, lines)
    ply = plies.astype(np.int16)
    return {
        "board": view.board,
        "legal": view.legal,
        "move": cell_table(rules).take(batch.moves.take(batch.offsets.take(games) + plies)),
        "outcome": batch.result.take(games) * (1 - 2 * (ply & 1)).astype(np.int8),
        "game_id": batch.game_id.take(games),
        "ply": ply,
    } | ({"lines": view.lines} if lines else {})


def _labels(player: Player, seed: int, batch: Batch, games: Array, plies: Array) -> Rows:
    rules = player.rules
    positions = Positions(rules, min(len(games), LABEL_LANES))
    value = np.empty(len(games), np.float32)
    policy = np.empty((len(games), rules.cells + 1), np.float32)
    for start in range(0, len(games), LABEL_LANES):
        some = slice(start, start + LABEL_LANES)
        restore_plies(positions, batch, games[some], plies[some])
        numbers = batch.game_id[games[some]] << _PLY_BITS | plies[some]
        streams = rng.streams_for(seed, rng.JUDGING, numbers)
        verdicts = player.judge(positions, np.arange(len(numbers)), streams, POLICY)
        value[some], policy[some] = verdicts.value, verdicts.policy
    return {"value": value, "policy": policy}


def _tokens(rules: Rules, batch: Batch) -> Rows:
    plies = batch.plies
    tokens = np.full((len(batch), plies.max(initial=0)), PADDING, np.int16)
    tokens[np.arange(tokens.shape[1]) < plies[:, None]] = cell_table(rules)[batch.moves]
    return {"tokens": tokens, "result": batch.result, "game_id": batch.game_id}


def _features(rules: Rules, batch: Batch, games: Array, plies: Array) -> Rows:
    view = view_plies(rules, batch, games, plies + 1, lines=True)
    last, by_o = plies + 1 == batch.plies[games], plies & 1 == 1
    reply = cell_table(rules)[batch.moves[batch.offsets[games] + plies + ~last]]
    made_line = replay(rules, batch).end == LINE  # a resignation is no winning move
    return {
        "player": np.where(by_o, "O", "X"),
        "win": (last & made_line[games]).astype(np.int8),
        "played": view.board * np.where(by_o, 1, -1).astype(np.int8)[:, None],
        "threat": view.lines[:, 0].astype(np.int8),
        "wins": view.lines[:, 1].astype(np.int8),
        "next_move": np.where(last, np.int16(PADDING), reply),
    }


def _spread_features(rows: Rows) -> Rows:
    """A column for each cell, with cells numbered from 1."""
    spread = {"player": rows["player"], "win": rows["win"]}
    for name, suffix in (("played", "played"), ("threat", "threat"), ("wins", "win")):
        columns = np.ascontiguousarray(rows[name].T)
        spread |= {f"{cell}_{suffix}": column for cell, column in enumerate(columns, 1)}
    return spread | {"next_move": rows["next_move"] + (rows["next_move"] != PADDING)}


def augmented(rules: Rules, rows: Rows) -> Rows:
    """Each row followed by its images under the other symmetries. Boards must be flat."""
    sends = symmetries(rules)
    comes_from = np.argsort(sends, axis=1)
    keeps_padding = np.pad(sends, ((0, 0), (0, 1)), constant_values=PADDING).astype(np.int16)

    def images(name: str, column: Array) -> Array:
        if name in _BY_CELL:
            stacked = np.moveaxis(column.take(comes_from[:, : column.shape[-1]], axis=-1), -2, 1)
        elif name in _CELLS:
            stacked = np.moveaxis(keeps_padding[:, column], 0, 1)
        else:
            return np.repeat(column, len(sends), axis=0)
        return stacked.reshape(len(column) * len(sends), *column.shape[1:])

    return {name: images(name, column) for name, column in rows.items()}
