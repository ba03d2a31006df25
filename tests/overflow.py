"""Catches signed overflow in jitted code.

numba tells LLVM that arithmetic on signed integers never overflows, and LLVM may miscompile code
in which it does. Once `watch` is called, every such operation that overflows sets `happened`.
"""

import ctypes
import os
from unittest import mock

from llvmlite import binding, ir

from connectgen.core.environment import CACHE_DIR
from connectgen.jit.cache import cache_folder

happened = ctypes.c_uint8()
SYMBOL, FLAG = "signed_overflow_happened", ir.IntType(8)


def watch():
    # Only this process can load such code, so it is cached apart.
    with mock.patch.dict(os.environ, {CACHE_DIR: str(cache_folder() / "watched")}):
        cache_folder.cache_clear()
        cache_folder()
    binding.add_symbol(SYMBOL, ctypes.addressof(happened))
    for name in ("add", "sub", "mul"):
        setattr(ir.IRBuilder, name, checked(getattr(ir.IRBuilder, name), f"s{name}_with_overflow"))


def checked(plain, with_overflow):
    def emit(builder, a, b, name="", flags=()):
        if "nsw" in flags:
            flag = builder.module.globals.get(SYMBOL) or ir.GlobalVariable(
                builder.module, FLAG, SYMBOL
            )
            overflows = builder.extract_value(getattr(builder, with_overflow)(a, b), 1)
            builder.store(builder.or_(builder.load(flag), builder.zext(overflows, FLAG)), flag)
        return plain(builder, a, b, name)

    return emit
