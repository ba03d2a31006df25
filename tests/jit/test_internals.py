"""`jit/internals.py` holds numba's private names, and notices when one is gone."""

import re
import runpy

import numba
import pytest
from helpers import ROOT
from numba.core import compiler, typed_passes, untyped_passes

from connectgen.core.errors import RunError
from connectgen.jit import internals
from connectgen.jit.decorators import kernel

PRIVATE = re.compile(
    r"\bnumba\.core\b"
    r"|from numba\S* import .*\b_\w+"
    r"|(?<!self)\._(?!replace|make|fields|asdict)[a-z]\w*"  # a NamedTuple's own are public
)


def test_no_other_file_of_jit_uses_a_private_name():
    files = (ROOT / "connectgen/jit").rglob("*.py")
    assert [path.name for path in files if PRIVATE.search(path.read_text())] == ["internals.py"]


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (compiler.CompilerBase, "_compile_bytecode"),
        (numba.core.dispatcher.Dispatcher, "_numba_type_"),
        (numba.core.typing.templates.AttributeTemplate, "generic_resolve"),
        (numba.core.event.Listener, "on_start"),
        (typed_passes, "IRLegalization"),
        (untyped_passes, "InlineClosureLikes"),
    ],
)
def test_a_name_that_numba_drops_fails_the_import(monkeypatch, owner, name):
    monkeypatch.delattr(owner, name)
    with pytest.raises((AssertionError, ImportError), match=name):
        runpy.run_path(internals.__file__)


def test_a_pass_that_leaves_numbas_pipeline_is_noticed(monkeypatch):
    class Retired:
        pass

    monkeypatch.setattr(internals, "AnnotateTypes", Retired)
    with pytest.raises(RunError, match="Retired"):
        kernel(lambda: None)()
