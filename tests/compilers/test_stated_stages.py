"""The stage and the entry point that a source states."""

import random

import pytest

from harness import kiln_json, run

CLEAR = "[numthreads(1, 1, 1)] void Clear() {}\n"
PIXEL = "float4 %s() : SV_Target { return 1; }\n"
EITHER = "#version 450\n#if %s\n#pragma shader_stage(fragment)\n#else\n#pragma shader_stage(vertex)\n#endif\n"
MAYBE_PIXEL = "#version 450\n#ifdef FS\n#pragma shader_stage(fragment)\n#endif\nvoid main() {}\n"


def with_source(project, name, text, keys=""):
    return project.write({name: text, "kiln.yaml": f"shaders: [{{ name: s, source: {name}, {keys} }}]"})


@pytest.mark.parametrize(
    "name, text, keys, stage, entry",
    [
        ("s.hlsl", CLEAR, "", "compute", "Clear"),
        ("s_ps.hlsl", CLEAR + PIXEL % "main", "", "pixel", "main"),
        ("s.hlsl", "[numthreads(1, 1, 1)] void ENTRY() {}", "defines: { ENTRY: Go }", "compute", "Go"),
        ("s.hlsl", '#define HINT(x)\n[numthreads(1, 1, 1)] HINT("a") void Go() {}', "", "compute", "Go"),
        ("s.hlsl", f"#if 0\n{CLEAR}#endif\n[numthreads(1, 1, 1)] void Go() {{}}", "", "compute", "Go"),
        ("s.vert", MAYBE_PIXEL, "defines: [FS]", "pixel", "main"),
        ("s.vert", MAYBE_PIXEL, "", "vertex", "main"),
    ],
)
def test_what_is_taken(project, name, text, keys, stage, entry):
    with_source(project, name, text, keys).build()
    shader = kiln_json("get", project.library, "s")
    assert (shader["stage"], shader["entry"]) == (stage, entry)


@pytest.mark.parametrize(
    "name, text, keys, words",
    [
        ("s_ps.hlsl", CLEAR + PIXEL % "Shade", "", "main"),
        ("s.hlsl", CLEAR + PIXEL % "Shade", "", "set `stage`"),
        ("s.vert", MAYBE_PIXEL, "axes: { FS: flag }", "only under an #if"),
    ],
)
def test_what_is_in_doubt_is_not_guessed(project, name, text, keys, words):
    assert words in with_source(project, name, text, keys).fail()


def test_conditions_are_decided_as_the_c_preprocessor_does(project):
    rng = random.Random(1)

    def condition(depth):
        if not depth:
            return rng.choice(["A", "B", "C", "0", "defined(A)", "defined C", "A == 2", "B != 0", "C == 0", "!B"])
        return rng.choice(["!(%s) || %s", "(%s) && %s", "%s && %s", "%s || %s"]) % (
            condition(depth - 1),
            condition(depth - 1),
        )

    texts = {f"s{i}": EITHER % condition(i % 4) for i in range(40)}
    shaders = ", ".join(f"{{ source: {name} }}" for name in texts)
    project.write({**texts, "kiln.yaml": f"defaults: {{ defines: [A=2, B=0] }}\nshaders: [{shaders}]"})
    entries = kiln_json("explain", project.folder, "--commands")["entries"]
    assert len(entries) == len(texts)
    for entry in entries:
        text = run("cpp", "-DA=2", "-DB=0", input=texts[entry["name"]].replace("#version", "")).stdout
        assert ("-fshader-stage=frag" in entry["command"]) == ("fragment" in text), texts[entry["name"]]
