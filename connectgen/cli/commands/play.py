from typing import Annotated

from connectgen.cli import options
from connectgen.cli.options import number, option, value
from connectgen.core.errors import UsageError
from connectgen.core.numbers import choose_seed
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import default_player


def play(
    *,
    player: Annotated[
        str | None,
        options.player_option(
            "-p", "--player", "--skill", help="The opponent (default 5), or human."
        ),
    ] = None,
    side: Annotated[str | None, value("X|O", "Your side: X, who begins (default), or O.")] = None,
    player_x: Annotated[str | None, options.player_option(help="Who plays X.")] = None,
    player_o: Annotated[str | None, options.player_option(help="Who plays O.")] = None,
    rules: options.PlayedRules,
    hints: Annotated[bool, option(help="Show the heat map.")] = True,
    delay: options.Delay = None,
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
    from connectgen.jobs.play import HUMAN, Series

    if side and (side.upper() not in ("X", "O") or player_x or player_o):
        raise UsageError("--side takes X or O, and goes with -p, not with --player-x or --player-o")
    x, o = (parse_player(spec) if spec else None for spec in (player_x, player_o))
    opponent = parse_player(player) if player else default_player(rules)
    # A side that is not named is the human's, unless the other side is.
    x = x or (opponent if o == HUMAN or side in ("o", "O") else HUMAN)
    o = o or (opponent if x == HUMAN else HUMAN)
    if HUMAN in (x, o) and delay is not None:
        raise UsageError("--delay is for a game with no human: give --player-x and --player-o")
    with Series(rules, (x, o), choose_seed(seed), record) as series:
        play_games(series, hints) if HUMAN in (x, o) else watch_game(series, delay)
