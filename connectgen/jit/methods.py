"""NamedTuples whose methods jitted code can call, and whose numbers a kernel can be compiled for.

They get a numba type of their own, so that the user's NamedTuples stay as they are.
"""

import inspect
import json
from functools import cache
from typing import Any, TypeVar

from numba import types
from numba.core.typing.typeof import typeof_impl
from numba.extending import intrinsic, is_jitted, models, overload_method, register_model, unbox

from connectgen.core.errors import RunError
from connectgen.jit.decorators import HELPER_OPTIONS
from connectgen.jit.internals import TYPE_ATTRIBUTE, QuickUnboxing


class _TupleWithMethods(types.NamedTuple):  # type: ignore[misc]
    pass


register_model(_TupleWithMethods)(models.TupleModel)


@unbox(_TupleWithMethods)  # type: ignore[untyped-decorator]
def _unbox(kind: Any, value: Any, context: Any) -> Any:
    from numba.core.boxing import unbox_tuple  # slow to import, and needed only to compile

    return unbox_tuple(kind, value, QuickUnboxing(*context))


C = TypeVar("C", bound=type)


def with_jitted_methods(base: C) -> C:
    """For the base class of such NamedTuples. Subclasses may override its methods, but add none."""

    def type_of(value: Any, context: Any) -> Any:
        return _TupleWithMethods([typeof_impl(each, context) for each in value], type(value))

    typeof_impl.register(base)(type_of)
    for name, _ in inspect.getmembers(base, callable):
        if not name.startswith("_"):
            _expose(name)
    return base


@cache
def _expose(name: str) -> None:
    def resolve(owner: Any, *args: Any) -> Any:
        method = getattr(owner.instance_class, name)
        if not is_jitted(method):
            raise RunError(
                f"cannot compile {owner.instance_class.__name__}.{name} "
                f"({inspect.getfile(owner.instance_class)}): define it, with @inlined above it"
            )

        def call(owner: Any, *args: Any) -> Any:
            return method(owner, *args)

        return call

    options = HELPER_OPTIONS | {"forceinline": True}
    overload_method(_TupleWithMethods, name, jit_options=options)(resolve)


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
