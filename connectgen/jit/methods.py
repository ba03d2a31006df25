"""NamedTuples whose methods jitted code can call, and whose numbers a kernel can be compiled for.

They get a numba type of their own, so that the user's NamedTuples stay as they are.
"""

import inspect
import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from numba import types
from numba.extending import intrinsic, is_jitted, models, register_model, typeof_impl, unbox

from connectgen.core.errors import RunError
from connectgen.jit.internals import TYPE_ATTRIBUTE, AttributeTemplate, infer_getattr, unbox_quickly

C = TypeVar("C", bound=type)


def with_jitted_methods(base: C) -> C:
    """Let jitted code call the methods of every NamedTuple that derives from this class."""

    def type_of(value: Any, context: Any) -> Any:
        return _TupleWithMethods([typeof_impl(each, context) for each in value], type(value))

    typeof_impl.register(base)(type_of)
    return base


class _TupleWithMethods(types.NamedTuple):  # type: ignore[misc]
    """The numba type of such a NamedTuple."""


register_model(_TupleWithMethods)(models.TupleModel)
unbox(_TupleWithMethods)(unbox_quickly)


class _Method(types.BoundFunction):  # type: ignore[misc]
    """The type of a bound method.

    It calls the jitted function itself, where `overload_method` would compile a wrapper for it.
    """

    def __init__(self, owner: Any, name: str, method: Any) -> None:
        self.this = owner
        self.function = types.Dispatcher(method)
        types.Opaque.__init__(self, f"{owner.instance_class.__name__}.{name}")

    @property
    def key(self) -> Any:
        return self.this, self.function

    def get_call_type(self, context: Any, args: Any, named: Any) -> Any:
        """Type a call as one to the jitted function, with the tuple as its first argument."""
        return self.function.get_call_type(context, (self.this, *args), named).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        """Return the key under which numba finds the compiled function."""
        return self.function.get_impl_key(signature)


# At run time, a bound method is just its tuple.
register_model(_Method)(lambda manager, kind: manager[kind.this])


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    """Finds a tuple's method by its name, and refuses one that is not jitted."""

    key = _TupleWithMethods

    def generic_resolve(self, owner: Any, name: str) -> Any:
        kind = owner.instance_class
        method = getattr(kind, name, None)
        if inspect.isfunction(method):
            raise RunError(
                f"cannot compile {kind.__name__}.{name} "
                f"({inspect.getfile(kind)}): define it, with @inlined above it"
            )
        return _Method(owner, name, method) if is_jitted(method) else None


def by_class(choose: Callable[[Any], Any]) -> Any:
    """Return a function by which jitted code gets the helper that suits a tuple's class.

    `choose` takes the class and returns the helper. No other helper is compiled.
    """

    @intrinsic  # type: ignore[untyped-decorator]
    def chosen(_: Any, owner: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return context.get_dummy_value()  # the type says it all

        return types.Dispatcher(choose(owner.instance_class))(owner), lower

    return chosen


class Pins:
    """Carries numbers in its numba type, so a kernel that takes it is compiled for them."""

    def __init__(self, values: tuple[int | None, ...]) -> None:
        setattr(self, TYPE_ATTRIBUTE, types.TypeRef(types.Opaque(json.dumps(values))))


def pins_of(fields: Any) -> Pins:
    """Return a game's integers and flags as `Pins`, so that each value gets code of its own."""
    return _pins(tuple(each if isinstance(each, int) else None for each in fields))


_pins = cache(Pins)  # making a numba type is slow


@intrinsic  # type: ignore[untyped-decorator]
def pinned(_: Any, game: Any, pins: Any) -> Any:
    """Return the game with its pinned fields as constants, which LLVM folds into the kernel.

    Its type stays the same, so numba need not compile the game's methods again.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = values[0]
        for place, value in enumerate(json.loads(pins.instance_type.name)):
            if value is not None:
                constant = context.get_constant(game[place], value)
                fields = builder.insert_value(fields, constant, place)
        return fields

    return game(game, pins), lower
