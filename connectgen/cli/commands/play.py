"""`play`, which holds games in the terminal. The conversation is in interactive/prompts.py."""

from typing import Annotated

from connectgen.cli.options import (
    PLAYER_FLAGS,
    Delay,
    PlayedRules,
    number,
    option,
    player_option,
    value,
)
from connectgen.core.errors import UsageError
from connectgen.core.numbers import choose_seed


def play(
    *,
    player: Annotated[
        str | None,
        player_option(*PLAYER_FLAGS, help="The opponent (default 5), or human."),
    ] = None,
    side: Annotated[str | None, value("X|O", "Your side: X, who begins (default), or O.")] = None,
    player_x: Annotated[str | None, player_option(help="Who plays X.")] = None,
    player_o: Annotated[str | None, player_option(help="Who plays O.")] = None,
    rules: PlayedRules,
    hints: Annotated[bool, option(help="Show the heat map.")] = True,
    delay: Delay = None,
    record: Annotated[str | None, value("FILE", "Add each finished game to this dataset.")] = None,
    seed: Annotated[int | None, number("For the computer's choices.")] = None,
) -> None:
    """Play in the terminal, by typing or clicking, or watch two programs play.

    \b
    Examples:
      connectgen play tictactoe --record mine.csv
      connectgen play go -p mcts:sims=20000 --side O
      connectgen play othello --player-x master --player-o 5 --delay 0.2
    """
    from connectgen.cli.interactive.prompts import play_games, watch_game
    from connectgen.jobs.play import HUMAN, Series, choose_sides

    entrants = choose_sides(rules, player, side, player_x, player_o)
    if HUMAN in entrants and delay is not None:
        raise UsageError("--delay is for a game with no human: give --player-x and --player-o")
    with Series(rules, entrants, choose_seed(seed), record) as series:
        if HUMAN in entrants:
            play_games(series, hints)
        else:
            watch_game(series, delay)
