import sys
import time
from collections.abc import Callable
from typing import Annotated

import typer

from connectgen.cli import options, terminal
from connectgen.cli.options import option
from connectgen.model.errors import UsageError
from connectgen.model.rules import ConnectRules
from connectgen.model.settings import whole_number

AUTOPLAY_SECONDS = 0.4
STEPS = {
    **dict.fromkeys(("n", " ", "\r", "\n", "\x1b[C"), 1),
    **dict.fromkeys(("p", "b", "\x1b[D"), -1),
}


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
    rules: options.StatedRules,
    input_format: options.Format = None,
) -> None:
    """Draw one game.

    \b
    Examples:
      connectgen show games.parquet --index 900000 --ply 12
      connectgen show 'X0303035O;512,257,513,514,258,0' --replay
    """
    from connectgen.cli.views.board import draw_game, outcome
    from connectgen.engine.playthrough import Playthrough
    from connectgen.formats.clipboard import clipboard_string
    from connectgen.model.cells import cell_table
    from connectgen.run.datasets import open_datasets
    from connectgen.run.reading import read_game
    from connectgen.run.verify import require_valid

    number = whole_number("--index", index)
    with open_datasets([source], rules, input_format) as (dataset,):
        known, located = dataset.known_rules(), read_game(dataset, number)
    require_valid(located)
    batch, console = located.batch, terminal.console()
    cells, result = cell_table(known)[batch.moves].tolist(), int(batch.result[0])
    if ply is not None and not 0 <= ply <= len(cells):
        raise UsageError(f"game {number} has {len(cells)} plies, so --ply runs from 0 to that")
    x, o = (
        terminal.short(batch.players[side[0]] or "0") for side in (batch.player_x, batch.player_o)
    )

    def draw(plies: int) -> None:
        game = Playthrough(known, cells[:plies])
        console.print(f"Game {number}: {known}. X is {x}, O is {o}.\n")
        console.print(draw_game(game))
        state = outcome(game, result) if plies == len(cells) else f"{'XO'[game.side]} to move."
        console.print(f"Ply {plies} of {len(cells)}. {state}")

    if replay or delay is not None:
        _replay(draw, console.clear, ply or 0, len(cells), delay)
    else:
        draw(len(cells) if ply is None else ply)
    if isinstance(known, ConnectRules):
        digits = int(batch.skill_x[0]), int(batch.skill_o[0])
        console.print(clipboard_string(known, batch.moves.tolist(), result, *digits))


def _replay(
    draw: Callable[[int], None], clear: Callable[[], None], ply: int, last: int, delay: float | None
) -> None:
    """By the keys on a terminal, and otherwise by itself."""
    watched = sys.stdout.isatty()
    by_keys = watched and sys.stdin.isatty() and delay is None
    pace, running = AUTOPLAY_SECONDS * watched if delay is None else delay, not by_keys
    while True:
        clear()
        draw(ply)
        if running and ply < last:
            time.sleep(pace)
            ply += 1
            continue
        if not by_keys:
            return
        print("Right or n: forward. Left or p: back. a: play by itself. q: quit.", flush=True)
        try:
            key = typer.getchar()
        except EOFError:
            return
        if key in ("q", "\x1b", ""):
            return
        running, ply = key == "a", min(max(ply + STEPS.get(key, 0), 0), last)
