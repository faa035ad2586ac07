"""Project and material files as people really save them give the same library, or a message that names the cause."""
import json

import pytest

from harness import files_in

FILES = {
    "kiln.yaml": """import: [pöst]
chunks: { count: 2 }
materials: ['materials\\*.material.yaml']
shader_maps:
  passes: { base: false, depth: false, shadow: false, own: pass.yaml }
""",
    "pöst/kiln.yaml": """# Über
shaders:
  - name: 岩
    source: s.cs.hlsl
    variants: rows.json
    optimize: size
    where: ["A == True"]
""",
    "pöst/rows.json": json.dumps([{"A": 1}, {"A": 0}], indent="\t"),
    "pöst/s.cs.hlsl": '#include "inc/h.h"\nRWBuffer<float> data;\n[numthreads(1, 1, 1)] void main() { data[0] = H; }\n',
    "pöst/inc/h.h": "#define H A\n",
    "pass.yaml": "mesh: false\nstages:\n  pixel:\n    source: p.hlsl\n    uses: { metallic: true }\n",
    "p.hlsl": '#include "kiln/noise.hlsli"\n'
              "float main(Varyings v) : SV_Target { return OWN * evaluate_material(unpack_varyings(v)).metallic; }\n",
    "kiln/noise.hlsli": "#define OWN 3\n",
    "materials/é.material.yaml": """blend: masked
parameters:
  wet: { type: switch, default: true }
functions: { twice: twice }
outputs:
  metallic: twice(ripple) * wet
nodes:
  ripple:
    type: float
    inputs: { x: uv0.x }
    hlsl: |
      float y = x + 1;
      return y;
""",
    "materials/dry.material.yaml": "parent: materials/é\nset: { wet: false }\n",
    "twice.function.yaml": "inputs: { x: float }\noutput: x * 2\n",
}
ROOT = "materials/é.material.yaml"


def other_case(text):
    for word in ": masked", ": size", ": switch", "default: true", "wet: false":
        head, value = word.split(" ")
        text = text.replace(word, f"{head} {value.title()}")
    return text.replace("s.cs.hlsl", "S.cs.hlsl").replace("inc/h.h", "Inc\\H.h").encode()


WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "other case": other_case,
}


def save(project, encode=str.encode, files=FILES):
    return project.write({name: encode(text) for name, text in files.items()})


def test_each_way_of_saving_gives_the_same_library_and_the_same_places(project):
    assert save(project).build()["warnings"] == 0
    plain = files_in(project.library)
    mistakes = [{ROOT: FILES[ROOT].replace(*change)} for change in (("* wet", "* moist"), ("masked", "masked: 1"))]
    messages = [save(project, files=mistake).fail() for mistake in mistakes]
    assert messages[0].startswith(f"{ROOT}:6:29: ") and "at ':' in: blend: masked: 1" in messages[1]
    for way, encode in WAYS.items():
        assert save(project, encode).build()["warnings"] == 0 and files_in(project.library) == plain, way
        assert [save(project, encode, each).fail().replace("Masked", "masked") for each in mistakes] == messages, way


@pytest.mark.parametrize("name, old, new, words", [
    (ROOT, "  wet:", "\twet:", "at a tab in: \\twet:"),
    ("pöst/kiln.yaml", "- name", "-\tname", "at a tab in: -\\tname: 岩"),
    (ROOT, "blend: ", "blend:\xa0", "blend:U+00A0masked"),
    (ROOT, "  wet:", "\xa0\xa0wet:", "U+00A0"),
    (ROOT, "twice(ripple) * wet", '"wet *\xa02"', "U+00A0"),
    ("pöst/kiln.yaml", "A == True", "A ==\xa0True", "U+00A0"),
    ("pöst/kiln.yaml", "岩", "rock\u200b", "U+200B"),
    ("pöst/kiln.yaml", "岩", "“rock”", "U+201C"),
    ("pöst/kiln.yaml", "岩", json.dumps("😀"), 'in: - name: "\\ud83d'),
    (ROOT, "blend", "```yaml\nblend", "at '`' in: ```yaml"),
    (ROOT, "blend: masked", "<<<<<<< HEAD\nblend: masked\n=======\n>>>>>>> theirs", "<<<<<<< HEAD"),
    (ROOT, "blend", "Blend", "did you mean 'blend'"),
    (ROOT, "twice: twice", "twice: Twice", "did you mean 'twice.function.yaml'"),
    ("kiln.yaml", "pass.yaml", "PASS.yaml", "did you mean 'pass.yaml'"),
    ("pöst/rows.json", "[", "// Rows.\n[\n", "if line 1 is a comment, start it with #"),
    ("pöst/kiln.yaml", "rows.json", "Rows.JSON", "did you mean 'pöst/rows.json'"),
])
def test_what_cannot_be_read_is_named(project, name, old, new, words):
    error = save(project, files={**FILES, name: FILES[name].replace(old, new)}).fail()
    assert error.startswith(f"{name}:") and words in error.splitlines()[0], error


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-32"])
def test_another_encoding_is_named(project, encoding):
    error = save(project).write({"kiln.yaml": FILES["kiln.yaml"].encode(encoding)}).fail()
    assert error.startswith("kiln.yaml:1:") and "save the file as UTF-8" in error


@pytest.mark.parametrize("name", ["Kiln.yaml", "kiln.yml"])
def test_a_project_file_by_nearly_its_name_is_named(project, name):
    assert name in project.write({name: "shaders: []"}).fail()


@pytest.mark.parametrize("name", ["b.Material.yaml", "b.material.yml"])
def test_a_material_that_a_pattern_nearly_matches_is_not_left_out_in_silence(project, name):
    assert f"'materials/{name}' is left out" in save(project).write({f"materials/{name}": "{}"}).kiln("explain").stderr


@pytest.mark.parametrize("encoding, words", [("cp1252", "Größe"), ("gbk", "阴影"), ("shift_jis", "表示 表")])
def test_comments_in_a_code_page_are_passed_over(project, encoding, words):
    save(project).build()
    plain = files_in(project.library)
    for name in [name for name in FILES if name.endswith(".yaml")] + ["kiln.layout"]:
        path = project.folder / name
        path.write_bytes(f"# {words}\n".encode(encoding) + path.read_bytes())
    assert project.build("--locked")["warnings"] == 0 and files_in(project.library) == plain


def test_a_layout_file_is_read_as_any_other(project):
    save(project).build()
    plain, layout = files_in(project.library), project.folder / "kiln.layout"
    text = layout.read_text()
    for way, encode in WAYS.items():
        layout.write_bytes(encode(text))
        assert project.build("--locked") and files_in(project.library) == plain, way
    layout.write_bytes(text.encode("cp1252", "replace"))
    assert "the byte 0xE9 is not UTF-8; save the file as UTF-8. The line is: materials/\\xE9" in project.fail()


def test_a_config_that_a_project_cannot_hold_is_refused_at_its_line(project):
    project.write({"a.cfg": b"a.hlsl -T ps -D A=1 -D A=2\n", "b.cfg": "\n\né.hlsl -T ps\n".encode("cp1252")})
    assert project.kiln("init", "--from", "b.cfg", status=1).stderr.startswith("b.cfg:3:1: error: the byte 0xE9")
    project.kiln("init", "--from", "a.cfg")
    assert "A: [2]" in (project.folder / "kiln.yaml").read_text()
