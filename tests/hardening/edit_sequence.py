"""A small project, random edits to it, and a comparison of each incremental build with a clean one.

    python3 tests/hardening/edit_sequence.py STEPS [SEED]"""
import json
import os
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))
from harness import Project, compute, files_in, kiln  # noqa: E402

FOLDERS = ["src", "one", "two", "sdk1", "sdk2"]  # `sdk` is a link to one of the last two.
HEADERS = "gh"
OPTIONS = {
    "source": ["src/s.cs.hlsl"] * 7 + ["src/s.comp"],  # GLSL takes a new worker a quarter of a second.
    "optimize": ["none", "size", "performance"],
    "debug": [False, False, True, "separate"],
    "reflect": [False, True],
    "env": ["vulkan1.1", "vulkan1.2"],
    "args": [[], ["-fnan-clamp"], ["-w"]],
    "defines": [{}, {"D": 1}, {"D": 2}, {"UNUSED": 1}],
    "axes": [{"A": [0, 1]}, {"A": [1, 0]}, {"A": [2]}, {"A": [1], "IDLE": "flag"}],
    "where": [[], ["A != 0"], ["A != 1 || fast"]],
    "when": [[], [{"if": "fast", "defines": {"D": 3}}], [{"if": "A == 1", "optimize": "none"}]],
    "variants": [[{"V": 1}], "rows.yaml"],
}
PROJECT_KEYS = {
    "include": [["one", "two", "sdk"], ["two", "one", "sdk"], ["sdk", "two"], ["sdk"]],
    "chunks": [{"count": 1}, {"count": 2}, {"count": 2, "rules": [{"match": "materials", "chunk": "m"}]}],
    "settings": [{"fast": False}, {"fast": True}],
}
FLAGS = [[], [], ["--release"], ["--set", "fast=true"], ["--only", "s*"], ["--rebalance"]]
COLOURS = ["tint", "tint * 2", "tint * uv0.x", "static_switch(wet, tint, 1)", "ripple", "wave(uv0.y)"]


def header(rng, name):
    value = rng.choice(["1", "2", "3", "A", "V", "__LINE__"])
    return "".join([rng.choice(["", "#pragma once\n"]), "\n" * rng.randrange(2),
                    rng.choice(["", '#include "g.h"\n', "#include <g.h>\n"]) if name == "h" else "",
                    rng.choice([""] * 11 + ["#pragma pack_matrix(odd)\n"]),  # Warns.
                    f"#undef {name.upper()}\n#define {name.upper()} {value}\n"])


def sources(rng):
    head = '#include "h.h"\n' + rng.choice(['#include "g.h"', "#include <g.h>", '#include "../sdk/g.h"'])
    body = f"data[0] = H + G * max(data[1], {rng.randrange(3)}) + A * V;\n#ifdef D\ndata[1] = D;\n#endif"
    register = rng.choice(["u0", "cs_5_0, u0", "cs_5_0, u0"])  # A profile gives a warning.
    hlsl = f"{head}\nRWBuffer<float> data : register({register});\n[numthreads(1, 1, 1)] void main() {{\n{body}\n}}\n"
    return {"src/s.comp": compute(body, head), "src/s.cs.hlsl": hlsl}


def material(rng):
    return json.dumps({
        "parameters": {"tint": {"type": "float3", "default": rng.randrange(1, 4)}, "wet": "switch"},
        "functions": {"wave": "wave"},
        "nodes": {"ripple": {"type": "float", "include": ["ripple.hlsli"], "hlsl": "ripple()"}},
        "outputs": {"base_color": rng.choice(COLOURS)}}, indent=1)


class Editor:
    """Each method that starts with `edit_` is one kind of step."""

    def __init__(self, folder, seed):
        self.rng, self.project, self.folder = random.Random(seed), Project(folder), Path(folder)
        self.flags, self.history = [], []
        rng = self.rng
        self.project.write({
            "kiln.yaml": json.dumps({
                **{key: values[0] for key, values in PROJECT_KEYS.items()},
                "shaders": [{"name": "s", **{key: OPTIONS[key][0] for key in OPTIONS}}],
                "materials": ["materials/**/*.material.yaml"],
                "shader_maps": {"passes": {"base": False, "depth": False, "shadow": False, "own": "pass.yaml"}}}),
            **sources(rng), "rows.yaml": "[{ V: 2 }]",
            **{f"{sdk}/{name}.h": header(rng, name) for sdk in FOLDERS[-2:] for name in HEADERS},
            "pass.yaml": "{ mesh: false, stages: { pixel: { source: pass.hlsl, uses: { base_color: true } } } }",
            "pass.hlsl": "float3 main(Varyings v) : SV_Target { return 1 * "
                         "evaluate_material(unpack_varyings(v)).base_color; }",
            "ripple.hlsli": "float ripple() { return 1; }",
            "wave.function.yaml": "{ inputs: { x: float }, output: x * 2 }",
            "materials/root.material.yaml": material(rng)})
        (self.folder / "sdk").symlink_to("sdk1")

    def save(self, name, text):
        """As editors and tools do: in place, by renaming, or with the old time put back."""
        path, how = self.folder / name, self.rng.randrange(3)
        path.parent.mkdir(parents=True, exist_ok=True)
        before = path.stat() if path.exists() else None
        if how == 0 or not before:
            path.unlink(missing_ok=True)
        path.write_text(text)
        if how == 1 and before:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def pick(self, *patterns):
        return self.rng.choice(sorted(path for pattern in patterns for path in self.folder.glob(pattern)) or [None])

    def new_header_path(self, name):
        path = self.folder / self.rng.choice(FOLDERS) / name
        path.parent.mkdir(exist_ok=True)
        return path

    def configure(self, change):
        config = json.loads((self.folder / "kiln.yaml").read_text())
        change(config)
        self.save("kiln.yaml", json.dumps(config))

    def edit_source(self):
        for name, text in sources(self.rng).items():
            self.save(name, text)

    def edit_digit(self):
        """Keeps the file's size."""
        path = self.pick("*/*.h", "*.hlsl*", "rows.yaml", "wave.function.yaml")
        if path.exists():
            digit = str(self.rng.randrange(1, 5))
            self.save(path, re.sub(r"(?<= )\d(?=[ ;\n])", digit, path.read_text()))

    def edit_comment(self):
        """Moves the lines that warnings name."""
        for path in sorted(self.folder.glob(self.rng.choice(["*/*.h", "src/s.*", "src/s.*", "*.hlsl*"]))):
            if path.exists():
                self.save(path, f"// {self.rng.random()}\n" + path.read_text())

    def edit_header(self):
        name = self.rng.choice(HEADERS)
        self.save(self.new_header_path(f"{name}.h"), header(self.rng, name))

    def edit_delete(self):
        if path := self.pick("src/*.h", "one/*.h", "two/*.h", "sdk2/*.h", "materials/**/i*.yaml"):
            path.unlink()

    def edit_delete_folder(self):
        shutil.rmtree(self.folder / self.rng.choice(["one", "two", "materials/more"]), ignore_errors=True)

    def edit_move_header(self):
        if path := self.pick("src/*.h", "one/*.h", "two/*.h"):
            path.rename(self.new_header_path(path.name))

    def edit_link_header(self):
        target = self.pick(*(f"{folder}/*.h" for folder in FOLDERS))
        path = self.new_header_path(target.name)
        if path != target and not target.is_symlink():
            path.unlink(missing_ok=True)
            path.symlink_to(os.path.relpath(target, path.parent))

    def edit_link_to_copy(self):
        links = [path for path in sorted(self.folder.glob("*/*.h")) if path.is_symlink() and path.exists()]
        for path in links[:1]:
            text = path.read_text()
            path.unlink()
            path.write_text(text)

    def edit_link_folder(self):
        other = "sdk2" if os.readlink(self.folder / "sdk") == "sdk1" else "sdk1"
        (self.folder / "sdk").unlink()
        (self.folder / "sdk").symlink_to(other)

    def edit_option(self):
        keys = "source", self.rng.choice(list(OPTIONS))
        self.configure(lambda config: config["shaders"][0].update({key: self.rng.choice(OPTIONS[key]) for key in keys}))

    def edit_compiler_option(self):
        """Leaves the preprocessed text as it is."""
        key = self.rng.choice(["optimize", "optimize", "reflect", "env"])
        self.configure(lambda config: config["shaders"][0].update(
            {key: self.rng.choice([value for value in OPTIONS[key] if value != config["shaders"][0][key]])}))

    def edit_project_key(self):
        key = self.rng.choice(list(PROJECT_KEYS))
        self.configure(lambda config: config.update({key: self.rng.choice(PROJECT_KEYS[key])}))

    def edit_shader_name(self):
        self.configure(lambda config: config["shaders"][0].update(name=self.rng.choice(["s", "s2", "s/3"])))

    def edit_flags(self):
        self.flags = self.rng.choice(FLAGS)

    def edit_material(self):
        self.save("materials/root.material.yaml", material(self.rng))

    def instance_path(self):
        return f"materials/{self.rng.choice(['', 'more/'])}i{self.rng.randrange(2)}.material.yaml"

    def edit_instance(self):
        values = {"wet": self.rng.random() < 0.5, "tint": self.rng.randrange(3)}
        self.save(self.instance_path(), json.dumps({"parent": "materials/root", "set": values}))

    def edit_rename_instance(self):
        if path := self.pick("materials/**/i*.yaml"):
            os.renames(path, self.folder / self.instance_path())

    def edit_mistake(self):
        path = self.pick("src/*.hlsl", "*.hlsl*", "*.function.yaml", "rows.yaml")
        self.save(path, path.read_text() + "\n]")

    def edit_revert(self, age=None):
        """As a version control system does it: only files that differ are touched."""
        wanted, present = self.history[-(age or self.rng.randint(1, len(self.history)))], self.snapshot()
        for name in sorted(present.keys() | wanted.keys()):
            path = self.folder / name
            if present.get(name) != wanted.get(name):
                path.unlink(missing_ok=True)
                path.parent.mkdir(parents=True, exist_ok=True)
                if name in wanted:
                    (path.symlink_to if isinstance(wanted[name], str) else path.write_bytes)(wanted[name])

    def edit_lose_output(self):
        files = [path for path in sorted((self.folder / "build").rglob("[!.]*")) if path.is_file()]
        if files:
            self.rng.choice(files).unlink()

    def edit_lose_cache(self):
        rng = random.Random(self.rng.random())  # The cache's names hold this run's paths.
        for path in (self.folder.parent / "cache").glob("entries/?/*"):
            if rng.random() < 0.1:
                path.unlink()

    def snapshot(self):
        """Bytes for a file, and text for a link."""
        return {path.relative_to(self.folder): os.readlink(path) if path.is_symlink() else path.read_bytes()
                for path in self.folder.rglob("*")
                if (path.is_symlink() or path.is_file()) and self.folder / "build" not in path.parents}


KINDS = [name for name in vars(Editor) if name.startswith("edit_")]


def build(folder, flags):
    result = kiln("build", "--json", "-j", "1", "--keep-going", "--cache", folder.parent / "cache", "--files",
                  "build/files", "--axes-header", "build/axes.h", *flags, cwd=folder, status=None)
    assert result.returncode in (0, 1), result.stderr
    counts = json.loads(result.stdout.replace(str(folder), "."))
    made = {**files_in(folder / "build"), **{path.name: path.read_bytes() for path in folder.glob("*.layout")}}
    return counts, made


def run_sequence(scratch, steps, seed, after_copy=lambda editor: None):
    """Returns how often each outcome came up."""
    editor, outcomes, failed = Editor(scratch / "incremental/game", seed), Counter(), False
    kinds = []
    for step in range(steps):
        if len(kinds) < 3:
            kinds = editor.rng.sample(KINDS, len(KINDS)) + kinds
        edits = [] if failed or not step else [kinds.pop() for _ in range(editor.rng.randint(1, 3))]
        if failed:
            editor.edit_revert(age=1)
        for kind in edits:
            getattr(editor, kind)()
        shutil.rmtree(scratch / "clean", ignore_errors=True)
        shutil.copytree(editor.folder, scratch / "clean/elsewhere", symlinks=True, ignore=lambda *_: ["build"])
        after_copy(editor)
        before = files_in(editor.project.library)
        counts, made = build(editor.folder, editor.flags)
        clean_counts, clean_made = build(scratch / "clean/elsewhere", editor.flags)
        where = f"step {step} of seed {seed}, after {edits},"
        for key in "ok", "diagnostics", "permutations", "shaders", "failed":
            assert counts[key] == clean_counts[key], f"{where} differs in {key}: {counts[key]}, not {clean_counts[key]}"
        failed = not counts["ok"]
        if failed:
            assert step and files_in(editor.project.library) == before, f"{where} failed, and changed the library"
            editor.flags = []
        else:
            differing = [name for name in made.keys() | clean_made.keys() if made.get(name) != clean_made.get(name)]
            assert not differing, f"{where} differs in {differing}"
            editor.history.append(editor.snapshot())
        outcomes["failed" if failed else "up to date" if counts["up_to_date"] else "cached" if not counts["compiled"]
                 else "partly compiled" if counts["compiled"] < clean_counts["compiled"] else "compiled"] += 1
    return outcomes


if __name__ == "__main__":
    kept = Path(tempfile.mkdtemp(prefix="kiln-edits-")).resolve()
    print(f"Working in {kept}, which stays if a step fails")
    print(dict(run_sequence(kept, int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1)))
    shutil.rmtree(kept)
