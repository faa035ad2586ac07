"""Small glTF files, and a PNG reader. As a program, it writes the loader's fuzz seed."""
import base64
import json
import struct
import sys
import zlib
from pathlib import Path

RED, GREEN, BLUE = [0.5, 0, 0, 1], [0, 0.5, 0, 1], [0, 0, 0.5, 1]
SQUARE = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]


def uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Model(dict):
    def __init__(self):
        super().__init__(asset={"version": "2.0"})

    def add(self, array, **item):
        self.setdefault(array, []).append(item)
        return len(self[array]) - 1

    def data(self, rows, code="f"):
        data = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
        view = self.add("bufferViews", buffer=self.add("buffers", uri=uri(data), byteLength=len(data)),
                        byteLength=len(data))
        return self.add("accessors", bufferView=view, componentType={"f": 5126, "H": 5123}[code], count=len(rows),
                        type={1: "SCALAR", 16: "MAT4"}.get(len(rows[0]), f"VEC{len(rows[0])}"))

    def square(self, color, at=(0, 0, 0), lit=False, attributes=None, primitive=None, texture=None, **node):
        surface = {"baseColorFactor": color, "metallicFactor": 0, **(texture or {})}
        material = self.add("materials", name=f"m{len(self.get('materials', []))}", pbrMetallicRoughness=surface,
                            alphaMode="OPAQUE" if color[3] == 1 else "BLEND",
                            extensions={} if lit else {"KHR_materials_unlit": {}})
        primitive = {"attributes": {"POSITION": self.data(SQUARE), **(attributes or {})}, "material": material,
                     "indices": self.data([[i] for i in (0, 1, 2, 0, 2, 3)], "H"), **(primitive or {})}
        self.add("nodes", mesh=self.add("meshes", primitives=[primitive]), translation=list(at), **node)
        return self

    def save(self, path):
        Path(path).write_text(json.dumps(self))
        return path


def png(row):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", len(row) // 3, 1, 8, 2, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(bytes([0, *row]))) + chunk(b"IEND", b""))


def everything():
    """A board from -8 to 8, on which each feature must put a square in its own place."""
    model = Model().square([0.5, 0.5, 0.5, 1], (0, 0, -0.1), scale=[8, 8, 1])
    instances = {"TRANSLATION": model.data([[0, 0, 0], [4, 0, 0], [8, 0, 0]]),
                 "SCALE": model.data([[1, 1, 1], [1, 1, 1], [-1, 1, 1]])}
    model.square(RED, (-4, 5, 0), extensions={"EXT_mesh_gpu_instancing": {"attributes": instances}})
    model.square(GREEN, primitive={"targets": [{"POSITION": model.data([[-8, 0, 0]] * 4)}]}, weights=[0.5])
    joint = model.add("nodes", translation=[0, 0, 0])
    skin = model.add("skins", joints=[joint], inverseBindMatrices=model.data([IDENTITY]))
    model.square(BLUE, (0, 7, 0), skin=skin, attributes={"JOINTS_0": model.data([[0] * 4] * 4, "H"),
                                                         "WEIGHTS_0": model.data([[1, 0, 0, 0]] * 4)})
    model.add("animations", channels=[{"sampler": 0, "target": {"node": joint, "path": "translation"}}],
              samplers=[{"input": model.data([[0], [2]]), "output": model.data([[0, 0, 0], [8, 0, 0]])}])
    model.square([0, 0, 0, 0.5], (-4, -5, 0))
    texture = model.add("textures", source=model.add("images", uri=uri(png([188, 188, 0]))))
    return model.square([1, 1, 1, 1], (4, -5, 0), attributes={"TEXCOORD_0": model.data([[0, 0]] * 4)},
                        texture={"baseColorTexture": {"index": texture}})


def read_png(path):
    """Rows of RGBA bytes."""
    data, packed, at = Path(path).read_bytes(), b"", 8
    width, height = struct.unpack(">II", data[16:24])
    while at < len(data):
        size, kind = struct.unpack(">I4s", data[at:at + 8])
        packed += data[at + 8:at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    raw, pitch, rows = zlib.decompress(packed), width * 4 + 1, [bytearray(width * 4)]
    for y in range(height):
        row, above = bytearray(raw[y * pitch + 1:(y + 1) * pitch]), rows[-1]
        for i in range(len(row)):
            a, b, c = row[i - 4] if i > 3 else 0, above[i], above[i - 4] if i > 3 else 0
            paeth = min((a, b, c), key=lambda value: abs(a + b - c - value))
            row[i] = (row[i] + (0, a, b, (a + b) // 2, paeth)[raw[y * pitch]]) % 256
        rows.append(row)
    return rows[1:]


if __name__ == "__main__":
    everything().save(sys.argv[1])
