"""The conversation of `play`: boards, prompts and the words that a person may type."""

import sys
import time

from connectgen.analysis.diagram import draw_game
from connectgen.cli.flags import error_text
from connectgen.cli.interactive.replay import AUTOPLAY_SECONDS
from connectgen.cli.interactive.screens import Scroll, conversation
from connectgen.core.errors import UsageError
from connectgen.datasets.formats.text.clipboard import can_state, clipboard_string
from connectgen.jobs.play import Series
from connectgen.jobs.printable import plain, short

WORDS = "undo, resign, help or quit"
HINTS = "Hints: green cells serve X, red ones O; + is good, ! makes or stops a line."


def play_games(series: Series, hints: bool) -> None:
    """Play games with a person, until they quit or want no other."""
    with conversation() as screen:
        screen.say(f"{series.rules}.\n{_help(screen, series, hints)}")
        try:
            while True:
                _play_game(screen, series, hints)
                if not _wants_another(screen):
                    break
        except EOFError:
            screen.say("")  # ends the prompt's line


def watch_game(series: Series, delay: float | None) -> None:
    """Show one game between two programs. On a terminal, each board takes the place of the last."""
    screen = Scroll()
    if delay is None:
        delay = AUTOPLAY_SECONDS if sys.stdout.isatty() else 0
    series.begin()
    while True:
        screen.console.clear()
        screen.say(f"{series.rules}. {_who_plays(series)}")
        if series.game.end:
            return _conclude(screen, series)
        screen.show(draw_game(series.game))
        due = time.monotonic() + delay
        series.let_computer_move()
        time.sleep(max(due - time.monotonic(), 0))


def _help(screen: Scroll, series: Series, hints: bool) -> str:
    """Say what may be typed, and what any hints mean."""
    verb = "Click the board, or type" if screen.takes_clicks else "Type"
    text = f"{verb} {series.rules.how_to_write()}; or {WORDS}."
    return f"{text}\n{HINTS}" if hints else text


def _who_plays(series: Series) -> str:
    """Name both players of this game."""
    return "X is {}, O is {}.".format(*(short(each.label) for each in series.players))


def _play_game(screen: Scroll, series: Series, hints: bool) -> None:
    """Play one game to its end. On a `Scroll`, the board is shown only at a person's turn."""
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
    """Count the finished game, and show its board and the score."""
    series.conclude()
    game = series.game
    lines = ["{} Score: X {}, O {}, drawn {}.".format(game.state, *series.score)]
    if can_state(game.rules):
        digits = (player.digit for player in series.players)
        lines.append("As a clipboard string, whose moves are hashes:")
        lines.append(clipboard_string(game.rules, game.hashes, game.result, *digits))
    screen.conclude(draw_game(game, playing=True), "\n".join(lines))


def _take_turn(screen: Scroll, series: Series, hints: bool) -> None:
    """Ask a person until they make a legal move, take one back, or resign."""
    game = series.game
    rules = game.rules
    while True:
        answer = _ask(screen, f"{'XO'[game.side]} to move{rules.where_to_move(game)}: ")
        try:
            match answer:
                case "undo" | "u":
                    return series.undo()
                case "resign":
                    return game.resign()
                case "help" | "?" | "":
                    screen.say(_help(screen, series, hints))
                case int():  # a clicked cell, played by name, so under gravity it is its column
                    game.play_text(rules.cell_name(answer))
                    return
                case _:
                    game.play_text(rules.complete_move(game, answer))
                    return
        except UsageError as error:
            screen.say(plain(f"Not possible: {error_text(error)}."))


def _wants_another(screen: Scroll) -> bool:
    """Ask whether to play again, until the answer is yes or no. Enter alone is yes."""
    while (answer := _ask(screen, "Another game? [Y/n] ")) not in ("", "y", "yes", "n", "no"):
        screen.say("Type y or n.")
    return answer not in ("n", "no")


def _ask(screen: Scroll, prompt: str) -> str | int:
    """Return a clicked cell, or a typed answer in lower case. Quitting raises EOFError."""
    answer = screen.ask(prompt)
    if isinstance(answer, str):
        answer = answer.strip().lower()
    if answer in ("quit", "q", "exit"):
        raise EOFError
    return answer
