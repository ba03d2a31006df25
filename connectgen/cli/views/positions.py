"""What `analyze` prints of a position, and `show` of a recorded game."""

from typing import Any

import numpy as np
from rich.console import Console
from rich.text import Text

from connectgen.cli import terminal
from connectgen.cli.terminal import short
from connectgen.cli.views.board import STONES, axes, draw_game, grid, heat, heat_style
from connectgen.core.batch import NO_RESULT, RESIGNED, Batch
from connectgen.core.numbers import SKILLS
from connectgen.datasets.formats.text.clipboard import clipboard_string
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.playthrough import LANE, Playthrough, outcome
from connectgen.games.playing.positions import RESIGN
from connectgen.games.playing.replay import restore_plies
from connectgen.games.spec import Rules
from connectgen.jobs.analyze import Opinion
from connectgen.players.spec import PlayerSpec

LEGEND = "Heat map: X wants it (green), O does (red), or B for both; 1 to 9 is how much."


def print_opinion(
    console: Console, game: Playthrough, player: PlayerSpec, opinion: Opinion
) -> None:
    rules = game.rules
    names = opinion.written_scores
    width = max(3, *map(len, names.values()), 0) + 1

    def stone(cell: int, width: int) -> Text:
        letter, colour = STONES.get(int(game.board[cell]), (".", "dim"))
        return Text(f"{letter} ".rjust(width), colour)

    def value(cell: int) -> Text:
        if cell not in names:
            return stone(cell, width)
        return Text.assemble(
            (names[cell].rjust(width - 1), "bold reverse" if cell == opinion.move else ""), " "
        )

    def warmth(cell: int) -> Text:
        for_x, for_o = wants[:, cell]
        if not (level := round(9 * max(for_x, for_o))):
            return stone(cell, width)
        whose = "X" if for_x > 1.25 * for_o else "O" if for_o > 1.25 * for_x else "B"
        return Text(f"{whose}{level} ".rjust(width), heat_style(for_x, for_o))

    console.print(grid(*axes(rules), width, value, rules))
    if player.name in SKILLS and not game.end:
        wants = heat(game)
        console.print(f"{LEGEND}\n")
        console.print(grid(*axes(rules), width, warmth, rules))
    console.print(_verdict(game, player, opinion, names.get(rules.cells)))


def _verdict(game: Playthrough, player: PlayerSpec, opinion: Opinion, passing: str | None) -> str:
    if opinion.move is None:
        return f"The game is over. {game.state}"
    rules = game.rules
    name = terminal.short(player.label)
    who = f"{'XO'[game.side]} to move: {'skill ' * name[0].isdigit()}{name}"
    if opinion.move == RESIGN:
        return f"{who} resigns."
    verdict = f"{who} plays {rules.move_name(opinion.move)} (hash {rules.hash_of(opinion.move)})."
    if opinion.value is not None:
        verdict += f" Value {opinion.value:.3g}"
        ending = "win" if opinion.value > 0 else "loss"
        verdict += f", a {ending} in {opinion.plies_left} plies." if opinion.plies_left else "."
    if passing:
        verdict += f" A {rules.move_name(rules.cells)} scores {passing}."
    return verdict


class RecordedGame:
    def __init__(self, console: Console, rules: Rules, one: Batch, number: int) -> None:
        self.console = console
        self.one = one
        self.number = number
        self.rules = rules.for_game(one, 0)
        self.cells: list[int] = cell_table(rules)[one.moves].tolist()

    def _after(self, plies: int) -> tuple[Playthrough, str]:
        game = Playthrough(self.rules)
        one = self.one
        restore_plies(game.positions, one, LANE, np.array([plies]))
        end = int(one.end[0])
        margin = float(one.margin[0])
        if not one.imported:
            end = game.end or end or RESIGNED
            margin = game.margin
        return game, game.state if self.cells[plies:] else outcome(int(one.result[0]), end, margin)

    def print_board(self, plies: int) -> None:
        (game, state) = self._after(plies)
        one = self.one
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
