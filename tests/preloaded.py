"""What `launcher` does once for all commands. It must start no thread that Python knows of."""

import gc
from importlib import import_module
from pkgutil import walk_packages

import numba
import typer

import connectgen
from connectgen.cli.app import program

NEEDING_EXTRAS = ("analysis.plot", "parallel.cluster", "training.imitation", "__main__")

for module in walk_packages(connectgen.__path__, "connectgen."):
    if not module.name.endswith(NEEDING_EXTRAS):
        import_module(module.name)
for name in ("numpy.ma", "pyarrow.compute", "pyarrow.parquet", "rich.table"):
    import_module(name)

# Both libraries import much of themselves on first use.
typer.main.get_command(program()).commands["generate"].make_context("generate", [])
numba.njit(lambda: None)()
gc.freeze()
