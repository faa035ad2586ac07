"""Which shaders materials make, and which they share."""
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import ROOT, kiln_json, run
from material_help import LEAN, counts, hlsl, read, write

ROCK = """
    usage: [static, skinned]
    parameters:
      tint: { type: float3, default: [0.5, 0.5, 0.5] }
      albedo: { type: texture2d, wrap: clamp }
      mossy: { type: switch, default: false }
      wet_moss: { type: switch }
      unused: { type: switch }
    nodes:
      stone: sample(albedo, uv0 * 4).rgb * tint
      moss: lerp(stone, float3(0.1, 0.4, 0.1), saturate(world_normal.y)) * static_switch(wet_moss, 0.5, 1)
    outputs:
      base_color: static_switch(mossy, moss, stone)
      roughness: 0.8
"""


def planned(project):
    """Permutations, without compiling."""
    return len(kiln_json("explain", "--commands", cwd=project.folder)["entries"])


def test_the_default_counts(project):
    # Base: 2 x 2 x 2 x 5 for each of four ways to light (two if skinned), in two stages. Depth has 3 and shadow 4.
    write(project, {"rock": ROCK}, where=[])
    assert planned(project) == (160 * 2 + 7) + (80 * 2 + 7)
    # 160 pixel shaders serve both factories. Vertex shaders: base with and without lightmaps, depth, three of shadow.
    assert kiln_json("explain", cwd=project.folder)["entries"][0]["jobs"] == 160 + (2 + 1) + 2 * (1 + 3) + 2


@pytest.mark.parametrize("material, shader_maps, permutations", [
    ("shading: unlit", {}, 2 * 2 + 3 + 4),
    ("{shading: unlit, blend: masked}", {}, 2 * 2 + 4 + 6),
    ("{shading: unlit, blend: translucent}", {}, 2 * 2),
    ("{shading: unlit, usage: [static, instanced, morph]}", {}, 3 * 11),
    ("domain: post_process", {}, 2),
    ("shading: unlit", {"where": "LIGHT != 'point'"}, 11 - 2),
    ("shading: unlit", {"where": "!HDR"}, 11 - 2),
    ("shading: unlit", {"passes": {"shadow": False}}, 11 - 4),
    ("{shading: unlit, usage: [static, morph]}", {"where": "factory != 'morph' || pass == 'base'"}, 11 + 4),
])
def test_rules_leave_exactly_these(project, material, shader_maps, permutations):
    assert planned(write(project, {"m": material}, **{"where": [], **shader_maps})) == permutations


def test_a_pruned_permutation_names_its_rule(project):
    write(project, {"m": "shading: unlit"}, where="LIGHT != 'point'").build()
    for values, reason in [("pass=shadow LIGHT=point", "LIGHT != 'point'"),
                           ("pass=depth stage=pixel", "masked || COLOR"),
                           ("pass=depth LIGHTS=1", "this pass has no axis LIGHTS")]:
        assert reason in project.kiln("get", project.library, "m", *values.split(), "-o", "x", status=1).stderr
        assert reason in project.kiln("explain", "m", *values.split(), status=1).stderr


def test_only_static_parameters_that_are_reached_make_maps(project):
    first = write(project, {"rock": ROCK}).build()
    chain = {f"deep{i}": {"parent": f"deep{i + 1}" if i < 1499 else "red"} for i in range(1500)}
    same = write(project, {"red": "parent: rock\nset: {tint: [1, 0, 0], albedo: red.png}",
                           "idle": "parent: rock\nset: {wet_moss: true, unused: true}", **chain}).build()
    assert counts(same, "shader_maps", "compiled", "permutations") == (1, 0, first["permutations"])
    data = read(project)
    assert data["deep0"] == data["red"] and data["rock"]["values"] == {"tint": [0.5, 0.5, 0.5]}
    assert data["red"]["values"] == {"tint": [1, 0, 0]}
    assert data["red"]["textures"] == {"albedo": {"path": "red.png", "srgb": False, "nearest": False, "wrap": [2, 2]}}
    more = write(project,
                 {"mossy": "parent: red\nset: {mossy: true}", "again": "parent: rock\nset: {mossy: yes}"}).build()
    assert counts(more, "shader_maps", "compiled") == (2, 1)
    assert project.get("mossy", "stage=pixel") == project.get("again", "stage=pixel") != project.get("red",
                                                                                                     "stage=pixel")


def test_outputs_that_the_material_ignores_make_no_maps(project):
    root = "shading: unlit\nparameters: {s: switch}\noutputs: {opacity: s, opacity_mask: s, roughness: s, emissive: 1}"
    assert write(project, {"m": root, "i": "parent: m\nset: {s: true}"}).build()["shader_maps"] == 1


def test_opaque_materials_share_depth_and_shadow_jobs_in_the_plan(project):
    write(project, {"a": ROCK}, where="pass != 'base'").build()
    write(project, {"b": "shading: unlit\ntwo_sided: true\noutputs: {emissive: 'noise(uv1)'}",
                    "moves": "outputs: {world_position_offset: world_normal * time}",
                    "cut": "blend: masked\noutputs: {opacity_mask: uv0.x}"}, where="pass != 'base'")
    uncached = {entry["name"]: entry["uncached"] for entry in kiln_json("explain", cwd=project.folder)["entries"]}
    assert uncached == {"a": 0, "b": 0, "moves": 4, "cut": 9}


def test_a_vertex_shader_gives_only_what_its_pixel_shader_reads(project):
    write(project, {"m": "shading: unlit\noutputs: {emissive: vertex_color.rgb * uv1.x}"}).build()
    for values, count in (((), 2), (("pass=depth",), 0)):
        text = project.disassemble("m", *values)
        outputs = re.findall(r"(%\w+) = OpVariable %\w+ Output", text)
        assert sum(f"OpDecorate {name} Location" in text for name in outputs) == count


def test_code_ignores_names_order_and_dead_nodes(project):
    parameters = {"k": "float", "t": "texture2d", "s": "switch"}
    write(project, {
        "a": {"parameters": parameters, "nodes": {"x": "sample(t, uv0 * k)", "y": "x.r + x.g * 6"},
              "outputs": {"roughness": "y", "base_color": "x.rgb"}},
        "b": {"parameters": dict(reversed(parameters.items())),
              "nodes": {"dead": "noise(uv1)", "sum": "(2 * 3) * texel.gr.x + sample(t, uv0 * k * 1).r + dead * 0",
                        "texel": "sample(t, static_switch(s, uv1, k * uv0))"},
              "outputs": {"base_color": "float3(texel.xy, texel.b)", "roughness": "sum"}}})
    assert hlsl(project, "a", "stage=pixel") == hlsl(project, "b", "stage=pixel")
    assert hlsl(project, "a").count("KILN_SAMPLE") == 1


@pytest.mark.parametrize("mode", ["specialize", "uniform"])
def test_an_axis_left_until_run_time_takes_one_shader(project, mode):
    settings = {"where": LEAN.replace("LIGHTS == 0", "LIGHTS < 3"), "passes": {"depth": False, "shadow": False}}
    assert counts(write(project, {"m": "{}"}, **settings).build(), "permutations", "shaders") == (6, 4)
    assert counts(write(project, {}, **settings, **{mode: "LIGHTS"}).build(), "permutations", "shaders") == (6, 2)


def test_a_project_brings_its_own_passes(project):
    files = {"own/bake.hlsl": """
        RWStructuredBuffer<float3> colors : register(u0, space1);
        [numthreads(1, 1, 1)] void main() {
        #if QUALITY == QUALITY_HIGH
            colors[0] = evaluate_material((MaterialInputs)0).base_color * GAIN;
        #endif
        }""", "own/bake.yaml": """
        mesh: false
        defines: { GAIN: 2 }
        axes: { QUALITY: [low, high] }
        stages:
          compute: { source: bake.hlsl, uses: { base_color: true } }"""}
    passes = {"base": False, "depth": False, "shadow": False, "bake": "own/bake.yaml"}
    assert counts(write(project, {"rock": ROCK}, files, passes=passes, where=[]).build(), "permutations",
                  "shaders") == (2, 2)
    assert "OpImageSampleExplicitLod" in project.disassemble("rock", "QUALITY=high")
    write(project, {}, passes=passes, where=[], specialize="QUALITY")
    assert project.fail().startswith("own/bake.hlsl:3:")


def test_copied_templates_build_the_same_until_they_are_edited(project):
    write(project, {"m": "{}"}).build()
    before = project.get("m", "stage=pixel")
    project.kiln("templates", "own")
    (project.folder / "own/gltf.material.yaml").unlink()
    write(project, {}, passes={"base": "own/passes/base.yaml"}).build()
    assert project.get("m", "stage=pixel") == before
    lighting = project.folder / "own/passes/lighting.hlsli"
    lighting.write_text(edited := lighting.read_text().replace("3.14159265", "3.0"))
    assert project.build()["compiled"] == 1 and project.get("m", "stage=pixel") != before
    assert "left as it is" in project.kiln("templates", "own").stderr and lighting.read_text() == edited
    edited_code = project.get("m", "stage=pixel")
    write(project, {}).build()
    assert project.get("m", "stage=pixel") == before
    project.write({"kiln/passes/lighting.hlsli": edited}).build()
    assert project.get("m", "stage=pixel") == edited_code


def test_edits_are_never_stale(project):
    def names():
        project.build()
        return sorted(read(project))

    write(project, {"a/m": "shading: unlit\nfunctions: {f: f}\noutputs: {emissive: f()}"},
          {"f.function.yaml": "output: {type: float, include: k.hlsli, hlsl: K}", "k.hlsli": "#define K 1.0"},
          where=["pass == 'base' && HDR"])
    assert names() == names() == ["a/m"] and project.build()["up_to_date"]
    project.write({"a/new/deep/i.material.yaml": "parent: a/m", "a/.#lock.material.yaml": "?"})
    assert names() == ["a/m", "a/new/deep/i"]
    (project.folder / "a/new/circle").symlink_to("..")
    for name, text in (("k.hlsli", "#define K 2.0"), ("f.function.yaml", "output: uv0.x")):
        assert project.write({name: text}).build()["compiled"] >= 1
        project.assert_as_clean_build()
    shutil.rmtree(project.folder / "a/new")
    assert names() == ["a/m"]


def test_a_parent_need_not_be_listed_and_imports_list_their_own(project):
    project.write({"kiln.yaml": "import: [dlc]", "base.material.yaml": "{shading: unlit, blend: translucent}",
                   "dlc/kiln.yaml": "materials: '*.material.yaml'", "dlc/i.material.yaml": "parent: base"}).build()
    entries = kiln_json("ls", project.library)["entries"]
    assert [(entry["name"], entry["family"]) for entry in entries] == [("dlc/i", "base")]


def test_the_printed_command_gives_the_librarys_code(project):
    write(project, {"rock": ROCK}).build("--check")
    entry = kiln_json("explain", "rock", "factory=skinned", "stage=pixel", cwd=project.folder)["entries"][0]
    run(*entry["command"], "-o", "by-hand.spv", input=entry["stdin"])

    def instructions(text):
        return re.sub(r"%\w+|;.*", "", text).split()

    assert instructions(run("spirv-dis", "by-hand.spv").stdout) == instructions(project.disassemble("rock",
                                                                                                    "stage=pixel"))


def test_every_module_of_the_example_is_valid(project):
    result = kiln_json("build", ROOT / "examples/materials", "-o", project.library)
    assert counts(result, "shader_maps", "permutations", "jobs", "warnings") == (17, 1764, 106, 0)
    modules = {project.get(entry["name"], *(f"{axis}={value}" for axis, value in entry["values"].items()))
               for entry in kiln_json("explain", ROOT / "examples/materials", "--commands", "--distinct")["entries"]}
    assert len(modules) == result["shaders"]
    for module in modules:
        run("spirv-val", "--target-env", "vulkan1.2", "-", input=module, text=False)


@pytest.mark.parametrize("compiler", ["slangc", "dxc"])
def test_the_templates_compile_with_other_compilers(project, compiler, request):
    request.getfixturevalue(compiler)
    shutil.copytree(ROOT / "examples/materials", project.folder, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("build"))
    write(project, {"all": {
        "blend": "masked", "usage": ["static", "skinned_morph", "cloth"],
        "functions": {"wind": "functions/wind"},
        "parameters": {"t": "texture2d", "cube": "texturecube", "s": "switch", "wet": "switch"},
        "nodes": {"custom": {"type": "float", "inputs": {"image": "t"},
                             "hlsl": "KILN_SAMPLE(image, image_sampler, 0.5).x"}},
        "outputs": {"base_color": "static_switch(s, sample(cube, world_normal).rgb, sign(uv0.x) % 2)",
                    "metallic": "custom",
                    "normal": "normal_map(t, uv0)", "clear_coat": "wet ? fractal_noise(uv1) : fwidth(time)",
                    "clear_coat_normal": "vertex_color.rgb", "opacity_mask": "select(uv0.x, 0, 1)",
                    "world_position_offset": "wind(custom)"}}})
    project.write({"cloth/cloth.hlsli": '#define MESH_MORPH 1\n#define MESH_SKINNED 0\n#define MESH_INSTANCED 1\n'
                                        '#include "kiln/factories/mesh.hlsli"'})
    Path(project.folder / "kiln.yaml").write_text(json.dumps({
        "materials": ["all.material.yaml", "post/tone_map.material.yaml"],
        "targets": {"vulkan": {"compiler": compiler}}, "chunks": {"exact": True},
        "shader_maps": {"factories": {"cloth": "cloth/cloth.yaml"},
                        "where": "factory == 'static' || pass != 'shadow' && pass != 'depth'",
                        "specialize": ["LIGHTS", "HDR", "SKY_LIGHT", "s"],
                        "uniform": ["SHADOWS", "SUN", "INDIRECT", "wet"]}}))
    assert counts(project.build(), "jobs", "failed", "warnings") == (15, 0, 0)
    entry = kiln_json("explain", "post/tone_map", "stage=pixel", cwd=project.folder)["entries"][0]
    project.write({"kiln-material.hlsl": hlsl(project, "post/tone_map", "stage=pixel")})
    run(*entry["command"], cwd=project.folder)
    assert (project.folder / "out.spv").read_bytes() == project.get("post/tone_map", "stage=pixel")


@pytest.mark.parametrize("compiler", ["shaderc", "slangc", "dxc"])
def test_every_function_compiles_at_every_width(project, compiler, request):
    names = {1: "abs sign floor ceil round trunc frac saturate rcp sqrt rsqrt exp exp2 log log2 log10 sin cos tan asin "
                "acos atan sinh cosh tanh radians degrees length normalize ddx ddy fwidth",
             2: "fmod min max step pow atan2 dot distance reflect", 3: "clamp lerp smoothstep select mad"}
    nodes = {}
    for width in range(1, 5):
        values = [f"{name}.{'xyzw'[:width]}" for name in ("vertex_color", "world_tangent", "tint")]
        calls = [f"{name}({', '.join(values[:count])})" for count in names for name in names[count].split()]
        nodes[f"sum{width}"] = f"dot({' + '.join(calls)}, 2)"
    write(project, {"m": {"parameters": {"tint": "float4"}, "nodes": nodes, "outputs": {"metallic": "+".join(nodes)}}})
    if compiler != "shaderc":
        request.getfixturevalue(compiler)
    project.write({"kiln.yaml": json.dumps({
        "materials": "m.material.yaml", "targets": {"vulkan": {"compiler": compiler}},
        "shader_maps": {"where": [LEAN, "pass == 'base' && stage == 'pixel'"]}})})
    assert counts(project.build(), "jobs", "warnings") == (1, 0)
