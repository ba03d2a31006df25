"""The advice for a missing extra."""

import importlib.util
import re
import shlex
import sys
import tomllib

import pytest
from helpers import ROOT

from connectgen.core.errors import EXTRAS, install_hint


def command_in(hint):
    return shlex.split(hint.partition(" with ")[2])


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_advice_installs_what_the_extra_declares(extra):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["optional-dependencies"][extra]}
    assert set(EXTRAS[extra]) == declared - {"connectgen"}


def test_the_advice_names_the_running_interpreter(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: object())
    assert command_in(install_hint("gym")) == [sys.executable, "-m", "pip", "install", "gymnasium"]


def test_an_environment_without_pip_is_sent_to_uv(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    expected = ["uv", "pip", "install", "--python", sys.executable, "gymnasium"]
    assert command_in(install_hint("gym")) == expected
