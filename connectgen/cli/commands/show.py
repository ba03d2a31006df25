"""`show`, which draws one recorded game: a position, a replay, or a picture."""

from typing import Annotated

import typer

from connectgen.cli.options import Delay, Force, Picture, StatedInputs, flag, number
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
    delay: Delay = None,
    output: Picture = None,
    force: Force = False,
    stated: StatedInputs,
) -> None:
    """Draw one game, in the terminal or as a picture. NAME.gif shows every move.

    \b
    Examples:
      connectgen show games.parquet --index 900000 --ply 12
      connectgen show games.parquet -o game.gif
      connectgen show 'X0303035O;512,257,513,514,258,0' --replay
    """
    from connectgen.cli.interactive.replay import AUTOPLAY_SECONDS, step_through
    from connectgen.cli.views.positions import RecordedGame
    from connectgen.datasets.reading.batches import read_game
    from connectgen.datasets.reading.datasets import open_datasets
    from connectgen.jobs import pictures

    if output and replay:
        raise UsageError("--replay is for the terminal: for every move in a picture, use NAME.gif")
    with pictures.claimed(output, force, "output", "svg", "png", "gif") as file:
        place = whole_number("index", index)
        with open_datasets([source], stated) as (dataset, *others):
            if others:
                raise UsageError(f"{source} names several datasets, and show takes one")
            rules = dataset.known_rules()
            stored = read_game(dataset, place)
        stored.require_valid()
        game = RecordedGame(rules, stored.batch, place)
        last = len(game.cells)
        if ply is not None and not 0 <= ply <= last:
            raise UsageError(f"game {place} has {last} plies, so --ply runs from 0 to that")
        if file:
            from connectgen.analysis.picture import save, save_frames

            stream, kind = file
            if kind == "gif":
                plies = range(ply or 0, last + 1)
                save_frames(map(game.picture, plies), len(plies), stream, delay or AUTOPLAY_SECONDS)
            else:
                save(game.picture(last if ply is None else ply), stream, kind)
            return
    if replay or delay is not None:
        step_through(game, ply or 0, delay)
    else:
        game.print_board(last if ply is None else ply)
    game.print_moves()
