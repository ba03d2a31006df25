"""Asking about positions of one's own."""

from typing import Any

from connectgen.api.arguments import lines_of, naming_arguments, rules_from
from connectgen.core.errors import UsageError, require_extra
from connectgen.core.numbers import whole_number
from connectgen.core.rows import Rows
from connectgen.engine.cells import name_table
from connectgen.jobs.analyze import PlayerThread, set_up
from connectgen.jobs.judging import judge_lines
from connectgen.parallel.limits import worker_count
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import OnePlayer, default_player


@naming_arguments
def analyze(
    lines: Any,
    *,
    game: str,
    player: OnePlayer | None = None,
    seed: int = 0,
    workers: int | None = None,
    skip_invalid: bool = False,
    skip_unsolved: bool = False,
    **options: Any,
) -> Rows:
    """What a player makes of each line, which is moves in the game's notation or a board.

    Returns arrays with a row for each line: `valid`, `done`, `legal`, `move` (a cell, or -1),
    `value` for the side to move, and `scores` and `plies_left` by cell. A bad line raises
    UsageError or, with `skip_invalid`, gets a row whose `valid` is false. With `skip_unsolved`, a
    position that is too hard for `perfect` gets no move, and the value NaN.
    """
    rules = rules_from(game, options)
    spec = default_player(rules) if player is None else parse_player(player)
    seed, threads = whole_number("seed", seed), worker_count(workers)
    return judge_lines(rules, spec, lines_of(lines), seed, threads, skip_invalid, skip_unsolved)


@naming_arguments
def draw(
    line: str = "", *, game: str, player: OnePlayer | None = None, seed: int = 0, **options: Any
) -> Any:
    """A line's position as a matplotlib figure, with any player's scores. Needs `plot`."""
    require_extra("matplotlib", "plot", "draw")
    from connectgen.analysis import picture

    if not isinstance(line, str):
        raise UsageError(f"draw takes one line of text, not {type(line).__name__}")
    position = set_up(rules_from(game, options), line, notation=True)
    if player is None:
        return picture.draw(position, position.state)
    with PlayerThread(parse_player(player), position.rules) as thinker:
        return thinker.judge(position, whole_number("seed", seed), scores=True).picture(position)


@naming_arguments
def move_names(game: str, **options: Any) -> list[str]:
    """Each cell's name in the game's notation, and last the pass's."""
    return list(name_table(rules_from(game, options)))
