"""Writing SGF: an FF[4] collection, by way of sgfmill. `sgf_files` reads it."""

import math
from dataclasses import replace

import numpy as np
from sgfmill import sgf_grammar

from connectgen.core.batch import FORFEIT, NO_RESULT, RESIGNED, TIME, UNSAID, Batch
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.text.common import no_ending
from connectgen.games.kit.sgf import COUNTED_AS_IT_STANDS, Node
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.replay import boards_after, replay
from connectgen.games.spec import Rules

# The letter after the + of a result, as in B+R.
_END_LETTERS = {RESIGNED: "R", TIME: "T", FORFEIT: "F"}

ending = no_ending


def encode(batch: Batch, rules: Rules, first: bool) -> Block:
    """Write each game as a record, with any set-up stones in its first node.

    The games must be valid. Those from the text formats get their ends and margins here.
    """
    points = [rules.sgf_point(cell).encode() for cell in range(rules.cells + 1)]
    if not batch.imported:
        played = replay(rules, batch)
        unsaid = batch.end == UNSAID
        played_end = np.where(played.end, played.end, RESIGNED)  # if it stopped early
        end = np.where(unsaid, played_end, batch.end)
        margin = np.where(unsaid, rules.recount(played.margin, batch), batch.margin)
        batch = replace(batch, end=end, margin=margin)
    setups = batch.setup_plies
    boards = boards_after(rules, batch, setups)
    records = []
    for row, setup in enumerate(setups.tolist()):
        root = _root(rules, batch.section(row, row + 1), setup)
        for name, stone in (("AB", 1), ("AW", -1)):
            if cells := np.flatnonzero(boards[row] == stone).tolist():
                root[name] = [points[cell] for cell in cells]
        tree = sgf_grammar.Coarse_game_tree()
        tree.sequence = [root]
        moves = cell_table(rules)[batch.moves_of(row)[setup:]]
        for ply, cell in enumerate(moves.tolist(), setup):
            tree.sequence.append({"BW"[ply & 1]: [points[cell]]})
        records.append(sgf_grammar.serialise_game_tree(tree))
    return Block(b"".join(records))


def _root(rules: Rules, game: Batch, setup: int) -> Node:
    """Return the first node of one game's record: its rules, number, players and result.

    What SGF has no property for goes in the game comment, GC, where our readers look for it.
    """
    rules = rules.for_game(game, 0)
    counted_here = rules.has_margin and not game.on_record[0]
    comment = [str(rules)]
    if counted_here:
        comment.append(COUNTED_AS_IT_STANDS)
    if game.opening is not None and game.opening[0] > setup:
        comment.append(f"{game.opening[0]} opening plies")
    unnamed = None if game.imported else "?"
    texts = {
        "FF": "4",
        "CA": "UTF-8",
        "GM": str(rules.sgf_game),
        "SZ": str(rules.rows) if rules.columns == rules.rows else f"{rules.columns}:{rules.rows}",
        "GN": str(game.game_id[0]),
        **rules.sgf_properties(counted_here),
        "GC": "; ".join(comment),
        "PB": game.players[game.player_x[0]] or unnamed,
        "PW": game.players[game.player_o[0]] or unnamed,
        "RE": _result(int(game.result[0]), int(game.end[0]), float(game.margin[0])),
    }
    return {
        name: [sgf_grammar.escape_text(text.encode(errors="replace"))]
        for name, text in texts.items()
        if text
    }


def _result(result: int, end: int, margin: float) -> str | None:
    """Return the value of the RE property, such as B+R or W+6.5, or None for no result."""
    if result == NO_RESULT:
        return None
    if result == 0:
        return "0"
    lead = "" if math.isnan(margin) else f"{abs(margin):g}"
    return ("B+" if result > 0 else "W+") + _END_LETTERS.get(end, lead)
