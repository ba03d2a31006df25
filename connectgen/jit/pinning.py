"""Compiling a kernel for one set of rules: their sizes become constants, and options vanish."""

import json
from functools import cache
from typing import Any

from numba import types
from numba.extending import intrinsic

from connectgen.jit.internals import TYPE_ATTRIBUTE


class Pins:
    """Carries numbers in its numba type, so a kernel that takes it is compiled for them."""

    def __init__(self, values: tuple[int | None, ...]) -> None:
        setattr(self, TYPE_ATTRIBUTE, types.TypeRef(types.Opaque(json.dumps(values))))


def pins_of(fields: Any) -> Pins:
    """A game's whole numbers and flags, as a numba type: each value gets code of its own."""
    return _pins(tuple(each if isinstance(each, int) else None for each in fields))


_pins = cache(Pins)


@intrinsic  # type: ignore[untyped-decorator]
def pinned(_: Any, game: Any, pins: Any) -> Any:
    """The game with its pinned fields as constants, which LLVM then folds into the kernel.

    Its type stays the same, so numba need not compile the game's methods again.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = values[0]
        for place, value in enumerate(json.loads(pins.instance_type.name)):
            if value is not None:
                fields = builder.insert_value(
                    fields, context.get_constant(game[place], value), place
                )
        return fields

    return game(game, pins), lower
