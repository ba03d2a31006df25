"""Compiling a kernel for one set of rules: their sizes become constants, and options vanish."""

import json
from typing import Any

from numba import types
from numba.extending import intrinsic

Pins = Any


def pins_of(fields: Any) -> Pins:
    """A game's whole numbers and flags, as a numba type: each value gets code of its own."""
    return types.Opaque(json.dumps([each if isinstance(each, int) else None for each in fields]))


@intrinsic  # type: ignore[untyped-decorator]
def pinned(_: Any, game: Any, pins: Pins) -> Any:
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
