"""Faults in materials are reported where the user wrote them."""
import json

import pytest

from harness import ROOT, run
from material_help import write

FUNCTIONS = {"f.function.yaml": "inputs: {x: float2}\noutput: x.x",
             "loop.function.yaml": "functions: {f: loop}\noutput: 1",
             "bad.function.yaml": "inputs: {}\noutput: uv0.z", "two.function.yaml": "outputs: {a: 1, b: 2}",
             "one.function.yaml": "outputs: {a: 1}", "open.hlsli": "float f() {\n"}


@pytest.mark.parametrize("text, message", [
    ("outputs:\n  base_color: uv0 + world_normal", "2:19: error: '+' cannot mix a float2 and a float3"),
    ("outputs:\n  base_color: vertex_color", "2:15: error: `base_color` takes a float3, and this is a float4; pick"),
    ("nodes:\n  stone: 1\n  a: '2 * stnoe'",
     "3:11: error: there is no node, parameter or input 'stnoe'; did you mean 'stone'"),
    ("nodes:\n  a: >\n    1 +\n    lrep(1, 2, 3)", "4:5: error: there is no function 'lrep'"),
    ("nodes:\n  a: lerp(1,\n    2)", "2:6: error: 'lerp' takes 3 arguments, not 2"),
    ("nodes:\n  a: b\n  b: c + 1\n  c: b", "4:6: error: node cycle: b -> c -> b"),
    ("nodes:\n  a: uv0.xz", "2:10: error: a float2 has no .xz"),
    ("nodes:\n  a: 1 2", "2:8: error: expected an operator"),
    ("nodes:\n  a:", "2:5: error: expected a value"),
    ("nodes: {a: min(1, 2)}", "YAML cuts a value at each comma"),
    ("nodes:\n  a: 1e99", "2:6: error: this number is too large"),
    ("nodes:\n  a: " + "(" * 5000, "error: the graph nests more than"),
    ("nodes:\n  a: " + "time ? 1 : " * 5000 + "1", "2:"),
    ("nodes:\n  a: time" + " + time" * 5000, "error: this ends a chain of more than"),
    ("parameters: {s: switch}\nnodes:\n  a: static_switch(s, nothing, 1)", "3:23: error: there is no node"),
    ("nodes:\n  a: static_switch(time, 1, 2)", "2:6: error: 'static_switch' takes a switch first"),
    ("parameters: {t: texture2d}\noutputs:\n  metallic: t * 2",
     "3:15: error: '*' takes a float, and this is a texture2d"),
    ("parameters:\n  a: {type: float3, default: [1, 2]}", "2:30: error: 'a' is a float3, so it takes [x, y, z]"),
    ("parameters:\n  a: {type: float, default: '0,5'}", "2:29: error: 'a' is a float, and '0,5' is not a number"),
    ("parameters:\n  a: {type: colour}", "2:13: error: `type` must be float, float2"),
    ("parameters: {a: float}\nnodes: {a: 1}", "2:9: error: 'a' is already the name"),
    ("outputs:\n  base_colour: 1", "2:3: error: unknown key 'base_colour' in `outputs`; did you mean 'base_color'"),
    ("outputs:\n  world_position_offset: ddx(time)",
     "2:26: error: `world_position_offset` is worked out for each vertex"),
    ("domain: post_process\noutputs:\n  emissive: fresnel()", "3:13: error: a post_process material has no mesh"),
    ("outputs:\n  metallic: scene_depth(uv0)", "2:13: error: only a post_process material"),
    ("usage: [static, cloth]", "1:17: error: each of `usage` must be static, instanced"),
    ("parent: root\nset:\n  tnit: 1", "3:3: error: 'root.material.yaml' has no parameter 'tnit'; did you mean 'tint'"),
    ("parent: root\nset:\n  tint: red", "3:9: error: 'tint' is a float3"),
    ("parent: root\nnodes: {}", "2:1: error: an instance takes `nodes` from its root"),
    ("parent: roots", "1:9: error: there is no material 'roots'"),
    ("parent: m", "1:9: error: parent cycle: m -> m"),
    ("set: {a: 1}", "1:6: error: `set` needs a `parent`"),
    ("functions: {f: f}\nnodes:\n  a: f(world_normal)",
     "3:6: error: the input 'x' of 'f.function.yaml' takes a float2"),
    ("functions: {f: f}\nnodes:\n  a: f()", "3:6: error: the input 'x' of 'f.function.yaml' needs a value"),
    ("functions: {f: f}\nnodes:\n  a: f(y = 1)", "3:6: error: 'f.function.yaml' has no input 'y'"),
    ("functions: {f: gone}", "1:16: error: cannot read 'gone.function.yaml'"),
    ("functions: {f: bad}\nnodes:\n  a: f()", "3:6: note: in this call"),
    ("functions: {f: one, g: two}\nnodes:\n  a: lerp(f(), g(), 0.5)", "3:6: error: 'lerp' needs the same outputs"),
    ("nodes:\n  a:\n    type: float\n    hlsl: |\n      if (true) {\n      return 1;",
     "5:17: error: this '{' is never closed"),
    ("nodes:\n  a:\n    type: float\n    hlsl: |\n      #if 0\n      return 1;", "5:7: error: this #if has no #endif"),
    ("nodes:\n  a: {type: float, hlsl: 'ddx(1.0)'}\noutputs:\n  world_position_offset: a",
     "4:26: error: `world_position_offset` is worked out for each vertex, where there is no ddx"),
    ("nodes:\n  a:\n    type: float\n    include: open.hlsli\n    hlsl: 1.0\noutputs: {metallic: a}", "5:11: error:"),
])
def test_a_fault_is_located(project, text, message):
    errors = write(project, {"m": text, "root": "parameters: {tint: float3}"}, FUNCTIONS).fail()
    assert any(line.startswith("m.material.yaml:") and message in line for line in errors.splitlines()), errors


def test_cycles_name_their_members(project):
    errors = write(project, {"a": "parent: b", "b": "parent: c", "c": "parent: b", "d": "functions: {f: loop}"},
                   FUNCTIONS).fail()
    assert "c.material.yaml:1:9: error: parent cycle: b -> c -> b" in errors and errors.count("error") == 2
    assert "loop.function.yaml:1:16: error: function cycle" in errors


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_compilers_errors_in_custom_hlsl_point_into_the_material(project, newline):
    text = """shading: unlit
nodes:
  good: {type: float, hlsl: '1.0'}
  bad:
    type: float
    inputs: {x: good + time}
    hlsl: |
      float y = x;

      return y * nonsense;
outputs: {emissive: bad}
"""
    write(project, {})
    for above in (0, 2):
        errors = project.write({"m.material.yaml": ("\n" * above + text).replace("\n", newline).encode()}).fail()
        assert f"m.material.yaml:{10 + above}:7: error: 'nonsense'" in errors and "kiln-material" not in errors


@pytest.mark.parametrize("register, place", [("t0, space2", "16 of set 2"), ("t32, space2", "48 of set 2"),
                                             ("t1, space1", None)])
def test_colliding_bindings_are_refused(project, register, place):
    source = f"""Texture2D<float4> own : register({register});
        float4 main(Varyings v) : SV_Target0 {{
            return own.Load(int3(0, 0, 0)) * evaluate_material(unpack_varyings(v)).metallic;
        }}"""
    write(project, {"m": "parameters: {t: texture2d}\noutputs: {metallic: 'sample(t, uv0).r'}"}, {"own.hlsl": source},
          passes={"own": {"stages": {"pixel": {"source": "own.hlsl", "uses": {"metallic": True}}}}},
          where="pass == 'own'")
    if not place:
        assert project.build()["shaders"] == 1
        return
    for _ in ("compiled", "cached"):
        errors = project.fail()
        assert "m.material.yaml:1:1: error: the texture" in errors and f"are both at binding {place}" in errors
        assert "'own'" in errors and "'material_texture0" in errors


def test_too_many_textures(project):
    names = [f"t{i}" for i in range(17)]
    material = {"parameters": dict.fromkeys(names, "texture2d"),
                "outputs": {"metallic": "+".join(f"sample({name}, uv0).r" for name in names)}}
    assert "m.material.yaml:1:1: error: this reads 17 textures" in write(project, {"m": material}).fail()


@pytest.mark.parametrize("shader_maps, message", [
    ("where: LIGHT != point", "2:31: error: point is not a setting"),
    ("specialize: LIHGTS", "2:27: error: no pass has an axis 'LIHGTS', and no material such a switch"),
    ("uniform: COLOR", "2:24: error: the pass 'depth' must know COLOR"),
    ("passes: {shadows: false}", "2:24: error: nothing built in is named 'shadows'"),
    ("passes: {p: {stages: {pixel: {source: gone.hlsl}}}}", "error: cannot read 'gone.hlsl'"),
    ("passes: {p: {axes: {HDR: [0, 1, 2]}}}", "error: axis HDR has other values"),
    ("where: 1 / LIGHTS", "2:22: error:"),
    ("options: {axes: {A: flag}}", "error: materials take their axes from passes"),
])
def test_a_fault_in_shader_maps_is_located(project, shader_maps, message):
    errors = project.write({"kiln.yaml": f"materials: m.material.yaml\nshader_maps: {{{shader_maps}}}",
                            "m.material.yaml": "{}"}).fail()
    assert errors.startswith("kiln.yaml:2:") and message in errors, errors


def test_likely_slips_warn(project):
    project.write({"kiln.yaml": "materials: ['*.materials.yaml']\nshader_maps: {where: \"LIGHT != 'piont'\"}"})
    warnings = project.kiln("build").stderr
    assert "no file matches '*.materials.yaml'" in warnings and "LIGHT is never 'piont'" in warnings


def test_the_schema_accepts_real_files_and_refuses_slips(project):
    jsonschema, yaml = pytest.importorskip("jsonschema"), pytest.importorskip("yaml")
    schema = json.loads((ROOT / "schemas/material.schema.json").read_text())
    function_schema = {**{key: schema[key] for key in ("$schema", "definitions")}, "$ref": "#/definitions/function"}
    project.kiln("templates", "builtin")
    files = [path for folder in (ROOT / "examples/materials", project.folder) for path in folder.rglob("*.*.yaml")]
    assert len(files) > 25
    for path in files:
        jsonschema.validate(yaml.safe_load(path.read_text()), schema if ".material." in path.name else function_schema)
    for slip in ("outputs: {colour: 1}", "blend: additive", "{parent: a, nodes: {}}", "set: {a: 1}",
                 "nodes: {a: {type: float}}"):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(yaml.safe_load(slip), schema)
        write(project, {"m": slip, "a": "{}"}).fail()


def test_functions_that_multiply_without_end_are_stopped(project):
    files = {f"f{i}.function.yaml": f"functions: {{f: f{i + 1}}}\noutput: f() + f()" for i in range(30)}
    write(project, {"m": "functions: {f: f0}\noutputs: {metallic: f()}"},
          {**files, "f30.function.yaml": "output: time"})
    assert "operations" in run("kiln", "build", project.folder, status=1).stderr


@pytest.mark.parametrize("node, words", [("hlsl: 'float; if; return 1;'", "Expected"),
                                         ("hlsl: '1', include: [gone.h]", "gone.h"), ("hlsl: typo", "typo")])
def test_the_compilers_messages_name_only_the_users_files(project, node, words):
    errors = write(project, {"m": f"nodes: {{a: {{type: float, {node}}}}}\noutputs: {{metallic: a}}"}).fail()
    assert words in errors and "kiln-material" not in errors and ("subset of HLSL" in errors) == (words == "Expected")


def test_a_pattern_cannot_climb_out_of_what_it_matched(project):
    assert "'..' cannot follow a wildcard" in project.write({"kiln.yaml": "materials: ['*/../*.glb']"}).fail()
