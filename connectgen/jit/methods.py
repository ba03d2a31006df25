"""NamedTuples whose methods jitted code can call, and whose numbers a kernel can be compiled for.

They get a numba type of their own, so that the user's NamedTuples stay as they are.
"""

import inspect
import json
from functools import cache
from typing import Any, TypeVar

from numba import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.core.typing.typeof import typeof_impl
from numba.extending import intrinsic, is_jitted, models, register_model, unbox

from connectgen.core.errors import RunError
from connectgen.jit.internals import TYPE_ATTRIBUTE, QuickUnboxing

C = TypeVar("C", bound=type)


def with_jitted_methods(base: C) -> C:
    """For the base class of such NamedTuples."""

    def type_of(value: Any, context: Any) -> Any:
        return _TupleWithMethods([typeof_impl(each, context) for each in value], type(value))

    typeof_impl.register(base)(type_of)
    return base


class _TupleWithMethods(types.NamedTuple):  # type: ignore[misc]
    pass


@register_model(_TupleWithMethods)
class _PassedWhole(models.TupleModel):  # type: ignore[misc]
    """As one argument. numba would list every field at every call, which is slow to compile."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


@unbox(_TupleWithMethods)  # type: ignore[untyped-decorator]
def _unbox(kind: Any, value: Any, context: Any) -> Any:
    from numba.core.boxing import unbox_tuple  # slow to import, and needed only to compile

    return unbox_tuple(kind, value, QuickUnboxing(*context))


class _Method(types.BoundFunction):  # type: ignore[misc]
    """Calls the jitted function itself, where `overload_method` would compile a wrapper for it."""

    def __init__(self, owner: Any, name: str, method: Any) -> None:
        self.this, self.function = owner, types.Dispatcher(method)
        types.Opaque.__init__(self, f"{owner.instance_class.__name__}.{name}")

    @property
    def key(self) -> Any:
        return self.this, self.function

    def get_call_type(self, context: Any, args: Any, named: Any) -> Any:
        return self.function.get_call_type(context, (self.this, *args), named).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.function.get_impl_key(signature)


register_model(_Method)(lambda manager, kind: manager[kind.this])


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    key = _TupleWithMethods

    def generic_resolve(self, owner: Any, name: str) -> Any:
        method = getattr(owner.instance_class, name, None)
        if inspect.isfunction(method):
            raise RunError(
                f"cannot compile {owner.instance_class.__name__}.{name} "
                f"({inspect.getfile(owner.instance_class)}): define it, with @inlined above it"
            )
        return _Method(owner, name, method) if is_jitted(method) else None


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
