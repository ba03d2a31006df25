"""The conversation of `play`: boards, prompts and the words that a person may type."""

from contextlib import suppress

from connectgen.cli import terminal
from connectgen.cli.views.board import draw_game, outcome
from connectgen.engine.positions import RESIGN
from connectgen.formats.clipboard import clipboard_string
from connectgen.model.errors import UsageError
from connectgen.model.notation import how_to_write, move_name, parse_move
from connectgen.model.rules import ConnectRules
from connectgen.run.sitting import Sitting

WORDS = "undo, resign, help or quit"
HINTS = "Hints: green cells serve X, red ones O; + is good, ! makes or stops a line."

console = terminal.console()


def play_games(sitting: Sitting, hints: bool) -> None:
    console.print(f"{sitting.rules}.{_help(sitting, hints)}")
    with suppress(EOFError):
        while True:
            _play_game(sitting, hints)
            if not _wants_another():
                return
    console.print()


def _help(sitting: Sitting, hints: bool) -> str:
    return f"\nType {how_to_write(sitting.rules)}; or {WORDS}." + f"\n{HINTS}" * hints


def _play_game(sitting: Sitting, hints: bool) -> None:
    sitting.begin()
    x, o = (terminal.short(str(player)) for player in sitting.players)
    console.print(f"\nX is {x}, O is {o}.")
    while not sitting.game.end:
        if sitting.human_to_move:
            console.print()
            console.print(draw_game(sitting.game, labels=True, hints=hints))
            _take_turn(sitting, hints)
        else:
            side, move = "XO"[sitting.game.side], sitting.let_computer_move()
            if move != RESIGN:
                console.print(f"{side} plays {move_name(sitting.rules, move)}.")
    sitting.conclude()
    game, (x_wins, o_wins, draws) = sitting.game, sitting.score
    console.print()
    console.print(draw_game(game))
    console.print(f"{outcome(game, game.result)} Score: X {x_wins}, O {o_wins}, drawn {draws}.")
    if isinstance(game.rules, ConnectRules):
        digits = (player.digit for player in sitting.players)
        console.print(clipboard_string(game.rules, game.hashes, game.result, *digits))


def _take_turn(sitting: Sitting, hints: bool) -> None:
    game = sitting.game
    where = f" in board {game.target_board}" * bool(game.target_board)
    while True:
        try:
            match typed := _ask(f"{'XO'[game.side]} to move{where}: "):
                case "undo" | "u":
                    return sitting.undo()
                case "resign":
                    return game.resign()
                case "help" | "?" | "":
                    console.print(_help(sitting, hints).strip())
                case _:
                    if game.target_board and len(typed) == 1:  # the slot alone is enough
                        typed = f"{game.target_board}{typed}"
                    return game.play(parse_move(game.rules, typed, game.moves))
        except UsageError as error:
            console.print(terminal.plain(f"Not possible: {error}."))


def _wants_another() -> bool:
    while (typed := _ask("Another game? [Y/n] ")) not in ("", "y", "yes", "n", "no"):
        console.print("Type y or n.")
    return not typed.startswith("n")


def _ask(prompt: str) -> str:
    print(prompt, end="", flush=True)
    typed = input().strip().lower()
    if typed in ("quit", "q", "exit"):
        raise EOFError
    return typed
