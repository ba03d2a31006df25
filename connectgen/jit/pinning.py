"""Compiling a kernel for one set of rules: their sizes become constants, and options vanish."""

import json
from functools import cache
from typing import Any

from numba import types
from numba.extending import intrinsic


class Pins:
    """Stands for a numba type of its own. numba reads that from it without a slow look-up."""

    def __init__(self, values: tuple[int | None, ...]) -> None:
        self._numba_type_ = types.TypeRef(types.Opaque(json.dumps(values)))


def pins_of(fields: Any) -> Pins:
    """A game's whole numbers and flags, as a numba type: each value gets code of its own."""
    return _pins(tuple(each if isinstance(each, int) else None for each in fields))


_pins = cache(Pins)


@intrinsic  # type: ignore[untyped-decorator]
def pinned(_: Any, game: Any, pins: Any) -> Any:
    """The same game, of the same type, so numba reuses its helpers and only LLVM works again."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = values[0]
        for place, value in enumerate(json.loads(pins.instance_type.name)):
            if value is not None:
                fields = builder.insert_value(
                    fields, context.get_constant(game[place], value), place
                )
        return fields

    return game(game, pins), lower
