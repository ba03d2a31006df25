"""What `analyze` prints."""

from rich.console import Console
from rich.text import Text

from connectgen.cli import terminal
from connectgen.cli.views.board import STONES, axes, grid, heat, heat_style
from connectgen.core.numbers import SKILLS
from connectgen.engine.playthrough import Playthrough
from connectgen.engine.positions import RESIGN
from connectgen.jobs.analyze import Opinion
from connectgen.players.spec import PlayerSpec

LEGEND = "Heat map: X wants it (green), O does (red), or B for both; 1 to 9 is how much."


def print_opinion(
    console: Console, game: Playthrough, player: PlayerSpec, opinion: Opinion
) -> None:
    rules, names = game.rules, opinion.written_scores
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
    rules, name = game.rules, terminal.short(player.label)
    who = f"{'XO'[game.side]} to move: {'skill ' * name[0].isdigit()}{name}"
    if opinion.move == RESIGN:
        return f"{who} resigns."
    verdict = f"{who} plays {rules.move_name(opinion.move)} (hash {rules.hash_of(opinion.move)})."
    if opinion.value is not None:
        verdict += f" Value {opinion.value:.3g}"
        ending = "win" if opinion.value > 0 else "loss"
        verdict += f", a {ending} in {opinion.plies_left} plies." if opinion.plies_left else "."
    return f"{verdict} A pass scores {passing}." if passing else verdict
