"""Crashes, hangs, kills, full disks and damaged caches."""

import os
import pty
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, KILN, compute, files_in, kiln, kiln_json, wait_until

CRASH = "data[0] = " + "data[1] + " * 200000 + "1;"
HANG = "#define E0 1 +\n" + "".join(f"#define E{i + 1} E{i} E{i}\n" for i in range(50)) + "#if E50 1\n#endif"


def with_one_bad_permutation(project, bad):
    return project.write(
        {
            "kiln.yaml": f"shaders: [{{ name: s, source: s.comp, axes: {{ N: {list(range(12))} }} }}]",
            "s.comp": compute(f"data[0] = N;\n#if N == 5\n{bad}\n#endif"),
        }
    )


def workers_of(process):
    found = [Path(task, "children").read_text().split() for task in Path(f"/proc/{process.pid}/task").glob("*")]
    return [int(pid) for pids in found for pid in pids if b"--serve" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


def start_build(project, *arguments, **options):
    return subprocess.Popen([KILN, "build", project.folder, *arguments], stdout=subprocess.DEVNULL, **options)


@pytest.mark.parametrize("bad, words, timeout", [(CRASH, "crashed", "120"), (HANG, "hung", "5")], ids=["crash", "hang"])
def test_only_the_guilty_job_fails(project, bad, words, timeout):
    counts = with_one_bad_permutation(project, bad).build("--keep-going", "-j", "1", "--timeout", timeout, status=1)
    error, note = counts["diagnostics"]
    assert (
        counts["failed"] == 1 and error["file"] == "s.comp" and words in error["message"] and "N=5" in note["message"]
    )
    assert with_one_bad_permutation(project, "data[1] = 1;").build()["compiled"] == 1


def test_workers_end_when_kiln_is_killed(project):
    build = start_build(with_one_bad_permutation(project, HANG), "-j", "1", stderr=subprocess.DEVNULL)
    try:
        workers = wait_until(lambda: workers_of(build))
        time.sleep(0.5)
    finally:
        build.kill()
    build.wait()
    wait_until(lambda: not any(map(is_running, workers)), 20)


def test_a_worker_killed_from_outside_costs_no_job(project):
    build = start_build(with_one_bad_permutation(project, ""), "-j", "1")
    os.kill(wait_until(lambda: workers_of(build))[0], signal.SIGKILL)
    assert build.wait() == 0
    project.assert_as_clean_build()


def test_killed_at_any_moment_the_library_stays_whole(project):
    rng = random.Random(1)
    seconds = with_one_bad_permutation(project, "").build()["seconds"]
    for step in range(10):
        build = start_build(with_one_bad_permutation(project, f"data[1] = {step};"))
        time.sleep(rng.uniform(0, seconds))
        build.kill()
        build.wait()
        kiln("verify", project.library)
    project.build()
    project.assert_as_clean_build()


def test_a_full_disk_leaves_the_old_library(project):
    with_one_bad_permutation(project, "").build()
    error = with_one_bad_permutation(project, "data[1] = 2;").fail(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    )
    assert "error: cannot write" in error
    project.build()
    project.assert_as_clean_build()


def test_a_cache_that_cannot_be_written_is_a_warning(project, tmp_path):
    (tmp_path / "file").touch()
    counts = with_one_bad_permutation(project, "").build("--cache", tmp_path / "file" / "cache")
    assert [d["id"] for d in counts["diagnostics"]] == ["cache.write"] and counts["shaders"] == 12


@pytest.mark.parametrize(
    "harm", [lambda data: data[: len(data) // 2], lambda data: data[:-12] + bytes([data[-12] ^ 1]) + data[-11:]]
)
def test_damage_in_the_cache_is_a_miss_and_gets_mended(project, tmp_path, harm):
    with_one_bad_permutation(project, "").build()
    whole = files_in(project.library)
    for name, data in files_in(tmp_path / "cache").items():
        (tmp_path / "cache" / name).write_bytes(harm(data))
    assert project.build()["compiled"] == 12 and files_in(project.library) == whole
    assert project.build("-o", "other")["cached"] == 12


def test_the_cache_keeps_to_its_size_and_removes_only_its_own(project, tmp_path):
    for step in range(4):
        project.write(
            {
                "kiln.yaml": f"shaders: [{{ source: s.comp, axes: {{ N: {list(range(250))} }} }}]",
                "s.comp": compute(f"data[N] = {step};"),
            }
        ).build("--cache-size", "1M")
        assert (
            0 < sum(map(len, files_in(tmp_path / "cache").values())) <= kiln_json("cache", "stats")["bytes"] <= 1 << 20
        )
    assert 0 < kiln_json("cache", "prune", "--cache-size", "100K")["bytes"] <= 100 << 10
    (tmp_path / "cache" / "mine.txt").write_text("mine")
    assert kiln_json("cache", "clear")["entries"] == 0
    assert files_in(tmp_path / "cache") == {"mine.txt": b"mine"}


def test_check_names_a_job_whose_output_varies(project, monkeypatch):
    monkeypatch.setenv("REAL_WORKER", str(BUILD / "kiln-compiler"))
    monkeypatch.setenv("KILN_WORKER", str(Path(__file__).with_name("varying_worker.py")))
    assert "'s' for vulkan with N=7 gives other code" in with_one_bad_permutation(project, "").fail("--check")


def test_progress_is_a_bar_on_a_terminal_and_lines_in_a_pipe(project, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    with_one_bad_permutation(project, HANG)
    reader, writer = pty.openpty()
    for stderr in (writer, subprocess.PIPE):
        build, seen = start_build(project, "--cache", f"cache{stderr}", stderr=stderr), b""
        try:
            while b" left" not in seen:
                seen += os.read(reader if stderr == writer else build.stderr.fileno(), 4096)
        finally:
            build.kill()
            build.wait()
        assert b"of 12" in seen and (b"\r[" in seen) == (stderr == writer)
    os.close(reader)
    os.close(writer)


def test_a_compiler_ends_when_kiln_is_killed_and_a_later_build_clears_its_folder(project, tmp_path, monkeypatch):
    temporary, started = tmp_path / "temporary", tmp_path / "started"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))

    def with_compiler(body):
        shader = "{ name: s, source: s.txt, stage: compute, format: other, command: [./cc, '{source}', '{output}'] }"
        project.write({"kiln.yaml": f"shaders: [{shader}]", "s.txt": "", "cc": f"#!/bin/sh\n{body}\n"})
        (project.folder / "cc").chmod(0o755)
        return project

    build = start_build(with_compiler(f"echo $$ > '{started}'; exec sleep 100"), stderr=subprocess.DEVNULL)
    try:
        compiler = int(wait_until(lambda: started.exists() and started.read_text()))
        (folder,) = (path for path in temporary.iterdir() if path.is_dir())
        os.utime(folder, (0, 0))
        with_compiler('echo one > "$2"').build("-o", tmp_path / "other", "--cache", tmp_path / "other-cache")
        assert folder.exists() and is_running(compiler)
    finally:
        build.kill()
    build.wait()
    wait_until(lambda: not is_running(compiler), 20)
    with_compiler('echo two > "$2"').build()
    assert not list(temporary.iterdir())
