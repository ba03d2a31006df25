import os
from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import number, option
from connectgen.core.errors import RunError
from connectgen.core.numbers import whole_number


def check(
    *,
    rules: options.PlayedRules,
    games: Annotated[
        str, option("-n", "--games", help="Random games to try.", metavar="N")
    ] = "200",
    seed: Annotated[int, number("Which games.")] = 0,
) -> None:
    """Try a game's engine for mistakes, with bounds checks on.

    \b
    Example:
      connectgen check hex --board 5 --swap
    """
    count, seed = whole_number("-n/--games", games, least=1), whole_number("--seed", seed)
    os.environ["NUMBA_BOUNDSCHECK"] = "1"  # before anything is compiled or loaded
    from connectgen.jobs import check as job
    from connectgen.jobs.check import Flaw
    from connectgen.parallel.pool import Apply
    from connectgen.parallel.threads import Threads

    try:
        with Threads(Apply(lambda _: job.check(rules, count, seed)), 1) as pool:
            tried = pool.submit(None)()  # this thread stays free to hear Ctrl-C
    except Flaw as flaw:
        moves = " ".join(map(rules.move_name, flaw.moves))
        shown = f"The shortest game that shows it: {moves}" if moves else "It shows at the start."
        raise RunError(f"{rules}: {flaw.cause}. {shown}") from None
    except IndexError:
        raise RunError(f"{rules}: a method reads or writes out of bounds") from None
    if not terminal.quiet:
        print(f"{rules}: no fault in {count:,} games and {tried:,} positions.")
