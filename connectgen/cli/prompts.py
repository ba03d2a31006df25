"""The conversation of `play`: boards, prompts and the words that a person may type."""

import sys
from contextlib import suppress

from connectgen.cli import terminal
from connectgen.cli.views.board import draw_game, outcome
from connectgen.core.errors import UsageError
from connectgen.engine.positions import RESIGN
from connectgen.jobs.play import Series
from connectgen.storage.formats.text.clipboard import clipboard_string

WORDS = "undo, resign, help or quit"
HINTS = "Hints: green cells serve X, red ones O; + is good, ! makes or stops a line."

console = terminal.console()


def play_games(series: Series, hints: bool) -> None:
    console.print(f"{series.rules}.{_help(series, hints)}")
    with suppress(EOFError):
        while True:
            _play_game(series, hints)
            if not _wants_another():
                return
    console.print()


def _help(series: Series, hints: bool) -> str:
    text = f"\nType {series.rules.how_to_write()}; or {WORDS}."
    return f"{text}\n{HINTS}" if hints else text


def _play_game(series: Series, hints: bool) -> None:
    series.begin()
    x, o = (terminal.short(player.label) for player in series.players)
    console.print(f"\nX is {x}, O is {o}.")
    while not series.game.end:
        if series.human_to_move:
            console.print()
            console.print(draw_game(series.game, playing=True, hints=hints))
            _take_turn(series, hints)
        else:
            side, move = "XO"[series.game.side], series.let_computer_move()
            if move != RESIGN:
                console.print(f"{side} plays {series.rules.move_name(move)}.")
    series.conclude()
    game, (x_wins, o_wins, draws) = series.game, series.score
    console.print()
    console.print(draw_game(game, playing=True))
    console.print(
        f"{outcome(game.result, game.end, game.margin)} "
        f"Score: X {x_wins}, O {o_wins}, drawn {draws}."
    )
    if game.rules.line_length:
        console.print("As a clipboard string, whose moves are hashes:")
        digits = (player.digit for player in series.players)
        console.print(clipboard_string(game.rules, game.hashes, game.result, *digits))


def _take_turn(series: Series, hints: bool) -> None:
    game = series.game
    where = game.rules.where_to_move(game)
    while True:
        try:
            match typed := _ask(f"{'XO'[game.side]} to move{where}: "):
                case "undo" | "u":
                    return series.undo()
                case "resign":
                    return game.resign()
                case "help" | "?" | "":
                    console.print(_help(series, hints).strip())
                case _:
                    typed = game.rules.complete_move(game, typed)
                    return game.play(game.rules.parse_move(typed, game.moves))
        except UsageError as error:
            console.print(terminal.plain(f"Not possible: {error}."))


def _wants_another() -> bool:
    while (typed := _ask("Another game? [Y/n] ")) not in ("", "y", "yes", "n", "no"):
        console.print("Type y or n.")
    return not typed.startswith("n")


def _ask(prompt: str) -> str:
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (which gives `input` its arrow keys)
    typed = input(prompt).strip().lower()
    if typed in ("quit", "q", "exit"):
        raise EOFError
    return typed
