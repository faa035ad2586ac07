"""A state machine that edits a project, and compares each incremental build with a clean one.

    python3 tests/hardening/edit_sequence.py STEPS [SEED]"""
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import seed, settings, strategies as st
from hypothesis.stateful import (RuleBasedStateMachine, initialize, invariant, precondition, rule,
                                 run_state_machine_as_test)

sys.path.append(str(Path(__file__).resolve().parent.parent))
import edited_project as files  # noqa: E402
from edited_project import check_out, save, snapshot  # noqa: E402
from harness import files_in, kiln  # noqa: E402
from properties import examples  # noqa: E402

FLAGS = [[], ["--release"], ["--set", "fast=true"], ["--only", "s*"], ["--rebalance"]]
DAMAGE = b"!oops"
COMPARED = "diagnostics", "ok", "permutations", "shaders", "failed"
QUICK_COMPILERS = ["embedded", "script", "wrapper", "glslc", "embedded, with an argument"]
# These take several times as long to start, so they come up less often and stay for a few steps.
SLOW_COMPILERS = ["embedded, for GLSL", "dxc", "slangc"]


def one_of(*values):
    return st.sampled_from(values)


def settings_of(keys):
    return st.sampled_from([(key, value) for key in keys for value in keys[key]])


ways = one_of("in place", "anew", "with the old time")
picks = st.integers(0, 23)
digits = st.integers(1, 4)
folders = st.sampled_from(files.FOLDERS)
instances = one_of(*(f"materials/{folder}i{i}.material.yaml" for folder in ("", "more/") for i in range(2)))
with_materials = precondition(lambda self: self.has_materials)


def with_digit(content, digit):
    """Keeps the file's size."""
    return re.sub(rb"(?<=[ =])\d(?=[ ;\n])", b"%d" % digit, content)


class Run:
    """What the sequences of one run share."""

    def __init__(self, scratch):
        self.scratch, self.outcomes, self.clean_builds = scratch, Counter(), {}

    def build(self, folder, flags, *options):
        """Returns the summary, and digests of all outputs."""
        out = "build/some" if "--only" in flags else "build/all"
        result = kiln("build", "--json", "-j", "1", "--keep-going", "--cache", folder.parent / "cache",
                      "-o", f"{out}/shaders", "--files", f"{out}/files", "--headers", f"{out}/headers",
                      "--axes-header", f"{out}/axes.h", *flags, *options, cwd=folder, status=None)
        assert result.returncode in (0, 1), result.stderr
        made = {**files_in(folder / out), **{path.name: path.read_bytes() for path in folder.glob("*.layout")}}
        summary = json.loads(result.stdout.replace(str(folder), "."))
        # A clean build has no shared cache to find damaged.
        summary["diagnostics"] = [said for said in summary["diagnostics"] if "entry is damaged" not in said["message"]]
        # A former output that someone has changed is no longer Kiln's to remove. One that is still wanted is missed.
        for name in [name for name in made if summary["ok"] and made[name].endswith(DAMAGE)]:
            (folder / out / name).unlink()
            del made[name]
        return summary, {name: hashlib.sha1(content).digest() for name, content in made.items()}

    def build_clean(self, state, flags):
        """In another folder, with no outputs and an empty cache. A state that comes up again is not built again."""
        key = hashlib.sha1(repr([sorted(state.items()), sorted(snapshot(self.scratch / "installed").items()), flags])
                           .encode()).digest()
        if key not in self.clean_builds:
            folder = self.scratch / "clean/elsewhere"
            for old in folder / "build", folder.parent / "cache":
                shutil.rmtree(old, ignore_errors=True)
            check_out(folder, state)
            self.clean_builds[key] = self.build(folder, flags)
        return self.clean_builds[key]


class Edits(RuleBasedStateMachine):
    """Each rule is one edit, and the invariant builds."""

    def __init__(self, run):
        super().__init__()
        self.run, self.scratch = run, run.scratch
        self.flags, self.history, self.edits_before_build, self.slow_builds_left = [], [], 0, 0
        self.sharing = ["--shared-cache", self.scratch / "team"]
        self.saved_meanwhile = self.teammate_is_first = False

    @initialize(compiler=st.sampled_from(QUICK_COMPILERS), has_materials=one_of(False, False, False, False, True))
    def start(self, compiler, has_materials):
        self.has_materials, self.folder = has_materials, files.create(self.scratch, has_materials)
        self.keys = {key: values[0] for keys in (files.PROJECT_KEYS, files.SHADER_KEYS, files.SPIRV_KEYS)
                     for key, values in keys.items()}
        self.keys.update(compiler=compiler, has_saver=False)
        self.configure()

    def configure(self, how="in place", **changes):
        self.keys = keys = {**self.keys, **changes}
        shader = dict(files.COMPILERS[keys["compiler"]])
        taken = [*files.SHADER_KEYS, *([] if "command" in shader else files.SPIRV_KEYS)]
        shader.update({key: keys[key] for key in taken if keys[key] != ""})
        save(self.folder / "kiln.yaml", json.dumps({
            **{key: keys[key] for key in files.PROJECT_KEYS}, **(files.MATERIAL_KEYS if self.has_materials else {}),
            "shaders": [files.SAVER, shader] if keys["has_saver"] else [shader]}), how)

    def pick(self, number, *patterns):
        paths = sorted(path for pattern in patterns for path in self.folder.glob(pattern) if path.exists())
        return paths[number % len(paths)] if paths else None

    def pick_text(self, number):
        return self.pick(number, "*/*.h", "../../installed/*.h", "*.hlsl*", "rows.yaml", "wave.*", "*/level.sh")

    def pick_loose_header(self, number):
        return self.pick(number, "src/*.[hH]", "one/*.[hH]", "two/*.[hH]")

    @rule(include=one_of('"g.h"', "<g.h>", '"../sdk/g.h"', '"G.h"', '"..\\SDK\\g.h"', '"{}/installed/g.h"'),
          number=digits, register=one_of("u0", "cs_5_0, u0"), how=ways)
    def write_sources(self, include, number, register, how):
        """A profile in a register gives a warning."""
        for name, text in files.sources(include.format(self.scratch), number, register).items():
            save(self.folder / name, text, how)

    @rule(folder=folders, name=one_of("g", "h"), value=one_of("1", "2", "3", "A", "V", "__LINE__"),
          head=one_of("", "#pragma once\n", "\n", "#pragma once\n\n", "#pragma pack_matrix(odd)\n"),
          include=one_of("", '#include "g.h"', "#include <g.h>"), how=ways)
    def write_header(self, folder, name, value, head, include, how):
        save(self.folder / folder / f"{name}.h", files.header(name, value, head, include), how)

    @rule(folder=folders)
    def add_or_remove_optional_header(self, folder):
        path = self.folder / folder / "optional.h"
        path.unlink() if path.exists() else save(path, "")

    @rule(pick=picks, digit=digits, how=ways)
    def change_digit(self, pick, digit, how):
        path = self.pick_text(pick)
        save(path, with_digit(path.read_bytes(), digit), how)

    @rule(pattern=one_of("*/*.h", "src/s.*"), words=one_of(b"plain", "Größe".encode(), "Größe".encode("cp1252")),
          how=ways)
    def add_comment(self, pattern, words, how):
        """Moves the lines that warnings name."""
        for path in sorted(self.folder.glob(pattern)):
            if path.exists():
                save(path, b"// %s\n%s" % (words, path.read_bytes()), how)

    @rule(pick=picks)
    def delete_file(self, pick):
        if path := self.pick(pick, "src/*.[hH]", "one/*.[hH]", "two/*.[hH]", "materials/**/i*.yaml"):
            path.unlink()

    @rule(name=one_of("one", "two", "materials/more"))
    def delete_folder(self, name):
        shutil.rmtree(self.folder / name, ignore_errors=True)

    @rule(pick=picks, folder=one_of("src", "one", "two", "empty7"), case=one_of("lower", "upper"))
    def move_header(self, pick, folder, case):
        if path := self.pick_loose_header(pick):
            (self.folder / folder).mkdir(exist_ok=True)
            path.rename(self.folder / folder / getattr(path.name, case)())

    @rule(pick=picks, folder=one_of("src", "one", "two"))
    def link_header(self, pick, folder):
        target = self.pick(pick, *(f"{name}/*.h" for name in files.FOLDERS))
        path = self.folder / folder / target.name
        if path != target and not target.is_symlink():
            path.parent.mkdir(exist_ok=True)
            path.unlink(missing_ok=True)
            path.symlink_to(os.path.relpath(target, path.parent))

    @rule(pick=picks)
    def replace_header_by_copy(self, pick):
        if path := self.pick_loose_header(pick):
            save(path, path.read_bytes(), "anew")

    @rule()
    def turn_linked_folder(self):
        link = self.folder / "sdk"
        other = "sdk2" if os.readlink(link) == "sdk1" else "sdk1"
        link.unlink()
        link.symlink_to(other)

    @rule(setting=settings_of({**files.PROJECT_KEYS, **files.SHADER_KEYS}), how=ways)
    def set_key(self, setting, how):
        self.configure(how, **dict([setting]))

    @precondition(lambda self: self.keys["compiler"] != "script")
    @rule(setting=settings_of(files.SPIRV_KEYS), how=ways)
    def set_compiler_option(self, setting, how):
        """Leaves the preprocessed text as it is."""
        self.configure(how, **dict([setting]))

    @rule(compiler=st.sampled_from(QUICK_COMPILERS * 2 + SLOW_COMPILERS))
    def change_compiler(self, compiler):
        self.slow_builds_left = 4
        self.configure(compiler=compiler)

    @precondition(lambda self: self.keys["compiler"] == "wrapper")
    @rule(version=digits, how=ways)
    def upgrade_behind_wrapper(self, version, how):
        save(self.scratch / "installed/glslc.sh", files.compiler_release(version), how)

    @rule(flags=st.sampled_from(FLAGS))
    def change_flags(self, flags):
        self.flags = flags

    @with_materials
    @rule(tint=digits, colour=st.sampled_from(files.COLOURS), how=ways)
    def write_material(self, tint, colour, how):
        save(self.folder / "materials/root.material.yaml", files.material(tint, colour), how)

    @with_materials
    @rule(name=instances, wet=st.booleans(), tint=digits, how=ways)
    def write_instance(self, name, wet, tint, how):
        save(self.folder / name, json.dumps({"parent": "materials/root", "set": {"wet": wet, "tint": tint}}), how)

    @with_materials
    @rule(pick=picks, name=instances)
    def rename_instance(self, pick, name):
        if path := self.pick(pick, "materials/**/i*.yaml"):
            os.renames(path, self.folder / name)

    @rule(pick=picks)
    def make_mistake(self, pick):
        path = self.pick(pick, "src/*.hlsl", "*.hlsl*", "*.function.yaml", "rows.yaml")
        save(path, path.read_bytes() + b"\n#error\n]")

    @precondition(lambda self: self.history)
    @rule(age=picks)
    def revert(self, age):
        state, self.keys = self.history[-1 - age % len(self.history)]
        check_out(self.folder, state)

    @rule(pick=picks, digit=digits, is_undone=st.booleans())
    def save_during_next_build(self, pick, digit, is_undone):
        self.saved_meanwhile = pick, digit, is_undone

    @rule(pick=picks, is_deleted=st.booleans())
    def damage_output(self, pick, is_deleted):
        path = self.pick(pick, "build/*/shaders/[!.]*.*", "build/*/files/*/[!.]*.*", "build/*/headers/*/[!.]*.*")
        if path:
            path.unlink() if is_deleted else save(path, path.read_bytes()[:-len(DAMAGE)] + DAMAGE)

    @rule(cache=one_of("mine/cache", "team"), every=one_of(1, 2, 5), is_deleted=st.booleans())
    def damage_cache(self, cache, every, is_deleted):
        for path in sorted(path for path in (self.scratch / cache).rglob("?" * 20 + "*") if path.is_file())[::every]:
            path.unlink() if is_deleted else save(path, path.read_bytes()[:-1], "anew")

    @rule()
    def let_teammate_build_first(self):
        self.teammate_is_first = True

    @rule(count=st.integers(2, 3))
    def gather_edits(self, count):
        self.edits_before_build = count

    def compare(self, built, clean, who):
        (summary, made), (clean_summary, clean_made) = built, clean
        for key in COMPARED:
            given, wanted = summary[key], clean_summary[key]
            assert given == wanted, f"{who} differs in {key}: {given}, not {wanted}"
        differing = sorted({name for name, _ in made.items() ^ clean_made.items()})
        assert not summary["ok"] or not differing, f"{who} differs in {differing}"

    def build(self):
        return self.run.build(self.folder, self.flags, *self.sharing)

    def build_while_saving(self, pick, digit, is_undone):
        """It must give what the files held when it began, and leave nothing wrong for the next."""
        path = self.pick_text(pick).resolve()
        # Both the file's users and the shader that saves it have to be compiled.
        before = with_digit(path.read_bytes(), digit)
        save(path, before)
        save(self.folder / "saver.txt", str(len(self.history)))
        self.configure(has_saver=True)
        clean = self.run.build_clean(snapshot(self.folder), self.flags)
        save(self.scratch / "waiting" / path.relative_to(self.scratch), with_digit(before, digit % 4 + 1))
        built = self.build()
        # A compiler's own files are checked instead of frozen, and the build then stops.
        if path.name != "level.sh" or not any("was replaced" in said["message"] for said in built[0]["diagnostics"]):
            self.compare(built, clean, "a build during a save")
        self.run.outcomes["saves during a build"] += path.read_bytes() != before
        shutil.rmtree(self.scratch / "waiting", ignore_errors=True)
        if is_undone:
            save(path, before)

    def check(self):
        if self.saved_meanwhile:
            self.build_while_saving(*self.saved_meanwhile)
        state = snapshot(self.folder)
        clean = self.run.build_clean(state, self.flags)
        if self.teammate_is_first:
            check_out(self.scratch / "theirs/work", state)
            self.compare(self.run.build(self.scratch / "theirs/work", self.flags, *self.sharing), clean, "a teammate")
        libraries = None if clean[0]["ok"] else files_in(self.folder / "build")
        built = self.build()
        self.compare(built, clean, "an incremental build")
        assert libraries is None or files_in(self.folder / "build") == libraries, "a failed build changed its outputs"
        summary = built[0]
        self.run.outcomes.update(["steps", f"steps with {self.keys['compiler']}", (
            "failed" if not summary["ok"] else "up to date" if summary["up_to_date"] else
            "compiled" if summary["compiled"] else "from the team" if summary["shared_hits"] else "cached")])
        return summary["ok"]

    @invariant()
    def builds_as_a_clean_checkout_does(self):
        if self.edits_before_build:
            self.edits_before_build -= 1
            return
        if self.check():
            self.history.append((snapshot(self.folder), self.keys))
        else:
            self.revert(age=0)
        self.slow_builds_left -= 1
        if self.keys["compiler"] in SLOW_COMPILERS and self.slow_builds_left <= 0:
            self.configure(compiler="embedded")
        if self.keys["has_saver"]:
            self.configure(has_saver=False)
        self.saved_meanwhile = self.teammate_is_first = False


def run_sequences(run, first_seed, sequences, machine=Edits, length=100):
    """A failure prints the shortest sequence that Hypothesis can find for it."""
    run_state_machine_as_test(seed(first_seed)(lambda: machine(run)),
                              settings=settings(examples(sequences), derandomize=False, stateful_step_count=length))


def main(steps, first_seed):
    run = Run(Path(tempfile.mkdtemp(prefix="kiln-edits-")).resolve())
    print(f"Working in {run.scratch}, which stays if a step fails")
    while run.outcomes["steps"] < steps:
        run_sequences(run, first_seed, 30)
        print(f"After seed {first_seed}:", dict(sorted(run.outcomes.items())), flush=True)
        first_seed += 1
    shutil.rmtree(run.scratch)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1)
