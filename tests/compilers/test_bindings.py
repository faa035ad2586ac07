"""Resources that share a binding in one shader."""

import re

import pytest

from harness import SLANG, compute
from spirv_help import slots_in

PIXEL = """
    cbuffer Look : register(b0) { float4 tint; };
    Texture2D albedo : register(t0);
    SamplerState wrap : register(s1);
    float4 main(float2 uv : TEXCOORD0) : SV_Target { return tint * albedo.Sample(wrap, uv); }
    """
COPY = "[numthreads(1, 1, 1)] void main() { written[0] = source[1]; }"


def one_shader(project, file, text, keys=""):
    return project.write({file: text, "kiln.yaml": f"shaders: [{{ name: s, source: {file}, {keys} }}]"})


def bindings_in(project):
    return [binding for _, binding in slots_in(project.get("s"))]


def binding_diagnostics(result):
    return [item["message"] for item in result["diagnostics"] if item["id"].startswith("binding.")]


@pytest.mark.parametrize("keys", ["", "reflect: true", "optimize: none", "debug: separate"])
def test_registers_of_two_kinds_clash_until_they_are_shifted(project, keys):
    errors = one_shader(project, "s.ps.hlsl", PIXEL, keys).fail()
    assert "s.ps.hlsl: error: the uniform buffer 'Look' and the texture 'albedo' are both at binding 0 of" in errors
    assert all(cure in errors for cure in ("`shifts`", "vk::binding", "`bindings: auto`"))
    one_shader(project, "s.ps.hlsl", PIXEL, "shifts: { t: 100, s: 200 }, " + keys).build()
    assert bindings_in(project) == [0, 100, 201]


def test_a_clash_from_each_compiler(project, hlsl_compiler):
    errors = one_shader(project, "s.ps.hlsl", PIXEL, f"compiler: {hlsl_compiler}").fail()
    assert "the uniform buffer 'Look' and the texture 'albedo' are both at binding 0" in errors


def test_the_cures_work_with_each_compiler(project, hlsl_compiler):
    stated = re.sub(r"(cbuffer|Texture2D|SamplerState)", lambda m: f"[[vk::binding({len(m[1])})]] {m[1]}", PIXEL)
    for text, keys, bindings in [(PIXEL, "shifts: { t: 100, s: 200, u: 300 }", [0, 100, 201]), (stated, "", [7, 9, 12]),
                                 (re.sub(r": register\(..\)", "", PIXEL), "bindings: auto", [0, 1, 2])]:
        one_shader(project, "s.ps.hlsl", text, f"compiler: {hlsl_compiler}, {keys}").build()
        assert bindings_in(project) == bindings


def test_views_of_a_heap_may_differ_in_kind(project, hlsl_compiler):
    one_shader(project, "s.cs.hlsl", """
        [[vk::binding(3, 1)]] Texture2D textures[4096] : register(t0, space1);
        [[vk::binding(3, 1)]] RWTexture2D<float4> images[4096] : register(u0, space1);
        [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { images[i][int2(0, 0)] = textures[i + 1].Load(0); }
        """, f"compiler: {hlsl_compiler}").build()
    assert slots_in(project.get("s")) == [(1, 3), (1, 3)]


@pytest.mark.parametrize("keys", ["", "reflect: true", "optimize: none", "env: vulkan1.0",
                                  "command: [glslangValidator, -V, '-D{define}', -o, '{output}', '{source}']"])
def test_only_the_permutation_that_uses_both_fails(project, keys):
    text = compute("#if N\ndata[0] = texture(image, vec2(0)).x;\n#endif\ndata[1] = 1;",
                   "layout(binding = 0) uniform sampler2D image;")
    for _ in ("compiled", "cached"):
        errors = one_shader(project, "s.comp", text, "axes: { N: [0, 1] }, " + keys).fail()
        assert "the storage buffer 'Data' and the combined sampler 'image'" in errors and "with N=1" in errors
    one_shader(project, "s.comp", text, "axes: { N: [0] }, " + keys).build("--check")


def test_a_function_that_is_never_called_uses_nothing(project):
    head = "layout(binding = 0) uniform sampler2D image;\nfloat sampled() { return texture(image, vec2(0)).x; }"
    one_shader(project, "s.comp", compute("data[0] = 1;", head), "optimize: none").build()
    assert "'image'" in one_shader(project, "s.comp", compute("data[0] = sampled();", head), "optimize: none").fail()


@pytest.mark.parametrize("file, text, keys", [
    ("s.comp", compute("data[0] = words[1] + wide[2].x;", "layout(binding = 0) readonly buffer W { uint words[]; };\n"
                       "layout(binding = 0) buffer V { vec4 wide[]; };"), ""),
    ("s.comp", compute("data[0] = texture(flat_, vec2(0)).x + texture(cube, vec3(1)).x;",
                       "layout(binding = 1) uniform sampler2D flat_;\n"
                       "layout(binding = 1) uniform samplerCube cube;"), ""),
    ("s.comp", compute("data[0] = texture(image, vec2(0)).x;", "layout(binding = 0) uniform sampler2D image;"),
     "env: opengl"),
    ("s.comp", compute("int i = int(data[1]); imageStore(images[i], ivec2(0), texture(textures[i + 1], vec2(0)));",
                       "#extension GL_EXT_nonuniform_qualifier : require\n"
                       "layout(binding = 1) uniform sampler2D textures[];\n"
                       "layout(binding = 1) writeonly uniform image2D images[4096];"), ""),
    ("s.slang", """
        uniform DescriptorHandle<Texture2D> source;
        uniform DescriptorHandle<RWTexture2D<float4>> written;
        [numthreads(1, 1, 1)] void main() { written[int2(0, 0)] = source.Load(0); }
        """, f"compiler: {SLANG / 'slangc'}, stage: compute"),
    ("s.ps.hlsl", PIXEL.replace("t0", "t1"), ""),
    ("s.ps.hlsl", PIXEL, "format: msl"),
    ("s.ps.hlsl", PIXEL, "format: glsl_es"),
    ("s.slang", """
        [[vk::binding(0)]] RWStructuredBuffer<float> list;
        [[vk::binding(0)]] RWTexture2D<float> image;
        [shader("compute")] [numthreads(1, 1, 1)] void a() { list[0] = 1; }
        [shader("compute")] [numthreads(1, 1, 1)] void b() { image[int2(0, 0)] = 1; }
        """, f"compiler: {SLANG / 'slangc'}, profile: lib_6_5"),
], ids=["views", "image types", "opengl", "heap", "slang's heap", "texture and sampler", "metal", "glsl_es",
        "entry points"])
def test_aliasing_that_is_allowed(project, file, text, keys):
    assert binding_diagnostics(one_shader(project, file, text, keys).build("--check")) == []


def test_t0_and_u0_are_two_buffers_unless_the_source_says_otherwise(project, hlsl_compiler):
    keys = f"compiler: {hlsl_compiler}"
    text = "%s StructuredBuffer<float> source : register(t0);\n%s RWStructuredBuffer<float> written : register(u0);\n"
    errors = one_shader(project, "s.cs.hlsl", text % ("", "/* [[vk::binding(0)]] */") + COPY, keys).fail()
    assert "'source'" in errors and "'written'" in errors
    pasted = "#define AT(kind, n) register(kind##n)\n" + re.sub(r"register\((.)0", r"AT(\1, 0", text)
    assert "'written'" in one_shader(project, "s.cs.hlsl", pasted % ("", "") + COPY, keys).fail()
    macro = "#define AT(n) PLACE(n)\n#define PLACE(n) [[vk::binding(n)]]\n"
    one_shader(project, "s.cs.hlsl", macro + text % ("AT(4)", "AT(4)") + COPY, keys).build()
    assert bindings_in(project) == [4, 4]


def test_two_names_for_one_texture_are_legal_and_warned_of(project):
    head = "layout(binding = 1) uniform sampler2D albedo;\nlayout(binding = 1) uniform sampler2D detail;"
    text = compute("data[0] = texture(albedo, vec2(0)).x + texture(detail, vec2(1)).x;", head)
    [warning] = binding_diagnostics(one_shader(project, "s.comp", text).build("--check"))
    assert "'albedo'" in warning and "'detail'" in warning and "one and the same" in warning


IMAGES = "#extension GL_EXT_nonuniform_qualifier : require\nlayout(binding = 1) uniform sampler2D first%s;\n%s"


@pytest.mark.parametrize("file, text, keys, cure", [
    ("s.comp", compute("imageStore(second[1], ivec2(0), texture(first[1], vec2(0)));",
                       IMAGES % ("[4]", "layout(binding = 1) writeonly uniform image2D second[4];")), "", "layout("),
    ("s.comp", compute("imageStore(second, ivec2(0), texture(first[int(data[0])], vec2(0)));",
                       IMAGES % ("[]", "layout(binding = 1) writeonly uniform image2D second;")), "", "layout("),
    ("s.comp", compute("data[0] = texture(first, vec2(0)).x + texture(second, vec3(1)).x;",
                       IMAGES % ("", "layout(binding = 1) uniform samplerCube second;")), "env: opengl", "layout("),
    ("s.comp", "#version 450\nlayout(binding = 0) buffer A { int a; } first;\n"
     "layout(set = 1, binding = 0) buffer B { int b; } second;\nvoid main() { first.a = second.b; }",
     "format: glsl_es", "no sets"),
    ("s.cs.hlsl", "Texture2D first[4096] : register(t0);\nRWTexture2D<float4> second[4096] : register(u0);\n"
     "[numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { second[i][int2(0, 0)] = first[i].Load(0); }",
     "", "`shifts`"),
    ("s.cs.hlsl", "RWStructuredBuffer<int> first;\nRWStructuredBuffer<int> second;\n"
     "[numthreads(1, 1, 1)] void main() { first[0] = second[1]; }",
     "command: [glslangValidator, -V, -D, -S, comp, -e, main, -o, '{output}', '{source}']", "give each a register"),
], ids=["small arrays", "heap and image", "opengl", "glsl_es", "heaps by register", "not numbered"])
def test_other_clashes_name_both_and_the_cure(project, file, text, keys, cure):
    errors = one_shader(project, file, text, keys).fail()
    assert "'first'" in errors and "'second'" in errors and cure in errors
