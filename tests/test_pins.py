"""A seed's games never change. The checksums were taken from the release of format 1."""

import json

import pytest
from pins import STORED, cases, checksum

CHECKSUMS = json.loads((STORED / "checksums.json").read_text())
CASES = dict(cases())


@pytest.mark.parametrize("name", CHECKSUMS)
def test_a_seed_gives_the_released_games(name):
    assert checksum(CASES[name]) == CHECKSUMS[name]
