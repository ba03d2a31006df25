from dataclasses import replace
from typing import Annotated

import typer

from connectgen.cli import options, terminal
from connectgen.cli.options import option
from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number


def show(
    *,
    source: Annotated[
        str, typer.Argument(metavar="INPUT", help="A dataset, or a clipboard string in quotes.")
    ],
    index: Annotated[str, option(help="Which game, counting from 0.", metavar="N")] = "0",
    ply: Annotated[int | None, option(help="After so many moves (all).", metavar="N")] = None,
    replay: Annotated[bool, option("--replay", help="Step through the game.")] = False,
    delay: Annotated[
        float | None,
        option(help="Replay by itself, at this pace.", metavar="SECONDS", min=0, max=60),
    ] = None,
    stated: options.StatedRules,
    input_format: options.Format = None,
) -> None:
    """Draw one game.

    \b
    Examples:
      connectgen show games.parquet --index 900000 --ply 12
      connectgen show 'X0303035O;512,257,513,514,258,0' --replay
    """
    from connectgen.cli.views.board import draw_game, outcome
    from connectgen.core.batch import RESIGNED
    from connectgen.games.cells import cell_table
    from connectgen.games.playthrough import Playthrough
    from connectgen.storage.datasets import open_datasets
    from connectgen.storage.formats.clipboard import clipboard_string
    from connectgen.storage.reading import read_game

    number = whole_number("--index", index)
    with open_datasets([source], replace(stated, format=input_format)) as (dataset, *others):
        if others:
            raise UsageError(f"{source} names several datasets, and show takes one")
        known, stored = dataset.known_rules(), read_game(dataset, number)
    stored.require_valid()
    batch, console = stored.batch, terminal.console()
    cells, result = cell_table(known)[batch.moves].tolist(), int(batch.result[0])
    known = known.for_game(batch, 0)
    if ply is not None and not 0 <= ply <= len(cells):
        raise UsageError(f"game {number} has {len(cells)} plies, so --ply runs from 0 to that")
    x, o = (
        terminal.short(batch.players[side[0]] or "0") for side in (batch.player_x, batch.player_o)
    )

    def draw(plies: int) -> None:
        game = Playthrough(known, cells[:plies])
        console.print(f"Game {number}: {known}. X is {x}, O is {o}.\n")
        console.print(draw_game(game))
        end, margin = int(batch.end[0]), float(batch.margin[0])
        if not batch.imported:
            end, margin = game.end or RESIGNED, game.margin
        state = f"{'XO'[game.side]} to move." if cells[plies:] else outcome(result, end, margin)
        console.print(f"Ply {plies} of {len(cells)}. {state}")

    if replay or delay is not None:
        from connectgen.cli.replay import step_through

        step_through(draw, console.clear, ply or 0, len(cells), delay)
    else:
        draw(len(cells) if ply is None else ply)
    console.print(f"Moves: {' '.join(map(known.move_name, cells))}")
    if known.line_length:
        console.print("As a clipboard string, whose moves are hashes:")
        digits = int(batch.skill_x[0]), int(batch.skill_o[0])
        console.print(clipboard_string(known, batch.moves.tolist(), result, *digits))
