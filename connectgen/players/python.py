"""The user's own code: the player `python`, and how the code behind any player is found.

The player calls `function(board, legal)` with many positions at once. The function returns a weight
for each move of each position, or a pair of those weights and a value for each position.
"""

import hashlib
import pkgutil
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError, UsageError, log
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import FORFEIT_MOVE, Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import sample
from connectgen.players.identity import file_digest
from connectgen.players.interface import POLICY, Player, Verdicts
from connectgen.players.outside.process import split_command
from connectgen.players.spec import PlayerSpec

DIGEST_DIGITS = 16  # of `code_digest`


class PythonPolicy(Player):
    """A player that draws its moves by the weights that the user's function gives them."""

    searches = True  # if it returns values

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.name = spec["fn"]
        self.function = users_function(spec)

    @staticmethod
    def games_at_once(spec: PlayerSpec) -> tuple[int, int]:
        """Ask for many games, since a call costs much the same for one as for hundreds."""
        return 256, 1000

    def has_opinion(self) -> bool:
        """Return whether the function gives values, by trying it."""
        return self.gives_any_value()

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Ask the function about all lanes at once. With `forfeits`, a failure loses a game."""
        verdicts = Verdicts.blank(self.rules, len(lanes), POLICY)
        board, legal, _ = positions.view(lanes)

        def fill(rows: slice) -> None:
            """Ask the function about these rows, and fill in their verdicts."""
            weights, verdicts.value[rows] = self._call(board[rows], legal[rows])
            weights = self._checked(weights, legal[rows])
            verdicts.policy[rows] = weights
            shares = weights / weights.sum(axis=1, keepdims=True)
            verdicts.scores[rows] = np.where(legal[rows], shares, np.nan)
            verdicts.move[rows] = sample(weights, streams, lanes[rows])

        try:
            if len(lanes):
                fill(slice(None))
        except RunError:
            if not self.forfeits:
                raise
            for row in range(len(lanes)):  # one at a time, to find the games that it fails in
                try:
                    fill(slice(row, row + 1))
                except RunError as error:
                    log.warning("a forfeit: %s", error)
                    verdicts.move[row] = FORFEIT_MOVE
        return verdicts

    def _call(self, board: Array, legal: Array) -> tuple[Array, Array | float]:
        """Call the function, and return its weights, and its values or else NaN."""
        grids = board.reshape(-1, self.rules.rows, self.rules.columns)
        with Blaming(self.name):
            answer = self.function(grids, legal.copy())
            has_values = isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) == 2
            if not has_values:
                return np.asarray(answer, float), np.nan
            weights, values = (np.asarray(each, float) for each in answer)
        if values.shape not in ((len(legal),), (len(legal), 1)) or (abs(values) > 1).any():
            raise RunError(f"{self.name} must return a value from -1 to 1 for each position")
        return weights, values.ravel()

    def _checked(self, weights: Array, legal: Array) -> Array:
        """Return the legal moves' weights, with each row's largest as 1, or refuse bad ones."""
        if weights.shape != legal.shape:
            raise RunError(
                f"{self.name} returned shape {weights.shape}, but must return that of legal, "
                f"{legal.shape}: a weight for each cell, then one for the pass"
            )
        if np.isnan(weights).any():
            raise RunError(f"{self.name} returned NaN among its weights")
        weights = np.where(legal, weights, 0)
        if (weights < 0).any() or np.isinf(weights).any():
            raise RunError(
                f"{self.name} returned a negative or infinite weight: turn logits into "
                "weights with a softmax"
            )
        if not weights.any(axis=1).all():
            raise RunError(f"{self.name} gave no weight to any legal move of a position")
        scaled: Array = weights / weights.max(axis=1, keepdims=True)
        return scaled


def users_function(spec: PlayerSpec) -> Callable[..., Any]:
    """Return the function that a spec holds, or else import the one that its `fn` names."""
    name = spec["fn"]
    try:
        function = spec.function or pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import {name}: {_describe(error)}") from error
    if not callable(function):
        raise UsageError(f"{name} is not a function")
    return function


def code_digest(players: Iterable[PlayerSpec]) -> str:
    """Return a digest of the programs, modules and files that players name, or "" for none.

    A folder records it, and so notices if the user's code changes before the run is resumed.
    """
    digests = ""
    for spec in players:
        for name in _named_files(spec):
            with suppress(OSError, ValueError):  # most words of a command name no file
                if name and Path(name).is_file():
                    digests += file_digest(Path(name))
    return hashlib.sha256(digests.encode()).hexdigest()[:DIGEST_DIGITS] if digests else ""


def _named_files(spec: PlayerSpec) -> Iterator[str | None]:
    """Yield whatever may be the path of a player's code: its module, or its command's words."""
    if spec.is_outside:
        program, *words = split_command(spec["cmd"])
        yield shutil.which(program)
        for word in words:
            yield word
            if "=" in word:  # as in --config=FILE
                yield from dict.fromkeys(word.split("="))
    elif spec.runs_users_code:
        with suppress(Exception):  # which starting the player will report
            yield getattr(find_spec(spec["fn"].rpartition(".")[0]), "origin", None)


class Blaming:
    """A context that turns any failure inside it into a RunError that names the user's function.

    It is entered for every batch of a search, where a class costs less than a generator would.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception | SystemExit):
            raise RunError(f"{self.name} failed: {_describe(error)}") from error


def _describe(error: BaseException) -> str:
    """Return an exception's type and message, as the last line of a traceback shows them."""
    return f"{type(error).__name__}: {error}"
