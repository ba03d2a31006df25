"""Features: a flat table for connect games, with a row for the board after each move."""

import numpy as np

from connectgen.core.batch import LINE
from connectgen.core.rows import PADDING, Rows
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.replay import replay, signs_at, view_plies
from connectgen.players.judge import Judge
from connectgen.rows.counts import Counts
from connectgen.rows.kinds.interface import Kind
from connectgen.rows.picks import Picks


class Features(Kind):
    """Rows that say who moved, whether that won, and the reply, with three columns for each cell.

    Those hold the cell's stone (1 for X, -1 for O), whether it would complete a line for the next
    mover (as in `5_threat`), and whether it would for the side that has just moved (`5_win`). The
    plain column `win` says that the row's own move won. The sides must alternate.
    """

    suffixes = ("csv", "parquet")
    # A row takes about this many times its memory while it is written: each byte is kept, copied to
    # a column of its own, and spelled as a digit and a comma.
    growth = 4

    def columns(self, picks: Picks, judge: Judge | None, counts: Counts) -> Rows:
        """Return the rows, with the cells of each feature still in one array."""
        rules = self.rules
        batch, games, plies = picks[:3]  # row i is move `plies[i]`, from 0, of game `games[i]`
        # The board after that move, as the next mover sees it. `signs_at` turns it to X's view.
        view = view_plies(rules, batch, games, plies + 1, lines=True)
        is_last = plies + 1 == batch.plies[games]
        reply_ply = np.where(is_last, plies, plies + 1)  # a last move has none to look up
        reply = cell_table(rules)[batch.moves[batch.offsets[games] + reply_ply]]
        made_line = replay(rules, batch).end == LINE  # a resignation is no winning move
        return {
            "player": np.where(plies & 1, "O", "X"),
            "win": (is_last & made_line[games]).astype(np.int8),
            "played": view.board * signs_at(rules, batch, games, plies + 1)[:, None],
            "threat": view.lines[:, 0].astype(np.int8),
            "wins": view.lines[:, 1].astype(np.int8),
            "next_move": np.where(is_last, np.int16(PADDING), reply),  # -1 for no reply
        }

    def finished(self, rows: Rows) -> Rows:
        """Give each cell its own columns, and number the cells from 1."""
        table = {"player": rows["player"], "win": rows["win"]}
        for name, suffix in (("played", "played"), ("threat", "threat"), ("wins", "win")):
            for cell, column in enumerate(np.ascontiguousarray(rows[name].T), 1):
                table[f"{cell}_{suffix}"] = column
        reply = rows["next_move"]
        table["next_move"] = np.where(reply == PADDING, reply, reply + 1)
        return table
