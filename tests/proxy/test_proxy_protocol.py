"""What the server makes of calls that Kiln's own client would never send."""
import re

import pytest
from harness import kiln
from proxy_calls import (HELLO, NINE_BYTES, ROUND_TRIP, START, UPDATE_BUFFER, batch, chunk, copy, framed, load,
                         load_list, load_pipeline, quoted, recall, reports, spirv)
from proxy_server import needs_server

pytestmark = needs_server


@pytest.fixture(autouse=True)
def own_key(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def session(data, status, *more):
    return reports(kiln("serve", "--session", "--backend", "mock", "--memory", "16M", *more, input=data, text=False,
                        status=status).stdout)


def test_handles_are_the_clients_own_and_results_come_unasked():
    assert 'filled { object: 3 row_size: 28 pitch: 28 rows { data: "there and backthere and back" } } } ' \
           'events { done { } }' in session(batch(*START, *ROUND_TRIP), 0)


def test_only_the_servers_user_can_read_its_key(tmp_path):
    assert "pipelines:" in session(batch(*START, "ticket: 2 save_pipelines {}"), 0)
    assert (tmp_path / "kiln-serve/seal.key").stat().st_mode & 0o777 == 0o600


HUGE = 2 ** 64 - 1
REFUSALS = {
    "a second greeting": ([HELLO], "only once"),
    "no kind": (["device: 0"], "no kind"),
    "no such device": (["device: 16 open {}"], "no device 16"),
    "a device twice": (["open {}"], "open already"),
    "no such adapter": (["device: 1 open { adapter: 1 }"], "no adapter 1"),
    "closing too early": (["close {}"], "still has objects"),
    "a taken number": ([load(1, "timer { count: 1 }")], "not a free number"),
    "a far number": ([load(4_000_000_000, "timer { count: 1 }")], "not a free number"),
    "no resource": (["load { object: 4 }"], "no kind"),
    "a bad descriptor": ([load(4, "texture { format: 999 width: 1 height: 1 }")], "needs a format"),
    "a long array": ([load(4, "sampler { wrap: [0, 0, 0, 0] }")], "does not fit"),
    "a wide number": ([load(4, "pipeline { depth { stencil_keep_mask: 256 } }")], "does not fit"),
    "over the cap": ([load(4, "buffer { size: 15000000 }")], "too little memory"),
    "far over the cap": ([load(4, f"heap {{ size: {HUGE} }}")], "too little memory"),
    "a texture over the cap": ([load(4, "texture { format: 3 width: 2048 height: 2048 }")], "too little memory"),
    "a structure over the cap": ([load(4, "structure { geometries { count: 100000 } }")], "too little memory"),
    "outside a heap": ([load(4, "heap { size: 256 }"), load(5, "buffer { size: 512 placement { heap: 1 } }", {1: 4})],
                       "do not fit heap"),
    "an unknown object": (["unload: 4"], "no object 4"),
    "another device's object": (["device: 1 open {}", chunk(b"x"), "device: 1 write { object: 1 }"], "no buffer 1"),
    "a write past the end": ([chunk(b"xx"), "write { object: 1 offset: 63 }"], "no part of buffer"),
    "a write that wraps": ([chunk(b"xx"), f"write {{ object: 1 offset: {HUGE} }}"], "no part of buffer"),
    "a write to device memory": ([chunk(b"x"), "write { object: 2 }"], "device memory"),
    "a write of nothing": (["write { object: 1 }"], "needs staged bytes"),
    "what another client sent": ([recall(b"there and back")], "sent nothing with that digest"),
    "what was forgotten": ([chunk(b"x", keep=True), 'chunk { forget: true bytes { data: "y" } }', recall(b"x")],
                           "sent nothing with that digest"),
    "a wrong unpacked size": ([f"chunk {{ bytes {{ data: {quoted(NINE_BYTES)} size: 10 }} }}"], "damaged"),
    "a huge unpacked size": (['chunk { bytes { data: "x" size: 4000000000 } }'], "over 1 MiB"),
    "an overfull cache": ([chunk(b"x", keep=True)] * 8200, "cache is full"),
    "endless staging": ([chunk(bytes(50000), keep=True)] + [recall(bytes(50000))] * 400, "more is staged"),
    "a handle with no object": (load_list(4, [copy(30, 10, 4)], {10: 1}), "handle is null"),
    "the server's own handle": (load_list(4, [copy(2 << 56 | 1 << 24 | 5, 10, 4)], {10: 1}), "handle is null"),
    "two handles for one object": (load_list(4, [copy(7, 8, 4)], {7: 2, 8: 2}), "two handles"),
    "a copy past the end": (load_list(4, [copy(30, 10, 8, offset=60)], {10: 1, 30: 3}), "no part of buffer"),
    "an update that is none": (load_list(4, [copy(30, 10, 4)], {10: 1, 30: 3}, b"data", "updates: 0 update_sizes: 4"),
                               "does not match"),
    "an update past the staged bytes": (load_list(4, [copy(3, 0, 0, kind=UPDATE_BUFFER)], {3: 3}, b"data",
                                                  f"updates: 0 update_sizes: {HUGE}"), "does not match"),
    "unloading what a list names": ([*load_list(4, [copy(30, 10, 4)], {10: 1, 30: 3}), "unload: 3"], "in use"),
    "submitting a buffer": (["submit { lists: 1 }"], "no list 1"),
    "no such queue": (["submit { queue: 3 }"], "names no queue"),
    "waiting for the future": (["submit { after: 1 }"], "nothing submitted"),
    "code that was not staged": ([load(4, "pipeline { compute { code: 20 } }")], "does not fit"),
    "measuring a pipeline": (["measure { pipeline {} }"], "only buffers and textures"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_wrong_call_ends_the_session(name):
    calls, words = REFUSALS[name]
    said = session(batch(*START, *calls, "ticket: 77 stats {}"), 1)
    assert words in said and "ended:" in said and "ticket: 77" not in said


def test_a_session_starts_with_a_greeting_of_its_version():
    assert "version 2 of the protocol, and this server version 1" in session(batch("ticket: 1 hello { version: 2 }"), 1)
    assert "must come first" in session(batch("open {}"), 1)
    assert "a batch is damaged" in session(framed(b"\xff" * 9), 1)


@pytest.mark.parametrize("options, offered", [
    ("", True), ("--rays off", False), ("--listen kiln.invalid:1", False), ("--listen kiln.invalid:1 --rays on", True),
])
def test_beyond_loopback_rays_must_be_asked_for(options, offered):
    """A session only reads the address: it has no socket."""
    said = session(batch(HELLO, "open {}", "ticket: 2 " + load(1, "structure { instance_count: 1 }"),
                         "device: 1 open { features: 32 }"), 0 if offered else 1, *options.split())
    assert int(re.search(r"features: (\d+)", said)[1]) & 40 == (40 if offered else 0)
    assert "it needs ray tracing" in said and ("--rays on" in said) != offered


def test_a_refused_shader_does_not_end_the_session():
    pointers = spirv("#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer P { uint x; };\n"
                     "layout(binding = 0) uniform U { P p; }; void main() { p.x = 1; }")
    for code, words in (pointers, "could point anywhere"), (pointers[:-4], "not valid SPIR-V"), (b"odd", "not SPIR-V"):
        said = session(batch(*START, *load_pipeline(4, code), "unload: 4", "ticket: 77 stats {}"), 0)
        assert words in said and "ticket: 77" in said
