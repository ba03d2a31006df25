import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import option
from connectgen.model.errors import DataError, UsageError
from connectgen.model.players import parse_player
from connectgen.model.rules import Rules
from connectgen.model.settings import DEFAULT_PLAYER, whole_number

if TYPE_CHECKING:
    from connectgen.engine.playthrough import Playthrough

MAX_LINE = 1 << 16


def analyze(
    *,
    moves: Annotated[
        str,
        option(
            help="Hashes with commas between, or - for a position a line on stdin.", metavar="LIST"
        ),
    ] = "",
    notation: Annotated[bool, option("--notation", help="Moves are written as in play.")] = False,
    player: Annotated[
        str, options.player_option("-p", "--player", "--skill", help="Who judges.")
    ] = DEFAULT_PLAYER,
    rules: options.PlayedRules,
    scores: Annotated[bool, option("--scores", help="With --json, add each move's score.")] = False,
    seed: Annotated[int, option(help="For ties and playouts.", metavar="N")] = 0,
    as_json: options.Json = False,
) -> None:
    """Show what a player makes of a position.

    \b
    Examples:
      connectgen analyze --moves 1028,1029,1284
      connectgen analyze tictactoe -p perfect --notation --moves 159 --json
    """
    from connectgen.run.analyze import Adviser

    spec, seed = parse_player(player), whole_number("--seed", seed)
    with Adviser(spec, rules) as adviser:
        for game in _positions(rules, moves, notation):
            opinion = adviser.judge(game, seed, scores or not as_json)
            if as_json:
                terminal.print_json(opinion.to_json(rules))
            else:
                from connectgen.cli.views.analysis import print_opinion

                print_opinion(terminal.console(), game, spec, opinion)


def _positions(rules: Rules, moves: str, notation: bool) -> Iterator["Playthrough"]:
    from connectgen.run.analyze import set_up

    if moves != "-":
        yield set_up(rules, moves, notation)
        return
    for number, line in enumerate(iter(lambda: sys.stdin.readline(MAX_LINE), ""), 1):
        try:
            if len(line) == MAX_LINE:
                raise UsageError(f"it is over the limit of {MAX_LINE:,} characters")
            yield set_up(rules, line.removeprefix("\ufeff"), notation)
        except UsageError as error:
            raise DataError(f"stdin, line {number}: {error}") from None
