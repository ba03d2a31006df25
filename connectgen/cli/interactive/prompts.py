"""The conversation of `play`: boards, prompts and the words that a person may type."""

import sys
import time
from contextlib import suppress

from connectgen.cli import terminal
from connectgen.cli.interactive.keyboard import AUTOPLAY_SECONDS
from connectgen.cli.interactive.screens import Scroll, conversation
from connectgen.cli.views.board import draw_game
from connectgen.core.errors import UsageError
from connectgen.datasets.formats.text.clipboard import clipboard_string
from connectgen.jobs.play import Series

WORDS = "undo, resign, help or quit"
HINTS = "Hints: green cells serve X, red ones O; + is good, ! makes or stops a line."


def play_games(series: Series, hints: bool) -> None:
    with conversation() as screen:
        screen.say(f"{series.rules}.\n{_help(screen, series, hints)}")
        with suppress(EOFError):
            _play_game(screen, series, hints)
            while _wants_another(screen):
                _play_game(screen, series, hints)
            return
        screen.say("")


def watch_game(series: Series, delay: float | None) -> None:
    """Two programs play once. On a terminal, each board takes the place of the last."""
    screen = Scroll()
    pace = AUTOPLAY_SECONDS * sys.stdout.isatty() if delay is None else delay
    series.begin()
    while True:
        screen.console.clear()
        screen.say(f"{series.rules}. {_who_plays(series)}")
        if series.game.end:
            return _conclude(screen, series)
        screen.show(draw_game(series.game))
        due = time.monotonic() + pace
        series.let_computer_move()
        time.sleep(max(due - time.monotonic(), 0))


def _help(screen: Scroll, series: Series, hints: bool) -> str:
    verb = "Click the board, or type" if screen.takes_clicks else "Type"
    return f"{verb} {series.rules.how_to_write()}; or {WORDS}." + f"\n{HINTS}" * hints


def _who_plays(series: Series) -> str:
    return "X is {}, O is {}.".format(*(terminal.short(each.label) for each in series.players))


def _play_game(screen: Scroll, series: Series, hints: bool) -> None:
    series.begin()
    screen.heading(_who_plays(series))
    while not series.game.end:
        if series.human_to_move or screen.takes_clicks:
            screen.show(draw_game(series.game, playing=True, hints=hints and series.human_to_move))
        if series.human_to_move:
            _take_turn(screen, series, hints)
        else:
            series.let_computer_move()
    _conclude(screen, series)


def _conclude(screen: Scroll, series: Series) -> None:
    series.conclude()
    game = series.game
    lines = ["{} Score: X {}, O {}, drawn {}.".format(game.state, *series.score)]
    if game.rules.line_length:
        digits = (player.digit for player in series.players)
        lines.append("As a clipboard string, whose moves are hashes:")
        lines.append(clipboard_string(game.rules, game.hashes, game.result, *digits))
    screen.conclude(draw_game(game, playing=True), "\n".join(lines))


def _take_turn(screen: Scroll, series: Series, hints: bool) -> None:
    game = series.game
    rules = series.rules
    while True:
        try:
            match answer := _ask(screen, f"{'XO'[game.side]} to move{rules.where_to_move(game)}: "):
                case "undo" | "u":
                    return series.undo()
                case "resign":
                    return game.resign()
                case "help" | "?" | "":
                    screen.say(_help(screen, series, hints))
                case int():  # by its name, so that under gravity a click picks a column
                    return game.play(rules.parse_move(rules.cell_name(answer), game.moves))
                case _:
                    return game.play(
                        rules.parse_move(rules.complete_move(game, answer), game.moves)
                    )
        except UsageError as error:
            screen.say(terminal.plain(f"Not possible: {error}."))


def _wants_another(screen: Scroll) -> bool:
    while (answer := _ask(screen, "Another game? [Y/n] ")) not in ("", "y", "yes", "n", "no"):
        screen.say("Type y or n.")
    return answer not in ("n", "no")


def _ask(screen: Scroll, prompt: str) -> str | int:
    answer = screen.ask(prompt)
    if isinstance(answer, str) and (answer := answer.strip().lower()) in ("quit", "q", "exit"):
        raise EOFError
    return answer
