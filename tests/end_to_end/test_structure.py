"""The package's own rules."""

import ast
import pkgutil
import re
import symtable
import sys
import tomllib
from itertools import chain

from helpers import ROOT


def test_every_library_that_is_imported_is_declared_and_numba_is_capped():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = [
        *project["dependencies"],
        *chain(
            *(v for k, v in project["optional-dependencies"].items() if k not in ("dev", "bench"))
        ),
    ]
    declared = {re.match(r"[\w-]+", need)[0].replace("-", "_") for need in needs} | {
        "sklearn",
        "PIL",
    }
    source = "".join(path.read_text() for path in (ROOT / "connectgen").rglob("*.py"))
    imported = set(
        re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+))", source, re.MULTILINE)
    )
    assert {a or b for a, b in imported} - {"connectgen", *sys.stdlib_module_names} <= declared
    assert all("<" in need for need in needs if need.startswith(("numba", "llvmlite")))
    assert any("win32" in need for need in needs)


def test_no_code_outside_a_games_folder_asks_which_game_it_has():
    naming = r"\.game\s*(==|!=|in )(?! [\w.]+\.game\b)"  # two rules' games may be compared
    asking = re.compile(naming + r"|isinstance\([\w.]*rules|getattr\([\w.]*rules")
    files = [
        path for path in (ROOT / "connectgen").rglob("*.py") if path.parent.parent.name != "games"
    ]
    assert len(files) > 100
    assert [path for path in files if asking.search(path.read_text())] == []


def test_only_jit_uses_a_librarys_private_names():
    private = re.compile(r"(?<!self)(?<!\bos)\._(?!replace|make|fields|asdict)[a-z]\w*")
    own = {"._add_records", "._by_game"}  # our own methods, on another object of their class
    files = [path for path in (ROOT / "connectgen").rglob("*.py") if "jit" not in path.parts]
    assert {name for path in files for name in private.findall(path.read_text())} <= own


def test_every_module_of_the_package_that_a_benchmark_imports_exists():
    for path in (ROOT / "benchmarks").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("connectgen"):
                for alias in node.names:
                    pkgutil.resolve_name(f"{node.module}.{alias.name}")


def test_every_name_that_one_benchmark_imports_from_another_exists():
    sources = {
        f"benchmarks.{path.stem}": path.read_text() for path in (ROOT / "benchmarks").glob("*.py")
    }
    for source in sources.values():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.module in sources:
                # Read and not imported, since a benchmark's peers may be missing.
                table = symtable.symtable(sources[node.module], node.module, "exec")
                assert {alias.name for alias in node.names} <= set(table.get_identifiers())
