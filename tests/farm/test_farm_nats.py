"""A real nats-server, with real workers."""

import contextlib
import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from farm_harness import (
    COMPILES,
    FILES,
    SLANG_FILES,
    Build,
    certificate,
    check_compile_error,
    is_running,
    needs,
    on_farm,
    servers,
)
from harness import BUILD, KILN, compute, kiln, run, wait_until

pytestmark = needs("nats-server")
TINY = {"kiln.yaml": "shaders: [{ source: a.comp }]", "a.comp": compute("data[0] = 1;")}


class Farm(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []

    def serve(self, *options, **more):
        self.server = self.enter_context(servers.Nats(self.folder / "nats", *options, **more))
        self.url = self.server.url
        return self

    def add_worker(self, *options, env=None):
        log = self.folder / f"worker{len(self.workers)}"
        self.workers.append(
            self.enter_context(servers.Worker([KILN, "worker", self.url, "-j", "1", "-v", *options], log, env))
        )
        return self.workers[-1]

    def hold_a_batch(self, **more):
        """Returns a worker, its compiler, which is stopped, and a build whose batch that compiler has."""
        worker = self.add_worker()
        on_farm(self.url, files=TINY).check()
        (compiler,) = (
            int(pid)
            for path in Path(f"/proc/{worker.process.pid}/task").glob("*/children")
            for pid in path.read_text().split()
        )
        os.kill(compiler, signal.SIGSTOP)
        taken = worker.output().count("took")
        build = on_farm(self.url, **more)
        self.callback(build.process.kill)
        worker.wait_until(lambda: worker.output().count("took") > taken)
        return worker, compiler, build


@pytest.fixture
def bare(tmp_path):
    with Farm(tmp_path) as farm:
        yield farm


@pytest.fixture
def farm(bare):
    return bare.serve()


def test_workers_serve_several_builds_at_once(farm):
    farm.add_worker()
    farm.add_worker()
    other = {**FILES, "lib/common.glsl": FILES["lib/common.glsl"].replace("2.0", "3.0")}
    for build in [on_farm(farm.url), on_farm(farm.url, files=other), on_farm(farm.url)]:
        counts = build.check()
        assert counts["remote"] == counts["compiled"] == COMPILES


def test_local_workers_work_beside_the_farm(farm):
    farm.add_worker()
    files = {**FILES, "kiln.yaml": f"shaders: [{{ source: b.comp, axes: {{ GAIN: {list(range(300))} }} }}]"}
    counts = Build("--farm", farm.url, "-j", 1, files=files).check()
    assert 0 < counts["remote"] < counts["compiled"] == 300


def test_a_compile_error_is_the_local_diagnostic(farm):
    farm.add_worker()
    check_compile_error(farm.url)


def test_batches_and_results_above_the_servers_limit(farm):
    farm.add_worker()
    files = {
        "kiln.yaml": "shaders: [{ source: a.comp, debug: true }]",
        "a.comp": compute("data[0] = 1;") + "// Debug data carries the source.\n" * 90000,
    }
    build = on_farm(farm.url, files=files)
    assert build.check()["remote"] == 1 and len(build.project.get("a.comp")) > 2 << 20


def test_no_server():
    on_farm(f"nats://127.0.0.1:{servers.free_port()}").check("cannot connect to nats://127.0.0.1")


def test_frozen_server(farm):
    farm.server.freeze()
    on_farm(farm.url).check("cannot connect")


def test_no_workers(farm):
    assert on_farm(farm.url).check("it has no workers")["remote"] == 0


def test_no_jetstream(bare):
    assert "start nats-server with -js" in kiln("worker", bare.serve(jetstream=False).url, status=1).stderr


def test_workers_take_only_jobs_for_their_own_compiler(farm, tmp_path):
    other = tmp_path / "kiln-compiler"
    other.write_bytes((BUILD / "kiln-compiler").read_bytes() + b"\0")
    other.chmod(0o755)
    stranger = farm.add_worker(env={"KILN_WORKER": str(other)})
    assert on_farm(farm.url).check("a different compiler")["remote"] == 0
    farm.add_worker()
    assert on_farm(farm.url).check()["remote"] == COMPILES and "took" not in stranger.output()


def test_an_external_compiler_must_be_offered(farm, slangc):
    farm.add_worker()
    assert on_farm(farm.url, files=SLANG_FILES).check("a different compiler")["remote"] == 0
    farm.add_worker("--compiler", slangc)
    assert on_farm(farm.url, files=SLANG_FILES).check()["remote"] == 1


@pytest.mark.parametrize("harm", ["kill", "freeze"])
def test_the_only_worker_is_lost_mid_batch(farm, harm):
    worker, _, build = farm.hold_a_batch()
    getattr(worker, harm)()
    assert build.check("left or stopped answering")["remote"] == 0


def test_a_lost_workers_batch_goes_to_one_that_joined_later(farm):
    worker, compiler, build = farm.hold_a_batch()
    farm.add_worker()
    worker.process.kill()
    assert build.check()["remote"] == COMPILES
    wait_until(lambda: not is_running(compiler))


def test_heartbeats_keep_a_long_batch_with_its_worker(farm):
    worker, compiler, build = farm.hold_a_batch(files={**TINY, "a.comp": compute("data[0] = 2;")})
    idle = farm.add_worker()
    with pytest.raises(subprocess.TimeoutExpired):
        build.process.wait(4)
    assert "took" not in idle.output()
    os.kill(compiler, signal.SIGCONT)
    assert build.check()["remote"] == 1 and "dropped" not in worker.output()


def test_a_workers_compiler_crashes(farm):
    _, compiler, build = farm.hold_a_batch()
    os.kill(compiler, signal.SIGKILL)
    build.check("the compiler crashed")


def test_a_restarted_server(farm):
    worker, _, build = farm.hold_a_batch()
    farm.server.kill()
    build.check("the connection to the server was lost")
    farm.server.start()
    worker.wait_until(lambda: "connected again" in worker.output())
    assert on_farm(farm.url).check()["remote"] == COMPILES


def test_a_killed_builds_batches_end_on_the_worker(farm):
    worker, compiler, build = farm.hold_a_batch()
    build.process.kill()
    worker.wait_until(lambda: "no longer wants it" in worker.output())
    assert not is_running(compiler) and on_farm(farm.url).check()["remote"] == COMPILES


def test_urgent_batches_go_first(farm):
    _, compiler, _ = farm.hold_a_batch(files={**TINY, "a.comp": compute("data[0] = 2;")})
    env = {**os.environ, "KILN_PLUGIN_PATH": str(BUILD)}
    assert run(BUILD / "tests" / "farm_priorities", farm.url, compiler, env=env).stdout.splitlines() == [
        f"{priority}: a worker failed a batch: the batch is truncated or damaged" for priority in (100, 0, -100)
    ]


@needs("openssl")
def test_token_and_tls(bare, tmp_path):
    pem, key = certificate(tmp_path / "tls")
    bare.serve("--auth", "hunter2", "--tls", "--tlscert", pem, "--tlskey", key)
    bare.url = bare.url.replace("nats://127.0.0.1", "tls://localhost")
    (tmp_path / "token").write_text("hunter2\n")
    worker = bare.add_worker(env={"KILN_NATS_TOKEN_FILE": str(tmp_path / "token"), "KILN_NATS_CA": str(pem)})
    good = {"KILN_NATS_TOKEN": "hunter2", "KILN_NATS_CA": str(pem)}
    assert on_farm(bare.url, env=good).check()["remote"] == COMPILES
    for change, warning in [
        ({"KILN_NATS_TOKEN": "hunter3"}, "refused the token"),
        ({"KILN_NATS_TOKEN": ""}, "refused the token"),
        ({"KILN_NATS_CA": str(certificate(tmp_path / "other")[0])}, "TLS failed"),
        ({"KILN_NATS_CA": ""}, "TLS failed"),
    ]:
        build = on_farm(bare.url, env={**good, **change})
        build.check(warning)
        refusal = kiln("worker", bare.url, env={**os.environ, **good, **change}, status=1).stderr
        assert warning in refusal and "hunter" not in build.errors + refusal + worker.output()


def test_tls_is_not_given_up_for_a_plain_server(farm):
    on_farm(farm.url.replace("nats:", "tls:")).check("does not offer TLS")


def test_a_token_never_goes_unencrypted_beyond_loopback(bare):
    bare.serve("--auth", "hunter2")
    # This reaches the test's server, which would take the token, and is no loopback address.
    url, token = f"nats://0.0.0.0:{bare.server.port}", {"KILN_NATS_TOKEN": "hunter2"}
    on_farm(url, env=token).check("does not offer TLS")
    assert "a token beyond loopback" in kiln("worker", url, env={**os.environ, **token}, status=1, timeout=30).stderr


def test_a_token_on_loopback_needs_no_tls(bare):
    token = {"KILN_NATS_TOKEN": "hunter2"}
    bare.serve("--auth", "hunter2").add_worker(env=token)
    assert on_farm(bare.url, env=token).check()["remote"] == COMPILES


def serve_an_account(farm, limits, stream=None):
    """`stream` is the name of one that its administrator has made."""
    settings = farm.folder / "account.conf"
    settings.write_text(f"accounts {{ A {{ jetstream {{ {limits} }}, users [{{ user: u }}] }} }}\nno_auth_user: u\n")
    farm.serve("-c", settings)
    if stream:
        body = json.dumps({"name": stream, "subjects": ["kiln.job.>"], "retention": "workqueue", "max_bytes": 50000})
        with socket.create_connection(("127.0.0.1", farm.server.port)) as link, link.makefile() as answers:
            link.sendall('CONNECT {"verbose":false}\r\nSUB r 1\r\n'
                         f"PUB $JS.API.STREAM.CREATE.{stream} r {len(body)}\r\n{body}\r\n".encode())
            assert '"error"' not in next(line for line in answers if line.startswith("{"))


@pytest.mark.parametrize("limits, stream", [
    ("max_mem: 0, max_file: 10M", None),
    ("max_mem: 10M, max_file: 10M, max_bytes_required: true, max_ack_pending: 100", None),
    ("max_mem: 0, max_file: 10M, max_bytes_required: true", None),
    ("max_mem: 0, max_file: 60K, max_bytes_required: true, max_streams: 1", "KILN"),
])
def test_an_account_with_limits(bare, limits, stream):
    serve_an_account(bare, limits, stream)
    bare.add_worker()
    assert on_farm(bare.url).check()["remote"] == COMPILES


@pytest.mark.parametrize("limits, stream, words", [
    ("max_mem: 0, max_file: 60K, max_bytes_required: true", None, "have its administrator make a stream KILN"),
    ("max_mem: 10M, max_file: 10M", "SHADERS", "name it KILN"),
    ("max_mem: 10M, max_file: 10M, max_consumers: 2", None, "three consumers"),
])
def test_limits_that_leave_no_room_say_what_to_do(bare, limits, stream, words):
    serve_an_account(bare, limits, stream)
    assert words in kiln("worker", bare.url, status=1, timeout=30).stderr
