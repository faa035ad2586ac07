"""Each row of docs/limits.md: input just past its figure is refused at once, and input at it is taken."""
import json
import os
import re
import resource
import sys
from pathlib import Path

import pytest

from harness import ROOT, Project, kiln

sys.path.append(str(ROOT / "tests/graph"))
import models  # noqa: E402

ROWS = {what: int(limit.replace(",", "")) for what, limit in
        re.findall(r"^\| (.+?) \| ([\d,]+) \|", (ROOT / "docs/limits.md").read_text(), flags=re.M)}
SOURCE = "RWBuffer<float> data; [numthreads(1, 1, 1)] void main() { data[0] = 1; }\n"
PASS = {"mesh": False, "stages": {"pixel": {"source": "s.cs.hlsl", "uses": {"metallic": True}}}}
NO_PASSES = dict.fromkeys(["base", "depth", "shadow", "post_process"], False)


def write(files, *command):
    """Gives the command that reads them: by default `explain`, which plans as a build does."""
    Project(".").write({name: (text if isinstance(text, str) else json.dumps(text)).encode()
                        for name, text in {"s.cs.hlsl": SOURCE, **files}.items()})
    return command or ("explain",)


def shader(files=(), command=(), top=(), **keys):
    return write({"kiln.yaml": {"shaders": [{"name": "s", "source": "s.cs.hlsl", **keys}], **dict(top)}, **dict(files)},
                 *command)


def material(metallic=1, files=(), pattern="m.material.yaml", passes=None, factories=(), **keys):
    maps = {"passes": {**NO_PASSES, **(passes or {"own": PASS})}, "factories": dict(factories)}
    return write({"kiln.yaml": {"materials": pattern, "shader_maps": maps},
                  "m.material.yaml": {"outputs": {"metallic": metallic}, **keys}, **dict(files)})


def own_pass(**keys):
    return material(passes={"own": {**PASS, **keys}})


def config(text):
    return write({"a.cfg": text}, "init", "made", "--from", "a.cfg")


def names(count, prefix="A"):
    return [f"{prefix}{i}" for i in range(count)]


def axes_for(count):
    """Whose product is `count`."""
    sizes, size = [], 2
    while count > 1:
        if count % size:
            size += 1
        else:
            sizes.append(size)
            count //= size
    return {name: list(range(size)) for name, size in zip(names(len(sizes)), sizes)}


def total(terms):
    """Their sum, in a balanced tree."""
    half = len(terms) // 2
    return f"({total(terms[:half])} + {total(terms[half:])})" if half else terms[0]


def large_file(size):
    command = shader()
    os.truncate("s.cs.hlsl", size)
    return command


def large_recording(size):
    large_file(size)
    return "recording", "ls", "s.cs.hlsl"


def aliases(item, count):
    return write({"kiln.yaml": f"$schema: [&a {item}{', *a' * (count - 1)}]"})


def function_chain(depth, last=(), calls=1):
    files = {f"f{i}.function.yaml": {"functions": {"f": f"f{i + 1}"}, "output": " + ".join(["f()"] * calls)}
             for i in range(1, depth)}
    files[f"f{depth}.function.yaml"] = {"output": "time", **dict(last)}
    return material("f()", files, functions={"f": "f1"})


def many_files(count):
    """One header, by every path through two links to its folder. The preprocessor reaches only the last few."""
    links = names(int(count ** 0.5) + 1)
    for name in links:
        Path(name).symlink_to(".")
    *unreached, last = [f'#include "{name}/g"\n' for name in links]
    return shader({"h": "", "g": "".join(f'#include "{name}/h"\n' for name in links),
                   "s.cs.hlsl": f"#if 0\n{''.join(unreached)}#endif\n{last}{SOURCE}"}, ["build"])


def patch_chain(count):
    kiln(*shader(command=["build", "-o", "lib"]))
    kiln("patch", "lib", "lib", "-o", "same")
    return "ls", "lib", *["--patch", "same"] * count


def render(model, *options):
    return "render", model.save("m.gltf"), "-o", "m.png", "--backend", "mock", *options


def wide_image(side):
    model = models.Model()
    model.add("textures", source=model.add("images", uri=models.uri(models.png(bytes(3 * side)))))
    return render(model.square(models.RED, attributes={"TEXCOORD_0": model.data([[0, 0]] * 4)},
                               texture={"baseColorTexture": {"index": 0}}))


def empty_accessor(size):
    model = models.Model().square(models.RED)
    model["accessors"][0] = {"componentType": 5126, "type": "VEC3", "count": size // 12}
    return render(model)


# The row: what makes input of that size, and words of the refusal.
AT_AND_PAST = {
    "Nesting in YAML or JSON": (lambda n: write({"kiln.yaml": "$schema: " + "[" * n + "]" * n}), "64 deep"),
    "Bytes of text in one such file": (lambda n: write({"kiln.yaml": f"$schema: [&a {'x' * (1 << 20)}{', *a' * 254}, "
                                                        f"{'x' * (n - (255 << 20) - len('$schema'))}]"}), "256 MiB"),
    "Nesting of imported projects": (lambda n: write({"kiln.yaml": {"import": "1"}, **{
        str(i): {"import": [str(i + 1)] * (i < n)} for i in range(1, n + 1)}}), "64 deep"),
    "Axes of a shader": (lambda n: shader(axes=dict.fromkeys(names(n), [0])), "256 axes"),
    "Permutations of a shader for a target": (lambda n: shader(axes=axes_for(n)), "the limit is 16777216"),
    "Terms in a rule": (lambda n: shader(where="-" * (1 - n % 2) + "+".join("1" * ((n + 1) // 2))), "4096 terms"),
    "Nesting in a rule": (lambda n: shader(where="(" * n + "1" + ")" * n), "200 deep"),
    "A number in a rule": (lambda n: shader(where=str(n)), "2^53"),
    "Defines of a permutation": (lambda n: shader(defines=names(n)), "4096 defines"),
    "Include folders of a permutation": (lambda n: shader(include=names(n)), "4096 include folders"),
    "`args` and `compiler_files` of a permutation": (lambda n: shader(args=["-w"] * n), "4096 `args`"),
    "Bytes of a value once `{NAME}` is filled in": (
        lambda n: shader(defines={"D": "x" * (n % 2) + "{s}{s}"}, top={"settings": {"s": "x" * (n // 2)}}), "1 MiB"),
    "A register shift": (lambda n: shader(shifts={"t": n}), "to 1048576"),
    "Chunks": (lambda n: shader(command=["build"], top={"chunks": {"count": n}}), "to 4096"),
    "Letters in a chunk's name": (lambda n: shader(command=["build"], top={
        "chunks": {"rules": [{"match": "s", "chunk": "c" * n}]}}), "64 letters"),
    "Nesting of includes": (lambda n: shader({"s.cs.hlsl": '#include "1"\n', str(n): SOURCE, **{
        str(i): f'#include "{i + 1}"\n' for i in range(1, n)}}, ["build"]), "200 deep"),
    "Parts of a pattern in `materials`": (lambda n: material(pattern="./" * (n - 1) + "m.mat*"), "64 parts"),
    "Textures that a material reads": (lambda n: material(total([f"sample({name}, uv0).r" for name in names(n)]),
                                                          parameters=dict.fromkeys(names(n), "texture2d")), "16 and"),
    "Bytes of constants that it reads": (lambda n: material(total(names(-(-n // 4))), parameters=dict.fromkeys(
        names(-(-n // 4)), "float")), "and 16384"),
    "Nesting of expressions and nodes": (lambda n: material("(" * (n - 1) + "time" + ")" * (n - 1)), "250 deep"),
    "Operations in a chain": (lambda n: material("time" + " * time" * n), "2000 operations"),
    "Arguments of a call": (lambda n: material(f"f({', '.join('1' * n)})", {"f.function.yaml": {
        "inputs": dict.fromkeys(names(n), "float"), "output": 1}}, functions={"f": "f"}), "32 arguments"),
    "Nesting of functions": (function_chain, "32 deep"),
    "Parameters that functions bring": (lambda n: function_chain(1, {"parameters": dict.fromkeys(names(n), "float")}),
                                        "10000 parameters"),
    "Passes": (lambda n: material(passes=dict.fromkeys(names(n), PASS)), "256 passes"),
    "Vertex factories": (lambda n: material(factories=dict.fromkeys(names(n - 5), {"source": "s.cs.hlsl"})),
                         "32 factories"),
    "Axes of all passes": (lambda n: own_pass(axes=dict.fromkeys(names(n), [0])), "64 axes"),
    "Values of a pass's axis": (lambda n: own_pass(axes={"A": list(range(n))}), "255 values"),
    "Combinations of a pass's axes": (lambda n: own_pass(where="0", axes=axes_for(-(-n // 1024) * 1024)),
                                      "65536 combinations"),
    "Bytes of a line": (lambda n: config("a.hlsl -T ps -D A=".ljust(n, "1")), "16384 bytes"),
    "Pairs of braces in a line": (lambda n: config("a.hlsl -T ps -D A=" + "{1}" * n), "256 pairs"),
    "Nesting of `#if`": (lambda n: config("#if 1\n" * n), "64 deep"),
    "`--farm-jobs`": (lambda n: shader(command=["build", "--farm", "command:env", "--farm-jobs", n]), "to 4096"),
    "Seconds of a timeout": (lambda n: shader(command=["build", "--timeout", n]), "to 86400"),
    "Patches mounted on a library": (patch_chain, "250 patches"),
}
# Input at these limits would take long, or much memory.
ONLY_PAST = {
    "Bytes of a file that is read whole": (large_file, "too large"),
    "Values in one such file": (lambda n: aliases(list(range(999)), n // 1000), "10000000 values"),
    "Files for `--files` or `--headers`": (lambda n: shader({"s.cs.hlsl": "never compiled"}, ["build", "--files", "f"],
                                                            axes=axes_for(n)), "the limit is 1000000"),
    "Files that one source can reach": (many_files, "100000 files"),
    "Operations of a material": (lambda n: function_chain(n.bit_length(), calls=2), "1000000 operations"),
    "Permutations of a config": (lambda n: config("a.hlsl -T ps" + "".join(
        f" -D {name}={{{',' * (len(values) - 1)}}}" for name, values in axes_for(n).items())), "1000000 permutations"),
    "`--jobs`": (lambda n: shader(command=["build", "--jobs", n]), "to 1024"),
    "Pixels of a side of `kiln render --size`": (lambda n: render(models.Model(), "--size", f"{n}x1"), "8192"),
    "Devices of a graph": (lambda n: render(models.Model(), "--devices", n), "to 8"),
    "Bytes of a recording or a driver's cache": (large_recording, "1 GiB"),
    "Pixels of a side of an image": (wide_image, "16384"),
    "Bytes that a model unpacks to": (lambda n: empty_accessor(n + (1 << 20)), "unpack"),
}
CASES = {**AT_AND_PAST, **ONLY_PAST}
# The test of its own part, and words in it.
ELSEWHERE = {
    "Bytes of a path": ("assets/assets.c", "long_path"),
    "Triangles or boxes of a structure": ("gpu/conformance/rays.c", '"triangles or boxes"'),
    "Permutations of a live map that is not on demand": ("live/maps.c", "misuse_is_refused"),
    "Threads of a `kiln_live`": ("live/maps.c", "thread_count = 257"),
    "Devices of a client": ("proxy/remote.c", "at most 16 devices"),
    "Lists of a submission": ("proxy/remote.c", "at most 65536 lists"),
    "Rays of a trace": ("gpu/conformance/rays.c", "65536x32768x1 rays"),
}


def test_every_row_is_tested():
    in_c = re.findall(r"/\* (.+): ([\d,]+) \*/", Path(__file__).with_name("api_limits.c").read_text())
    assert [int(limit.replace(",", "")) for _, limit in in_c] == [ROWS[row] for row, _ in in_c]
    assert all(words in (ROOT / "tests" / file).read_text() for file, words in ELSEWHERE.values())
    assert ROWS.keys() == {*CASES, *ELSEWHERE, *dict(in_c)}


def be_quick():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize("row", CASES)
def test_a_limit(row):
    make, words = CASES[row]
    refusal = kiln(*make(ROWS[row] + 1), status=None, preexec_fn=be_quick)
    assert refusal.returncode in (1, 2) and words in refusal.stderr, refusal.stderr
    if row in AT_AND_PAST:
        kiln(*make(ROWS[row]))
