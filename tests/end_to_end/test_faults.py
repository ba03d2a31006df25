"""Faults, injected into real processes."""

import json
import re
import resource
import signal
from functools import partial
from pathlib import Path

import psutil
import pytest
import sabotage
from helpers import cli, cli_json, contents, names, refusal, start, wait_until

import connectgen

pytestmark = pytest.mark.slow

ENDLESS = "generate -p 1 -n 10B --seed 1 -j 2 -q"


FOLDER = "generate -p 3 -n 400k --seed 1 --part-size 10k -j 2 -q"


PATIENCE = 20  # seconds; each of these runs would otherwise take hours


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken") / "d"
    cli(f"{FOLDER} -o {folder}/")
    return contents(folder)


def has_written(pattern=".*-tmp", size=100_000):
    return any(path.stat().st_size > size for path in Path().glob(pattern))


def workers_of(run):
    def both():
        found = psutil.Process(run.pid).children()
        return len(found) >= 2 and found

    return wait_until(both)


def are_gone(processes):
    try:
        return all(each.status() == psutil.STATUS_ZOMBIE for each in processes if each.is_running())
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 143)]
)
def test_an_interrupt_keeps_valid_partial_files(launch, number, status):
    run = launch(f"{ENDLESS} -o g.csv.gz -o g.json -o g.parquet")
    wait_until(lambda: has_written(".g.parquet*", 22_000_000))  # more than can be in flight
    workers = workers_of(run)
    run.send_signal(number)
    message = run.communicate(timeout=PATIENCE)[1]
    assert run.returncode == status and are_gone(workers)
    kept = ["g.partial.csv.gz", "g.partial.csv.gz.manifest", "g.partial.json", "g.partial.parquet"]
    assert names() == kept
    done = int(re.search(r"--seed 1 --start (\d+) -n", message)[1])
    games = connectgen.generate(games=done, player=1, seed=1)["moves"]
    assert all(connectgen.read(name)["moves"] == games for name in kept if "manifest" not in name)


@pytest.mark.parametrize(
    "line",
    [
        "generate -p alphabeta:depth=30 -n 4 -j 2 -o out.csv",
        "generate -p mcts:sims=1e7 -n 4 -j 1 -o out.csv",
        "match -p perfect:nodes=1e15 -p 1 -j 2",
        "analyze -p minimax:depth=20",
        "export g.csv --as positions --label perfect:nodes=1e15 -o out.npz",
    ],
)
def test_an_interrupt_reaches_a_slow_search(launch, line):
    cli("generate -n 2 -o g.csv -q")
    cli(f"analyze -p {re.search('([a-z]+):', line)[1]} --board 4x3 --connect 3 --json")  # compiles
    process = psutil.Process((run := launch(f"{line} -q")).pid)
    wait_until(lambda: sum(each.cpu_times().user for each in (process, *process.children())) > 2.5)
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=PATIENCE)[1], run.returncode) == ("", 130)
    assert names() == ["g.csv", "g.csv.manifest"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_folder_resumes_to_the_same_bytes(launch, unbroken, number):
    run = launch(f"{FOLDER} -o d/")
    wait_until(lambda: has_written("d/part-*"))
    workers = workers_of(run)
    run.send_signal(number)
    run.communicate(timeout=PATIENCE)
    wait_until(lambda: are_gone(workers), PATIENCE)
    assert "incomplete" in refusal("stats d -q", 1)
    cli(f"{FOLDER} -o d/ --resume")
    assert contents("d") == unbroken


def test_a_killed_worker_costs_a_retry(launch, unbroken):
    run = launch(f"{FOLDER} -o d/")
    wait_until(lambda: has_written("d/part-*"))
    workers_of(run)[0].kill()
    assert (run.communicate(timeout=120)[1], run.returncode) == ("", 0)
    assert contents("d") == unbroken


def test_a_worker_killed_while_it_sends_a_result_costs_a_retry(launch):
    run = launch("generate -p 1 -n 600k --seed 1 -j 2 -q -o g.json")
    wait_until(has_written)
    workers = workers_of(run)
    run.send_signal(signal.SIGSTOP)  # so that the workers block on their sockets
    wait_until(lambda: all(each.status() == psutil.STATUS_SLEEPING for each in workers))
    for worker in workers:
        worker.kill()
    run.send_signal(signal.SIGCONT)
    assert (run.communicate(timeout=120)[1], run.returncode) == ("", 0)
    cli("generate -p 1 -n 600k --seed 1 -o whole.json")
    assert Path("g.json").read_bytes() == Path("whole.json").read_bytes()


def test_workers_that_keep_dying_end_the_run():
    Path("fatal.py").write_text("import os\ndef policy(board, legal): os._exit(7)")
    message = refusal("generate -p python:fn=fatal.policy -n 100k -j 2 -o g.csv", 1)
    assert "died 3 times" in message and "status 7" in message


def disk_of(size):
    return {"prepare": partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize("name", ["g.csv", "g.parquet"])
def test_a_full_disk_gives_one_message_and_no_file(name):
    assert f"cannot write {name}" in refusal(f"{ENDLESS} -o {name}", 1, **disk_of(3_000_000))
    assert not names()


@pytest.mark.parametrize("nth", [0, 3, 8, 13])
def test_a_failed_write_leaves_no_file_whichever_task_reports_it(nth):
    failing = partial(sabotage.fail_one_write, nth)
    assert "No space left" in refusal(f"{ENDLESS} -o g.parquet", 1, prepare=failing)
    assert not names()


@pytest.mark.parametrize("games", ["1k", "50k", "500k"])  # no sync before the last, one, and many
def test_a_write_that_the_disk_loses_leaves_no_file(games):
    line = f"generate -p 1 -n {games} -o g.csv"
    assert "cannot write g.csv: Input/output" in refusal(line, 1, prepare=sabotage.fail_first_sync)
    assert not names()


def test_a_full_disk_leaves_finished_parts_readable(unbroken):
    cli(f"{FOLDER} -o d/ --shard 1/9")
    before = contents("d")
    assert "cannot write" in refusal(f"{FOLDER} -o d/ --resume", 1, **disk_of(200_000))
    assert contents("d") == before
    cli(f"{FOLDER} -o d/ --resume")
    assert contents("d") == unbroken


def test_a_full_stdout_gives_one_message():
    with Path("/dev/full").open("w") as full:
        run = start(f"{ENDLESS} -o - --format csv", stdout=full)
        assert run.communicate()[1] == "Error: cannot write stdout: No space left on device\n"


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_closed_pipe_ends_quietly(launch, suffix):
    run = launch(f"{ENDLESS} -o - --format {suffix}")
    run.stdout.buffer.read(10)
    run.stdout.close()
    assert (run.wait(PATIENCE), run.stderr.read()) == (141, "")


@pytest.mark.parametrize(("name", "sign"), [("g.csv", ".*-tmp"), ("d/", "d/part-*")])
def test_two_runs_at_one_output_do_not_interleave(launch, name, sign):
    launch(f"{ENDLESS} -j 1 -o {name}")
    wait_until(lambda: has_written(sign))
    assert "another run is writing" in refusal(f"generate -n 5 -o {name} --force")


def test_a_killed_runs_leftover_is_reused(launch):
    run = launch(f"{ENDLESS} -o g.csv")
    wait_until(has_written)
    workers = workers_of(run)
    run.kill()
    wait_until(lambda: are_gone(workers), PATIENCE)
    cli("generate -n 5 -o g.csv")
    assert names() == ["g.csv", "g.csv.manifest"] and cli_json("verify g.csv")["games"] == 5


@pytest.mark.thorough
def test_a_run_says_when_its_disk_holds_it_back():
    line = "generate -p 1 -n 400k --seed 1 -j 2 -o g.parquet --force"
    assert "held back by its output" in cli(line, prepare=sabotage.slow_disk).err
    to_folder = line.replace("g.parquet", "d/")
    assert "held back by the disk" in cli(to_folder, prepare=sabotage.slow_disk).err
    assert "held back" not in cli(line.replace("400k", "1000")).err


def test_a_match_that_is_cut_short_prints_the_standings_so_far(launch):
    run = launch("match connect4 -p 1 -p mcts:sims=50,name=Tree -n 100M -j 2 -o m.csv --json")
    wait_until(lambda: any(path.stat().st_size for path in Path().glob(".m.csv.c*")))
    run.send_signal(signal.SIGINT)
    (pair,) = json.loads(run.communicate(timeout=PATIENCE)[0])["pairs"]
    assert run.returncode == 130 and pair["second"] == "Tree" and pair["losses"] > pair["wins"]


@pytest.mark.parametrize("line", ["generate -p 1 -n 9000", "export g.parquet"])
def test_no_parts_are_said_to_stay_where_there_are_none(line):
    cli("generate -p 1 -n 900 -o g.parquet")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4000, 4000))
    assert "finished parts" not in refusal(f"{line} -o f/", 1, prepare=limit)
