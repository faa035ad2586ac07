"""Unreal's cooked files, made and read without Kiln."""
import hashlib
import json
import random
import struct
from collections import namedtuple
from pathlib import Path

Shader = namedtuple("Shader", "hash code raw_size stage")
REGISTRY_MAGIC = bytes.fromhex("e79e7f713a49b0e93291b3880781381b")


def u32(*values):
    return struct.pack(f"<{len(values)}I", *values)


def array(records):
    return u32(len(records)) + b"".join(records)


def shader(name, size=600, head=b"\xf0\x01"):
    code = head + random.Random(name).randbytes(size - len(head))
    return Shader(hashlib.sha1(name.encode()).digest(), code, 3 * size, len(name) % 6)


def shader_map(name, count=3, size=600, shared=(), **options):
    return tuple(sorted([*(shader(f"{name}/{i}", size, **options) for i in range(count)), *shared]))


def map_hash(members):
    return hashlib.sha1(b"".join(member.hash for member in members)).digest()


def hex_hash(members):
    return map_hash(members).hex().upper()


def archive_bytes(maps, hash_size=20):
    """By the cooker's rules, with the maps in the order given."""
    offsets, end = {}, 0
    entries, preloads, indices = [], [], []
    for members in maps:
        for member in members:
            if member not in offsets:
                offsets[member], end = end, end + len(member.code)
        ranges = []
        for member in sorted(members, key=offsets.get):
            if not ranges or offsets[member] - ranges[-1][1] > 1024:
                ranges.append([offsets[member], None])
            ranges[-1][1] = offsets[member] + len(member.code)
        entries.append(u32(len(indices), len(members), len(preloads), len(ranges)))
        preloads += [struct.pack("<qq", start, stop - start) for start, stop in ranges]
        indices += members
    numbers = {member: i for i, member in enumerate(offsets)}
    return b"".join([
        u32(2), array([map_hash(members)[:hash_size] for members in maps]),
        array([member.hash[:hash_size] for member in offsets]), array(entries),
        array([struct.pack("<QIIB", at, len(s.code), s.raw_size, s.stage) for s, at in offsets.items()]),
        array(preloads), array([u32(numbers[member]) for member in indices]), *(member.code for member in offsets)])


def sorted_archive(maps):
    return archive_bytes(sorted(set(maps), key=map_hash))


def table_starts(data):
    """Of a version 2 archive's six arrays, then of its code."""
    starts = [4]
    for size in (20, 20, 16, 17, 16, 4):
        starts.append(starts[-1] + 4 + size * struct.unpack_from("<I", data, starts[-1])[0])
    return starts


def read_maps(path):
    data = Path(path).read_bytes()
    starts = table_starts(data)
    _, hashes, entries, records, _, indices = (data[a + 4:b] for a, b in zip(starts, starts[1:]))
    shaders = [Shader(hashes[20 * i:20 * i + 20], data[starts[6] + at:starts[6] + at + size], raw_size, stage)
               for i, (at, size, raw_size, stage) in enumerate(struct.iter_unpack("<QIIB", records))]
    return [tuple(shaders[i] for i in struct.unpack_from(f"<{count}I", indices, 4 * first))
            for first, count, _, _ in struct.iter_unpack("<4I", entries)]


def version_1_bytes(shaders):
    records, end = [], 0
    for member in shaders:
        records.append(member.hash + struct.pack("<QIIB", end, len(member.code), member.raw_size, member.stage))
        end += len(member.code)
    return u32(1) + array(records) + b"".join(member.code for member in shaders)


def iostore_bytes(maps):
    """With one group for the shaders that each map is the first to name."""
    places, indices, entries, groups = {}, [], [], []
    for members in maps:
        fresh, end = [member for member in members if member not in places], 0
        for member in fresh:
            places[member], end = member.stage | len(groups) << 4 | end << 34, end + member.raw_size
        entries.append(u32(len(indices), len(members)))
        groups.append(u32(len(indices) + len(members), len(fresh), end, end // 2))
        indices += [*members, *fresh]
    return b"".join([u32(1), array([map_hash(members) for members in maps]), array([s.hash for s in places]),
                     array([bytes(12)] * len(groups)), array(entries),
                     array([struct.pack("<Q", place) for place in places.values()]), array(groups),
                     array([u32(list(places).index(member)) for member in indices])])


def assetinfo_text(assets, version=2):
    """`assets` gives each asset's maps."""
    users = {}
    for asset, maps in assets.items():
        for members in maps:
            users.setdefault(hex_hash(members), []).append(asset)
    entries = [{"ShaderMapHash": key, "Assets": names} for key, names in users.items()]
    return json.dumps({"AssetInfoVersion": version, "ShaderCodeToAssets": entries}, indent="\t", ensure_ascii=False)


def assetinfo_path(archive):
    return archive.with_name(f"ShaderAssetInfo-{archive.stem.removeprefix('ShaderArchive-')}.assetinfo.json")


def read_assetinfo(path):
    entries = json.loads(Path(path).read_bytes())["ShaderCodeToAssets"]
    return {entry["ShaderMapHash"]: sorted(entry["Assets"]) for entry in entries}


def string(text):
    if text.isascii():
        return u32(len(text) + 1) + text.encode() + b"\0"
    units = (text + "\0").encode("utf-16-le")
    return struct.pack("<i", -len(units) // 2) + units


class Registry:
    """An AssetRegistry.bin. `storage` is how a Parent tag's value is kept from version 8: text, name or export."""

    def __init__(self, version, storage="text", filtered=True):
        self.version, self.storage, self.filtered = version, storage, filtered and version >= 16
        self.names, self.tables = {}, [[] for _ in range(11)]

    def name(self, text):
        stem, _, digits = text.rpartition("_")
        stem, number = (stem, int(digits) + 1) if digits.isdigit() and digits == str(int(digits)) else (text, 0)
        index = self.names.setdefault(stem, len(self.names))
        if self.version < 8:
            return u32(index, number)
        return u32(index | 1 << 31, number) if number else u32(index)

    def class_name(self, text):
        return (self.name("/Script/Engine") if self.version >= 14 else b"") + self.name(text)

    def store(self, table, record):
        self.tables[table].append(record)
        return len(self.tables[table]) - 1

    def text_value(self, text):
        wide = not text.isascii()
        offset = len(b"".join(self.tables[7 + wide])) >> wide
        self.store(7 + wide, (text + "\0").encode("utf-16-le" if wide else "ascii"))
        return self.store(5 + wide, u32(offset)) << 3 | wide

    def parent_text(self, package):
        prefix = "/Script/Engine." if self.version >= 16 else ""
        return f"{prefix}Material'{package}.{package.rpartition('/')[2]}'"

    def parent_value(self, package):
        if self.storage == "text":
            return self.text_value(self.parent_text(package))
        record = self.name(package)
        table = int(len(record) > 4)
        if self.storage == "export":
            record, table = self.class_name("Material") + self.name(package.rpartition("/")[2]) + record, table + 2
        return self.store(table, record) << 3 | table + 2

    def tags(self, parent, numbered):
        other = "Layer_2" if numbered else "Layer"
        if self.version < 8:
            return array([self.name(other) + string("/Game/Decoy")] +
                         ([self.name("Parent") + string(self.parent_text(parent))] if parent else []))
        table = 10 if numbered else 9
        first = self.store(table, self.name(other) + u32(self.text_value("/Game/Decoy")))
        if parent:
            self.store(table, self.name("Parent") + u32(self.parent_value(parent)))
        path = self.name("/Game/Other") * (2 if self.version >= 15 else 1) + string("Sub")
        return (struct.pack("<Q", first | (2 if parent else 1) << 32 | (not numbered) << 63) +
                array([self.name("Bundle") + array([path])]))

    def asset(self, package, parent, numbered):
        folder, _, leaf = package.rpartition("/")
        return b"".join([
            self.name(f"{package}.{leaf}") if self.version < 15 else b"", self.name(folder),
            self.class_name("MaterialInstanceConstant" if parent else "Material"), self.name(package), self.name(leaf),
            self.name("None") if self.version >= 15 and not self.filtered else b"", self.tags(parent, numbered),
            array([u32(0)]), u32(0)])

    def bytes(self, parents):
        """`parents` gives each package's parent, or None. As a list of pairs, it may name a package twice."""
        pairs = parents.items() if isinstance(parents, dict) else parents
        assets = array([self.asset(package, parent, i % 2) for i, (package, parent) in enumerate(pairs)])
        head = REGISTRY_MAGIC + u32(self.version) + (u32(self.filtered) if self.version >= 16 else b"")
        if self.version < 8:
            return (head + struct.pack("<q", len(head) + 8 + len(assets)) + assets +
                    array([string(name) + bytes(4) for name in self.names]))
        texts = b"".join(name.encode("ascii" if name.isascii() else "utf-16-le") for name in self.names)
        headers = b"".join(struct.pack(">H", len(name) | (not name.isascii()) << 15) for name in self.names)
        tables = [b"".join(table) for table in self.tables]
        counts = [len(table) for table in self.tables]
        counts[4], counts[7], counts[8] = 1, len(tables[7]), len(tables[8]) // 2
        return b"".join([head, u32(len(self.names), len(texts)), bytes(8 + 8 * len(self.names)), headers, texts,
                         u32(0x12345679, *counts, len(string("Text"))), string("Text"), *tables, u32(0x87654321),
                         assets])


def write_cook(folder, assets, parents=None, unlisted=(), name="Game-PCD3D_SM5", order=0, version=2):
    """Writes an archive with its side files beside it, and returns its path."""
    maps = list(dict.fromkeys([*(members for maps in assets.values() for members in maps), *unlisted]))
    random.Random(order).shuffle(maps)
    archive = Path(folder) / f"ShaderArchive-{name}.ushaderbytecode"
    archive.parent.mkdir(parents=True, exist_ok=True)
    archive.write_bytes(archive_bytes(maps))
    if assets:
        assetinfo_path(archive).write_text(assetinfo_text(assets, version))
    if parents is not None:
        archive.with_name("AssetRegistry.bin").write_bytes(Registry(17).bytes(parents))
    return archive


def game(families=12):
    """The assets and parents of a game in which each material has an instance, which has one of its own."""
    common = [shader("depth"), shader("shadow", 2000)]
    assets, parents = {"/Engine/EngineMaterials/DefaultMaterial": [shader_map("default", shared=common)]}, {}
    for i in range(families):
        chain = [f"/Game/Area{i % 3}/{kind}{i}" for kind in ("M", "MI", "MII")]
        parents.update(zip(chain, [None, *chain]))
        assets.update({asset: [shader_map(asset, 2 + i % 4, shared=common[:i % 3])] for asset in chain})
    return assets, parents


def write_seeds(folder):
    maps = [shader_map(name, 2, 8, [shader("both", 8)]) for name in "abc"]
    parents = {"/Game/M": None, "/Game/MI_1": "/Game/M", "/Plug/岩": "/Game/MI_1", "/Game/MIII": "/Plug/岩"}
    seeds = [archive_bytes(maps), iostore_bytes(maps), version_1_bytes(maps[0]),
             assetinfo_text({"/Game/M": maps[:2], "/Game/MI_1": maps[1:]}).encode("utf-16"),
             assetinfo_text({"../Plugins/P/Content/M.uasset": maps}, 1).encode(),
             b"child,parent\n/Game/A,\"/Game/B.B\"\r\n# note\n/Game/B;Material'/Game/C.C'\n",
             *(Registry(*kind).bytes(parents) for kind in ((6,), (8, "export"), (15, "name"), (17,)))]
    folder.mkdir(exist_ok=True)
    for i, seed in enumerate(seeds):
        (folder / str(i)).write_bytes(seed)
