"""A second reader, written from docs/library-format.md, so that the page and the files cannot drift apart."""
import ctypes
import hashlib
import struct

from harness import kiln_json
from library_projects import write_families

ZSTD = ctypes.CDLL("libzstd.so.1")
ZSTD.ZSTD_createDCtx.restype = ctypes.c_void_p
DECODER = ctypes.c_void_p(ZSTD.ZSTD_createDCtx())


def unpack(frame, size, dictionary=b""):
    if len(frame) == size:
        return frame
    out = ctypes.create_string_buffer(size)
    parts = [word for part in (out, frame, dictionary) for word in (part, ctypes.c_size_t(len(part)))]
    assert ZSTD.ZSTD_decompress_usingDict(DECODER, *parts) == size
    return out.raw


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]

    def uint(self, size):
        return int.from_bytes(self.take(size), "little")

    def num(self):
        byte = self.uint(1)
        return byte if byte < 128 else byte - 128 + (self.num() << 7)

    def text(self):
        return self.take(self.num() + 1)[:-1]

    def list(self, *fields):
        return [[field() for field in fields] for _ in range(self.num())]


def decode(stream):
    if stream[0] == 0:
        return stream[1:]
    data = Bytes(stream[1:])
    count, words, current = data.uint(4), [], 0
    slots = {data.uint(2): place + 1 for place in range(data.uint(2))}
    for _ in range(count):
        code = data.uint(2)
        word = (code if code < 0x1000 else slots[code - 0x1000] if code < 0x2000
                else ((code - 0x2000) >> 9 << 16) + (code & 511) if code < 0x6000
                else current + 8192 - (code - 0x6000) if code < 0xA000
                else current - 8192 + (code - 0xA000) if code < 0xE000 else data.uint(4))
        current = word if code >= 0xA000 and code != 0xE000 else current
        words.append(word)
    return struct.pack(f"<{count}I", *words)


def read_blobs(file, group_count):
    data, blobs = Bytes(file[8:]), []
    for count, packed, size, _, _ in [[data.uint(size) for size in (4, 4, 4, 4, 8)] for _ in range(group_count)]:
        head = Bytes(unpack(data.take(packed), size))
        sizes = [(head.num(), frame := head.num(), frame and head.uint(4)) for _ in range(count)]
        tables = head.num()
        dictionary = head.data[head.at:]
        head.take(tables)
        blobs += [decode(unpack(data.take(frame), size, dictionary) if frame else head.take(size))
                  for size, frame, _ in sizes]
    return blobs


class Mentions:
    met = 0

    def number(self, back):
        self.met += back == 0
        return self.met - (back or 1)


def read_map(data, blobs):
    """Returns a function from value numbers to the code's blob."""
    data.text(), data.num()
    axes = data.list(data.text, data.num, data.num, lambda: data.list(data.text))
    data.list(data.text)
    leaves = data.list(lambda: blobs.number(data.num()), lambda: (n := data.num()) and blobs.number(n - 1), data.num,
                       data.num, data.text)
    words, branches, mentions = data.num(), [], Mentions()

    def link():
        n, kind = divmod(data.num(), 4)
        return branches[-1 - n] if kind == 0 else leaves[mentions.number(n)][0] if kind == 1 else None

    while words:
        axis = data.num()
        branches.append((axis, [link() for _ in axes[axis][3]]))
        words -= 1 + len(axes[axis][3])

    def follow(at, chosen):
        return follow(at[1][chosen[at[0]]], chosen) if isinstance(at, tuple) else at
    root = link()
    return lambda chosen: follow(root, chosen)


def test_the_documented_format_gives_the_same_code_and_identity(project):
    write_families(project, range(5), "{ count: 2 }").build()
    manifest = Bytes((project.library / "manifest.kiln").read_bytes()[20:])
    identity = manifest.take(32)
    manifest.text(), [manifest.num() for _ in range(4)], manifest.list(manifest.text)
    chunks = [read_blobs((project.library / f"{name.decode()}-{id_.hex()}.chunk").read_bytes(), groups)
              for name, id_, _, _, groups, _ in manifest.list(
                  manifest.text, lambda: manifest.take(8), *[manifest.num] * 3, lambda: manifest.uint(8))]
    [[_, packed, size, _]] = manifest.list(manifest.text, manifest.num, manifest.num, lambda: manifest.uint(8))
    page, identities = Bytes(unpack(manifest.take(packed), size)), b""
    for _ in range(5):
        name, _, _, chunk = page.text().decode(), page.text(), page.num(), chunks[page.num()]
        stored = Bytes(chunk[page.num()])
        record, last, blobs = Bytes(stored.text()), {}, []
        record.text()
        for [kind] in record.list(record.num):
            delta = stored.num() - 1
            last[kind] = last.get(kind, 0) + ((delta >> 1) ^ -(delta & 1))
            blobs.append(chunk[last[kind]])
        [[find]] = record.list(lambda: read_map(record, Mentions()))
        assert blobs[find([2])] == project.get(name, "GAIN=4")
        identities += hashlib.sha256(record.data + b"".join(hashlib.sha256(blob).digest() for blob in blobs)).digest()
    assert hashlib.sha256(identities).digest() == identity
    assert identity.hex() == kiln_json("ls", project.library)["identity"]
