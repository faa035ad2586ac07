"""`kiln asset push` and `pull`, and what may befall them."""
import contextlib
import ctypes
import http.server
import itertools
import json
import os
import random
import resource
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from asset_help import MODEL, Level, ids, pull, servers
from harness import BUILD, KILN, compute, files_in, kiln, kiln_json

PIECE = 4 << 20


@pytest.fixture(params=["folder", "nginx"])
def share(request, tmp_path):
    """The location, and the folder that holds its entries."""
    if request.param == "folder":
        yield tmp_path / "share", tmp_path / "share/assets/ac"
        return
    if not servers.find_program("nginx"):
        pytest.skip("not on the PATH: nginx")
    with servers.Nginx(tmp_path / "nginx") as nginx:
        yield nginx.url, nginx.entries.parent / "assets/ac"


@contextlib.contextmanager
def simple_server(before=lambda method, path: None):
    """`before` may return a status to refuse with."""
    entries = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self, status, body=b""):
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def do_GET(self):
            self.answer(before("GET", self.path) or (200 if self.path in entries else 404), entries.get(self.path, b""))

        def do_PUT(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            refusal = before("PUT", self.path)
            if not refusal and len(body) == int(self.headers["Content-Length"]):
                entries[self.path] = body
            self.answer(refusal or 201)

        def log_message(self, *_):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def stamps(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_only_missing_blobs_move(share):
    level = Level("a")
    first = level.push(share[0])
    assert first["moved_blobs"] == len(files_in(share[1])) == first["files"] + 1 == len(level.files()) + 1
    before = stamps(share[1])
    assert level.push(share[0])["moved_blobs"] == 0
    assert pull(first["root"], share[0])["moved_blobs"] == first["moved_blobs"] and files_in("out") == level.files()

    second = level.write({"shaders/size.inc": "#define SIZE 4\n"}).push(share[0])
    assert second["moved_blobs"] == 2 and before.items() < stamps(share[1]).items()
    assert ids(pull(second["root"], share[0], status=1)) == ["asset.exists"]
    pulled = pull(second["root"], share[0], "--force", "--cache", "empty")
    assert (pulled["moved_blobs"], pulled["written"]) == (2, 1) and files_in("out") == level.files()
    assert pull(first["root"], "off", to="again")["moved_blobs"] == 0


def test_a_large_file_moves_in_pieces():
    level = Level("a")
    data = (level.folder / "models/level.bin").read_bytes() + random.Random(1).randbytes(2 * PIECE)
    pull(level.write({"models/level.bin": data}).push("share")["root"], "share")
    pushed = level.write({"models/level.bin": data[:PIECE] + b"edit" + data[PIECE + 4:]}).push("share")
    pulled = pull(pushed["root"], "share", "--force", "--cache", "empty")
    assert PIECE < pushed["moved_bytes"] == pulled["moved_bytes"] < PIECE + 4096 and files_in("out") == level.files()


@pytest.mark.parametrize("fault", ["asset.missing", "asset.damaged"])
def test_a_lost_blob_is_named_and_can_be_sent_again(share, fault):
    level = Level("a").write({"textures/wall.png": random.Random(1).randbytes(9000)})
    root = level.push(share[0])["root"]
    entry = max(share[1].iterdir(), key=lambda path: path.stat().st_size)
    entry.write_bytes(entry.read_bytes()[:-1]) if fault == "asset.damaged" else entry.unlink()
    failed = pull(root, share[0], status=1)
    assert [(it["id"], it["file"]) for it in failed["diagnostics"]] == [(fault, "textures/wall.png")]
    assert not os.listdir("out")
    assert level.push(share[0])["moved_blobs"] == pull(root, share[0])["moved_blobs"] == 1
    assert files_in("out") == level.files()


def test_pruning_the_entries_of_builds_loses_no_asset():
    level = Level("a")
    root = level.push("share")["root"]
    level.build("--shared-cache", Path("share").absolute(), "--only", "*blur*", "-o", Path("library").absolute())
    shutil.rmtree("share/ac")
    pull(root, "share", "--cache", "empty")
    assert files_in("out") == level.files()


def test_trees_are_found_where_the_first_release_pushed_them(share):
    level = Level("a")
    pushed = level.push(share[0])
    earlier = share[1].parent.parent / "ac"
    earlier.mkdir(exist_ok=True)
    for entry in list(share[1].iterdir())[1:]:
        entry.rename(earlier / entry.name)
    pull(pushed["root"], share[0])
    assert files_in("out") == level.files()
    assert level.push(share[0])["moved_blobs"] == pushed["moved_blobs"] - 1


@pytest.mark.parametrize("uri", ["../../private/key", "link"])
def test_files_outside_are_pushed_only_if_they_are_allowed(project, uri):
    model = {"asset": {"version": "2.0"}, "buffers": [{"uri": uri, "byteLength": 4}], "scenes": [{"nodes": []}]}
    project.write({"private/key": "secret", "downloads/model/m.gltf": json.dumps(model)})
    (project.folder / "downloads/model/link").symlink_to(project.folder / "private/key")
    push = ["asset", "push", "model/m.gltf", "--shared-cache", Path("share").absolute()]
    refused = kiln(*push, "--allow", "../priv", cwd=project.folder / "downloads", status=1)
    assert "private/key: error: it is outside" in refused.stderr and not Path("share").exists()
    for allowed in "../private", "../private/key":
        kiln(*push, "--allow", allowed, cwd=project.folder / "downloads")


def test_a_pulled_project_has_its_own_compiler(project):
    project.write({
        "kiln.yaml": """
            shaders:
              - { name: a, source: a.comp, format: other, command: [./cc.sh, "{source}", "{output}"] }
              - name: b
                source: a.comp
                format: other
                command: [sh, tools/cc.sh, "{source}", "{output}"]
                compiler_files: [tools/prefix.txt]
            """,
        "a.comp": "text", "cc.sh": '#!/bin/sh\ncp "$1" "$2"\n',
        "tools/cc.sh": 'cat "$(dirname "$0")/prefix.txt" "$1" > "$2"\n', "tools/prefix.txt": "prefix"})
    (project.folder / "cc.sh").chmod(0o755)
    root = kiln_json("asset", "push", project.folder, "--shared-cache", "share")["root"]
    pull(root, "share")
    assert files_in("out") == files_in(project.folder) and not os.access("out/tools/cc.sh", os.X_OK)
    project.build()
    kiln("build", "out", "--cache", "empty")
    assert files_in("out/build") == files_in(project.folder / "build")


def test_damage_in_the_local_cache_is_a_miss():
    level = Level("a")
    pushed = level.push("share")
    pull(pushed["root"], "share")
    for entry in Path("cache/entries").glob("?/*"):
        entry.write_bytes(entry.read_bytes()[:-1])
    assert pull(pushed["root"], "share", to="again")["moved_blobs"] == pushed["moved_blobs"]
    assert files_in("again") == level.files()


def test_links_in_the_folder_are_never_followed(tmp_path):
    level = Level("a")
    root = level.push("share")["root"]
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/precious").write_text("mine")
    (tmp_path / "out").mkdir()
    for name, target in ("textures", "outside"), (".kiln-tmp-pull", "outside"), ("kiln.yaml", "outside/precious"):
        (tmp_path / "out" / name).symlink_to(tmp_path / target)
    assert ids(pull(root, "share", "--force", status=1)) == ["asset.write"]
    (tmp_path / "out/textures").unlink()
    assert ids(pull(root, "share", status=1)) == ["asset.exists"]
    pull(root, "share", "--force")
    assert files_in("outside") == {"precious": b"mine"} and files_in("out") == level.files()


@pytest.mark.parametrize("verb, method", [("push", "PUT"), ("pull", "GET")])
def test_killed_half_way(verb, method):
    level = Level("a")
    root, victims, seen, started = level.tree()["root"], [], [], threading.Event()

    def kill_at_the_fifth(used, path):
        if victims and used == method and started.wait(60):
            seen.append(path)
            if len(seen) >= 5:
                victims[1].kill()
                return 503

    with simple_server(kill_at_the_fifth) as url:
        if verb == "pull":
            level.push(url)
        words = level.operands if verb == "push" else [root, "-o", "out"]
        victims.append(None)
        victims.append(subprocess.Popen([KILN, "asset", verb, *words, "--shared-cache", url]))
        started.set()
        assert victims[1].wait() == -9
        method = None
        assert not files_in("out")
        if verb == "push":
            assert "the tree" in pull(root, url, status=1)["diagnostics"][0]["message"]
        level.push(url)
        pull(root, url)
        assert files_in("out") == level.files() and not Path("out/.kiln-tmp-pull").exists()
        assert level.push(url)["moved_blobs"] == 0


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_pull_that_stops_at_any_change_leaves_whole_files(fault):
    level = Level("a")
    pull(level.push("share")["root"], "share", to="old")
    root = level.write({"shaders/size.inc": "#define SIZE 4\n", "textures/wall.png": b"wall"}).push("share")["root"]
    old, new = files_in("old"), level.files()
    for moment in itertools.count():
        shutil.rmtree("out", ignore_errors=True)
        shutil.rmtree("fresh", ignore_errors=True)
        shutil.copytree("old", "out")
        faulty = {"LD_PRELOAD": str(BUILD / "tests/libdisk_faults.so"), "DISK_FAULT": f"{fault} {moment}"}
        result = kiln("asset", "pull", root, "-o", "out", "--force", "--shared-cache", "share", "--cache", "fresh",
                      env={**os.environ, **faulty}, status=None)
        found = files_in("out")
        assert all(found[name] in (old[name], new[name]) for name in new)
        if result.returncode == 0:
            break
        assert result.returncode == -9 if fault == "kill" else "no space" in result.stderr
        pull(root, "share", "--force")
        assert files_in("out") == new
    assert moment > 4 and found == new


def test_a_full_disk():
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)), "status": 1}
    level = Level("a")
    pull(level.push("share")["root"], "share")
    before = level.files()
    level.write({"textures/wall.png": random.Random(1).randbytes(9000), "shaders/size.inc": "#define SIZE 4\n"})
    assert ids(level.push("share", **full)) == ["shared-cache.fault"]
    assert ids(pull(level.tree()["root"], "share", "--force", status=1)) == ["asset.missing"]
    root = level.push("share")["root"]
    assert ids(pull(root, "share", "--force", **full)) == ["asset.write", "cache.write"] and files_in("out") == before
    pull(root, "share", "--force")
    assert files_in("out") == level.files()


def obey_permissions():
    """Root would write anywhere."""
    capbset_drop, dac_override = 24, 1
    if os.getuid() == 0:
        assert ctypes.CDLL(None).prctl(capbset_drop, dac_override, 0, 0, 0) == 0


def test_read_only_caches():
    level = Level("a")
    root = level.push("share", "--cache", "other")["root"]
    Path("cache").mkdir(0o555)
    Path("share/assets/ac").chmod(0o555)
    assert ids(pull(root, "share", preexec_fn=obey_permissions)) == ["cache.write"]
    assert files_in("out") == level.files()
    assert level.push("share", preexec_fn=obey_permissions)["root"] == root
    level.write({"shaders/size.inc": "#define SIZE 4\n"})
    assert "shared-cache.fault" in ids(level.push("share", preexec_fn=obey_permissions, status=1))
    assert ids(level.push("new", env={**os.environ, "KILN_SHARED_CACHE_READ_ONLY": "1"}, status=1)) == [
        "asset.read-only"]
    with simple_server(lambda method, path: 403 if method == "PUT" else None) as url:
        assert "KILN_CACHE_TOKEN" in level.push(url, status=1)["diagnostics"][0]["message"]


def test_many_at_once(share):
    levels = [Level("a"), Level("b").write({"shaders/size.inc": "#define SIZE 4\n", "textures/wall.png": b"wall"})]
    with ThreadPoolExecutor(6) as pool:
        roots = list(pool.map(lambda level: level.push(share[0])["root"], levels * 3))
        list(pool.map(lambda root: pull(root, share[0], "--force"), roots))
    assert len(set(roots)) == 2 and files_in("out") in [level.files() for level in levels]


def test_a_missing_read_only_folder_is_reported(project):
    project.write({"kiln.yaml": "shaders: [{ source: a.comp }]", "a.comp": compute()})
    built = project.build("--shared-cache", "absent", "--shared-cache-read-only")
    assert ids(built) == ["shared-cache.fault"] and "no such folder" in built["diagnostics"][0]["message"]
    assert "no such folder" in pull("0" * 64, "absent", status=1)["diagnostics"][0]["message"]
    assert not (project.folder / "absent").exists()
    assert not ids(project.build("--shared-cache", "absent", "--cache", "empty", "-o", "other"))


@pytest.mark.parametrize("words, message", [
    (["send"], "none of push"), (["push", MODEL], "--shared-cache"), (["pull", "abc", "-o", "x"], "64 hex digits"),
    (["pull", "0" * 64], "-o DIR"), (["tree", "--force"], "is for `kiln asset pull`"),
    (["tree", "--users", "a", "--needs", "b"], "only one"), (["push", "--shared-cache", "host:80"], "http://")])
def test_wrong_usage(words, message):
    assert message in kiln("asset", *words, status=2).stderr
