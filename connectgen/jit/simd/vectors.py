"""A SIMD vector as a numba type with Python's operators. `wide.py` and `lanes.py` each make one.

`operation(result, emit)(stub)` makes a function for jitted code, whose LLVM instructions `emit`
writes. The lambdas given as stubs only name the parameters: their bodies never run.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from connectgen.jit.scalar import Emit, broadcasting, is_nonzero, load_at, operation, store_at

_BITWISE = {
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
}


class Vector(types.Type):  # type: ignore[misc]
    """The numba type of an LLVM vector. Its properties give functions for jitted code."""

    def __init__(self, name: str, llvm: Any) -> None:
        super().__init__(name)
        self.llvm = llvm

    @property
    def load(self) -> Callable[[Any, int], int]:
        """The function that reads a vector from an array, starting at an element."""
        return operation(self, partial(load_at, kind=self.llvm))(lambda array, at: 0)

    @property
    def store(self) -> Callable[[Any, int, int], None]:
        """The function that writes a vector to an array, starting at an element."""
        return operation(types.void, store_at)(lambda array, at, value: None)

    @property
    def has_bits(self) -> Callable[[int], bool]:
        """The function that says whether any lane is not zero."""

        def emit(builder: Any, value: Any) -> Any:
            flags = builder.bitcast(is_nonzero(builder, value), ir.IntType(self.llvm.count))
            return is_nonzero(builder, flags)

        return operation(types.boolean, emit)(lambda value: False)

    def give_operators(self, emits: dict[Any, Emit]) -> None:
        """Define `&`, `|`, `^`, `~` and these operators. The right operand may be an integer."""
        for symbol, emit in (_BITWISE | emits).items():
            # The result is this type if the left operand is. None leaves other operands to numba.
            type_callable(symbol)(lambda _: lambda a, b: self if a == self else None)
            for second in (self, types.Integer):
                lower_builtin(symbol, self, second)(broadcasting(emit))
        type_callable(operator.invert)(lambda _: lambda a: self if a == self else None)
        lower_builtin(operator.invert, self)(broadcasting(ir.IRBuilder.not_))


# numba holds a value of this type as the bare LLVM vector.
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
