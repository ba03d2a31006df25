"""`sweep`, which plays every combination of some rules and prints one table."""

from pathlib import Path
from typing import Annotated

from connectgen.cli import terminal
from connectgen.cli.flags import error_text
from connectgen.cli.options import (
    GAME,
    PLAYER_FLAGS,
    Count,
    Force,
    Json,
    ListedGameOptions,
    Repeated,
    Seed,
    Workers,
    games_option,
    number,
    option,
    player_option,
    value,
)
from connectgen.cli.terminal import amount, new_console, print_json
from connectgen.core.errors import log
from connectgen.games.registry import DEFAULT_GAME


def sweep(
    *,
    game: Annotated[str, GAME] = DEFAULT_GAME,
    options: ListedGameOptions,
    vary: Annotated[
        Repeated, value("NAME", "Try a switch, such as gravity, both off and on. May be repeated.")
    ] = None,
    player: Annotated[
        Repeated,
        player_option(*PLAYER_FLAGS, help="Plays itself (5). Repeat it, or give skills as 1..5."),
    ] = None,
    games: Annotated[Count, games_option("For each row, such as 1000 or 1M (100k).")] = None,
    opening: Annotated[int | None, number("Play the first N plies at random (2).")] = None,
    seed: Seed = None,
    workers: Workers,
    output: Annotated[
        Path | None,
        option("-o", "--output", help="The table, as NAME.csv or NAME.parquet.", metavar="FILE"),
    ] = None,
    plot: Annotated[Path | None, value("FILE", "Also draw it, as NAME.png or NAME.svg.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Compare rules: play each combination, and print one table.

    Each of the game's options takes a list, such as 4,5, or a range, such as 7..12.

    \b
    Examples:
      connectgen sweep connect --board 7..12 --connect 4,5 -p 3 -p 5 -o table.csv --plot table.png
      connectgen sweep go --board 7 --komi 4.5,6.5,8.5 -n 10k
      connectgen sweep connect4 --vary misere -p 1..5
    """
    from connectgen.jobs import sweep as job

    plan = job.plan_sweep(
        game, options, vary=vary or (), player=player, games=games, opening=opening, seed=seed
    )
    if refusals := plan.combinations.refusals:
        count = amount(len(refusals), "combination")
        log.warning("left out %s that no game has. The first: %s.", count, error_text(refusals[0]))
    with terminal.progress() as progress:
        comparison = job.sweep(plan, workers, output, plot, force, progress)
    if as_json:
        print_json(comparison.to_json())
        for caveat in comparison.caveats:
            log.warning("%s", caveat)
    else:
        from connectgen.cli.views.comparison import print_comparison

        print_comparison(new_console(), comparison)
