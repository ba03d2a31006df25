"""`analyze`, which prints a player's opinion of one position, or of each line of stdin.

An *opinion* is the player's move and value, with any score for each legal move. Moves are given in
the game's notation, or as *hashes*, the numbers that files hold: `256 * column + row`.
"""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from connectgen.cli.flags import error_text
from connectgen.cli.options import (
    PLAYER_FLAGS,
    Force,
    Json,
    JudgeSeed,
    Picture,
    PlayedRules,
    flag,
    player_option,
    value,
)
from connectgen.cli.terminal import print_json, say
from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number
from connectgen.games.spec import Rules
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import default_player

if TYPE_CHECKING:
    from connectgen.games.playing.playthrough import Playthrough

MAX_LINE = 1 << 16  # characters, so that an input with no newlines cannot fill the memory
HASHES_ADVICE = "; for hashes, add --hashes"  # ends the error for moves that look like hashes


def analyze(
    *,
    moves: Annotated[
        str, value("LIST", "Moves, a board, or - for a position a line on stdin.")
    ] = "",
    notation: Annotated[
        bool, flag("--notation/--hashes", "Moves are written as in play, or as in files.")
    ] = True,
    player: Annotated[str | None, player_option(*PLAYER_FLAGS, help="Who judges.")] = None,
    rules: PlayedRules,
    scores: Annotated[bool, flag("--scores", "With --json, add each move's score.")] = False,
    seed: JudgeSeed = 0,
    output: Picture = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Show what a player makes of a position.

    \b
    Examples:
      connectgen analyze tictactoe -p perfect --moves 159 --json
      connectgen analyze othello -p master --moves f5d6c3 -o scores.svg
      connectgen analyze --hashes --moves 1028,1029,1284
    """
    from connectgen.jobs import pictures
    from connectgen.jobs.analyze import opinions

    if output and moves == "-":
        raise UsageError("-o draws one position, so it cannot go with --moves -")
    spec = parse_player(player, rules) if player else default_player(rules)
    seed = whole_number("seed", seed)
    failed = False
    shows_scores = scores or not as_json
    with (
        # Reserves the picture's file before any work. It gives (file, kind), or None without -o.
        pictures.claimed(output, force, "output", "svg", "png") as file,
        opinions(spec, rules, seed, scores=shows_scores or bool(file)) as opinion_of,
    ):
        for game in _positions(rules, moves, notation):
            if isinstance(game, str):
                failed = True
                say(f"Error: {game}")
                if as_json:
                    print_json({"error": game})
                continue
            opinion = opinion_of(game)
            if file:
                from connectgen.analysis.picture import save

                save(opinion.picture(game), *file)
            if not shows_scores:  # any scores were only for the picture
                opinion = opinion._replace(scores={})
            if as_json:
                print_json(opinion.to_json(rules))
            else:
                from connectgen.cli.views.positions import print_opinion

                print_opinion(game, spec, opinion)
    if failed:
        raise typer.Exit(1)


def _positions(rules: Rules, moves: str, notation: bool) -> Iterator["Playthrough | str"]:
    """Yield each position or, for a bad line of stdin, the text of what is wrong with it."""
    from connectgen.jobs.analyze import set_up

    if moves != "-":
        yield set_up(rules, moves, notation, HASHES_ADVICE)
        return
    # A piece is a whole line, or MAX_LINE characters of a longer one.
    pieces = iter(lambda: sys.stdin.readline(MAX_LINE), "")
    for row, line in enumerate(pieces, 1):
        try:
            if len(line) == MAX_LINE and not line.endswith("\n"):
                for rest in pieces:  # skip what is left of the line
                    if rest.endswith("\n"):
                        break
                raise UsageError(f"over the limit of {MAX_LINE:,} characters")
            yield set_up(rules, line.removeprefix("\N{BYTE ORDER MARK}"), notation, HASHES_ADVICE)
        except UsageError as error:
            yield f"stdin, line {row}: {error_text(error)}"
