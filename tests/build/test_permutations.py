"""What a project file can say, and the permutations that come of it."""

import itertools
import json
import random
import subprocess

import pytest

from harness import compute, kiln, kiln_json, run

EXACT = "chunks: { exact: true }\n"


def flags(count):
    return {f"A{i}": "flag" for i in range(count)}


def one_shader(project, body="data[0] = 1;", **keys):
    return project.write(
        {"kiln.yaml": json.dumps({"shaders": [{"name": "s", "source": "s.comp", **keys}]}), "s.comp": compute(body)}
    )


def test_the_starter_project_builds_and_answers(tmp_path):
    kiln("init", "game")
    counts = kiln_json("build", "game", "--check")
    assert [counts[key] for key in ("permutations", "compiled", "shaders", "failed", "checked")] == [10, 10, 10, 0, 10]
    assert (counts["remote"], counts["shader_maps"]) == (0, 0)
    kiln("get", "game/build/shaders", "blur", "HDR=1", "RADIUS=4", "-o", "blur.spv")
    run("spirv-val", "--target-env", "vulkan1.2", "blur.spv")
    assert "already exists" in kiln("init", "game", status=1).stderr


def test_look_ups_take_any_order_and_fill_in_defaults(project):
    one_shader(
        project, "data[0] = A * 100 + B;\n#ifdef F\ndata[1] = F;\n#endif", axes={"A": [3, 4], "B": [5, 6], "F": "flag"}
    )
    project.build()
    assert "%float_305" in project.disassemble("s")
    assert "%float_405" in project.disassemble("s", "A=4")
    assert project.get("s", "B=6", "A=4") == project.get("s", "A=4", "F=0", "B=6")
    assert "%float_1 " in project.disassemble("s", "F=1") and "%float_1 " not in project.disassemble("s")


@pytest.mark.parametrize(
    "query, words",
    [
        (["blurr"], ["blurr", "did you mean 'blur'"]),
        (["blur", "RADIUS=3"], ["no value '3'", "1, 2, 4"]),
        (["blur", "RADUIS=1"], ["no axis 'RADUIS'", "'RADIUS'"]),
        (["blur", "RADIUS=4"], ["RADIUS=4 HDR=0", "RADIUS < 4 || HDR"]),
        (["blur", "--target", "metal"], ["metal", "vulkan"]),
    ],
)
def test_a_failed_look_up_says_why(project, query, words):
    project.kiln("init")
    project.build()
    error = kiln("get", project.library, *query, "-o", "out.spv", status=1).stderr
    assert all(word in error for word in words), error


@pytest.mark.parametrize(
    "rules, count",
    [
        ([f"A{i} == A{i + 1}" for i in range(39)], 2),
        ([f"A{i} == A39" for i in range(39)], 2),
        ([" + ".join(flags(40)) + " <= 1"], 41),
        ([" + ".join(reversed(flags(40))) + " <= 2"], 1 + 40 + 780),
        ([" + ".join(flags(40)) + " >= 39"], 41),
        ([f"A{i} == A{i + 20}" for i in range(20)] + [" + ".join(flags(40)) + " <= 2"], 21),
    ],
)
def test_rules_prune_while_forty_flags_are_walked(project, rules, count):
    assert one_shader(project, axes=flags(40), where=rules).build(timeout=60)["permutations"] == count


def test_a_space_over_the_limit_is_refused_by_its_largest_axes(project):
    error = one_shader(project, axes={**flags(40), "HUGE": list(range(50))}).fail(timeout=60)
    assert "kiln.yaml:1:" in error and "16777216" in error and "largest axes: HUGE (50 values)" in error


def test_a_million_permutations_fold_into_the_jobs_that_differ(project):
    counts = one_shader(project, "#ifdef A7\ndata[0] = 1;\n#endif", axes=flags(20)).build()
    assert (counts["permutations"], counts["jobs"], counts["shaders"]) == (1 << 20, 2, 2)
    assert project.get("s", "A7=1", "A19=1") == project.get("s", "A7=1") != project.get("s", "A19=1")


def random_expression(rng, depth):
    if not depth:
        return rng.choice(["A", "B", "C", "D", str(rng.randint(0, 3))])
    left, right = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    operator = rng.choice("+ - * < <= > >= == != && || & | ^ / % ? ! ~".split())
    if operator == "?":
        return f"({left} ? {right} : {random_expression(rng, 0)})"
    if operator in "/%":
        return f"({left}) {operator} {rng.choice([2, 3, -2])}"
    return (
        f"{operator}({left})"
        if operator in "!~"
        else rng.choice(["({} {} {})", "{} {} {}"]).format(left, operator, right)
    )


def test_rules_mean_what_they_mean_to_a_c_preprocessor(project):
    rng = random.Random(3)
    axes = {"A": [0, 1], "B": [-2, 0, 3], "C": [1, 2, 5], "D": [0, 7]}
    rules = [random_expression(rng, 4) for _ in range(150)]
    project.write(
        {
            "s.comp": compute(),
            "kiln.yaml": json.dumps(
                {
                    "shaders": [
                        {"name": f"r{i}", "source": "s.comp", "axes": axes, "where": rule}
                        for i, rule in enumerate(rules)
                    ]
                }
            ),
        }
    )
    text = ""
    for values in itertools.product(*axes.values()):
        text += "".join(f"#undef {name}\n#define {name} ({value})\n" for name, value in zip(axes, values))
        text += "".join(f"#if {rule}\nr{i} {' '.join(map(str, values))}\n#endif\n" for i, rule in enumerate(rules))
    expected = set(run("cc", "-E", "-P", "-w", "-", input=text).stdout.split("\n")) - {""}
    entries = kiln_json("explain", project.folder, "--commands")["entries"]
    assert 500 < len(expected) < 5000
    assert {" ".join([entry["name"], *entry["values"].values()]) for entry in entries} == expected


def test_several_rules_prune_together_and_a_look_up_names_one_that_is_broken(project):
    rng = random.Random(4)
    axes = {name: [0, 1, 2] for name in "ABCDE"}
    for _ in range(6):
        rules = [
            "{} {} {}".format(rng.choice("ABCD"), rng.choice(["!=", "<=", ">="]), rng.choice("DE")) for _ in range(4)
        ]
        one_shader(project, axes=axes, where=rules).build()
        kept = {
            tuple(map(int, e["values"].values())) for e in kiln_json("explain", project.folder, "--commands")["entries"]
        }
        every = list(itertools.product(*axes.values()))
        assert kept == {values for values in every if all(eval(rule, dict(zip(axes, values))) for rule in rules)}
        for values in rng.sample(sorted(set(every) - kept), 5):
            query = [f"{name}={value}" for name, value in zip(axes, values)]
            named = kiln("get", project.library, "s", *query, "-o", "x", status=1).stderr.split("rule: ")[1]
            assert not eval(named, dict(zip(axes, values)))


def test_variants_when_substitution_settings_defaults_and_imports(project):
    project.write(
        {
            "kiln.yaml": """
            import: [post/kiln.yaml]
            settings: { fp16: true }
            defaults: { include: [common] }
            shaders:
              - name: matmul
                source: mul_{KIND}.comp
                defines: { "DATA_{TYPE:upper}": 1 }
                variants:
                  - { KIND: vec, TYPE: f16 }
                  - { KIND: mat, TYPE: bf16, EXTRA: 7 }
                axes: { ALIGNED: [0, 1] }
                when:
                  - { if: "TYPE == 'bf16'", optimize: none }
                  - { if: "target == 'vulkan' && fp16", defines: { HALF: 1 } }
            """,
            "common/scale.h": "#ifdef HALF\n#define SCALE 16\n#else\n#define SCALE 32\n#endif\n",
            "mul_vec.comp": compute("data[ALIGNED] = SCALE * DATA_F16;", '#include "scale.h"'),
            "mul_mat.comp": compute("data[ALIGNED] = EXTRA * DATA_BF16;"),
            "post/kiln.yaml": "shaders: [{ name: tone, source: tone.comp, variants: rows.yaml }]",
            "post/rows.yaml": "- { N: 2 }\n- { N: 3 }\n",
            "post/tone.comp": compute("data[N] = SCALE;", '#include "scale.h"'),
        }
    )
    assert project.build("--check")["permutations"] == 6
    assert "%float_16" in project.disassemble("matmul") and "OpName" not in project.disassemble("matmul")
    assert "OpName" in project.disassemble("matmul", "KIND=mat", "TYPE=bf16", "EXTRA=7", "ALIGNED=1")
    assert "variants" in kiln("get", project.library, "matmul", "KIND=mat", "-o", "x", status=1).stderr
    assert "%float_32" in project.disassemble("tone", "N=3")
    project.build("--set", "fp16=false")
    assert "%float_32" in project.disassemble("matmul")


def test_targets_share_a_library_and_can_be_selected(project):
    project.write(
        {
            "s.comp": compute("data[0] = N;"),
            "kiln.yaml": """
        targets:
          old: { env: vulkan1.0, defines: { N: 5 } }
          new: { env: vulkan1.3, defines: { N: 6 } }
          gl: { env: opengl, defines: { N: 7 } }
        shaders:
          - { name: a, source: s.comp }
          - { name: b, source: s.comp, where: "target != 'gl'" }
        """,
        }
    )
    assert project.build("--check")["permutations"] == 5
    assert "Version: 1.0" in project.disassemble("a", "--target", "old")
    assert "Version: 1.6" in project.disassemble("a", "--target", "new")
    run("spirv-val", "--target-env", "opengl4.5", "-", input=project.get("a", "--target", "gl"), text=False)
    assert "target" in kiln("get", project.library, "a", "-o", "x", status=1).stderr
    assert project.build("--target", "new", "--only", "b*")["permutations"] == 1
    assert "did you mean 'new'" in project.fail("--target", "nwe")


RAYS = "#extension GL_EXT_ray_tracing : require\n"
MESH = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 1) in;\n"
STAGES = {
    "vert": ("Vertex", ""),
    "frag": ("Fragment", ""),
    "comp": ("GLCompute", ""),
    "tesc": ("TessellationControl", "layout(vertices = 3) out;"),
    "tese": ("TessellationEvaluation", "layout(triangles) in;"),
    "geom": ("Geometry", "layout(points) in; layout(points, max_vertices = 1) out;"),
    "task": ("Task", MESH),
    "mesh": ("Mesh", MESH + "layout(points, max_vertices = 1, max_primitives = 1) out;"),
    "rgen": ("RayGeneration", RAYS),
    "rint": ("Intersection", RAYS),
    "rahit": ("AnyHit", RAYS),
    "rchit": ("ClosestHit", RAYS),
    "rmiss": ("Miss", RAYS),
    "rcall": ("Callable", RAYS),
}


def test_every_stage_follows_its_extension(project):
    project.write({f"s.{name}": f"#version 460\n{head}\nvoid main() {{}}\n" for name, (_, head) in STAGES.items()})
    project.write({"kiln.yaml": json.dumps({"shaders": [{"source": f"s.{name}"} for name in STAGES]})})
    project.build("--check")
    for name, (model, _) in STAGES.items():
        assert f"OpEntryPoint {model}" in project.disassemble(f"s.{name}")


HLSL = """
    cbuffer Light : register(b1, space2) { float4 tint; float4x4 unused_matrix; };
    Texture2D albedo : register(t2);
    Texture2D never_sampled : register(t3);
    StructuredBuffer<float4> extra : register(t4);
    SamplerState wrap : register(s3);
    float4 shade(float2 uv : TEXCOORD0) : SV_Target { return albedo.Sample(wrap, uv) * tint + extra[0]; }
    """


def test_hlsl_with_shifts_and_reflection_per_permutation(project):
    project.write(
        {
            "s.hlsl": HLSL,
            "kiln.yaml": """
        shaders:
          - { name: s, source: s.hlsl, stage: pixel, entry: shade, reflect: true, axes: { SHIFT: flag },
              when: [{ if: SHIFT, shifts: { b: 10, t: 20, s: 30 } }] }
        """,
        }
    )
    project.build("--check")
    shader = kiln_json("get", project.library, "s", "SHIFT=1")
    found = {item["name"]: (item["set"], item["binding"]) for item in shader["reflection"]}
    assert (shader["entry"], shader["stage"]) == ("shade", "pixel")
    assert (found["Light"], found["albedo"], found["wrap"]) == ((2, 11), (0, 22), (0, 33))
    assert "tint" in found and "never_sampled" not in found
    assert "Binding 2\n" in project.disassemble("s") and "OpName" not in project.disassemble("s")


def test_a_preamble_gives_a_version_and_keeps_line_numbers(project):
    project.write(
        {
            "s.comp": "void main() {\n  nothing = 1;\n}\n",
            "kiln.yaml": "shaders: [{ source: s.comp, preamble: '#version 450' }]",
        }
    )
    assert project.fail().startswith("s.comp:2:")
    assert project.write({"s.comp": "void main() {}"}).build("--check")["shaders"] == 1


def test_the_command_that_explain_prints_gives_the_same_bytes(project, tmp_path):
    project.write(
        {
            "my dir/s.hlsl": HLSL,
            "p.comp": "layout(binding = 0) buffer B { int n; };\nvoid main() { n = N; }\n",
            "kiln.yaml": EXACT
            + """
shaders:
  - { name: h, source: my dir/s.hlsl, stage: pixel, entry: shade, shifts: { t: 8 },
      defines: { Q: "$(touch hacked) + 1" } }
  - { name: p, source: p.comp, preamble: '#version 450', axes: { N: [1, 2] }, optimize: size }
""",
        }
    )
    project.build()
    for query in (["h"], ["p", "N=2"]):
        command = kiln("explain", project.folder, *query).stdout.split(":\n")[-1]
        subprocess.run(command, shell=True, check=True)
        # The generator's version, in the third word, is that of each program's own copy of the compiler.
        assert (tmp_path / "out.spv").read_bytes()[12:] == project.get(*query)[12:]
    assert not list(tmp_path.rglob("hacked"))
