"""Real FASTBuild. Its worker listens on every address and runs whatever it is sent, so worker and client each get a
network namespace with no other route. The worker sees neither the build nor the client's files."""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

import farm_harness
from farm_harness import COMPILES, check_compile_error, is_running, needs, on_farm, script, servers
from harness import BUILD, KILN, run, wait_until

pytestmark = [
    needs("fbuild", "fbuildworker", "ip", "unshare"),
    pytest.mark.skipif(os.getuid() != 0, reason="network namespaces need root"),
]
FARM = "fastbuild:192.0.2.2"


@pytest.fixture
def network(tmp_path, monkeypatch):
    """Makes builds run in the client's namespace, and returns the name of the worker's."""
    names, ip = [f"kiln-{side}-{os.getpid()}" for side in ("client", "worker")], servers.find_program("ip")
    try:
        for name in names:
            run(ip, "netns", "add", name)
        run(ip, "-n", names[0], "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", names[1])
        for number, name in enumerate(names, 1):
            run(ip, "-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
            run(ip, "-n", name, "link", "set", "wire", "up")
        monkeypatch.setattr(
            farm_harness, "KILN", script("kiln", f'#!/bin/sh\nexec {ip} netns exec {names[0]} {KILN} "$@"\n')
        )
        yield names[1]
    finally:
        for name in names:
            subprocess.run([ip, "netns", "delete", name])


@pytest.fixture
def worker(network, tmp_path):
    program = shlex.quote(servers.find_program("fbuildworker"))
    hide = (
        f"exec 3< {program}; mount -t tmpfs none {BUILD}; mount -t tmpfs none /tmp; cat <&3 > /tmp/w; chmod +x /tmp/w"
    )
    command = [
        "ip",
        "netns",
        "exec",
        network,
        "unshare",
        "--mount",
        "sh",
        "-ec",
        f"{hide}; cd /tmp; exec ./w -mode=dedicated -cpus=1",
    ]
    with servers.Daemon(command, tmp_path / "worker") as daemon:
        daemon.wait_until(lambda: ":31264" in run("ip", "netns", "exec", network, "ss", "-ltn").stdout)
        yield daemon


def children(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def test_the_tool_is_shipped_and_compiles(worker, tmp_path):
    counts = on_farm(FARM, env={"KILN_FARM_DIR": str(tmp_path / "it's a $x^; 目")}).check()
    assert counts["remote"] == counts["compiled"] == COMPILES
    assert on_farm("fastbuild", env={"FASTBUILD_WORKERS": "192.0.2.2"}).check()["remote"] == COMPILES


def test_a_compile_error_is_the_local_diagnostic(worker):
    check_compile_error(FARM)


def test_no_workers(network):
    on_farm(FARM).check("no FASTBuild worker took a batch")
    on_farm("fastbuild").check("no workers are named")


@pytest.mark.parametrize("harm, warning", [("kill", "was lost"), ("freeze", "deadline")])
def test_the_worker_is_lost_mid_batch(worker, harm, warning):
    build = on_farm(FARM, "--farm-timeout", 8)
    worker.wait_until(lambda: children(worker.process.pid))
    getattr(worker, harm)()
    build.check(warning)


def test_fbuild_ends_with_kiln(network):
    build = on_farm(FARM)
    started = wait_until(lambda: list(build.scratch.rglob("FastBuildLog.log")) and children(build.process.pid))
    build.process.send_signal(signal.SIGKILL)
    build.process.communicate()
    wait_until(lambda: not any(map(is_running, started)))


def test_any_tool_with_its_dependencies(worker):
    script("greet", '#!/bin/sh\nread greeting < greeting.txt; read name < "$2"; echo "$greeting $name$1" > "$3"\n')
    Path("greeting.txt").write_text("hello\n")
    marks = {"a.txt": "!", "b c": " it's $x^", "q": '"'}
    for name in marks:
        Path(name).write_text(name + "\n")
    Path("tasks.json").write_text(
        json.dumps(
            [
                {
                    "command": "./greet",
                    "arguments": [mark, "{input}", "{output}"],
                    "input": name,
                    "output": f"out/{name}",
                    "dependencies": ["greeting.txt"],
                }
                for name, mark in marks.items()
            ]
        )
    )
    result = run(farm_harness.KILN, "farm", "run", "tasks.json", "--farm", FARM, "--no-local")
    assert "2 done on the farm, 1 done here" in result.stdout and "cannot pass the argument" in result.stderr
    assert all(Path("out", name).read_text() == f"hello {name}{mark}\n" for name, mark in marks.items())
