"""Writing SGF: an FF[4] collection, by way of sgfmill. `sgf_files` reads it."""

import math
from dataclasses import replace

import numpy as np
from sgfmill import sgf_grammar

from connectgen.core.batch import FORFEIT, NO_RESULT, RESIGNED, TIME, UNSAID, Batch
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.text.common import no_ending
from connectgen.games.kit.sgf import COUNTED_AS_IT_STANDS
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.replay import boards_after, replay
from connectgen.games.spec import Rules

_HOW = {RESIGNED: "R", TIME: "T", FORFEIT: "F"}

ending = no_ending


def encode(batch: Batch, rules: Rules, first: bool) -> Block:
    """The games must be valid. Those from the text formats get their ends and margins here."""
    points = [[rules.sgf_point(cell).encode()] for cell in range(rules.cells + 1)]
    if not batch.imported:
        played = replay(rules, batch)
        unsaid = batch.end == UNSAID
        end = np.where(unsaid, np.where(played.end, played.end, RESIGNED), batch.end)
        margin = np.where(unsaid, rules.recount(played.margin, batch), batch.margin)
        batch = replace(batch, end=end, margin=margin)
    setups = batch.setup_plies
    boards = boards_after(rules, batch, setups)
    records = []
    for row, setup in enumerate(setups.tolist()):
        root = _root(rules, batch.section(row, row + 1), setup)
        for name, stone in (("AB", 1), ("AW", -1)):
            if cells := np.flatnonzero(boards[row] == stone).tolist():
                root[name] = [points[cell][0] for cell in cells]
        moves = enumerate(cell_table(rules)[batch.moves_of(row)[setup:]].tolist(), setup)
        tree = sgf_grammar.Coarse_game_tree()
        tree.sequence = [root, *({"BW"[ply & 1]: points[cell]} for ply, cell in moves)]
        records.append(sgf_grammar.serialise_game_tree(tree))
    return Block(b"".join(records))


def _root(rules: Rules, game: Batch, setup: int) -> dict[str, list[bytes]]:
    rules = rules.for_game(game, 0)
    counted_here = rules.has_margin and not game.on_record[0]
    comment = [str(rules), *([COUNTED_AS_IT_STANDS] if counted_here else [])]
    if game.opening is not None and game.opening[0] > setup:
        comment.append(f"{game.opening[0]} opening plies")
    x, o = (game.players[side[0]] for side in (game.player_x, game.player_o))
    texts = {
        "FF": "4",
        "CA": "UTF-8",
        "GM": str(rules.sgf_game),
        "SZ": str(rules.rows) if rules.columns == rules.rows else f"{rules.columns}:{rules.rows}",
        "GN": str(game.game_id[0]),
        **rules.sgf_properties(counted_here),
        "GC": "; ".join(comment),
        "PB": x or (None if game.imported else "?"),
        "PW": o or (None if game.imported else "?"),
        "RE": _result(int(game.result[0]), int(game.end[0]), float(game.margin[0])),
    }
    return {
        name: [sgf_grammar.escape_text(text.encode(errors="replace"))]
        for name, text in texts.items()
        if text
    }


def _result(result: int, end: int, margin: float) -> str | None:
    if result in (0, NO_RESULT):
        return None if result else "0"
    how = _HOW.get(end) or ("" if math.isnan(margin) else f"{abs(margin):g}")
    return f"{'B' if result > 0 else 'W'}+{how}"
