"""Any library gives back what was packed, and any chain of patches gives the last library."""
import base64
import json
import tempfile
from pathlib import Path

from hypothesis import given, strategies as st

from harness import Project, files_in, kiln, kiln_json, run
from library_projects import get
from properties import examples

# A source holds its shader's very bytes, so that these can be anything.
UNPACK = 'base64 -d "$1" > "$2"\n'
NAMES = ["a", "a/b", "A", "dlc/x", "dlc/é y", "z"]
CHUNKS = [{}, {"count": 1}, {"count": 3}, {"count": 2, "rules": {"dlc": "extra"}}, {"exact": True}]
MAGIC = b"\x03\x02\x23\x07"


def module(steps):
    """SPIR-V assembly. Each step computes a value from two earlier ones, under an id of its own choice."""
    values, lines = ["%1000"], []
    for operation, left, right, number in steps:
        lines.append(f"%{number} = OpF{operation} %float {values[left % len(values)]} {values[right % len(values)]}")
        values.append(f"%{number}")
    return "\n".join(['OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"',
                      "OpExecutionMode %main LocalSize 1 1 1 %void = OpTypeVoid %type = OpTypeFunction %void",
                      "%float = OpTypeFloat 32 %1000 = OpConstant %float 1.5",
                      "%main = OpFunction %void None %type %start = OpLabel", *lines, "OpReturn OpFunctionEnd"])


def assemble(text, *options):
    return run("spirv-as", "--target-env", "spv1.0", *options, "-", "-o", "-", input=text.encode(), text=False).stdout


def renumbered(code):
    return assemble(run("spirv-dis", "--raw-id", "-", input=code, text=False).stdout.decode())


small = st.integers(0, 9)
computations = st.tuples(st.sampled_from(["Add", "Mul", "Sub"]), small, small, st.integers(1001, 70000))
modules = st.lists(computations, max_size=8, unique_by=lambda step: step[3]).map(module)
# Pieces that repeat make shaders that are equal or alike, as real ones are.
blobs = st.lists(st.sampled_from([MAGIC, bytes(4), b"shader " * 99]) | st.binary(min_size=1, max_size=40), min_size=1,
                 max_size=4).map(b"".join)
# A name -> the code of each of its permutations.
families = st.dictionaries(st.sampled_from(NAMES), st.lists(blobs, min_size=1, max_size=3)
                           | st.lists(modules, min_size=1, max_size=2), min_size=1, max_size=3)
packings = st.tuples(st.sampled_from(CHUNKS), st.sampled_from([(), ("--release",)]))
# What is added or replaced, what is removed, and how the result is packed.
changes = st.tuples(families | st.just({}), st.sets(st.sampled_from(NAMES), max_size=2), packings)


def bytes_of(code):
    return assemble(code, "--preserve-numeric-ids") if isinstance(code, str) else code


def pack(project, shaders, packing, library):
    chunks, flags = packing
    project.write({f"{NAMES.index(name)}-{i}.txt": base64.b64encode(bytes_of(code))
                   for name, codes in shaders.items() for i, code in enumerate(codes)})
    project.write({"unpack.sh": UNPACK, "kiln.yaml": json.dumps({
        "defaults": {"command": ["sh", "unpack.sh", "{source}", "{output}", "{define}"], "stage": "compute"},
        "chunks": chunks,
        "shaders": [{"name": name, "source": f"{NAMES.index(name)}-{{V}}.txt", "axes": {"V": list(range(len(codes)))},
                     "format": "spirv" if isinstance(codes[0], str) else "other"}
                    for name, codes in shaders.items()]})})
    project.build("-j", "1", "-o", library, *flags)
    return library


def assert_holds(library, shaders, is_exact, *patches):
    listed = kiln_json("ls", library, *patches)["entries"]
    assert {entry["name"]: entry["permutations"] for entry in listed} == {n: len(shaders[n]) for n in shaders}
    for name, codes in shaders.items():
        for i, code in enumerate(codes):
            fetched = get(library, name, f"V={i}", *patches)
            if isinstance(code, str) and not is_exact:
                assert renumbered(fetched) == assemble(code)
            else:
                assert fetched == bytes_of(code)


@examples(15)
@given(shaders=families, packing=packings)
def test_what_is_packed_comes_back_in_any_order(shaders, packing):
    with tempfile.TemporaryDirectory() as scratch:
        library = pack(Project(f"{scratch}/one"), shaders, packing, f"{scratch}/library")
        assert_holds(library, shaders, "exact" in packing[0])
        kiln("verify", library)
        other = pack(Project(f"{scratch}/two"), dict(reversed(shaders.items())), packing, f"{scratch}/other")
        assert files_in(other) == files_in(library)


@examples(15)
@given(shaders=families, packing=packings, history=st.lists(changes, min_size=1, max_size=3))
def test_patches_applied_or_mounted_give_the_last_library(shaders, packing, history):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        project, patches = Project(scratch / "project"), []
        first = old = pack(project, shaders, packing, scratch / "first")
        for i, (added, removed, packing) in enumerate(history):
            shaders = {name: codes for name, codes in shaders.items() if name not in removed} | added or shaders
            new = pack(project, shaders, packing, scratch / f"version{i}")
            patches.append(scratch / f"{i}.patch")
            kiln("patch", old, new, "-o", patches[-1])
            kiln("apply", scratch / "player" if i else first, patches[-1], "-o", scratch / "player")
            assert files_in(scratch / "player") == files_in(new)
            old = new
        kiln("apply", first, *patches, "-o", scratch / "chained")
        assert files_in(scratch / "chained") == files_in(new)
        mounts = [word for patch in patches for word in ("--patch", patch)]
        assert_holds(first, shaders, "exact" in packing[0], *mounts)
        assert kiln_json("verify", first, *mounts)["identity"] == kiln_json("verify", new)["identity"]
