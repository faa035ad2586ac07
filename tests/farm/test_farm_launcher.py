"""The command controller, and through it what the scheduler does with any farm."""

import json
import signal
import struct

import pytest

from farm_harness import COMPILES, FILES, SLANG_FILES, Build, check_compile_error, is_running, needs, on_farm, script
from harness import BUILD, ROOT, compute, kiln, run, wait_until


def launcher(body):
    """In `body`, $3 is the batch and $4 its result."""
    return f"command:'{script('launcher', '#!/bin/sh' + chr(10) + body + chr(10))}'"


def frames(batch):
    at = 76
    while at < len(batch) - 8:
        size, kind = struct.unpack_from("<Ic", batch, at)
        yield kind, batch[at + 5:at + 5 + size]
        at += 5 + size


@needs("parallel")
def test_gnu_parallel_from_an_awkward_folder(tmp_path):
    env = {"KILN_FARM_DIR": str(tmp_path / 'it\'s $(touch x) "a" {input}; 目'), "PARALLEL_HOME": str(tmp_path)}
    counts = on_farm("command:parallel --will-cite ::: {command}", "--check", env=env).check()
    assert counts["remote"] == counts["compiled"] == COMPILES


def test_only_surviving_jobs_leave_and_each_file_goes_once(tmp_path):
    counts = on_farm(launcher(f'cp "$3" {tmp_path}; exec "$@"'), "--farm-jobs", 1).check()
    batches = [list(frames(path.read_bytes())) for path in tmp_path.glob("*.batch")]
    phases = [body[0] for batch in batches for kind, body in batch if kind == b"T"]
    assert counts["jobs"] > COMPILES and sorted(phases) == [1] * COMPILES + [2] * COMPILES
    for batch in batches:
        blobs = [body for kind, body in batch if kind == b"B"]
        assert len(blobs) == len(set(blobs))
    assert sum(b"float twice" in body for batch in batches for _, body in batch) >= 1


def test_nothing_leaves_when_the_shared_cache_has_it(tmp_path):
    assert on_farm("command:env", "--shared-cache", tmp_path / "share").check()["remote"] == COMPILES
    assert on_farm("command:false", "--shared-cache", tmp_path / "share").check()["compiled"] == 0


@pytest.mark.parametrize(
    "body, warning",
    [
        ("echo no nodes >&2; exit 7", "exit status 7: no nodes"),
        ("exit 0", "a result is missing"),
        ('"$@"; truncate -s -20 "$4"', "a result is truncated"),
        ('"$@"; cat "$4" "$4" > "$4.2"; mv "$4.2" "$4"', "a result is truncated or damaged"),
        ('"$@"; printf XXXX | dd of="$4" bs=1 seek=70 conv=notrunc', "a result is truncated or damaged"),
        ('truncate -s -1 "$3"; exec "$@"', "the batch is truncated"),
        ("kill -KILL $$", "signal 9"),
        ("kill -STOP $$", "passed its deadline"),
    ],
    ids=["failed", "missing", "truncated", "doubled", "changed", "cut batch", "killed", "frozen"],
)
def test_faults_fall_back(body, warning):
    counts = on_farm(launcher(body), "--farm-timeout", 1 if "STOP" in body else 200).check(warning)
    assert (counts["remote"], counts["compiled"]) == (0, COMPILES)


def test_the_result_of_another_batch_is_refused(tmp_path):
    first = tmp_path / "first"
    on_farm(launcher(f'"$@"; [ -e {first} ] || cp "$4" {first}; cp {first} "$4"'), "--farm-jobs", 1).check(
        "another batch"
    )


def test_a_different_compiler_is_refused(tmp_path):
    other = tmp_path / "kiln-compiler"
    other.write_bytes((BUILD / "kiln-compiler").read_bytes() + b"\0")
    other.chmod(0o755)
    assert on_farm(launcher(f'shift; exec {other} "$@"')).check("a different compiler")["remote"] == 0


def test_an_external_compiler_is_found_by_its_path(slangc):
    assert on_farm("command:env -i", files=SLANG_FILES).check()["remote"] == 1


def test_a_compiler_that_fails_only_on_the_farm_fails_no_build(slangc):
    counts = on_farm("command:env TMPDIR=/dev/null", files=SLANG_FILES).check("a job failed only there")
    assert (counts["remote"], counts["compiled"]) == (0, 1)


def test_an_external_compilers_real_error_is_no_fault_of_the_farm(slangc, tmp_path):
    files = {**SLANG_FILES, "lib/gain.hlsli": "static const float gain = nothing;\n"}
    remote = on_farm(launcher(f'touch {tmp_path}/sent; exec "$@"'), files=files).wait(1)
    assert remote["diagnostics"] == Build(files=files).wait(1)["diagnostics"] and (tmp_path / "sent").exists()


def test_missing_launcher_and_missing_fbuild():
    on_farm("command:no-such-launcher").check("there is no launcher 'no-such-launcher'")
    on_farm("fastbuild:127.0.0.1", env={"PATH": "/nowhere"}).check("fbuild is not on the PATH")


def test_a_failing_farm_is_soon_left_alone(tmp_path):
    tasks = [
        {"command": "cp", "arguments": ["{input}", "{output}"], "input": "tasks.json", "output": f"{i}"}
        for i in range(20)
    ]
    (tmp_path / "tasks.json").write_text(json.dumps(tasks))
    kiln("farm", "run", "tasks.json", "--farm", launcher("echo >> tries; exit 1"), "--no-local", "--farm-jobs", 1)
    assert (tmp_path / "tries").read_text().count("\n") == 4 and (tmp_path / "19").exists()


def test_local_workers_take_over_stragglers(tmp_path):
    files = {**FILES, "kiln.yaml": f"shaders: [{{ source: b.comp, axes: {{ GAIN: {list(range(200))} }} }}]"}
    stuck = launcher(f"echo $$ >> {tmp_path}/pids; exec sleep 1000")
    assert Build("--farm", stuck, "--farm-timeout", 1000, "-j", 1, files=files).check()["remote"] == 0
    assert not any(is_running(pid) for pid in (tmp_path / "pids").read_text().split())


def test_a_compile_error_is_the_local_diagnostic():
    check_compile_error("command:env")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_what_kiln_started_ends_with_it(tmp_path, how):
    pids = tmp_path / "pids"
    deaf = "trap '' TERM; " if how == signal.SIGKILL else ""
    build = on_farm(launcher(f"{deaf}sleep 1000 & echo $$ $! >> {pids}; wait"), "--farm-jobs", 1)
    wait_until(lambda: pids.exists() and pids.read_text())
    build.process.send_signal(how)
    build.process.communicate()
    wait_until(lambda: not any(is_running(pid) for pid in pids.read_text().split()))
    build.project.build("--farm", "command:env", "--no-local", "--cache", build.scratch / "cache")
    assert not list(build.scratch.glob("cache/kiln-farm/*/*"))


def test_a_third_partys_plug_in(tmp_path):
    def compile_as(name, *options):
        run(
            "cc",
            "-shared",
            "-fPIC",
            "-I",
            ROOT / "include",
            ROOT / "tests/farm/plugin.c",
            *options,
            "-o",
            f"kiln-farm-{name}.so",
        )

    compile_as("echo")
    env = {"KILN_PLUGIN_PATH": f"/nowhere:{tmp_path}"}
    assert on_farm("echo:", env=env).check()["remote"] == COMPILES
    on_farm("echo:closed", env=env).check("closed for the day")
    compile_as("future", "-DVERSION=99")
    assert "version 99" in kiln("build", "--farm", "future", env=env, status=2).stderr
    compile_as("other", "-Dkiln_farm_plugin=other")
    assert "does not define kiln_farm_plugin" in kiln("build", "--farm", "other", env=env, status=2).stderr


@pytest.mark.parametrize(
    "options, message",
    [
        (["--farm", "fastbiuld"], "did you mean 'fastbuild'"),
        (["--farm", "command:"], "launcher is missing"),
        (["--farm", "command:ssh 'a"], "quote"),
        (["--farm", "../x"], "a farm is"),
        (["--farm", "nats"], "nats://HOST:PORT"),
        (["--farm", "nats://hunter2@127.0.0.1:1"], "KILN_NATS_TOKEN"),
        (["--no-local"], "needs --farm"),
    ],
)
def test_usage_errors(options, message):
    errors = kiln("build", *options, status=2).stderr
    assert message in errors and "hunter2" not in errors


def test_the_environment_names_a_farm_and_off_overrides_it():
    env = {"KILN_FARM": "command:env"}
    files = {"kiln.yaml": "shaders: [{ source: a.comp }]", "a.comp": compute()}
    assert Build("--no-local", env=env, files=files).check()["remote"] == 1
    assert Build("--farm", "off", env={"KILN_FARM": "command:no-such-launcher"}, files=files).check()["remote"] == 0
