"""The reader outside Kiln: dropped into a program, and feeding a driver."""
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, compute, run
from library_projects import snapshot, write_families

READER = BUILD / "reader"


def test_the_dropped_in_reader_needs_only_libc_and_zstd(project):
    write_families(project, [0]).build()
    shutil.copytree(READER, "engine")
    Path("game.c").write_text("""#include <kiln/library.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
            kiln_library *library;
            const kiln_shader *shader;
            return kiln_library_open(KILN_DESC(kiln_library_desc, .path = argv[argc - 1]), &library) ||
                   kiln_library_fetch(library, KILN_DESC(kiln_shader_query, .name = "s0"), &shader) ||
                   !fwrite(shader->code, shader->code_size, 1, stdout);
        }""")
    run("cc", "-std=c11", "-Wall", "-Werror", "-Iengine", "game.c", "engine/kiln_library.c", "-lzstd", "-o", "game")
    assert run("./game", project.library, text=False).stdout == project.get("s0")


GLSL = compute("""uint i = gl_LocalInvocationIndex;
    scratch[i] = data[i] * table[i % 3];
    barrier();
    float x = 0.0;
    for (uint k = 0; k < i; k++) {
        switch (k % 4) {
        case 0: x += sin(scratch[k]); break;
        case 3: continue;
        default: x = twist(x, scratch[63 - k]);
        }
        if (x > 900.0) break;
    }
    data[i] = x + GAIN;""", """layout(local_size_x = 64) in;
    layout(constant_id = 3) const float GAIN = 0.25;
    shared float scratch[64];
    const float table[3] = float[](1.5, -2.0, 4099.0);
    float twist(float a, float b) { return mix(a, sqrt(abs(b)), 0.3); }""")
HLSL = """RWStructuredBuffer<float> data : register(u0);
    [numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {
        float2x2 turn = float2x2(cos(data[i]), 1, -1, 0.5);
        float2 v = float2(i, 1);
        [loop] for (uint k = 0; k < i % 5; k++) v = mul(turn, v);
        data[i] = length(v);
    }"""


def test_renumbered_and_exact_modules_compute_the_same(project):
    shaders = """shaders:
      - { name: optimised, source: a.comp }
      - { name: plain, source: a.comp, optimize: none, debug: true }
      - { name: hlsl, source: b.hlsl, stage: compute }\n"""
    renumbered = snapshot(project.write({"a.comp": GLSL, "b.hlsl": HLSL, "kiln.yaml": shaders}), "renumbered")
    codes = {name: project.get(name) for name in ("optimised", "plain", "hlsl")}
    exact = snapshot(project.write({"kiln.yaml": shaders + "chunks: { exact: true }"}), "exact")
    software = {**os.environ, "VK_ICD_FILENAMES": str(next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))),
                "MESA_SHADER_CACHE_DISABLE": "true"}
    for name, code in codes.items():
        assert code != project.get(name)
        run("spirv-val", "--target-env", "vulkan1.2", "-", input=code, text=False)
        ours, theirs = (run(BUILD / "tests/run_compute", lib, name, env=software).stdout for lib in (renumbered, exact))
        values = [float.fromhex(line) for line in ours.split()]
        assert ours == theirs and values != list(range(64)) and len(set(values)) > 10


# Operands whose kind depends on another operand, where a literal is most easily taken for an id.
TRICKY = compute("""debugPrintfEXT("%f", data[1]);
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 0xFF, vec3(data[2]), 0.0, vec3(1), 9.0);
    if (rayQueryProceedEXT(query)) data[3] = float(Node(node).next.wide + 0x700000009l) + local[int(data[4])];
    switch (int(data[5])) { case 7: data[6] = subgroupAdd(data[7]); break; case 70000: barrier(); }
    data[0] = textureLodOffset(image, vec2(data[8]), 1.0, ivec2(1, 2)).zyx.y;""", "".join(
    f"#extension GL_{name} : require\n" for name in (
        "EXT_debug_printf", "EXT_ray_query", "EXT_buffer_reference", "EXT_shader_explicit_arithmetic_types_int64",
        "KHR_shader_subgroup_arithmetic")) + """layout(local_size_x_id = 5) in;
    layout(constant_id = 9) const int N = 11;
    shared float local[N * 3 + gl_WorkGroupSize.x];
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; int64_t wide; };
    layout(push_constant) uniform Root { uint64_t node; };
    layout(binding = 1) uniform accelerationStructureEXT scene;
    layout(binding = 2) uniform sampler2D image;""").replace("450", "460")


@pytest.mark.parametrize("options", ["env: vulkan1.2", "env: vulkan1.3, optimize: none, debug: true"])
def test_renumbering_changes_nothing_but_ids(project, options):
    def canonical(code):
        return run("spirv-opt", "--compact-ids", "-", "-o", "-", input=code, text=False).stdout

    shaders = f"shaders: [{{ name: a, source: a.comp }}]\ntargets: {{ t: {{ {options} }} }}\n"
    project.write({"a.comp": TRICKY, "kiln.yaml": shaders}).build()
    renumbered = project.get("a")
    project.write({"kiln.yaml": shaders + "chunks: { exact: true }"}).build()
    assert renumbered != project.get("a") and canonical(renumbered) == canonical(project.get("a")) != b""
