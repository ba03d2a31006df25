"""A network of the user's as a player."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from connectgen.api.arguments import PathLike
from connectgen.core.errors import UsageError
from connectgen.players.spec import PlayerSpec, make_spec


class Net:
    """A Gumbel search that is guided by `evaluate`, usable wherever the API takes a player.

    `evaluate` is a function or the path of an ONNX model. It takes planes as float32 N x C x B x A,
    and returns `(logits, value)`: N x (A * B + 1), and N numbers from -1 to 1 for the side to move.
    The keys are those of the `net` player: `sims`, `noise`, `temperature`, `batch`, `device`,
    `epsilon` and `name`.
    """

    def __init__(self, evaluate: Callable[..., Any] | PathLike, **keys: Any) -> None:
        given = {key: str(value) for key, value in keys.items()}
        if isinstance(evaluate, str | os.PathLike):
            self._spec = make_spec("net", given | {"path": os.fspath(evaluate)})
        elif callable(evaluate):
            named = evaluate if hasattr(evaluate, "__name__") else type(evaluate)
            name = re.sub(r"[^\w.]", "", f"{getattr(named, '__module__', None)}.{named.__name__}")
            self._spec = replace(make_spec("net", given | {"fn": name}), function=evaluate)
        else:
            raise UsageError(
                f"evaluate must be a function or a path, not {type(evaluate).__name__}"
            )

    def __player_spec__(self) -> PlayerSpec:
        return self._spec

    def __str__(self) -> str:
        return self._spec.label

    def __repr__(self) -> str:
        return f"<Net {self._spec}>"
