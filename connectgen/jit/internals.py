"""Every private name of numba's that connectgen relies on, and nothing else.

They make first use several times as quick, and let a NamedTuple have jitted methods. Each is looked
up by `_has` before it is used or replaced, so an upgrade that drops one fails here, by name.
"""

import pickle
import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.compiler import Compiler, CompileResult
from numba.core.pythonapi import _UnboxContext
from numba.core.serialize import dumps
from numba.extending import NativeValue

from connectgen.jit.diagnosis import explained

NO_REFERENCE_COUNTS = {"_nrt": False}
TYPE_ATTRIBUTE = "_numba_type_"  # an object that has it is passed as that type, with no look-up


def _has(owner: Any, *names: str) -> None:
    for name in names:
        assert hasattr(owner, name), f"numba {numba.__version__} has no {name} in {owner!r}"


_has(Compiler, "_compile_bytecode")
_has(CompileResult, "_reduce", "_rebuild")
_has(numba.core.compiler.Flags, "nrt")


class KernelCompiler(Compiler):  # type: ignore[misc]
    """Gives each function's machine code a name that no other process will give.

    numba names it by counters, which start again in every process. Cached code for two boards could
    then share a name, and a process that loaded both would run one board's code on the other.
    """

    def _compile_bytecode(self) -> Any:
        _has(self.state.func_id, "unique_id")
        self.state.func_id.unique_id = secrets.randbits(64)
        with explained(self.state.func_id.func, self.state.args):
            return super()._compile_bytecode()


class HelperCompiler(KernelCompiler):
    """Leaves optimising a helper, and making its machine code, to the kernels that call it.

    numba would do both again at every level of calls, which more than doubles the first use's wait.
    """

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = target.codegen().create_library("helper")
        _has(library, "_optimize_final_module", "_shared_module", "_final_module")
        library._optimize_final_module = partial(self._set_aside, library)
        super().__init__(typing, target, library, *rest)

    @staticmethod
    def _set_aside(library: Any) -> None:
        """Callers link the shared module. The final one, which becomes machine code, is hollow:
        it keeps only the common variables, which numba fills in.
        """
        shared = library._shared_module = library._final_module
        kept = (each for each in shared.global_variables if each.linkage == binding.Linkage.common)
        library._final_module = binding.parse_assembly("\n".join(map(str, kept)))
        library._final_module.triple = shared.triple
        library._final_module.data_layout = shared.data_layout
        for function in shared.functions:
            if not function.is_declaration:
                function.linkage = "linkonce_odr"


def convert_arguments(dispatcher: Any, convert: Callable[[Any], Any]) -> None:
    """Have calls from jitted code compile it for `convert` of each argument's type."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, named: resolve(tuple(map(convert, args)), named)


def set_up_kernel(dispatcher: Any, cache: Any) -> None:
    """Give it our cache, and spare it the search of all installed packages for extensions."""
    _has(dispatcher, "_compilation_chain_init_hook", "_cache")
    dispatcher._compilation_chain_init_hook = lambda: None
    dispatcher._cache = cache or dispatcher._cache


def to_bytes(compiled: Any) -> bytes:
    """Without its bitcode, which is slow to load, and only needed by jitted callers."""
    (name, kind, (code, _)), *rest = compiled._reduce()
    entry = compiled.fndesc.llvm_cpython_wrapper_name
    outline = binding.parse_assembly(f'@"{entry}" = global i8 0').as_bitcode()
    return bytes(dumps(((name, kind, (code, outline)), *rest)))


def from_bytes(content: bytes, target: Any) -> Any:
    return CompileResult._rebuild(target, *pickle.loads(content))


class QuickUnboxing(_UnboxContext):  # type: ignore[misc]
    """Takes a record's address alone. numba has numpy describe all its fields, on every call."""

    def unbox(self, kind: Any, value: Any) -> Any:
        if not isinstance(kind, numba.types.Record):
            return super().unbox(kind, value)
        builder, buffer, int32 = self.builder, self.pyapi.alloca_buffer(), ir.IntType(32)
        signature = ir.FunctionType(int32, [value.type, buffer.type, int32])
        get = cgutils.get_or_insert_function(builder.module, signature, "PyObject_GetBuffer")
        failed = cgutils.is_not_null(builder, builder.call(get, [value, buffer, int32(0)]))
        address = builder.bitcast(buffer, self.context.get_value_type(kind).as_pointer())
        record = builder.load(address)  # the buffer's first field
        return NativeValue(record, failed, lambda: self.pyapi.release_buffer(buffer))
