"""NamedTuples whose methods jitted code can call, resolved when it is compiled.

They get a numba type of their own, so that the user's NamedTuples stay as they are.
"""

import inspect
from typing import Any, TypeVar

from numba import types
from numba.core.typing.typeof import typeof_impl
from numba.extending import models, overload_method, register_model

from connectgen.jit.decorators import HELPER_OPTIONS


class _TupleWithMethods(types.NamedTuple):  # type: ignore[misc]
    pass


register_model(_TupleWithMethods)(models.TupleModel)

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


def _expose(name: str) -> None:
    def resolve(owner: Any, *args: Any) -> Any:
        method = getattr(owner.instance_class, name)

        def call(owner: Any, *args: Any) -> Any:
            return method(owner, *args)

        return call

    options = HELPER_OPTIONS | {"forceinline": True}
    overload_method(_TupleWithMethods, name, jit_options=options)(resolve)
