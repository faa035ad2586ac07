import http.server
import threading
import time

import pytest

from farm_harness import COMPILES, FILES, Build, certificate, needs, servers
from harness import KILN, Project, files_in, kiln, run


@pytest.fixture(params=["folder", pytest.param("nginx", marks=needs("nginx"))])
def cache(request, tmp_path):
    """The location, and the folder that holds its entries."""
    if request.param == "folder":
        yield tmp_path / "share", tmp_path / "share" / "ac"
        return
    with servers.Nginx(tmp_path / "nginx") as nginx:
        yield nginx.url, nginx.entries


def test_another_checkout_compiles_nothing(cache):
    first = Build("--shared-cache", cache[0]).check()
    assert (first["compiled"], first["shared_hits"], first["shared_errors"]) == (COMPILES, 0, 0)
    assert {len(name) for name in files_in(cache[1])} == {64}
    second = Build("--shared-cache", cache[0]).check()
    assert (second["compiled"], second["preprocessed"], second["shared_misses"]) == (0, 0, 0)
    assert second["shared_hits"] == second["jobs"]


def test_a_colleagues_edit_compiles_only_what_it_changes(cache):
    Build("--shared-cache", cache[0]).check()
    commented = {**FILES, "lib/common.glsl": "// A remark.\n" + FILES["lib/common.glsl"]}
    assert Build("--shared-cache", cache[0], files=commented).check()["compiled"] == 0
    changed = {**FILES, "b.comp": FILES["b.comp"].replace("data[1]", "data[2]")}
    assert Build("--shared-cache", cache[0], files=changed).check()["compiled"] == 3


def test_hits_are_kept_locally(project, tmp_path):
    Build("--shared-cache", tmp_path / "share").check()
    assert project.write(FILES).build("--shared-cache", tmp_path / "share")["compiled"] == 0
    assert project.build("-o", "other")["compiled"] == 0


def test_a_result_that_reuses_local_code_shares_that_code(project, tmp_path):
    project.write(FILES).build()
    commented = {**FILES, "lib/common.glsl": "// A remark.\n" + FILES["lib/common.glsl"]}
    assert project.write(commented).build("--shared-cache", tmp_path / "share")["compiled"] == 0
    assert Build("--shared-cache", tmp_path / "share", files=commented).check()["compiled"] == 0


def test_warnings_come_back_with_hits(tmp_path):
    files = {**FILES, "b.comp": FILES["b.comp"].replace("\n", "\n#extension GL_KILN_none : enable\n", 1)}
    first, second = (Build("--shared-cache", tmp_path / "share", files=files).wait() for _ in range(2))
    assert second["compiled"] == 0 and first["warnings"] == 1 and first["diagnostics"] == second["diagnostics"]


def test_read_only(cache):
    cache[1].mkdir(parents=True, exist_ok=True)
    Build("--shared-cache", cache[0], "--shared-cache-read-only").check()
    Build(env={"KILN_SHARED_CACHE": str(cache[0]), "KILN_SHARED_CACHE_READ_ONLY": "1"}).check()
    assert not files_in(cache[1])
    Build(env={"KILN_SHARED_CACHE": str(cache[0]), "KILN_SHARED_CACHE_READ_ONLY": "false"}).check()
    assert Build("--shared-cache", cache[0], "--shared-cache-read-only").check()["compiled"] == 0


@pytest.mark.parametrize(
    "damage",
    [lambda own, other: own[:-9], lambda own, other: own[:50] + b"\xff\x00" + own[52:], lambda own, other: other],
    ids=["truncated", "changed", "swapped"],
)
def test_damage_is_a_counted_miss_and_is_repaired(cache, damage):
    Build("--shared-cache", cache[0]).check()
    entries = list(files_in(cache[1]).items())
    for number, (name, content) in enumerate(entries):
        (cache[1] / name).write_bytes(damage(content, entries[number - 1][1]))
    counts = Build("--shared-cache", cache[0]).check("an entry is damaged")
    assert counts["compiled"] == COMPILES and counts["shared_errors"] == counts["shared_misses"] > 0
    assert Build("--shared-cache", cache[0]).check()["compiled"] == 0


def test_evicted_code_is_a_miss_and_is_written_again(tmp_path):
    first = Build("--shared-cache", tmp_path / "share")
    first.check()
    for entry in first.scratch.glob("cache/entries/*/*"):
        if entry.read_bytes()[40:44] == b"\x03\x02\x23\x07":
            (tmp_path / "share" / "ac" / (entry.parent.name + entry.name)).unlink()
    assert Build("--shared-cache", tmp_path / "share").check()["compiled"] == COMPILES
    assert Build("--shared-cache", tmp_path / "share").check()["compiled"] == 0


def test_dead_server():
    counts = Build("--shared-cache", f"http://127.0.0.1:{servers.free_port()}").check(
        "cannot read from the shared cache"
    )
    assert counts["shared_errors"] == counts["shared_misses"] >= counts["jobs"]


@needs("nginx")
def test_frozen_server_is_waited_for_once(tmp_path):
    with servers.Nginx(tmp_path / "nginx") as nginx:
        nginx.freeze()
        assert Build("--shared-cache", nginx.url).check("no answer in 5 s")["shared_errors"] > 0


def test_a_slow_server_gets_many_requests_at_once_and_is_then_left_alone():
    waiting, seen = [], []

    class Slow(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            waiting.append(self)
            seen.append(len(waiting))
            time.sleep(1.1)
            waiting.remove(self)
            self.send_error(404)

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 64

    files = {
        "kiln.yaml": f"shaders: [{{ source: b.comp, axes: {{ GAIN: {list(range(100))} }} }}]",
        "b.comp": FILES["b.comp"],
        "lib/common.glsl": FILES["lib/common.glsl"],
    }
    with Server(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        counts = Build("--shared-cache", f"http://127.0.0.1:{server.server_port}", files=files).check("too slow")
        server.shutdown()
    assert max(seen) >= 8 and len(seen) < 100 and counts["shared_errors"] > 0


def test_unwritable_folder(tmp_path):
    (tmp_path / "file").touch()
    Build("--shared-cache", tmp_path / "file").check("cannot write to the shared cache")


@needs("nginx")
def test_password_guards_writes(tmp_path):
    (tmp_path / "users").write_text("ci:{PLAIN}hunter2\n")
    (tmp_path / "password").write_text("hunter2\r\n")
    guard = f"limit_except GET {{ auth_basic cache; auth_basic_user_file {tmp_path}/users; }}"
    with servers.Nginx(tmp_path / "nginx", guard) as nginx:
        wrong = Build("--shared-cache", nginx.url, env={"KILN_CACHE_USER": "ci", "KILN_CACHE_PASSWORD": "hunter3"})
        assert wrong.check("HTTP status 401")["shared_errors"] == 0 and "hunter" not in wrong.errors
        Build(
            "--shared-cache",
            nginx.url,
            env={"KILN_CACHE_USER": "ci", "KILN_CACHE_PASSWORD_FILE": f"{tmp_path}/password"},
        ).check()
        assert Build("--shared-cache", nginx.url).check()["compiled"] == 0


@needs("nginx", "openssl")
def test_https_with_a_token(tmp_path):
    pem, key = certificate(tmp_path / "tls")
    with servers.Nginx(
        tmp_path / "nginx",
        'if ($http_authorization != "Bearer hunter2") { return 403; }',
        f"ssl_certificate {pem}; ssl_certificate_key {key};",
        tls=True,
    ) as nginx:
        trusting = {"KILN_CACHE_CA": str(pem), "KILN_CACHE_TOKEN": "hunter2"}
        Build(
            "--shared-cache", nginx.url, env={**trusting, "KILN_CACHE_CA": str(certificate(tmp_path / "other")[0])}
        ).check("certificate")
        Build("--shared-cache", nginx.url, env={**trusting, "KILN_CACHE_TOKEN": "hunter3"}).check("HTTP status 403")
        Build("--shared-cache", nginx.url, env=trusting).check()
        assert Build("--shared-cache", nginx.url, env=trusting).check()["compiled"] == 0


@pytest.mark.parametrize(
    "location",
    [
        "http://me:hunter2@127.0.0.1/",
        "ftp://127.0.0.1/hunter2",
        "http://127.0.0.1/?hunter2",
        "http://",
        "me:hunter2@127.0.0.1/kiln",
        "127.0.0.1:8080",
    ],
)
def test_bad_locations_are_refused_without_being_repeated(location):
    errors = kiln("build", "--shared-cache", location, status=2).stderr
    assert "shared cache" in errors and "hunter2" not in errors


def test_network_libraries_are_loaded_only_for_work(tmp_path, monkeypatch):
    assert not {"libcurl", "libnats"} & {line.split(".")[0].strip() for line in run("ldd", KILN).stdout.splitlines()}
    project = Project(tmp_path / "project").write(FILES)
    project.build()
    monkeypatch.setenv("LD_DEBUG", "files")
    port = servers.free_port()
    options = "--shared-cache", f"http://127.0.0.1:{port}", "--farm", f"nats://127.0.0.1:{port}"
    idle, busy = project.kiln("build", *options).stderr, project.kiln("build", *options, "--cache", "empty").stderr
    assert all(name not in idle and name in busy for name in ("libcurl", "libnats"))
