"""CPU and memory limits."""

import pytest

from connectgen.parallel.limits import memory_limit, usable_cpus


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"sys/fs/cgroup/cpu.max": "max 100000"}, False),
        ({"sys/fs/cgroup/cpu.max": "50000 100000"}, True),
        ({"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/cpu.max": "100000 100000"}, True),
        (
            {
                "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1",
                "sys/fs/cgroup/cpu/cpu.cfs_period_us": "9",
            },
            False,
        ),
        (
            {"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "9", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "9"},
            True,
        ),
    ],
)
def test_workers_respect_affinity_and_quotas(tmp_path, monkeypatch, files, limited):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: {0, 3, 5}, raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cpus(tmp_path) == (1 if limited else 3)


@pytest.mark.parametrize(
    ("group", "file"),
    [
        ("0::/slurm/job_7/step_0", "slurm/job_7/memory.max"),
        ("4:memory:/job", "memory/job/memory.limit_in_bytes"),
    ],
)
def test_the_memory_limit_is_that_of_the_job(tmp_path, group, file):
    files = {
        "proc/self/cgroup": group,
        "sys/fs/cgroup/memory.max": "max",
        f"sys/fs/cgroup/{file}": "1234567",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_limit(tmp_path) == 1234567
