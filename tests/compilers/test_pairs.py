"""The bindings and semantics of paired stages. test_targets.py has their locations in GLSL."""

import pytest

from harness import kiln_json
from spirv_help import slots_in


def pair(project, vertex, pixel, keys=""):
    suffix = "" if vertex.lstrip().startswith("#version") else ".hlsl"
    return project.write({f"s.vert{suffix}": vertex, f"s.frag{suffix}": pixel, "kiln.yaml": f"""
        defaults: {{ pair: mesh, {keys} }}
        shaders: [{{ name: v, source: s.vert{suffix} }}, {{ name: p, source: s.frag{suffix} }}]
        """})


def glsl(vertex_head, position, pixel_head, color):
    return (f"#version 450\n{vertex_head}\nvoid main() {{ gl_Position = {position}; }}\n",
            f"#version 450\n{pixel_head}\nlayout(location = 0) out vec4 o;\nvoid main() {{ o = {color}; }}\n")


def hlsl(vertex_head, position, pixel_head, color):
    return (f"{vertex_head}\nfloat4 main() : SV_Position {{ return {position}; }}\n",
            f"{pixel_head}\nfloat4 main() : SV_Target {{ return {color}; }}\n")


def slots(project, name, *values):
    """From reflection, after checking that the code says the same."""
    items = [item for item in kiln_json("get", project.library, name, *values)["reflection"]
             if item["kind"] not in ("member", "input", "output")]
    assert slots_in(project.get(name, *values)) == sorted((item["set"], item["binding"]) for item in items)
    return {item["name"]: (item["set"], item["binding"]) for item in items}


def assert_one_layout(*stages):
    everything = {item for stage in stages for item in stage.items()}
    assert len(everything) == len(dict(everything)) == len({slot for _, slot in everything})


def test_auto_gives_all_permutations_one_layout_and_keeps_what_is_explicit(project):
    sources = glsl(
        "#if SKIN\nuniform Skin { vec4 bone; };\n#else\nconst vec4 bone = vec4(0);\n#endif\n"
        "uniform Camera { vec4 eye; };\nuniform sampler2D height;\nlayout(set = 1) uniform sampler2D noise;",
        "bone + eye + textureLod(height, vec2(0), 0) + textureLod(noise, vec2(0), 0)",
        "#define AT(n) layout(binding = n)\nAT(0) uniform Fog { vec4 haze; } fog;\nuniform sampler2D albedo;\n"
        "layout(binding = 7) uniform sampler2D height;\nuniform Camera { vec4 eye; vec4 more; };",
        "texture(albedo, fog.haze.xy) + texture(height, eye.xy) + more")
    pair(project, *sources, "bindings: auto, axes: { SKIN: [0, 1] }").build("--check")
    stages = [slots(project, name, value) for name in "vp" for value in ("SKIN=0", "SKIN=1")]
    assert_one_layout(*stages)
    assert (stages[1]["height"], stages[1]["noise"][0], stages[2]["fog"], len(stages[1])) == ((0, 7), 1, (0, 0), 4)
    project.assert_as_clean_build()


def test_auto_in_hlsl(project, hlsl_compiler):
    sources = hlsl("cbuffer Camera { float4 eye; };\nTexture2D height;", "eye + height.Load(0)",
                   "Texture2D albedo;\nSamplerState wrap;\ncbuffer Look { float4 tint; };\n"
                   "cbuffer Camera { float4 eye; };", "albedo.Sample(wrap, eye.xy) * tint")
    pair(project, *sources, f"compiler: {hlsl_compiler}, bindings: auto").build("--check")
    assert_one_layout(slots(project, "v"), slots(project, "p"))
    assert len(slots(project, "v") | slots(project, "p")) == 5


@pytest.mark.parametrize("form", ["cbuffer Constants { float4 %s; };", "uniform float4 %s;"])
def test_blocks_of_one_name_are_one_only_if_they_are_alike(project, hlsl_compiler, form):
    keys = f"compiler: {hlsl_compiler}, bindings: auto"
    for member, is_one in (("eye", True), ("tint", False)):
        pair(project, *hlsl(form % "eye", "eye", form % member, member), keys).build()
        assert (slots(project, "v") == slots(project, "p")) == is_one


def test_a_block_is_known_by_its_own_name_in_glsl(project):
    sources = glsl("uniform Model { vec4 m; } ubo;\nuniform Camera { vec4 eye; } cam;", "ubo.m + cam.eye",
                   "uniform Camera { vec4 eye; } camera;\nuniform Look { vec4 m; } ubo;", "camera.eye + ubo.m")
    pair(project, *sources, "bindings: auto").build()
    vertex, pixel = slots(project, "v"), slots(project, "p")
    assert vertex["cam"] == pixel["camera"] and len({vertex["cam"], vertex["ubo"], pixel["ubo"]}) == 3


@pytest.mark.parametrize("mode", ["explicit", "auto"])
def test_explicit_bindings_that_clash_across_stages(project, hlsl_compiler, mode):
    sources = hlsl("cbuffer Camera : register(b0) { float4 eye; };", "eye", "Texture2D albedo : register(t0);",
                   "albedo.Load(0)")
    errors = pair(project, *sources, f"compiler: {hlsl_compiler}, bindings: {mode}").fail()
    assert "its texture 'albedo' and the vertex shader's uniform buffer 'Camera' are both at binding 0" in errors
    assert "`shifts`" in errors
    pair(project, *sources, f"compiler: {hlsl_compiler}, bindings: {mode}, shifts: {{ t: 100 }}").build()


def test_what_the_compiler_numbered_is_shared_only_if_it_is_one_thing(project, hlsl_compiler):
    camera, keys = "cbuffer Camera { float4 eye; };", f"compiler: {hlsl_compiler}"
    errors = pair(project, *hlsl(camera, "eye", "cbuffer Look { float4 tint; };", "tint"), keys).fail()
    assert "'Look' and the vertex shader's uniform buffer 'Camera'" in errors and "`bindings: auto` on both" in errors
    pair(project, *hlsl(camera, "eye", camera, "eye"), keys).build()
    assert slots(project, "v") == slots(project, "p")


@pytest.mark.parametrize("pixel_head, color, keys, warns", [
    ("layout(binding = 0) uniform sampler2D unused;", "vec4(1)", "optimize: none", False),
    ("layout(binding = 0) uniform sampler2D albedo;", "texture(albedo, vec2(0))", "env: opengl", False),
    ("layout(binding = 0) uniform Rest { layout(offset = 16) vec4 tint; };", "tint", "", False),
    ("layout(binding = 0) uniform Look { vec4 tint; };", "tint", "", True),
])
def test_sharing_across_stages_that_is_legal(project, pixel_head, color, keys, warns):
    sources = glsl("layout(binding = 0) uniform Camera { vec4 eye; };", "eye", pixel_head, color)
    found = [item["id"] for item in pair(project, *sources, keys).build()["diagnostics"]]
    assert found == ["binding.alias"] * warns


WRITER = """
    struct In { float2 uv : TEXCOORD5; };
    struct Out { float4 position : SV_Position; float2 uv : TEXCOORD; float2 light : TexCoord1; };
    Out main(In i) { Out o; o.position = 1; o.uv = i.uv; o.light = 3; return o; }
    """
READERS = {
    "struct": "struct In { %s; %s; };\nfloat4 main(In i) : SV_Target { return float4(i.a, i.b); }",
    "parameters": "float4 main(%s, %s) : SV_Target { return float4(a, b); }",
}


def locations(project, name, kind):
    items = kiln_json("get", project.library, name)["reflection"]
    return {item["name"].split(".")[-1]: item["binding"] for item in items if item["kind"] == kind}


@pytest.mark.parametrize("reader", READERS)
def test_semantics_in_another_order(project, hlsl_compiler, reader):
    swapped = READERS[reader] % ("float2 a : TEXCOORD1", "float2 b : TEXCOORD0")
    errors = pair(project, WRITER, swapped, f"compiler: {hlsl_compiler}").fail()
    # dxc names a varying after its semantic.
    is_dxc = str(hlsl_compiler).endswith("dxc")
    name = "TEXCOORD1" if is_dxc else "a (TEXCOORD1)"
    assert f"reads {name} at location 0, and the vertex shader writes that semantic at 1" in errors
    pair(project, WRITER, swapped, f"compiler: {hlsl_compiler}, bindings: auto").build("--check")
    written, read = locations(project, "v", "output"), locations(project, "p", "input")
    matches = {"TEXCOORD1": "TexCoord1", "TEXCOORD0": "TEXCOORD"} if is_dxc else {"a": "light", "b": "uv"}
    assert read == {ours: written[theirs] for ours, theirs in matches.items()}
    in_order = READERS[reader] % ("float2 a : TEXCOORD0", "float2 b : TEXCOORD1")
    pair(project, WRITER, in_order, f"compiler: {hlsl_compiler}").build()


@pytest.mark.parametrize("mode, words", [("explicit", "where the vertex shader writes TEXCOORD1"),
                                         ("auto", "writes nothing of that semantic")])
def test_a_semantic_that_nothing_writes(project, mode, words):
    reader = READERS["struct"] % ("float2 a : TEXCOORD0", "float2 b : COLOR")
    assert words in pair(project, WRITER, reader, f"bindings: {mode}").fail()


def test_explicit_locations_overrule_semantics(project):
    reader = READERS["struct"] % ("[[vk::location(0)]] float2 a : TEXCOORD1", "[[vk::location(1)]] float2 b : COLOR")
    pair(project, WRITER, reader).build()
    assert locations(project, "p", "input") == {"a": 0, "b": 1}


LOCATED = """#if VULKAN_LOCATIONS
#define AT(n) [[vk::location(n)]]
#else
#define AT(n)
#endif
struct Out { float4 p : SV_Position; AT(1) float2 a : TEXCOORD0; AT(0) float2 b : TEXCOORD1; };
struct In { [[vk::location(0)]] float2 uv : TEXCOORD1; };
Out main(In i) { Out o; o.p = i.uv.xyxy; o.a = 1; o.b = 2; return o; }
"""


def test_only_locations_on_the_varyings_themselves_set_semantics_aside(project, hlsl_compiler):
    pixel = "void main(float2 b : TEXCOORD1, [[vk::location(0)]] out float4 o : SV_Target) { o = b.xyxy; }"
    assert "writes that semantic at 1" in pair(project, LOCATED, pixel, f"compiler: {hlsl_compiler}").fail()
    pair(project, LOCATED, pixel, f"compiler: {hlsl_compiler}, defines: [VULKAN_LOCATIONS]").build()


@pytest.mark.parametrize("compiler", ["shaderc", "dxc"])
def test_buffers_of_one_type_that_the_compiler_put_together_are_an_error(project, compiler, request):
    if compiler == "dxc":
        request.getfixturevalue("dxc")
    sources = hlsl("ByteAddressBuffer corners;", "corners.Load(0)", "ByteAddressBuffer lights;", "lights.Load(0)")
    assert "numbers each stage by itself" in pair(project, *sources, f"compiler: {compiler}").fail()


@pytest.mark.parametrize("written, read, keys, words", [
    ("out B { vec2 a; } v", "in B { vec2 a; vec4 b; } v", "", "as { float2; float4; }"),
    ("out B { vec2 a; vec3 b; } v", "in B { vec3 a; vec2 b; } v", "", "writes { float2; float3; }"),
    ("out B { vec2 a; vec3 b; } v", "in Other { vec2 a; vec3 b; } v", "", None),
    ("out vec2 a", "layout(component = 2) in vec2 a", "", "component 2 of location 0"),
    ("out vec4 a", "in vec3 a", "", "as float3, and the vertex shader writes float4"),
    ("out vec4 a", "in vec3 a", "env: vulkan1.3", None),
    ("out vec3 a", "in vec4 a", "env: vulkan1.3", "as float4"),
    ("out vec3 a", "pervertexEXT in vec3 a[]", "", None),
])
def test_varyings_fit_as_vulkan_says(project, written, read, keys, words):
    name = "v.a" if "{" in read else "a"
    extension = "#extension GL_EXT_fragment_shader_barycentric : enable\n"
    sources = glsl(f"layout(location = 0) {written};", f"vec4({name}.x = 1)",
                   f"{extension}layout(location = 0) {read};", f"vec4({name}{'[1]' * ('[' in read)}.x)")
    pair(project, *sources, keys)
    assert words in project.fail() if words else project.build()["shaders"] == 2


def test_a_binding_in_a_branch_that_is_not_taken_hides_no_clash(project, hlsl_compiler):
    project.write({"kiln.yaml": f"shaders: [{{ source: s.ps.hlsl, compiler: {hlsl_compiler} }}]", "s.ps.hlsl": """
        #ifdef WITH_BINDINGS
        #define AT(n) [[vk::binding(n)]]
        #else
        #define AT(n)
        #endif
        AT(0) StructuredBuffer<float4> a : register(t0);
        AT(1) RWStructuredBuffer<float4> b : register(u0);
        float4 main() : SV_Target { return a[0] + b[0]; }
        """})
    assert "both at binding 0" in project.fail()
