"""`check`, which tests a game's engine, its compiled rules, in a process of its own.

`check_apart` raises an error at the first fault, so the command itself prints only a pass.
"""

from typing import Annotated

from connectgen.cli import terminal
from connectgen.cli.options import PlayedRules, games_option, number
from connectgen.core.numbers import whole_number


def check(
    *,
    rules: PlayedRules,
    games: Annotated[str, games_option("Random games to try.")] = "200",
    seed: Annotated[int, number("Which games.")] = 0,
) -> None:
    """Try a game's engine for mistakes, with bounds checks on.

    \b
    Example:
      connectgen check hex --board 5 --swap
    """
    from connectgen.games.checking import check_apart

    count = whole_number("games", games, least=1)
    tried = check_apart(rules, count, whole_number("seed", seed))
    if not terminal.quiet:
        print(f"{rules}: no fault in {count:,} games and {tried:,} positions.")
