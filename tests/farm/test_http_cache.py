"""A shared cache on servers that answer as real services do. Each is a mock or an nginx on this machine."""

import contextlib
import http.server
import os
import ssl
import threading
import time
from pathlib import Path

import pytest

from farm_harness import COMPILES, FILES, Build, certificate, needs, servers
from harness import kiln, kiln_json

TOKEN = {"KILN_CACHE_TOKEN": "hunter2"}
PASSWORD = {"KILN_CACHE_USER": "ci", "KILN_CACHE_PASSWORD": "hunter2"}
MANY = {**FILES, "kiln.yaml": f"shaders: [{{ source: b.comp, axes: {{ GAIN: {list(range(20))} }} }}]"}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self.headers.get("Authorization"))
        status, headers = self.server.interfere(self) or (None, {})
        key, content = self.path.split("?")[0].rsplit("/", 1)[1], b"this is no entry"
        if not status and self.command == "PUT":
            self.server.entries[key], status = body, 200
        elif not status:
            status, content = 200 if key in self.server.entries else self.server.miss, self.server.entries.get(key, b"")
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = answer

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, interfere, miss, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.interfere, self.miss, self.entries, self.seen = interfere, miss, {}, []
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def handle_error(self, *_):
        """Kiln hangs up when it gives up."""


@pytest.fixture
def serve(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with contextlib.ExitStack() as stack:
        def start(interfere=lambda request: None, miss=404, tls=None):
            server = stack.enter_context(Server(interfere, miss, tls))
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(server.shutdown)
            return server
        yield start


def fill_and_use(url, **more):
    assert Build("--shared-cache", url, **more).check()["shared_errors"] == 0
    assert Build("--shared-cache", url, **more).check()["compiled"] == 0


def test_403_is_a_miss(serve):
    server = serve(miss=403)
    counts = Build("--shared-cache", server.url, "--shared-cache-read-only", files=MANY).check()
    assert [item["severity"] for item in counts["diagnostics"] if "status 403" in item["message"]] == ["note"]
    fill_and_use(server.url, files=MANY)


def test_assets_where_403_is_a_miss(serve, project):
    project.write({"m.gltf": '{"asset": {"version": "2.0"}}'})
    server, model = serve(miss=403), project.folder / "m.gltf"
    root = kiln_json("asset", "push", model, "--shared-cache", server.url, "--cache", "a")["root"]
    kiln("asset", "pull", root, "-o", "out", "--shared-cache", server.url, "--cache", "b")
    assert Path("out/m.gltf").read_bytes() == model.read_bytes()
    server.interfere = lambda request: (403, {})
    errors = kiln("asset", "pull", root, "-o", "other", "--shared-cache", server.url, "--cache", "c", status=1).stderr
    assert "KILN_CACHE_TOKEN" in errors


@needs("nginx")
def test_nginx_that_redirects_and_hides_its_misses(tmp_path):
    moved = "location ~ ^/old/(.*) { return 308 /kiln/$1; } location @hidden { return 403; }"
    with servers.Nginx(tmp_path / "nginx", "error_page 404 = @hidden;", moved) as nginx:
        fill_and_use(nginx.url.replace("/kiln", "/old"), files=MANY)


@pytest.mark.parametrize("status, headers, pause",
                         [(429, {"Retry-After": 2}, 2), (503, {"Retry-After": 0}, 0), (503, {}, 0)])
def test_a_busy_server_is_asked_again_when_it_says(serve, status, headers, pause):
    first_asked, early = {}, []

    def be_busy(request):
        key = request.command, request.path
        if key not in first_asked and (not pause or len(first_asked) < 20):
            first_asked[key] = time.monotonic()
            return status, headers
        if time.monotonic() - first_asked.get(key, 0) < pause:
            early.append(key)

    fill_and_use(serve(be_busy).url, files=MANY)
    assert not early


def test_a_server_that_is_busy_for_long_is_not_waited_for(serve):
    Build("--shared-cache", serve(lambda request: (503, {"Retry-After": 3600})).url).check("stays busy")


@pytest.mark.parametrize("credentials", [TOKEN, PASSWORD])
def test_redirects_are_followed_and_credentials_stay_with_their_server(serve, credentials):
    store = serve()
    elsewhere = store.url.replace("//", "//me:hunter3@")
    front = serve(lambda request: (307, {"Location": f"{elsewhere}{request.path}?signed"})
                  if request.path.startswith("/moved") else (308, {"Location": "/moved" + request.path}))
    fill_and_use(front.url, env=credentials)
    assert all(front.seen) and store.seen and not any(store.seen)


@pytest.mark.parametrize("target, warning", [
    ("{front}{path}", "in circles"),
    ("ftp://127.0.0.1:{port}{path}", "not HTTP"),
])
def test_redirects_that_are_not_followed(serve, target, warning):
    store = serve()
    front = serve(lambda request: (
        307, {"Location": target.format(front=front.url, port=store.server_port, path=request.path)}))
    build = Build("--shared-cache", front.url)
    assert build.check(warning)["compiled"] == COMPILES and not store.seen


def test_a_write_that_is_sent_to_a_login_page_has_failed(serve):
    page = serve(lambda request: (200, {}))
    front = serve(lambda request: request.command == "PUT" and (302, {"Location": page.url + "/login"}))
    Build("--shared-cache", front.url).check("HTTP status 302")


@needs("openssl")
def test_https_is_not_left_for_plain_http(serve, tmp_path):
    store, tls = serve(), certificate(tmp_path / "tls")
    front = serve(lambda request: (307, {"Location": store.url + request.path}), tls=tls)
    Build("--shared-cache", front.url, env={"KILN_CACHE_CA": str(tls[0])}).check("from HTTPS to plain HTTP")
    assert front.seen and not store.seen


@pytest.mark.parametrize("credentials", [TOKEN, PASSWORD])
def test_credentials_never_go_over_plain_http_beyond_loopback(serve, credentials):
    server = serve()
    # This reaches the mock, and is no loopback address.
    url = server.url.replace("127.0.0.1", "0.0.0.0")
    Build("--shared-cache", url, env=credentials).check("use https://")
    assert not server.seen
    fill_and_use(url)


def test_a_proxy_does_not_get_requests_for_loopback(serve):
    server, proxy = serve(), serve()
    fill_and_use(server.url, env={**TOKEN, "http_proxy": proxy.url})
    assert not proxy.seen
