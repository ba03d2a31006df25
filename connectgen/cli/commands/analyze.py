import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from connectgen.cli import options, terminal
from connectgen.cli.options import flag, number, value
from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number
from connectgen.games.spec import Rules
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import default_player

if TYPE_CHECKING:
    from connectgen.games.playing.playthrough import Playthrough

MAX_LINE = 1 << 16


def analyze(
    *,
    moves: Annotated[
        str, value("LIST", "Moves, a board, or - for a position a line on stdin.")
    ] = "",
    notation: Annotated[
        bool, flag("--notation/--hashes", "Moves are written as in play, or as in files.")
    ] = True,
    player: Annotated[
        str | None, options.player_option("-p", "--player", "--skill", help="Who judges.")
    ] = None,
    rules: options.PlayedRules,
    scores: Annotated[bool, flag("--scores", "With --json, add each move's score.")] = False,
    seed: Annotated[int, number("For ties and playouts.")] = 0,
    output: options.Picture = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Show what a player makes of a position.

    \b
    Examples:
      connectgen analyze tictactoe -p perfect --moves 159 --json
      connectgen analyze othello -p master --moves f5d6c3 -o scores.svg
      connectgen analyze --hashes --moves 1028,1029,1284
    """
    from connectgen.cli import pictures
    from connectgen.jobs.analyze import Opinion
    from connectgen.players.judge import judges

    if output and moves == "-":
        raise UsageError("-o draws one position, so it cannot go with --moves -")
    spec = parse_player(player, rules) if player else default_player(rules)
    seed = whole_number("seed", seed)
    failed = False
    shows_scores = scores or not as_json
    with (
        pictures.claimed(output, force, "-o", "svg", "png") as file,
        judges(spec.with_keys(batch=1), rules, seed=seed) as pool,
    ):
        # Where scores can change the move, they are always found, so that --json has the same one.
        needs_scores = shows_scores or bool(file) or spec.kind.scores_apart
        for game in _positions(rules, moves, notation):
            if isinstance(game, str):
                failed = True
                terminal.say(f"Error: {game}")
                if as_json:
                    terminal.print_json({"error": game})
                continue
            opinion = pool.submit(partial(Opinion.of, game=game, scores=needs_scores))()
            if file:
                from connectgen.analysis.picture import save

                save(opinion.picture(game), *file)
            if not shows_scores:
                opinion = opinion._replace(scores={})
            if as_json:
                terminal.print_json(opinion.to_json(rules))
            else:
                from connectgen.cli.views.positions import print_opinion

                print_opinion(terminal.console(), game, spec, opinion)
    if failed:
        raise typer.Exit(1)


def _positions(rules: Rules, moves: str, notation: bool) -> Iterator["Playthrough | str"]:
    """Each position or, for a bad line of stdin, what is wrong with it."""
    from connectgen.jobs.analyze import set_up

    if moves != "-":
        yield set_up(rules, moves, notation)
        return
    pieces = iter(lambda: sys.stdin.readline(MAX_LINE), "")
    for row, line in enumerate(pieces, 1):
        try:
            if len(line) == MAX_LINE and not line.endswith("\n"):
                next((rest for rest in pieces if rest.endswith("\n")), None)
                raise UsageError(f"over the limit of {MAX_LINE:,} characters")
            yield set_up(rules, line.removeprefix("\ufeff"), notation)
        except UsageError as error:
            yield f"stdin, line {row}: {error}"
