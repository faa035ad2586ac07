"""Calls in protobuf's text format, and what `kiln serve --session` reads and writes."""
import hashlib
import struct
import subprocess
from pathlib import Path

PROTO = Path(__file__).resolve().parents[2] / "src/render/gpu/backends/proxy/proxy.proto"
NINE_BYTES = bytes.fromhex("28b52ffd20094b000078")  # A zstd frame.
UPDATE_BUFFER, COPY_BUFFER, TIMESTAMP = 5, 7, 11


def protoc(mode, data):
    return subprocess.run(["protoc-c", mode, f"-I{PROTO.parent}", PROTO.name], input=data, stdout=subprocess.PIPE,
                          check=True).stdout


def framed(message):
    return struct.pack("<I", len(message)) + message


def batch(*calls):
    return framed(protoc("--encode=kiln.proxy.Batch", "".join(f"calls {{ {call} }}\n" for call in calls).encode()))


def reports(output):
    """As text, on one line."""
    joined = b""
    while output:
        end = 4 + struct.unpack_from("<I", output)[0]
        joined, output = joined + output[4:end], output[end:]
    return " ".join(protoc("--decode=kiln.proxy.Report", joined).decode().split()).replace("\\'", "'")


def quoted(data):
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def chunk(data, keep=False):
    return f"chunk {{ bytes {{ data: {quoted(data)} }} keep: {str(keep).lower()} }}"


def recall(data):
    return f"chunk {{ digest: {quoted(hashlib.sha256(data).digest())} }}"


def load(number, resource, parts=None):
    named = "".join(f"handles: {handle} objects: {part} " for handle, part in (parts or {}).items())
    return f"load {{ object: {number} {named} resource {{ {resource} }} }}"


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def commands(*records):
    return b"KGPU" + b"".join(map(number, [1, len(records), *(field for record in records for field in record)]))


def copy(to, source, size, offset=0, kind=COPY_BUFFER):
    no_region = [0] * 9
    return [kind, to, offset, *no_region, source, 0, *no_region, size, 0]


def load_list(number, records, parts, update=b"", more=""):
    data = commands(*records)
    return chunk(data + update), load(number, f"list {{ size: {len(data)} {more} }}", parts)


HELLO = "ticket: 1 hello { version: 1 }"
# Objects 1, 2 and 3: an upload, a device and a readback buffer.
START = (HELLO, "open { features: 40 }", load(1, "buffer { size: 64 memory: 1 }"),
         load(2, "buffer { size: 64 usage: 2096 }"), load(3, "buffer { size: 64 memory: 2 }"))
ROUND_TRIP = (chunk(b"there and back", keep=True), "write { object: 1 }", recall(b"there and back"),
              "write { object: 1 offset: 14 }", *load_list(4, [copy(30, 10, 28)], {10: 1, 30: 3}),
              "submit { lists: 4 }")


def spirv(source, stage="compute"):
    return subprocess.run(["glslc", "--target-env=vulkan1.2", f"-fshader-stage={stage}", "-o", "-", "-"],
                          input=("#version 460\n" + source).encode(), stdout=subprocess.PIPE, check=True).stdout


def load_pipeline(number, code, more=""):
    return chunk(code), "ticket: 9 " + load(number, f"pipeline {{ compute {{ code: {len(code)} }} {more} }}")


def seeds():
    """Valid sessions that between them make every call and load every kind of object."""
    layout = "slots { type: 4 }"
    code = spirv("layout(binding = 64) buffer B { uint x; }; void main() { x = 1; }")
    rays = spirv("#extension GL_EXT_ray_tracing : require\nvoid main() {}", "rgen")
    texture = "texture { format: 3 width: 4 height: 4 mips: 2 usage: 80 %s }"
    sessions = [
        ROUND_TRIP,
        (*load_pipeline(4, code, f"arguments {{ {layout} }}"), "ticket: 2 save_pipelines {}", "ticket: 3 stats {}",
         chunk(bytes(90)), "ticket: 4 load_pipelines {}", "unload: 4"),
        (load(4, "heap { size: 8192 }"), load(5, texture % "placement { heap: 7 }", {7: 4}), load(6, texture % ""),
         load(7, "sampler { wrap: [1, 2, 0] mip_bias: 1 }"), "ticket: 2 measure { " + texture % "" + " }",
         load(8, f"views {{ layout {{ {layout} slots {{}} slots {{ type: 2 }} }} views {{ buffer: 1 }} "
              "views { texture: 2 } views { sampler: 3 } }", {1: 2, 2: 6, 3: 7}), "unload: 8", "unload: 6"),
        (load(4, "timer { count: 2 }"),
         *load_list(5, [[TIMESTAMP, 4, 1], copy(3, 0, 0, kind=UPDATE_BUFFER)], {3: 3, 4: 4}, b"data",
                    "updates: 1 update_sizes: 4"), "submit { lists: 5 }", "submit { queue: 2 after: 1 }"),
        (load(4, "structure { geometries { count: 1 } }"), load(5, "structure { instance_count: 1 }"), chunk(rays),
         load(6, f"pipeline {{ ray_groups {{ generation {{ code: {len(rays)} }} }} }}"),
         load(7, 'shader_table { pipeline: 6 generation { data: "abcd" } }', {6: 6})),
        ("unload: 1", "unload: 2", "unload: 3", "close {}", "device: 1 open {}",
         f"chunk {{ forget: true bytes {{ data: {quoted(NINE_BYTES)} size: 9 }} }}"),
    ]
    return [batch(*START) + batch(*calls) for calls in sessions]


def report_seed():
    events = ('answer { ticket: 1 adapters { name: "a" max_groups: 1 } }', 'diagnostic { severity: 1 id: "a" }',
              f"filled {{ object: 1 offset: 8 row_size: 3 pitch: 16 rows {{ data: {quoted(NINE_BYTES)} size: 9 }} }}",
              "stamp { object: 2 index: 1 time: 5 }", "done {}")
    return b"R\0\0\0" + protoc("--encode=kiln.proxy.Report", "".join(f"events {{ {e} }}" for e in events).encode())
