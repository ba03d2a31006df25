"""Turning picked plies into training rows: positions, tasks, tokens or features."""

import numpy as np

from connectgen.core.batch import LINE, Array, Batch, frozen
from connectgen.core.rows import PADDING, Rows, take_rows
from connectgen.games.playing.cells import cell_table, symmetries, vocabulary
from connectgen.games.playing.replay import final_owners, planes_at_plies, replay, view_plies
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import unsigned
from connectgen.players.judge import Judge
from connectgen.rows.labels import (
    FILTERED,
    completions,
    depths,
    judged_labels,
    move_values,
    recorded_labels,
    right_answers,
    wanted,
)
from connectgen.rows.picks import Picks
from connectgen.rows.recipe import Recipe

# The columns that turn with the board: those with a last axis of cells, and those holding cells.
_GRIDS = ("board", "planes", "ownership", "next_board", "boards", "flips")
_BY_CELL = (
    *_GRIDS, "legal", "next_legal", "policy", "scores", "best", "values", "plies_left", "played",
    "threat", "wins", "lines",
)  # fmt: skip
_CELLS = ("move", "solution", "tokens", "history", "next_move")


def make_rows(
    recipe: Recipe, rules: Rules, picks: Picks, labeller: Judge | None, valued: bool
) -> Rows:
    """Rows that the labeller could not label are left out."""
    batch = picks.batch
    games = picks.games
    plies = picks.plies
    if recipe.kind == "tokens":
        rows = token_rows(recipe, rules, batch.where(np.isin(np.arange(len(batch)), games)))
    elif recipe.kind == "features":
        rows = _features(rules, batch, games, plies)
    else:
        rows = _positions(recipe, rules, batch, games, plies)
        if recipe.recorded:
            rows = _labelled(recipe, rows, recorded_labels(rules, batch, games, plies), picks)
        elif labeller:
            labels = judged_labels(recipe, labeller, picks, valued or recipe.is_text)
            rows = _labelled(recipe, rows, labels, picks, labeller)
    if recipe.augment:
        rows = _augmented(rules, rows, recipe.unique)
    for name in rows.keys() & _GRIDS:
        rows[name] = rows[name].reshape(*rows[name].shape[:-1], rules.rows, rules.columns)
    if recipe.vocab:
        rows = in_vocabulary(rules, recipe.vocab, rows)
    return _spread_features(rows) if recipe.kind == "features" else rows


def _labelled(
    recipe: Recipe, rows: Rows, labels: Rows, picks: Picks, judge: Judge | None = None
) -> Rows:
    """The rows that got a label and pass the filters, with the label's columns."""
    keep = labels["policy"].any(axis=1)
    picks.left_out["rows that got no label"] += int((~keep).sum())
    if recipe.needs_answers:
        best = right_answers(recipe, labels) & rows["legal"]
        passes = wanted(recipe, labels, rows["legal"], best)
        picks.left_out[FILTERED] += int((keep & ~passes).sum())
        keep &= passes
    shown = ["value", "policy", *(["scores", "plies_left"] if "scores" in recipe.extras else [])]
    if recipe.is_text:
        answers = {"move": completions(labels, best), "best": best, "values": move_values(labels)}
        rows = rows | answers
        shown = ["plies_left"]
    rows = rows | {name: labels[name] for name in shown if name in labels}
    if recipe.is_text and judge and judge.player.is_exact:
        rows["chance"] = best.sum(axis=1) / rows["legal"].sum(axis=1)
        rows |= {"depth": depths(labels, rows["legal"], best)} if "plies_left" in labels else {}
        rows["solution"] = judge.solutions(
            picks.batch, picks.games, picks.plies, np.where(keep, rows["move"], -1)
        )
        unsolved = keep & (rows["solution"][:, 0] == PADDING)
        picks.left_out["rows that got no label"] += int(unsolved.sum())
        keep &= ~unsolved
        chances, counts = np.unique(rows["chance"][keep], return_counts=True)
        picks.chances.update(dict(zip(chances.tolist(), counts.tolist(), strict=True)))
    return rows if keep.all() else take_rows(rows, np.flatnonzero(keep))


def _positions(recipe: Recipe, rules: Rules, batch: Batch, games: Array, plies: Array) -> Rows:
    view = view_plies(rules, batch, games, plies, recipe.for_imitation)
    extras = recipe.extras
    side = plies.astype(np.int8) & 1
    sign = 1 - 2 * side
    rows = {
        "board": view.board,
        "legal": view.legal,
        "move": cell_table(rules).take(batch.moves.take(batch.offsets.take(games) + plies)),
        "outcome": batch.result.take(games) * sign,
        "game_id": batch.game_id.take(games),
        "ply": plies.astype(np.int16),
    }
    if recipe.for_imitation:
        rows["lines"] = view.lines
    if "planes" in extras:
        planes = planes_at_plies(rules, batch, games, plies)
        rows["planes"] = planes.reshape(*planes.shape[:2], rules.cells)
    if recipe.is_text:  # the moves so far
        cells = padded_cells(rules, batch, rules.max_plies).take(games, axis=0)
        cells[np.arange(rules.max_plies, dtype=np.int16) >= rows["ply"][:, None]] = PADDING
        rows["history"] = cells
    if "side" in extras or recipe.is_text:
        rows["side"] = side
        for name, default in rules.varying.items():
            rows[name] = batch.option(name, default).take(games)
    if "margin" in extras:
        rows["margin"] = batch.margin.take(games) * sign
    if "ownership" in extras:
        rows["ownership"] = final_owners(rules, batch).take(games, axis=0) * sign[:, None]
    if "next" in extras:
        done = plies + 1 == batch.plies.take(games)
        rows["next_board"], rows["next_legal"], _ = view_plies(rules, batch, games, plies + 1)
        rows["reward"] = (rows["outcome"] * done).astype(np.float32)
        rows["done"] = done
    return rows


def _features(rules: Rules, batch: Batch, games: Array, plies: Array) -> Rows:
    view = view_plies(rules, batch, games, plies + 1, lines=True)
    last = plies + 1 == batch.plies[games]
    by_o = plies & 1 == 1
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


def _augmented(rules: Rules, rows: Rows, unique: bool) -> Rows:
    """Each row followed by its images under the other symmetries. Boards must be flat.

    With `unique`, a position that is its own image appears only once.
    """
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

    turned = {name: images(name, column) for name, column in rows.items()}
    if not unique:
        return turned
    names = {"tokens"} if "tokens" in turned else turned.keys() & {"board", "legal", "played"}
    identity = [turned[name] for name in names]
    groups = np.concatenate(identity, axis=1, dtype=np.int16)
    groups = groups.reshape(-1, len(sends), groups.shape[1])
    new = np.ones(groups.shape[:2], np.bool_)
    for image in range(1, len(sends)):
        new[:, image] = (groups[:, :image] != groups[:, image, None]).any(axis=2).all(axis=1)
    return take_rows(turned, np.flatnonzero(new))


# Tokens: a row for each game, with the labels that probing a sequence model needs.


def token_rows(recipe: Recipe, rules: Rules, batch: Batch) -> Rows:
    """As cells, in rows that are wide enough for any game. A vocabulary leaves the passes out."""
    width = len(vocabulary(rules, recipe.vocab)) if recipe.vocab else rules.max_plies
    skipped = rules.cells if recipe.vocab else PADDING
    tokens = padded_cells(rules, batch, width, skipped)
    rows = {"tokens": tokens, "result": batch.result, "game_id": batch.game_id}
    if batch.opening is None and not recipe.extras:
        return rows
    is_token = cell_table(rules).take(batch.moves) != skipped
    if batch.opening is not None:
        earlier = np.r_[0, np.cumsum(is_token)]
        firsts = batch.offsets[:-1]
        rows["opening"] = (earlier[firsts + batch.opening] - earlier[firsts]).astype(np.int16)
    if not recipe.extras:
        return rows
    for name, column in _labels(recipe, rules, batch, is_token).items():
        rows[name] = np.full((*tokens.shape, *column.shape[1:]), -(name == "side"), column.dtype)
        rows[name][tokens != PADDING] = column
    return rows


def _labels(recipe: Recipe, rules: Rules, batch: Batch, is_token: Array) -> Rows:
    """A row for each token of each game."""
    places = np.flatnonzero(is_token)
    labels = {}
    games = np.searchsorted(batch.offsets, places, side="right") - 1
    plies = places - batch.offsets[games]

    def boards(plies: Array) -> Array:
        """+1 for X."""
        seen: Array = view_plies(rules, batch, games, plies).board
        return seen * (1 - 2 * (plies & 1)).astype(np.int8)[:, None]

    if "board" in recipe.extras:
        labels["boards"] = boards(plies + 1)
    if "legal" in recipe.extras:  # after a pass that is left out, the same side moves again
        passes = ~np.r_[is_token, True][places + 1] & (plies + 1 < batch.plies[games])
        labels["legal"] = view_plies(rules, batch, games, plies + 1 + passes).legal
    if "side" in recipe.extras:
        labels["side"] = (plies & 1).astype(np.int8)
    if "flips" in recipe.extras:
        others = np.arange(rules.cells) != cell_table(rules)[batch.moves[places], None]
        after = labels["boards"] if "boards" in labels else boards(plies + 1)
        labels["flips"] = (boards(plies) != after) & others
    return labels


def in_vocabulary(rules: Rules, name: str, rows: Rows) -> Rows:
    """With tokens in place of cells. Token 0 is the padding, and never legal."""
    cells = vocabulary(rules, name)
    token_of = np.zeros(rules.cells + 2, np.int16)
    token_of[cells] = 1 + np.arange(len(cells))
    rows["tokens"] = token_of.take(rows["tokens"])
    if "legal" in rows:
        rows["legal"] = rows["legal"].take(np.r_[0, cells], axis=-1)
        rows["legal"][..., 0] = False
    return rows


def padded_cells(rules: Rules, batch: Batch, width: int, skipped: int = PADDING) -> Array:
    cells = np.full((len(batch), width), PADDING, np.int16)
    _fill(frozen(batch.moves), frozen(batch.offsets), cell_table(rules), skipped, cells)
    return cells


@kernel
def _fill(moves: Array, offsets: Array, cell_of: Array, skipped: int, cells: Array) -> None:
    for game in range(len(cells)):
        count = 0
        for at in range(offsets[game], offsets[game + 1]):
            cell = cell_of[moves[unsigned(at)]]
            if cell != skipped:
                cells[game, unsigned(count)] = cell
                count += 1
