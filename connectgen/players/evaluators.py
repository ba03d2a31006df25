"""Evaluators: what the Gumbel search asks about its leaves, in batches.

An evaluator takes positions as *planes*, by position, plane, row and column. For each position it
gives a *logit* for every cell and for the pass, and a *value* from -1 to 1 for the side to move.

`UsersEvaluator` asks any function or ONNX model, and trusts nothing about its answers.
`OwnEvaluator` asks a network from `train net`, whose form is known.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, RunError, UsageError
from connectgen.core.version import KEY
from connectgen.games.aspects.teaching import Answers
from connectgen.games.playing.cells import transposed_cells
from connectgen.games.playing.planes import X_TO_MOVE, plane_shape
from connectgen.games.spec import Rules
from connectgen.players.answer_cache import AnswerCache, recall, remember
from connectgen.players.model_file import Header, reading_model
from connectgen.players.onnx_file import open_session
from connectgen.players.python import Blaming, users_function
from connectgen.players.spec import PlayerSpec

NET = "net"  # the kind of model, in a file's header
SOFTMAX_TOLERANCE = 0.01  # of a row's sum, which allows for the rounding of bfloat16
_INPUT_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8"}


class UsersEvaluator:
    """Asks the user's function or model, and checks the form of what it returns."""

    def __init__(self, name: str, function: Callable[[Array], Any], rules: Rules) -> None:
        self.name = name
        self.function = function
        self.moves = rules.cells + 1
        self.has_answered = False

    def __call__(self, planes: Array, rules: Rules) -> Answers:
        """Return flat logits and values. The search checks their range, which is quicker there."""
        with Blaming(self.name):
            answer = self.function(planes)
            is_pair = isinstance(answer, tuple | list) and len(answer) == 2
            if is_pair:
                logits, values = map(_as_array, answer)
        if not is_pair:
            raise RunError(f"{self.name} must return (logits, value), not {type(answer).__name__}")
        count = len(planes)
        if logits.shape != (count, self.moves) or values.shape not in ((count,), (count, 1)):
            raise RunError(
                f"{self.name} returned the shapes {logits.shape} and {values.shape}, but must "
                f"return {(count, self.moves)} and {(count,)}: a logit for each cell and one for "
                "the pass, and a value"
            )
        if not self.has_answered and _are_probabilities(logits):
            raise RunError(
                f"{self.name} returned probabilities, and must return logits: remove the softmax "
                "from the end of its policy head, or take their logarithm"
            )
        self.has_answered = True  # a softmax shows in every batch, so one check is enough
        return logits.ravel(), values.ravel()


class OwnEvaluator:
    """Asks a network from `train net`, unless it remembers the answer."""

    def __init__(self, name: str, session: Any, header: Header, rules: Rules) -> None:
        self.name = name
        self.session = session
        self.header = header
        self.moves = rules.cells + 1
        self.plane_count = _planes_taken(session)  # which leaves out any hints that it never knew
        self.cache = AnswerCache.empty(rules)
        self(np.empty((0, *plane_shape(rules, True)), np.float32), rules)  # only to compile

    def __call__(self, planes: Array, rules: Rules) -> Answers:
        """Return flat logits and values. The rules give O's bonus, such as this game's komi."""
        teaching = rules.teaching
        count = len(planes)
        keys = np.empty(count, np.int64)
        logits = np.empty((count, self.moves), np.float32)
        values = np.empty(count, np.float32)
        salt = int(np.float64(teaching.bonus).view(np.int64))
        flat = planes.reshape(count, len(self.cache.cell_keys))
        recall(self.cache, flat, salt, keys, logits, values)
        (missed,) = np.isnan(values).nonzero()
        if len(missed):
            ask = partial(self._ask_as_x if teaching.transposed else self._ask, teaching.bonus)
            with Blaming(self.name):
                logits[missed], values[missed] = rules.ask_network(ask, planes[missed])
        remember(self.cache, missed, keys, logits, values)
        return logits.ravel(), values

    def _ask_as_x(self, bonus: float, planes: Array) -> Answers:
        """Run the network with O's positions transposed, for a game in which O then plays as X."""
        logits = np.empty((len(planes), self.moves), np.float32)
        values = np.empty(len(planes), np.float32)
        is_x = planes[:, X_TO_MOVE, 0, 0] > 0
        if is_x.any():
            logits[is_x], values[is_x] = self._ask(bonus, planes[is_x])
        if not is_x.all():
            is_o = ~is_x
            cells = transposed_cells(*planes.shape[2:])
            transposed = planes[is_o].swapaxes(2, 3)
            logits[np.ix_(is_o, cells)], values[is_o] = self._ask(bonus, transposed)
        return logits, values

    def _ask(self, bonus: float, planes: Array) -> Any:
        """Run the network, and return its logits and values."""
        shown = planes[:, : self.plane_count]
        return self.session.run(None, {"planes": shown, "bonus": np.array([bonus], "f4")})


Evaluator = UsersEvaluator | OwnEvaluator


def open_evaluator(spec: PlayerSpec, rules: Rules) -> Evaluator:
    """Return the evaluator for the function or the file that a `net` player names."""
    if spec["fn"]:
        return UsersEvaluator(spec["fn"], users_function(spec), rules)
    path = spec["path"]
    session = open_session(Path(path), spec.digest, spec["device"])
    if header := header_of(session, path, rules):
        return OwnEvaluator(path, session, header, rules)
    return UsersEvaluator(path, _as_function(session, path, rules), rules)


def header_of(session: Any, name: str, rules: Rules) -> Header | None:
    """Return the header of a network from `train net`, or None for any other model.

    A network that does not suit these rules is refused. One that was trained before the game's
    last hints were added takes fewer planes, and still suits them.
    """
    text = session.get_modelmeta().custom_metadata_map.get(KEY)
    if text is None:
        return None
    with reading_model(name):
        header = Header.parse(text, name)
    # A game that derives from another inherits its `shares_networks`, but not its goal.
    is_same_game = header.rules.game == rules.game
    header.require(name, NET, rules, rules.shares_networks if is_same_game else None)
    planes = plane_shape(rules, True)[0]
    if _planes_taken(session) not in range(plane_shape(rules)[0], planes + 1):
        raise DataError(
            f"{name} does not take the {planes} planes that {rules.game} has: train it again"
        )
    return header


def _planes_taken(session: Any) -> int | None:
    """Return how many planes a network from `train net` takes, or None if it has another form."""
    inputs = {each.name: each.shape[1:2] for each in session.get_inputs()}
    match inputs, session.get_outputs():
        case {"planes": [int(count)], "bonus": [], **others}, [_, _] if not others:
            return count
    return None


def _as_function(session: Any, path: str, rules: Rules) -> Callable[[Array], Any]:
    """Return a function that runs the user's model, once its input is seen to fit the game."""
    inputs = session.get_inputs()
    if len(inputs) != 1 or len(session.get_outputs()) != 2:
        raise UsageError(f"{path} must have one input, the planes, and two outputs: logits, value")
    (tensor,) = inputs
    shape = tensor.shape  # a size that is not a number is a dynamic axis, which fits any
    wanted = plane_shape(rules)
    if len(shape) != 4 or any(
        isinstance(has, int) and has != needs for has, needs in zip(shape[1:], wanted, strict=True)
    ):
        raise UsageError(f"{path} takes planes of shape {shape[1:]}, but {rules} has {[*wanted]}")
    if isinstance(shape[0], int):
        raise UsageError(f"{path} takes only batches of {shape[0]}: export it with a dynamic axis")
    dtype = _INPUT_TYPES.get(tensor.type)
    if not dtype:
        raise UsageError(f"{path} takes {tensor.type}, and must take floating-point planes")
    return lambda planes: session.run(None, {tensor.name: planes.astype(dtype, copy=False)})


def _as_array(tensor: Any) -> Array:
    """Convert a PyTorch tensor, or anything that numpy understands, to contiguous floats."""
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().cpu().float()
    return np.ascontiguousarray(tensor, np.float32)


def _are_probabilities(logits: Array) -> bool:
    """Return whether every row looks like a softmax, over all moves or over the cells alone."""
    return any(
        (rows >= 0).all() and (abs(rows.sum(axis=1, dtype=float) - 1) < SOFTMAX_TOLERANCE).all()
        for rows in (logits, logits[:, :-1])
    )
