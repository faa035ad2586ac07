"""Each level of saving works, and none changes the output."""

import json

import pytest

from harness import compute


def shader(project, text, axes, source="s.comp", **keys):
    return project.write(
        {source: text, "kiln.yaml": json.dumps({"shaders": [{"name": "s", "source": source, "axes": axes, **keys}]})}
    )


def test_each_level_saves_what_it_should(project):
    text = compute(
        "#if TOKENS > 5\nbroken\n#endif\ndata[0] = REAL;\nfloat dead = SAME;", "float uncalled() { return MODULE; }"
    )
    axes = {name: [1, 2] for name in ("UNUSED", "TOKENS", "MODULE", "SAME", "REAL")}
    counts = shader(project, text + "// UNUSED\n", axes).build("--check")
    assert [
        counts[key] for key in ("permutations", "jobs", "compiled", "optimizer_skipped", "optimized", "shaders")
    ] == [32, 16, 8, 4, 4, 2]
    assert project.build("--cache", "other")["compiled"] == 8
    summary = project.kiln("build", "--cache", "third").stdout
    assert all(words in summary for words in ("16 saved by axes", "8 saved by equal pre", "4 saved by equal unopt"))


@pytest.mark.parametrize(
    "head, body, keys",
    [
        ("#define CAT(a, b) a##b", "data[0] = CAT(USE_, FOG);", {}),
        ("#define CAT(a, b) a##b\n#define X(a, b) CAT(a, b)", "data[0] = X(X(US, E_F), OG);", {}),
        ("", "data[0] = USE_\\\nFOG;", {}),
        ("", "data[0] = ALIAS;", {"defines": {"ALIAS": "USE_FOG"}}),
        ("", "data[0] = F(1);", {"defines": {"F(x)": "(x + USE_FOG)"}}),
        ("", "data[0] = ALIAS;", {"args": ["-DALIAS=USE_FOG"]}),
        ("", "data[0] = 1 /* // */ + USE_FOG;", {}),
        (
            "",
            "#ifdef GL_COMPUTE_SHADER\ndata[0] = USE_FOG;\n"
            "#elif !defined(GL_VERTEX_SHADER)\ndata[1] = USE_FOG;\n#endif",
            {},
        ),
        ("", "#if USE_FOG == 1\ndata[0] = __LINE__;\n#else\ndata[0] = __LINE__;\n#endif", {}),
        ("", "#if USE_FOG == 1\ndata[0] = 1;\n#else\ndata[0] = 1;\n#endif", {"debug": True}),
    ],
)
def test_a_hidden_use_of_an_axis_is_never_folded_away(project, head, body, keys):
    assert shader(project, compute(body, head), {"USE_FOG": [1, 2]}, **keys).build("--check")["shaders"] == 2


def test_hlsl_that_preprocesses_alike_and_compiles_differently(project):
    text = "float4 main() : SV_Target {\n#if A\nreturn '1';\n#else\nreturn 1;\n#endif\n}\n"
    assert shader(project, text, {"A": [0, 1]}, "s.ps.hlsl").build("--check")["shaders"] == 2


def test_a_pragma_whose_words_run_together(project):
    text = "#version 450\n#pragma STDGL%sinvariant(all)\nvoid main() { gl_Position = vec4(1); }\n"
    shader(project, text % "", {}, "s.vert").build()
    shader(project, text % " ", {}, "s.vert").build("--check")
    assert "Invariant" in project.disassemble("s")


def test_a_pragma_for_another_compiler_costs_no_saving(project):
    text = compute("#if A > 5\n#endif", "#pragma warning(disable : 3571)")
    assert shader(project, text, {"A": [1, 2]}).build("--check")["compiled"] == 1


def test_the_number_of_a_source_string(project):
    for number in (5, 6):
        shader(project, compute(f'#line 1 {number}\n#line 1 "x"\ndata[0] = __FILE__;'), {}).build("--check")


def test_debug_info_is_the_same_with_and_without_unused_axes(project):
    counts = shader(project, compute("data[0] = 1;"), {"UNUSED": [1, 2]}, debug=True).build("--check")
    assert counts["checked"] == 2


def test_equal_tokens_keep_their_own_warnings_lines(project):
    warning = "#extension GL_KILN_none : warn\n"
    shader(project, compute("", f"#if A\n{warning}#else\n{warning}#endif"), {"A": [0, 1]})
    diagnostics = project.build("--check")["diagnostics"]
    assert [(d["line"], note["message"][-3:]) for d, note in zip(diagnostics[::2], diagnostics[1::2])] == [
        (5, "A=0"),
        (3, "A=1"),
    ]


def test_a_comment_costs_no_compile_and_a_revert_costs_nothing(project):
    text = compute("data[0] = A;")
    shader(project, text, {"A": [1, 2]}).build()
    counts = project.write({"s.comp": text.replace("\n", " // note\n\n")}).build()
    assert (counts["preprocessed"], counts["compiled"]) == (2, 0)
    counts = project.write({"s.comp": text}).build()
    assert (counts["cached"], counts["preprocessed"], counts["up_to_date"]) == (2, 0, False)
    assert project.build()["up_to_date"]
