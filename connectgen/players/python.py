"""The user's own code: `python`, a function that is given many positions, and how it is found."""

import hashlib
import pkgutil
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError, UsageError, log
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import FORFEIT_MOVE, Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import sample
from connectgen.players.interface import POLICY, Player, Verdicts
from connectgen.players.outside.process import split_command
from connectgen.players.spec import PlayerSpec, file_digest


class PythonPolicy(Player):
    searches = True  # if it returns values

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.name = spec["fn"]
        self.function = users_function(spec)

    @staticmethod
    def games_at_once(spec: PlayerSpec) -> tuple[int, int]:
        return 256, 1000

    def has_opinion(self) -> bool:
        return self.gives_any_value()

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        verdicts = Verdicts.blank(self.rules, len(lanes), POLICY)
        board, legal, _ = positions.view(lanes)

        def fill(rows: slice) -> None:
            weights, verdicts.value[rows] = self._call(board[rows], legal[rows])
            verdicts.policy[rows] = weights = self._checked(weights, legal[rows])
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
        """The weights, and the values if it gives them."""
        with Blaming(self.name):
            answer = self.function(
                board.reshape(-1, self.rules.rows, self.rules.columns), legal.copy()
            )
            if not (isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) == 2):
                return np.asarray(answer, np.float64), np.nan
            weights, values = (np.asarray(each, np.float64) for each in answer)
        if values.shape not in ((len(legal),), (len(legal), 1)) or (abs(values) > 1).any():
            raise RunError(f"{self.name} must return a value from -1 to 1 for each position")
        return weights, values.ravel()

    def _checked(self, weights: Array, legal: Array) -> Array:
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
    name = spec["fn"]
    try:
        function = spec.function or pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import {name}: {_describe(error)}") from error
    if not callable(function):
        raise UsageError(f"{name} is not a function")
    return function


def code_digest(players: Iterable[PlayerSpec]) -> str:
    """Of the files that their commands and modules name, or nothing if they name none."""
    digests = []
    for name in filter(None, chain.from_iterable(map(_named_files, players))):
        with suppress(OSError, ValueError):  # most words of a command name no file
            digests.append(file_digest(Path(name)) if Path(name).is_file() else "")
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16] if any(digests) else ""


def _named_files(spec: PlayerSpec) -> Iterator[str | None]:
    if spec.is_outside:
        program, *words = split_command(spec["cmd"])
        yield shutil.which(program)
        yield from (part for word in words for part in dict.fromkeys([word, *word.split("=")]))
    elif spec.runs_users_code:
        with suppress(Exception):  # which starting the player will report
            yield getattr(find_spec(spec["fn"].rpartition(".")[0]), "origin", None)


class Blaming:
    """A context that names the function in any failure. It is entered for every batch of a search,
    where a class costs less than a generator would.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if kind and isinstance(error, Exception | SystemExit):
            raise RunError(f"{self.name} failed: {_describe(error)}") from error


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
