from typing import Annotated

import typer

from connectgen.cli import options, terminal
from connectgen.cli.options import flag, number, option
from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number


def show(
    *,
    source: Annotated[
        str, typer.Argument(metavar="INPUT", help="A dataset, or a clipboard string in quotes.")
    ],
    index: Annotated[str, number("Which game, counting from 0.")] = "0",
    ply: Annotated[int | None, number("After so many moves (all).")] = None,
    replay: Annotated[bool, flag("--replay", "Step through the game.")] = False,
    delay: Annotated[
        float | None,
        option(help="Replay by itself, at this pace.", metavar="SECONDS", min=0, max=60),
    ] = None,
    stated: options.StatedInputs,
) -> None:
    """Draw one game.

    \b
    Examples:
      connectgen show games.parquet --index 900000 --ply 12
      connectgen show 'X0303035O;512,257,513,514,258,0' --replay
    """
    from connectgen.cli.views.board import draw_game, outcome
    from connectgen.core.endings import RESIGNED
    from connectgen.engine.cells import cell_table
    from connectgen.engine.playthrough import Playthrough
    from connectgen.storage.formats.text.clipboard import clipboard_string
    from connectgen.storage.reading.batches import read_game
    from connectgen.storage.reading.datasets import open_datasets

    number = whole_number("--index", index)
    with open_datasets([source], stated) as (dataset, *others):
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
            end, margin = game.end or end or RESIGNED, game.margin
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
