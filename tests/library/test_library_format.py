"""A second reader, written from docs/library-format.md, so that the page and the files cannot drift apart."""
import ctypes
import hashlib
import json
import struct

import pytest

from harness import compute, kiln_json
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


def read_map(data, blobs, codes):
    """Returns a function from value numbers to the code."""
    data.text(), data.num()
    axes = data.list(data.text, data.num, data.num, lambda: data.list(data.text))
    data.list(data.text)
    leaves = data.list(lambda: blobs.number(data.num()), lambda: (n := data.num()) and blobs.number(n - 1), data.num,
                       data.num, data.text)
    words, branches, mentions = data.num(), [], Mentions()

    def link(word):
        n, kind = divmod(word, 4)
        return branches[-1 - n] if kind == 0 else codes[leaves[mentions.number(n)][0]] if kind == 1 else None

    while words:
        axis, links = data.num(), []
        words -= 1
        while len(links) < len(axes[axis][3]):
            word = data.num()
            links += links[-1:] * (word // 4) if word % 4 == 3 else [link(word)]
            words -= 1
        branches.append((axis, links))

    def follow(at, chosen):
        return follow(at[1][chosen[at[0]]], chosen) if isinstance(at, tuple) else at
    root = link(data.num())
    return lambda chosen: follow(root, chosen)


def read_families(library, count):
    """For each name, its record and a function from value numbers to code or None. Checks the identity."""
    manifest = Bytes((library / "manifest.kiln").read_bytes()[20:])
    identity = manifest.take(32)
    manifest.text(), [manifest.num() for _ in range(4)], manifest.list(manifest.text)
    chunks = [read_blobs((library / f"{name.decode()}-{id_.hex()}.chunk").read_bytes(), groups)
              for name, id_, _, _, groups, _ in manifest.list(
                  manifest.text, lambda: manifest.take(8), *[manifest.num] * 3, lambda: manifest.uint(8))]
    [[_, packed, size, _]] = manifest.list(manifest.text, manifest.num, manifest.num, lambda: manifest.uint(8))
    page, identities, families = Bytes(unpack(manifest.take(packed), size)), b"", {}
    for _ in range(count):
        name, _, _, chunk = page.text().decode(), page.text(), page.num(), chunks[page.num()]
        stored = Bytes(chunk[page.num()])
        record, last, blobs = Bytes(stored.text()), {}, []
        record.text()
        for [kind] in record.list(record.num):
            delta = stored.num() - 1
            last[kind] = last.get(kind, 0) + ((delta >> 1) ^ -(delta & 1))
            blobs.append(chunk[last[kind]])
        [[find]] = record.list(lambda: read_map(record, Mentions(), blobs))
        families[name] = record.data, find
        identities += hashlib.sha256(record.data + b"".join(hashlib.sha256(blob).digest() for blob in blobs)).digest()
    assert hashlib.sha256(identities).digest() == identity
    assert identity.hex() == kiln_json("ls", library)["identity"]
    return families


def version_of(library):
    return (library / "manifest.kiln").read_bytes()[4]


def test_the_documented_format_gives_the_same_code_and_identity(project):
    write_families(project, range(5), "{ count: 2 }").build()
    for name, (_, find) in read_families(project.library, 5).items():
        assert find([2]) == project.get(name, "GAIN=4")
    assert version_of(project.library) == 1


@pytest.mark.parametrize("count, version", [(33, 1), (34, 2), (1500, 2)])
def test_a_table_with_unique_columns_is_stored_in_proportion_to_its_rows(project, count, version):
    rows = [{"ID": i, "NAME": f"n{i}", "KIND": i % 3} for i in range(count)]
    project.write({"s.comp": compute("data[0] = KIND;"),
                   "kiln.yaml": json.dumps({"shaders": [{"name": "s", "source": "s.comp", "variants": rows}]})}).build()
    record, find = read_families(project.library, 1)["s"]
    assert version_of(project.library) == version and len(record) < 100 * count
    codes = [project.get("s", f"ID={i}", f"NAME=n{i}", f"KIND={i}") for i in range(3)]
    assert len(set(codes)) == 3
    for i in range(count):
        assert find([i, i, i % 3]) == codes[i % 3]
        assert find([i, i - 1, i % 3]) is find([i - 1, i, i % 3]) is find([i, i, (i + 1) % 3]) is None
