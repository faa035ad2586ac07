"""`kiln serve` and `kiln render` as users run them. Every server is the test's own, on loopback."""
import os
import socket
import sys

import pytest
from harness import BUILD, KILN, ROOT, kiln, kiln_json, run
from proxy_server import needs_server, server

sys.path.append(str(ROOT / "tests/graph"))
from models import RED, Model, everything  # noqa: E402

pytestmark = needs_server
TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("proxy-cache")


@pytest.fixture(autouse=True)
def own_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))


@pytest.fixture
def render(tmp_path, cache):
    def draw(*backends, model=None, status=0, **environment):
        path = (model or Model().square(RED)).save(tmp_path / "scene.gltf")
        result = kiln("render", path, "-o", "out.png", "--size", "96x64", "--time", 1, "--cache", cache,
                      *(word for backend in backends for word in ("--backend", backend)), status=status,
                      env={**os.environ, **environment})
        return result.stderr if status else (tmp_path / "out.png").read_bytes()
    return draw


def certificate(name, hosts="IP:127.0.0.1,DNS:localhost"):
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", 2,
        "-subj", f"/CN={name}", "-addext", f"subjectAltName={hosts}", "-keyout", f"{name}.key", "-out", f"{name}.pem")
    return "--tls-cert", f"{name}.pem", "--tls-key", f"{name}.key"


def test_the_pixels_are_those_of_a_local_device(render):
    def draw(*backends):
        return render(*backends, model=everything())
    with server() as proxy:
        assert draw(proxy) == draw("vulkan") != draw("mock")
        assert draw("vulkan", proxy) == draw(proxy, "vulkan") == draw("vulkan", "vulkan")


def test_a_token_is_checked(render, tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n")
    with server("--backend", "mock", KILN_PROXY_TOKEN_FILE="token") as proxy:
        for wrong in {}, {"KILN_PROXY_TOKEN": TOKEN + "0"}, {"KILN_PROXY_TOKEN": TOKEN[::-1]}:
            assert "the token is missing or wrong" in render(proxy, status=1, **wrong)
        render(proxy, KILN_PROXY_TOKEN=TOKEN)
        render(proxy + ",token-file=token", KILN_PROXY_TOKEN=TOKEN[::-1])
        assert TOKEN not in render(f"{proxy},token={TOKEN}", status=1)


def test_a_server_without_a_token_makes_one_for_its_user(render, tmp_path):
    with server("--backend", "mock") as proxy:
        render(proxy)
        assert "the token is missing or wrong" in render(proxy, status=1, XDG_CACHE_HOME=str(tmp_path / "another user"))
    key = tmp_path / "user/kiln-serve/token.key"
    assert key.stat().st_mode & 0o777 == 0o600
    key.chmod(0o644)
    assert "cannot keep a token" in kiln("serve", "--listen", "127.0.0.1:0", "--backend", "mock", status=1).stderr


def test_a_token_file_may_be_utf_16(render, tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\r\n", "utf-16")
    with server("--backend", "mock", KILN_PROXY_TOKEN_FILE="token") as proxy:
        render(proxy, KILN_PROXY_TOKEN=TOKEN)
        render(proxy + ",token-file=token")


def test_tls_proves_the_server(render):
    certificate("stranger")
    with server("--backend", "mock", *certificate("own"), KILN_PROXY_TOKEN=TOKEN) as proxy:
        render(proxy + ",ca=own.pem", KILN_PROXY_TOKEN=TOKEN)
        render(proxy.replace("127.0.0.1", "localhost"), KILN_PROXY_TOKEN=TOKEN, KILN_PROXY_CA="own.pem")
        assert "token is missing" in render(proxy + ",ca=own.pem", status=1)
        for wrong in "", ",ca=stranger.pem":
            assert "cannot reach a server" in render(proxy + wrong, status=1, KILN_PROXY_TOKEN=TOKEN)
    with server("--backend", "mock", *certificate("misnamed", "DNS:kiln.invalid")) as proxy:
        assert "cannot reach a server" in render(proxy + ",ca=misnamed.pem", status=1)
    with server("--backend", "mock") as proxy:
        assert "cannot reach a server" in render(proxy + ",ca=own.pem", status=1)


def test_a_port_without_a_server_is_named_and_a_taken_one_refused(render):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        assert f"cannot reach a server at {address}" in render(f"proxy:{address},timeout=300", status=1)
    with server("--backend", "mock") as proxy:
        address = proxy.removeprefix("proxy:").split(",")[0]
        assert "it is taken" in kiln("serve", "--backend", "mock", "--listen", address, status=1).stderr


@pytest.mark.parametrize("more, status, words", [
    (["--listen", "127.0.0.1:port"], 2, "--listen takes HOST:PORT"),
    (["--memory", "1M"], 2, "--memory must be from 16M"),
    (["--rays", "yes"], 2, "--rays takes on or off"),
    (["--tls-cert", "absent.pem"], 2, "go together"),
    (["--tls-cert", "absent.pem", "--tls-key", "absent.key"], 1, "absent.pem: error: cannot use it"),
    (["--backend", "absent"], 1, "kiln-gpu-absent"),
])
def test_a_server_that_cannot_start_says_why(more, status, words):
    assert words in kiln("serve", "--listen", "127.0.0.1:0", *more, status=status).stderr


@pytest.mark.parametrize("has_token, has_tls, words", [
    (False, False, "needs a token and TLS."), (True, False, "needs TLS."), (False, True, "needs a token."),
    (True, True, "there is nothing to serve"),
])
def test_beyond_loopback_a_server_insists_on_a_token_and_tls(has_token, has_tls, words):
    """The back end is tried before a socket is opened or a name looked up, and this one does not exist."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KILN_PROXY_")}
    result = kiln("serve", "--listen", "kiln.invalid:1", "--backend", "absent",
                  *(certificate("own") if has_tls else ()), status=1 if has_token and has_tls else 2,
                  env={**environment, "KILN_PROXY_TOKEN": TOKEN} if has_token else environment)
    assert words in result.stderr and result.stdout == ""


def test_a_short_token_is_refused():
    result = kiln("serve", "--listen", "127.0.0.1:0", status=2, env={**os.environ, "KILN_PROXY_TOKEN": "secret"})
    assert "16 to 1024" in result.stderr and "secret" not in result.stderr


def test_grpc_stays_in_the_plug_ins():
    assert "grpc" in run("ldd", BUILD / "kiln-gpu-proxy.so").stdout
    for program in KILN, BUILD / "kiln-serve-session.so":
        assert "grpc" not in run("ldd", program).stdout


def test_the_viewer_shows_the_same_for_one_round_trip_a_frame(tmp_path, cache):
    def view(backend):
        results = kiln_json("view", everything().save(tmp_path / "scene.gltf"), "--backend", backend, "--headless",
                            "--frames", 5, "--size", "96x64", "--time", 1, "--no-overlay", "--cache", cache,
                            "-o", "last.png")
        return results["round_trips"], (tmp_path / "last.png").read_bytes()
    with server() as proxy:
        (trips, remote), (none, local) = view(proxy), view("vulkan")
    assert (trips, none) == (5, 0) and remote == local
