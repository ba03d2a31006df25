"""The API's arguments, and its errors."""

import subprocess
import sys

import numpy as np
import pytest

import connectgen


@pytest.mark.slow
def test_numpy_scalars_are_as_good_as_pythons():
    plain = {
        "games": 5,
        "connect": 4,
        "board": 5,
        "workers": 2,
        "seed": 3,
        "opening": 1,
        "player": 2,
        "gravity": True,
    }
    assert connectgen.generate(
        **{k: np.array(v)[()] for k, v in plain.items()}
    ) == connectgen.generate(**plain)
    assert len(connectgen.generate("go", 1, komi=np.float32(6.5), board=np.array([3, 4]))) == 1


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: connectgen.generate(games=0), "games must"),
        (lambda: connectgen.generate(workers=0), "workers must"),
        (lambda: connectgen.generate("go", when_full="draw"), "when_full does not"),
        (lambda: connectgen.positions(min_ply=5, max_ply=2), "max_ply=2 is below min_ply=5"),
        (lambda: connectgen.positions(extra=["ownership"]), "extra='ownership'"),
        (
            lambda: next(connectgen.positions(game="tictactoe", player=1, opening=9)),
            "lower opening",
        ),
    ],
)
def test_errors_from_the_api_name_its_arguments(call, named):
    with pytest.raises(connectgen.UsageError, match=named) as error:
        call()
    assert "--" not in str(error.value)


def test_an_iterator_that_has_begun_raises_in_a_forked_child():
    script = """if True:
        import os, signal, connectgen
        rows = connectgen.positions(game="tictactoe", player=1)
        next(rows)
        if not os.fork():
            signal.alarm(20)
            try:
                while True:
                    next(rows)
            except connectgen.RunError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        print(len(next(rows)["ply"]))
    """
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "another process" in said and said.endswith("4096\n")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: connectgen.positions(shard=1), r"shard takes \(k, n\)"),
        (lambda: connectgen.Env("tictactoe", 2).step([[1], [1, 2]]), "for each of the 2 games"),
        (lambda: connectgen.positions(game="go", split=(90, 10)), "no argument 'split'"),
        (lambda: connectgen.read("g.csv", colour=1), "no argument 'colour'"),
        (lambda: connectgen.generate(games=True), "games takes a whole number"),
        (lambda: connectgen.generate(gravity="no"), "gravity takes True or False, not 'no'"),
        (lambda: connectgen.generate(openings=3), "openings come as"),
    ],
)
def test_bad_arguments_get_our_own_errors(call, cause):
    with pytest.raises(connectgen.UsageError, match=cause):
        call()


@pytest.mark.parametrize(
    ("function", "typed", "meant"),
    [
        ("generate", "plyer", "player"),
        ("generate", "sed", "seed"),
        ("generate", "bord", "board"),
        ("Env", "komy", "komi"),
        ("read", "worker", "workers"),
        ("read_batches", "encodng", "encoding"),
    ],
)
def test_a_mistyped_argument_gets_a_suggestion(function, typed, meant):
    with pytest.raises(connectgen.UsageError, match=f"did you mean '{meant}'"):
        list(getattr(connectgen, function)("tictactoe", **{typed: 3}))


def test_an_argument_of_another_function_is_not_suggested():
    with pytest.raises(connectgen.UsageError, match=r"no argument 'plyer'$"):
        connectgen.read("games.csv", plyer=3)
