"""Reflection describes the code that ships."""

import json

import pytest

from harness import SLANG, compute, kiln_json, run

SLANGC = f"compiler: {SLANG / 'slangc'}, env: vulkan1.3"


def reflect(project, file, text, keys=""):
    project.write({file: text, "kiln.yaml": f"shaders: [{{ name: s, source: {file}, reflect: true, {keys} }}]"})
    project.build("--check")
    shader = kiln_json("get", project.library, "s")
    return shader, {item["name"]: item for item in shader["reflection"]}


def test_it_agrees_with_spirv_cross(project):
    _, items = reflect(project, "s.frag", """
        #version 450
        #extension GL_EXT_nonuniform_qualifier : require
        struct Light { vec3 color; mat3 frame; };
        layout(set = 1, binding = 2) uniform Look { float gain; layout(row_major) mat2x3 turn; Light lights[3]; } look;
        layout(binding = 3) buffer List { uvec2 size; vec3 points[]; } list;
        layout(push_constant) uniform Push { layout(offset = 16) int index; dvec2 far; } push;
        layout(binding = 4) uniform sampler2DArray layers[6];
        layout(set = 2, binding = 0) uniform textureCube cubes[];
        layout(binding = 5) uniform sampler wrap;
        layout(binding = 6, r32f) uniform image3D volume;
        layout(binding = 7, input_attachment_index = 0) uniform subpassInput before;
        layout(location = 2) in vec3 uv;
        layout(location = 1) out vec4 color;
        void main() {
            color = texture(layers[1], uv) + texture(samplerCube(cubes[push.index], wrap), list.points[1]) * look.gain +
                    imageLoad(volume, ivec3(0)) + subpassLoad(before);
        }
        """, "optimize: none")
    (project.folder / "s.spv").write_bytes(project.get("s"))
    theirs = json.loads(run("spirv-cross", project.folder / "s.spv", "--reflect").stdout)
    kinds = {"ubos": "uniform_buffer", "ssbos": "storage_buffer", "push_constants": "push_constants",
             "textures": "combined_sampler", "separate_images": "texture", "separate_samplers": "sampler",
             "images": "storage_image", "subpass_inputs": "subpass_input", "inputs": "input", "outputs": "output"}
    for group, kind in kinds.items():
        [resource], [ours] = theirs[group], [item for item in items.values() if item["kind"] == kind]
        assert (ours["set"], ours["binding"], ours["count"]) == (
            resource.get("set", 0), resource.get("binding", resource.get("location", 0)), *resource.get("array", [1]))
        assert ours["size"] == resource.get("block_size", ours["size"])
        for member in theirs["types"].get(resource["type"], {}).get("members", []):
            ours = items[member["name"]]
            assert (ours["offset"], ours["count"]) == (member["offset"], *member.get("array", [1]))


@pytest.mark.parametrize("keys", ["", "optimize: none"])
def test_sizes_from_specialisation_expressions(project, keys):
    sizes = {"N + 1": 6, "N * N - 3": 22, "(N << 2) / 3": 6, "N > 4 ? 9 : 2": 9, "-(3 - N) % 7 + 1": 3, "N & 4 | 3": 7,
             "int(uint(N) >> 1u)": 2, "ivec2(N, N + 3).yx.x": 8, "int(N != 0 && ON)": 1}
    head = "layout(constant_id = 0) const int N = 5;\nlayout(constant_id = 1) const bool ON = true;\n"
    head += "layout(local_size_x = 8, local_size_x_id = 2, local_size_y = 2) in;\n"
    head += "layout(binding = 20) uniform Block { vec4 rows[N * 2]; };\n"
    head += "".join(f"layout(binding = {i + 1}) uniform sampler2D t{i}[{size}];\n" for i, size in enumerate(sizes))
    body = "data[0] = rows[1].x" + "".join(f" + texture(t{i}[0], vec2(0)).x" for i in range(len(sizes))) + ";"
    shader, items = reflect(project, "s.comp", compute(body, head), keys)
    assert [items[f"t{i}"]["count"] for i in range(len(sizes))] == list(sizes.values())
    assert (items["rows"]["count"], items["Block"]["size"], shader["group_size"]) == (10, 160, [8, 2, 1])


@pytest.mark.parametrize("threads, group_size", [(8, [8, 1, 1]), (4, [0, 0, 0])])
def test_every_entry_point_of_a_library(project, threads, group_size):
    shader, items = reflect(project, "s.slang", f"""
        RWStructuredBuffer<float> first;
        RWStructuredBuffer<float> second;
        [shader("compute")] [numthreads(8, 1, 1)] void a() {{ first[0] = 1; }}
        [shader("compute")] [numthreads({threads}, 1, 1)] void b() {{ second[0] = 2; }}
        """, SLANGC + ", profile: lib_6_5")
    assert (items["first"]["binding"], items["second"]["binding"], shader["group_size"]) == (0, 1, group_size)
    assert shader["entry"] == ""


@pytest.mark.parametrize("written, reflected, size", [
    ("half", "half", 2), ("BFloat16", "bfloat16_t", 2), ("FloatE4M3", "floate4m3_t", 1),
    ("FloatE5M2", "floate5m2_t", 1), ("int8_t", "int8_t", 1),
])
def test_small_types(project, written, reflected, size):
    _, items = reflect(project, "s.slang", f"""
        cbuffer Look {{ {written} gain; }};
        RWStructuredBuffer<float> data;
        [numthreads(1, 1, 1)] void main() {{ data[0] = float(gain); }}
        """, SLANGC + ", stage: compute")
    assert (items["gain"]["type"], items["gain"]["size"]) == (reflected, size)


@pytest.mark.parametrize("body, keys", [
    ("CoopVec<float, 4> v = CoopVec<float, 4>(data[1]); data[0] = (v + v)[1];", ""),
    ("let m = linalg.CoopMat<float, MemoryScope.Subgroup, 16, 16, linalg.CoopMatMatrixUse.MatrixAccumulator>(1.0);"
     "m.Store<linalg.CoopMatMatrixLayout.RowMajor>(data, 0, 16);", ""),
    ("data[0] = push.head->next->value;", "debug: true"),
], ids=["cooperative vector", "cooperative matrix", "linked list"])
def test_newer_spirv(project, body, keys):
    shader, items = reflect(project, "s.slang", f"""
        struct Node {{ Node* next; float value; }};
        struct Push {{ Node* head; }};
        [[vk::push_constant]] ConstantBuffer<Push> push;
        RWStructuredBuffer<float> data : register(u3, space1);
        [numthreads(32, 1, 1)] void main() {{ {body} }}
        """, f"{SLANGC}, stage: compute, {keys}")
    assert (items["data"]["set"], items["data"]["binding"], shader["group_size"]) == (1, 3, [32, 1, 1])
    assert "head" not in body or (items["head"]["size"], items["head"]["type"][-1]) == (8, "*")
