"""The curves that turn `master`'s values into expected results."""

import numpy as np

from connectgen.learning.calibration import fit_curves
from connectgen.players.model_file import Calibration

CELLS = 60
TRUE = Calibration(stages=(0, 1), slopes=(0.5, 3), leads=(0.3, 0))
LATE = np.array([(CELLS - 1) / CELLS])  # the stage at which the curve is steepest
AS_O = np.array([-1])


def test_the_fit_recovers_the_true_curves():
    random = np.random.default_rng(0)
    values = random.uniform(-0.9, 0.9, 100_000)
    stage = random.integers(CELLS, size=len(values)) / CELLS
    signs = random.choice([1, -1], len(values))
    expected = TRUE.applied(values, stage, signs)
    outcomes = np.where(random.uniform(-1, 1, len(values)) < expected, 1, -1)
    found = fit_curves(values, signs, stage, outcomes)
    assert abs(found.applied(values, stage, signs) - expected).mean() < 0.01


def test_proofs_and_missing_values_stay_as_they_are():
    values = np.array([1, -1, np.nan])
    np.testing.assert_equal(TRUE.applied(values, LATE, AS_O), values)


def test_a_sure_value_never_passes_for_a_proof():
    assert TRUE.applied(np.array([0.999], np.float32), LATE, AS_O).astype(np.float32) < 1
