"""What is particular to the embedded compiler: its optimiser's faults, HLSL's bindings, pragmas and its version."""
import json
import os
import re
from pathlib import Path

import pytest

from harness import BUILD, compute, kiln, run

# Each is a statement that leaves its answer in `r`, with the right answer. data[i] holds i, and `same` hides a constant
# from the front end. The text is both GLSL and HLSL.
NESTED = """{} for (int i = 0; i < at(2); i++) {{
    if (at(1) > 5) {{ if (at(2) > 5) continue; break; }}
    else {{ {v} = at(3); for (int k = 0; k < at(3); k++) data[40 + k] += 1.0; {v} = {v} * 10 + 4; }}
}} r = {v};"""
FAULTS = [
    (NESTED.format("int v = 1;", v="v"), 34),
    (NESTED.format("Pair p; p.a = 1; p.b = 2;", v="p.b"), 34),
    (NESTED.format("int a[2]; a[0] = 1; a[1] = 2;", v="a[1]"), 34),
    ("r = same(48271) % same(2147483647);", 48271),
    ("r = same(1073741830) % (same(1 << 30) + 9) - (1 << 30);", 6),
    ("r = same(-2147483647 - 1); r = same(-1) == -1 ? 5 : r / same(-1);", 5),
    ("r = int(-(uint(at(9)) / 2u));", -4),
    ("r = -(same(-2147483647 - 1) / at(8)) >> 20;", 256),
    ("int n = 0; UNROLL while (n++ < 3) r += at(2); r += 100 * n;", 406),
    ("int s = 1; UNROLL for (int i = 0; s *= 2, i < 3; i++) r += at(1); r += s;", 19),
    ("UNROLL for (uint i = 3u; i < 4u; i += uint(-1)) r += at(5);", 20),
]
HELPERS = "struct Pair { int a; int b; };\nint same(int x) { return x; }\nint at(int i) { return int(data[i]); }\n"
HEADS = {
    "comp": "#version 450\n#extension GL_EXT_control_flow_attributes : require\n#define UNROLL [[unroll]]\n"
            "layout(binding = 0) buffer Data { float data[]; };\n" + HELPERS,
    "hlsl": "#define UNROLL [unroll]\nRWStructuredBuffer<float> data : register(u0);\n" + HELPERS
            + "[numthreads(1, 1, 1)]\n",
}


def faulty_source(language, faults):
    return HEADS[language] + "void main() {\n" + "".join(
        f"{{ int r = 0; {statement} data[{16 + i}] = float(r); }}\n" for i, (statement, _) in enumerate(faults)) + "}\n"


def results_of(library, name, count):
    driver = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    software = {**os.environ, "VK_ICD_FILENAMES": str(driver), "MESA_SHADER_CACHE_DISABLE": "true"}
    printed = run(BUILD / "tests/run_compute", library, name, env=software).stdout.split()
    return [float.fromhex(line) for line in printed[16:16 + count]]


@pytest.mark.parametrize("language", HEADS)
def test_optimised_code_computes_what_the_source_says(project, language):
    ways = {"fast": "", "small": "optimize: size", "none": "optimize: none", "apart": "debug: separate",
            "debug": "debug: true"}
    project.write({f"a.{language}": faulty_source(language, FAULTS), "kiln.yaml": "shaders:\n" + "".join(
        f"- {{ name: {name}, source: a.{language}, stage: compute, {keys} }}\n" for name, keys in ways.items())})
    project.build("--check")
    for name in ways:
        assert results_of(project.library, name, len(FAULTS)) == [answer for _, answer in FAULTS], name


def test_translated_code_has_no_wrong_constant(project):
    project.write({"a.comp": faulty_source("comp", FAULTS[3:4]),
                   "kiln.yaml": "shaders: [{ name: a, source: a.comp, format: hlsl }]"}).build()
    assert b"48271" in project.get("a")


# Near to each fault, but out of its reach.
HARMLESS = [
    "int v = 1; for (int i = 0; i < at(2); i++) { v = at(3); for (int k = 0; k < at(3); k++) v += k;"
    " if (v > 9) break; } r = v;",
    "r = same(48271) % same(1000) + at(3) % same(2147483647) + same(-7) % same(3);",
    "r = -(at(9) / 2) + int(uint(at(9)) / 2u);",
    "int n = 2; UNROLL for (int i = 0; i < n * 2; i++) r += at(i);",
    "UNROLL for (uint i = 4u; i > 0u; i--) r += at(5);",
]


@pytest.mark.parametrize("keys, flags", [("", ["-O"]), ("optimize: size", ["-Os"]), ("optimize: none", []),
                                         ("debug: true", ["-g", "-O"])])
def test_other_shaders_have_the_bytes_of_glslc(project, keys, flags):
    sources = {f"a.{language}": faulty_source(language, [(text, 0) for text in HARMLESS]) for language in HEADS}
    # The optimiser finds nothing to do here.
    sources["b.comp"] = compute("switch (o[0]) { case 1: o[1] = 7; break; default: o[2] = 3; }").replace(
        "float data", "int o")
    project.write({**sources, "kiln.yaml": "chunks: { exact: true }\nshaders:\n" + "".join(
        f"- {{ name: {name.replace('.', '_')}, source: {name}, stage: compute, env: vulkan1.1, {keys} }}\n"
        for name in sources)}).build("--check")
    for name in sources:
        language = ["-fhlsl-iomap"] if name.endswith("hlsl") else []
        plain = run("glslc", "-fshader-stage=compute", "--target-env=vulkan1.1", *language, *flags, name, "-o", "-",
                    cwd=project.folder, text=False).stdout
        assert project.get(name.replace(".", "_")) == plain, name


RESOURCES = """
    Texture2D unused;
    RWStructuredBuffer<uint> counted;
    float4 loose;
    AppendStructuredBuffer<uint> list;
    Texture2D placed : register(t1);
    AppendStructuredBuffer<uint> far : register(u0, space2);
    cbuffer Look { float4 tint; };
    ConsumeStructuredBuffer<uint> idle;
    Texture2D layers[4];
    [[vk::binding(4)]] Texture2D pinned;
    namespace Inner { Texture2D detail; }
    struct Point { float4 at; };
    ConstantBuffer<Point> origin;
    SamplerState linear_filter;
    float4 main(float2 uv : TEXCOORD0) : SV_Target {
        float4 sum = origin.at + Inner::detail.Sample(linear_filter, uv) + pinned.Sample(linear_filter, uv);
        far.Append(counted.IncrementCounter());
        list.Append(counted[0]);
        return sum + layers[1].Sample(linear_filter, uv) + tint + placed.Sample(linear_filter, uv) + loose;
    }"""


def slots_by_name(project, name):
    items = project.kiln("get", project.library, name, "--json").stdout
    return {item["name"]: (item["set"], item["binding"]) for item in json.loads(items)["reflection"]
            if item["kind"] not in ("member", "input", "output")}


def slots_from(project, *dxc):
    """What the plain dxc gives a.hlsl, under the embedded compiler's names."""
    run(*dxc, "-spirv", "-T", "ps_6_0", "-Fo", "plain", "a.hlsl", cwd=project.folder)
    text = run("spirv-dis", "--raw-id", project.folder / "plain").stdout
    names = dict(re.findall(r'OpName (%\d+) "(.*)"', text))
    sets = dict(re.findall(r"(%\d+) DescriptorSet (.*)", text))
    renamed = {"$Globals": "$Global", "detail": "Inner::detail"}
    slots = {re.sub(r"counter\.var\.(.*)", r"\1@count", names[variable]): (int(sets[variable]), int(binding))
             for variable, binding in re.findall(r"(%\d+) Binding (.*)", text)}
    return {renamed.get(name, name): slot for name, slot in slots.items()}


def build_resources(project, source):
    """Returns the slots, which debug info must not change."""
    project.write({"a.hlsl": source, "kiln.yaml": """
        defaults: { source: a.hlsl, stage: pixel, reflect: true }
        shaders: [{ name: a }, { name: debug, debug: true }]"""}).build("--check")
    assert slots_by_name(project, "debug") == slots_by_name(project, "a")
    return slots_by_name(project, "a")


def test_hlsl_resources_with_no_register_are_numbered_as_microsofts_dxc_numbers_them(project, windows):
    slots = build_resources(project, RESOURCES)
    assert len(slots) == 14 and slots == slots_from(project, "wine", windows / "dxc.exe")


def test_hlsl_resources_with_no_register_are_numbered_as_the_linux_dxc_numbers_them(project, dxc):
    # That one is 1.7, which still kept a binding for the counter of every RWStructuredBuffer.
    source = RESOURCES.replace("RWStructuredBuffer", "RWBuffer").replace("counted.IncrementCounter()", "1")
    slots = build_resources(project, source)
    assert len(slots) == 13 and slots == slots_from(project, dxc)


def test_shifts_move_only_the_resources_with_a_register(project):
    project.write({"a.hlsl": """
        Texture2D albedo, detail;
        cbuffer Look : register(b0) { float4 tint; };
        float4 main(int3 at : TEXCOORD0) : SV_Target { return tint * detail.Load(at) * albedo.Load(at); }""",
                   "kiln.yaml": "shaders: [{ name: a, source: a.hlsl, stage: pixel, reflect: true, "
                                "shifts: { b: 1, t: 100 } }]"}).build("--check")
    assert slots_by_name(project, "a") == {"albedo": (0, 0), "Look": (0, 1), "detail": (0, 2)}


@pytest.mark.parametrize("keys", ["", "bindings: auto"])
@pytest.mark.parametrize("declaration, use, builds", [
    ("Texture2D maps [ ] : register(t0);", "maps[i].Load(0) + maps[3].Load(0)", False),
    ("struct S { float4 v; }; ConstantBuffer<S> maps[];", "maps[i].v", False),
    ("Texture2D maps[];", "maps[3].Load(0)", True),
    ("Texture2D maps[1], bitmaps[]; float f() { float maps[] = {1, 2}; return maps[1]; }",
     "maps[i].Load(0) * f()", True),
])
def test_an_hlsl_array_with_no_size_is_never_made_too_short(project, declaration, use, builds, keys):
    project.write({"a.hlsl": f"{declaration}\nfloat4 main(int i : INDEX) : SV_Target {{ return {use}; }}",
                   "kiln.yaml": f"shaders: [{{ name: a, source: a.hlsl, stage: pixel, {keys} }}]"})
    if builds:
        assert project.build("--check")["shaders"] == 1
    else:
        assert re.search(r"a.hlsl: error: 'maps' has no size.*`compiler: dxc`", project.fail())


@pytest.mark.parametrize("declaration, value, builds", [
    ("S pushed;", "pushed.v + push", False), ("uniform S pushed;", "first(pushed)", False),
    ("S pushed;", "push", True), ("ConstantBuffer<S> pushed;", "pushed.v + push", True),
    ("cbuffer Pushed { S pushed; }", "pushed.v + push", True),
])
def test_a_push_constant_never_becomes_a_uniform_buffer(project, declaration, value, builds):
    project.write({"kiln.yaml": "shaders: [{ name: a, source: a.hlsl, stage: pixel }]", "a.hlsl": f"""
        struct S {{ float4 v; }};
        float4 first(S s) {{ return s.v; }}
        [[vk::push_constant]] {declaration}
        float4 push;
        float4 main() : SV_Target {{ return {value}; }}"""})
    if builds:
        project.build("--check")
        assert ("PushConstant" in project.disassemble("a")) == ("pushed" in value)
    else:
        assert re.search(r"a.hlsl: error: 'pushed' is a push constant.*ConstantBuffer<TYPE>", project.fail())


def test_a_pragma_keeps_merging(project):
    source = "#pragma pack_matrix(row_major)\n#pragma message(\"a b\") // why\n" + faulty_source("hlsl", FAULTS[6:7])
    project.write({"a.hlsl": source + "#if N > 9\n#error\n#endif\n",
                   "kiln.yaml": "shaders: [{ name: a, source: a.hlsl, stage: compute, axes: { N: [1, 2, 3] } }]"})
    assert project.build()["compiled"] == 1


@pytest.mark.parametrize("together", [True, False])
def test_pragmas_that_differ_only_in_a_space_are_kept_apart(project, together):
    lines = ["#pragma STDGL invariant(all)", "#pragma STDGLinvariant(all)"]
    texts = [f"#if N\n{lines[1]}\n#else\n{lines[0]}\n#endif"] * 2 if together else lines
    project.write({f"{n}.vert": f"#version 450\n{text}\nvoid main() {{ gl_Position = vec4(1); }}\n"
                   for n, text in enumerate(texts)})
    project.write({"kiln.yaml": "shaders:\n" + "".join(
        f"- {{ name: s{n}, source: {n}.vert, defines: {{ N: {n} }} }}\n" for n in range(2))}).build()
    assert ["Invariant" in project.disassemble(f"s{n}") for n in range(2)] == [True, False]


def embedded_version():
    return re.search(r"^embedded compiler: (shaderc \d+\.\S+)$", kiln("--version").stdout, re.M)[1]


def test_a_refused_extension_tells_how_to_switch(project):
    said = project.write({"a.comp": compute(head="#extension GL_EXT_not_yet_written : require"),
                          "kiln.yaml": "shaders: [{ name: a, source: a.comp }]"}).fail()
    assert re.search(rf"a.comp:2:.* error: .*GL_EXT_not_yet_written.*{embedded_version()};.*`compiler: glslc`", said)


def test_vulkan_1_4_builds_or_tells_how_to_switch(project):
    project.write({"a.comp": compute(), "kiln.yaml": "shaders: [{ name: a, source: a.comp, env: vulkan1.4 }]"})
    if embedded_version() >= "shaderc 2024.4":
        assert project.build()["compiled"] == 1
    else:
        assert re.search(rf"a.comp: error: `env: vulkan1.4`.*{embedded_version()};.*`compiler: glslc`", project.fail())


@pytest.mark.parametrize("value, extension, constant", [
    ("float16_t(3)", "16bit_storage", None),
    ("float16_t(3.0)", "16bit_storage", "%float_3"),
    ("float16_t(3)", "explicit_arithmetic_types", "%half_0x1_8p_1"),
])
def test_a_half_made_of_an_integer_is_right_or_refused(project, value, extension, constant):
    project.write({"kiln.yaml": "shaders: [{ name: s, source: s.comp, optimize: none }]", "s.comp": f"""
        #version 450
        #extension GL_EXT_shader_{extension} : require
        layout(binding = 0) buffer Data {{ float16_t data; }};
        void main() {{ data = {value}; }}
        """})
    if constant:
        project.build()
        assert constant in project.disassemble("s")
    else:
        assert "glslang gives float16_t(3) a wrong value" in project.fail()
