"""Asking about positions of one's own: a player's opinion, a picture, or a prompt.

A *line* is a position as text: the moves that lead to it, or its board.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from connectgen.api.arguments import LINES_AT_ONCE, lines_of, rules_from
from connectgen.api.checking import checked
from connectgen.api.progress import progress_bar
from connectgen.api.types import GameOptions, PathLike, Player
from connectgen.core.errors import UsageError, require_extra
from connectgen.core.numbers import whole_number
from connectgen.core.rows import PADDING, Rows
from connectgen.datasets.formats.text import prompts
from connectgen.datasets.formats.text.spelling import as_strings
from connectgen.games.playing.cells import name_table
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.states import states_in
from connectgen.games.spec import Rules
from connectgen.jobs.analyze import Opinion, judge_lines, set_up
from connectgen.parallel.limits import worker_count
from connectgen.players.judge import judges
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import default_player

if TYPE_CHECKING:  # matplotlib is an extra
    from matplotlib.figure import Figure


@checked
def analyze(
    lines: str | Iterable[str],
    *,
    game: str,
    player: Player | None = None,
    seed: int = 0,
    skip_invalid: bool = False,
    skip_unsolved: bool = False,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> Rows:
    """Return what a player makes of each position.

    Args:
        lines: One position or a list of them, each as moves in the game's notation or as a board.
        game: The game's name, such as `"connect4"`, `"othello"` or `"go"`.
        player: Who judges, such as `"master"` or `"perfect"`. The default is the best skill.
        seed: For the player's ties and playouts.
        skip_invalid: Give a bad line a row whose `valid` is false, in place of a UsageError.
        skip_unsolved: Give a position that is too hard for `perfect` no move, and the value NaN.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        Arrays with a row for each line: `valid`, `done`, `move` (a cell, or -1), `value` for the
        side to move, and by cell `legal`, `scores` and `plies_left`.

    Example:
        >>> connectgen.analyze(["", "1 2"], game="tictactoe", player="perfect")["value"].tolist()
        [0.0, 1.0]
    """
    rules = rules_from(game, options)
    spec = default_player(rules) if player is None else parse_player(player, rules)
    seed = whole_number("seed", seed)
    threads = worker_count(workers)
    texts = lines_of(lines)
    with progress_bar(progress, "lines") as update:
        return judge_lines(rules, spec, texts, seed, threads, skip_invalid, skip_unsolved, update)


@checked
def draw(
    line: str = "",
    *,
    game: str,
    player: Player | None = None,
    seed: int = 0,
    **options: Unpack[GameOptions],
) -> "Figure":
    """Draw a position. It needs the `plot` extra.

    Args:
        line: Moves in the game's notation, or a board.
        game: The game's name, such as `"connect4"`, `"othello"` or `"go"`.
        player: Also show this player's scores for the moves.
        seed: For the player's ties and playouts.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        A matplotlib figure, which a notebook shows.

    Example:
        >>> connectgen.draw("1 2 5", game="tictactoe").savefig("position.svg")
    """
    require_extra("matplotlib", "plot", "draw")
    from connectgen.analysis import picture

    seed = whole_number("seed", seed)
    position = set_up(rules_from(game, options), line, notation=True)
    if player is None:
        return picture.draw(position, position.state)
    with judges(parse_player(player), position.rules, seed=seed) as pool:
        wait_for_opinion = pool.submit(partial(Opinion.of, game=position, scores=True))
        figure: Figure = wait_for_opinion().picture(position)
        return figure


@checked
def move_names(game: str, **options: Unpack[GameOptions]) -> list[str]:
    """Return each cell's name in the game's notation, and last the pass's.

    Args:
        game: The game's name, such as `"connect4"`, `"othello"` or `"go"`.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        A list that turns a `move` of `analyze` or `positions` into its name.

    Example:
        >>> connectgen.move_names("othello")[19]
        'd3'
    """
    return list(name_table(rules_from(game, options)))


@checked
def prompt(
    lines: str | Iterable[str],
    *,
    game: str,
    template: PathLike | None = None,
    question: str = "What is the best move?",
    **options: Unpack[GameOptions],
) -> list[str]:
    """Return the prompt that `export` would write for each position, for a language model.

    Args:
        lines: One position or a list of them, each as moves in the game's notation or as a board.
        game: The game's name, such as `"connect4"`, `"othello"` or `"go"`.
        template: A prompt with `{rules}`, `{board}`, `{legal}` and so on, or the path of a file
            that holds one.
        question: What the usual template asks.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        A prompt for each line.

    Raises:
        UsageError: A line is illegal, or its game is over.

    Example:
        >>> connectgen.prompt("1 5", game="tictactoe", template="After {moves}, play: {legal}")
        ['After 1 5, play: 2 3 4 6 7 8 9']
    """
    rules = rules_from(game, options)
    texts = lines_of(lines)
    words = _template_text(rules, template, question)
    found = []
    for start in range(0, len(texts), LINES_AT_ONCE):
        some = texts[start : start + LINES_AT_ONCE]
        rows = _rows_to_ask(rules, some, start)
        found += as_strings(prompts.prompt(rules, words, rows), len(some))
    return found


def _template_text(rules: Rules, template: PathLike | None, question: str) -> str:
    """Return the words of the template that was given, or else of the usual one."""
    if isinstance(template, str) and "{" in template:
        words = template
    else:
        words = prompts.read_template(Path(template)) if template else ""
    states_rules = not words or "{rules}" in words
    if states_rules and not rules.summary():
        raise UsageError(f"{rules.game} has no summary of its rules: write them into a template")
    return words or prompts.usual_template(rules, question)


def _rows_to_ask(rules: Rules, texts: list[str], start: int) -> Rows:
    """Return the columns that the prompts of these lines are made of.

    `start` is the number of the first line in the caller's list, for the error about a bad one.
    """
    positions = Positions(rules, len(texts))
    read = Lines.of(rules, texts, positions)
    records = positions.records
    has_no_move = ~read.valid | (records["end"] > 0)
    if has_no_move.any():
        row = int(has_no_move.argmax())
        cause = "the game is over" if read.valid[row] else read.fault(row)
        raise UsageError(f"line {start + row} (from 0): {cause}")

    lanes = np.arange(len(texts))
    view = positions.view(lanes)
    plies = records["ply"].astype(np.int64)
    # As int16, NO_MOVE is PADDING, so the unknown moves that led to a board are left out too.
    history = records["moves"].astype(np.int16)
    history[np.arange(history.shape[1]) >= plies[:, None]] = PADDING
    rows = {"board": view.board, "legal": view.legal, "ply": plies, "history": history}
    rows["side"] = records["side"]
    if rules.state_planes:
        rows["state"] = states_in(positions, lanes)
    for name, value in rules.varying.items():
        rows[name] = np.full(len(texts), value)
    return rows
