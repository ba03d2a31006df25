"""Networks: training one, and letting one of the user's own play."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Unpack

from connectgen.api.arguments import inputs_of, optional_path, stated_from
from connectgen.api.checking import checked
from connectgen.api.progress import progress_bar
from connectgen.api.types import GameOptions, Games, PathLike
from connectgen.core.errors import UsageError, log
from connectgen.parallel.limits import worker_count
from connectgen.players.spec import PlayerSpec, make_spec


@checked
def train_net(
    game: str | None,
    path: PathLike,
    *,
    minutes: float = 10,
    init: PathLike | None = None,
    recorded: Games | None = None,
    self_play: bool = True,
    device: str | None = None,
    force: bool = False,
    seed: int | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> Path:
    """Train a network for `master`, in any game, from its rules alone. It needs the `torch` extra.

    The loss and the score at each stage go to the `connectgen` logger, at the level INFO. So does
    the score of a last match against `mcts`, with a warning if that is clearly lost.

    Args:
        game: The game's name, such as `"connect4"`, or None for that of the `recorded` games.
        path: The `.onnx` file to write.
        minutes: How long to learn.
        init: A network from an earlier call, to go on from.
        recorded: Games to learn from first: a table, a file or a folder, or a list of them.
        self_play: Without it, learn only from the `recorded` games.
        device: `"cpu"` or `"cuda"`. The default is a GPU that works, or else the CPU.
        force: Replace an existing output.
        seed: For the first weights and the games. The default is a fresh one.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        The network's path. It plays as `f"master:path={path}"`.

    Example:
        >>> path = connectgen.train_net("tictactoe", "net.onnx", minutes=0.05)
        >>> connectgen.generate("tictactoe", 10, player=f"master:path={path}").num_rows
        10
    """
    from connectgen.jobs.train import NetRequest, net_trainer  # which `Net` need not wait for

    threads = worker_count(workers)
    request = NetRequest(
        stated=stated_from(game, options),
        recorded=[] if recorded is None else inputs_of(recorded, game),
        self_play=self_play,
        minutes=minutes,
        init=optional_path(init),
        device=device,
        seed=seed,
    )
    with (
        net_trainer(request, Path(path), force, threads) as trainer,
        progress_bar(progress, "percent") as update,
    ):
        update(0, 100)  # the first round may be long
        for seconds, games, loss, score in trainer.run(update):
            log.info(
                "%.1f minutes, %d games: loss %.2f, score %.2f", seconds / 60, games, loss, score
            )
        log.info("%s", trainer.final_match())
        update(100, 100)
    return Path(path)


class Net:
    """A Gumbel search that a network of your own guides. It goes wherever a player does.

    Args:
        evaluate: A function, or the path of an ONNX model. It takes planes as float32, N x C x B x
            A. It returns `(logits, value)`: N x (A * B + 1) logits, the last for the pass, and N
            numbers from -1 to 1 for the side to move.
        sims: The simulations for each move. With 0, it plays the network's own choice.
        noise: The scale of the Gumbel noise at the root. Self-play wants 1, to vary its games.
        temperature: Above 0, draw the move at random, favouring the better ones.
        batch: The most positions that `evaluate` gets at once.
        device: Where an ONNX model runs.
        epsilon: The share of moves that are played at random.
        name: What tables and reports call it.

    Example:
        >>> import numpy as np
        >>> def uniform(planes):
        ...     return np.zeros((len(planes), 10)), np.zeros(len(planes))
        >>> player = connectgen.Net(uniform, sims=8, noise=1)
        >>> connectgen.generate("tictactoe", 10, player=player).num_rows
        10
    """

    @checked
    def __init__(
        self,
        evaluate: Callable[[Any], Any] | PathLike,
        *,
        sims: int = 32,
        noise: float = 0.0,
        temperature: float = 0.0,
        batch: int = 256,
        device: Literal["cpu", "cuda"] = "cpu",
        epsilon: float = 0.0,
        name: str | None = None,
    ) -> None:
        keys = {
            "sims": sims,
            "noise": noise,
            "temperature": temperature,
            "batch": batch,
            "device": device,
            "epsilon": epsilon,
            "name": name,
        }
        given = {key: str(value) for key, value in keys.items() if value is not None}
        if isinstance(evaluate, str | os.PathLike):
            self._spec = make_spec("net", given | {"path": os.fspath(evaluate)})
        elif callable(evaluate):
            spec = make_spec("net", given | {"fn": _dotted_name(evaluate)})
            self._spec = replace(spec, function=evaluate)
        else:
            kind = type(evaluate).__name__
            raise UsageError(f"evaluate must be a function or a path, not {kind}")

    def __player_spec__(self) -> PlayerSpec:
        """Return the spec of the `net` player that it stands for."""
        return self._spec

    def __str__(self) -> str:
        """Return what tables and reports call it."""
        return self._spec.label

    def __repr__(self) -> str:
        """Show all its keys."""
        return f"<Net {self._spec}>"


def _dotted_name(function: Callable[..., Any]) -> str:
    """Return MODULE.NAME for a manifest to record. An object, such as a model, has its class's."""
    named = function if hasattr(function, "__name__") else type(function)
    module = getattr(named, "__module__", None)
    return re.sub(r"[^\w.]", "", f"{module}.{named.__name__}")  # <lambda> loses its brackets
