"""What `show` prints and draws of one recorded game."""

from typing import Any

import numpy as np
from rich.console import Console

from connectgen.cli.terminal import short
from connectgen.cli.views.board import draw_game
from connectgen.core.batch import NO_RESULT, RESIGNED, Batch
from connectgen.engine.cells import cell_table
from connectgen.engine.playthrough import LANE, Playthrough, outcome
from connectgen.engine.replay import restore_plies
from connectgen.games.spec import Rules
from connectgen.storage.formats.text.clipboard import clipboard_string


class RecordedGame:
    def __init__(self, console: Console, rules: Rules, one: Batch, number: int) -> None:
        self.console, self.rules, self.one, self.number = (
            console,
            rules.for_game(one, 0),
            one,
            number,
        )
        self.cells: list[int] = cell_table(rules)[one.moves].tolist()

    def _after(self, plies: int) -> tuple[Playthrough, str]:
        game, one = Playthrough(self.rules), self.one
        restore_plies(game.positions, one, LANE, np.array([plies]))
        end, margin = int(one.end[0]), float(one.margin[0])
        if not one.imported:
            end, margin = game.end or end or RESIGNED, game.margin
        return game, game.state if self.cells[plies:] else outcome(int(one.result[0]), end, margin)

    def print_board(self, plies: int) -> None:
        (game, state), one = self._after(plies), self.one
        x, o = (short(one.players[side[0]] or "0") for side in (one.player_x, one.player_o))
        self.console.print(f"Game {self.number}: {self.rules}. X is {x}, O is {o}.\n")
        self.console.print(draw_game(game))
        self.console.print(f"Ply {plies} of {len(self.cells)}. {state}")

    def print_moves(self) -> None:
        self.console.print(f"Moves: {' '.join(map(self.rules.move_name, self.cells))}")
        if self.rules.line_length and self.one.result[0] != NO_RESULT:
            one = self.one
            facts = (int(column[0]) for column in (one.result, one.skill_x, one.skill_o))
            self.console.print("As a clipboard string, whose moves are hashes:")
            self.console.print(clipboard_string(self.rules, one.moves.tolist(), *facts))

    def picture(self, plies: int) -> Any:
        from connectgen.analysis.picture import draw

        return draw(*self._after(plies))
