"""Writes a release's stored files and answers from its `project`: python3 tests/release/pin.py FOLDER. Run it once."""

import hashlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import BUILD, kiln, kiln_json, run  # noqa: E402
from interface import shown_facts  # noqa: E402

PIXEL = ["factory=static", "pass=base", "stage=pixel"]
# Whatever these print must be printed by every later version, which may add to it.
QUESTIONS = [
    ["ls", "library"],
    ["ls", "library", "--patch", "update.patch"],
    ["verify", "library"],
    ["verify", "release-library"],
    ["get", "library", "scale", "FACTOR=2"],
    ["get", "library", "materials/rock_mossy", *PIXEL],
    ["recording", "ls", "pipelines.rec"],
]
SHADERS = [["scale", "FACTOR=4", "CLAMP=1"], ["materials/rock", *PIXEL], ["materials/glass", *PIXEL]]


def code_digests(folder, library, *options):
    with tempfile.TemporaryDirectory() as scratch:
        for shader in SHADERS:
            kiln("get", library, *shader, *options, "-o", f"{scratch}/code", cwd=folder)
            yield hashlib.sha256(Path(scratch, "code").read_bytes()).hexdigest()


def pin(folder, scratch):
    def build(project, output, *options):
        return kiln_json("build", project, "-o", output, "--cache", scratch / "cache", *options)

    counts = build(folder / "project", folder / "library")
    build(folder / "project", folder / "release-library", "--release")
    edited = shutil.copytree(folder / "project", scratch / "edited")
    for name, old, new in ("include/limit.glsl", "100", "200"), ("materials/rock.material.yaml", "0.8", "0.7"):
        (edited / name).write_text((edited / name).read_text().replace(old, new))
    build(edited, scratch / "new")
    kiln("patch", folder / "library", scratch / "new", "-o", folder / "update.patch")
    for materials in ["materials/rock"], ["materials/rock", "materials/rock_mossy", "materials/glass"]:
        run(BUILD / "example_live", folder / "library", 3, *materials, cwd=scratch)
    shutil.copy(scratch / "pipelines.rec", folder)
    answers = {
        "commands": [{"arguments": words, "answer": kiln_json(*words, cwd=folder)} for words in QUESTIONS],
        "code": list(code_digests(folder, "library")),
        "patched_code": list(code_digests(folder, scratch / "new")),
        "patched_identity": kiln_json("ls", scratch / "new")["identity"],
        "build_fields": list(counts),
    }
    (folder / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")
    (folder / "interface.txt").write_text("".join(f"{fact}\n" for fact in shown_facts()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        pin(Path(sys.argv[1]).resolve(), Path(temporary))
