"""What `analyze` prints of a position, and `show` of a recorded game.

A *skill* is one of the players 1 to 5, and a move's *hash* is its number in files.
"""

from typing import Any

import numpy as np
from rich.text import Text

from connectgen.analysis.captions import player_name
from connectgen.analysis.diagram import STONES, axes, draw_game, grid, heat, heat_style
from connectgen.cli.terminal import new_console
from connectgen.core.batch import NO_RESULT, RESIGNED, Batch
from connectgen.core.numbers import SKILLS
from connectgen.datasets.formats.text.clipboard import can_state, clipboard_string
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.playthrough import Playthrough, outcome
from connectgen.games.playing.positions import LANE, RESIGN
from connectgen.games.playing.replay import restore_plies
from connectgen.games.spec import Rules
from connectgen.jobs.analyze import Opinion
from connectgen.jobs.printable import short
from connectgen.players.spec import PlayerSpec

LEGEND = "Heat map: X wants it (green), O does (red), or B for both; 1 to 9 is how much."
# The heat map gives a cell to one side only if that wants it this many times as much as the other.
CLEARLY_MORE = 1.25


def print_opinion(game: Playthrough, player: PlayerSpec, opinion: Opinion) -> None:
    """Print the board with each move's score, a heat map if the player is a skill, and its move."""
    console = new_console()
    rules = game.rules
    scores = opinion.written_scores
    width = 1 + max([3, *map(len, scores.values())])

    def stone(cell: int) -> Text:
        """Draw a cell's stone, or a dot."""
        letter, colour = STONES.get(int(game.board[cell]), (".", "dim"))
        return Text(f"{letter} ".rjust(width), colour)

    def score(cell: int) -> Text:
        """Draw a cell's score if it has one, highlighted for the chosen move."""
        if cell not in scores:
            return stone(cell)
        style = "bold reverse" if cell == opinion.move else ""
        return Text.assemble((scores[cell].rjust(width - 1), style), " ")

    def warmth(cell: int) -> Text:
        """Draw a cell of the heat map, as `LEGEND` explains it."""
        for_x, for_o = wants[:, cell]
        level = round(9 * max(for_x, for_o))
        if not level:
            return stone(cell)
        whose = "B"
        if for_x > CLEARLY_MORE * for_o:
            whose = "X"
        elif for_o > CLEARLY_MORE * for_x:
            whose = "O"
        return Text(f"{whose}{level} ".rjust(width), heat_style(for_x, for_o))

    console.print(grid(*axes(rules), width, score, rules))
    if player.name in SKILLS and not game.end:
        wants = heat(game)
        console.print(f"{LEGEND}\n")
        console.print(grid(*axes(rules), width, warmth, rules))
    console.print(_verdict(game, player, opinion))


def _verdict(game: Playthrough, player: PlayerSpec, opinion: Opinion) -> str:
    """Say in words what the player would play, and how it values the position."""
    if opinion.move is None:
        return f"The game is over. {game.state}"
    rules = game.rules
    name = short(player.label)
    if player.name in SKILLS:
        name = f"skill {name}"
    who = f"{'XO'[game.side]} to move: {name}"
    if opinion.move == RESIGN:
        return f"{who} resigns."
    plies = [*game.moves, opinion.move]
    # Where a move takes two plies, the first only picks a piece.
    verb = "plays" if rules.picked(plies) is None else "picks"
    verdict = f"{who} {verb} {rules.move_words(plies)[-1]} (hash {rules.hash_of(opinion.move)})."
    if opinion.value is not None:
        verdict += f" Value {opinion.value:.3g}"
        ending = "win" if opinion.value > 0 else "loss"
        verdict += f", a {ending} in {opinion.plies_left} plies." if opinion.plies_left else "."
    if passing := opinion.written_scores.get(rules.cells):  # the pass follows the last cell
        verdict += f" A {rules.move_name(rules.cells)} scores {passing}."
    return verdict


class RecordedGame:
    """One game of a dataset, which can be printed or pictured at any ply."""

    def __init__(self, rules: Rules, record: Batch, number: int) -> None:
        self.console = new_console()
        self.record = record  # a batch of this one game
        self.number = number  # its place in the dataset
        self.rules = rules.for_game(record, 0)  # with any settings of its own, such as komi
        # The moves that were played, in order.
        self.cells: list[int] = cell_table(rules)[record.moves].tolist()

    def _after(self, plies: int) -> tuple[Playthrough, str]:
        """Return the position after so many plies, and a sentence on how the game stands."""
        game = Playthrough(self.rules)
        record = self.record
        restore_plies(game.positions, record, LANE, np.array([plies]))
        if plies < len(self.cells):
            return game, game.state
        end = int(record.end[0])
        margin = float(record.margin[0])  # X's lead, where points are counted
        # An imported game, which others played, may have been stopped or counted by rules that we
        # lack, so its file is believed. Our text formats store no ending, so for our own games the
        # moves decide. One that has a winner though they leave it open was resigned.
        if not record.imported:
            end = game.end or end or RESIGNED
            margin = game.margin
        return game, outcome(int(record.result[0]), end, margin)

    def print_board(self, plies: int) -> None:
        """Print who played, the board after so many plies, and how the game stands."""
        game, state = self._after(plies)
        record = self.record
        names = (record.players[side[0]] for side in (record.player_x, record.player_o))
        x, o = (short(player_name(name)) for name in names)
        self.console.print(f"Game {self.number}: {self.rules}. X is {x}, O is {o}.\n")
        self.console.print(draw_game(game))
        self.console.print(f"Ply {plies} of {len(self.cells)}. {state}")

    def print_moves(self) -> None:
        """Print the moves by name, and also as one string for pasting if the game has one."""
        self.console.print(f"Moves: {self.rules.write_line(self.cells)}")
        record = self.record
        if can_state(self.rules) and record.result[0] != NO_RESULT:
            facts = (int(column[0]) for column in (record.result, record.skill_x, record.skill_o))
            self.console.print("As a clipboard string, whose moves are hashes:")
            self.console.print(clipboard_string(self.rules, record.moves.tolist(), *facts))

    def picture(self, plies: int) -> Any:
        """Return a matplotlib figure of the board after so many plies."""
        from connectgen.analysis.picture import draw

        return draw(*self._after(plies))
