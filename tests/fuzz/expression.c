/* One expression of a material, from its text to HLSL, among parameters of every type. */
#include "fuzz.h"

static const char surroundings[] =
    "parameters: { x: float, v: float2, c: { type: float3, default: 0.5 }, q: float4, t: texture2d, k: texturecube,\n"
    "  s: switch, m: channel_mask, w: { type: layer_weight, default: w.png }, g: { type: function, default: g } }\n"
    "functions: { f: f }\n"
    "outputs: { base_color: length(e) }\n"
    "=== f.function.yaml\n"
    "{ inputs: { a: float2, b: { type: float, default: 4 } }, output: a * b }\n"
    "=== g.function.yaml\n"
    "{ inputs: { a: float2 }, outputs: { one: a.x, two: a } }\n"
    "=== kiln.yaml\n"
    "materials: m.material.yaml\n"
    "shader_maps: { passes: { base: false, depth: false, shadow: false, post_process: false, own: pass.yaml } }\n"
    "=== pass.yaml\n"
    "{ mesh: false, stages: { pixel: { source: a.hlsl, uses: { base_color: true } } } }\n"
    "=== a.hlsl\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kiln_buffer files = {0};
    kiln_buffer_add_text(&files, "nodes:\n  e: |\n    ");
    kiln_buffer_add(&files, data, size);
    kiln_buffer_format(&files, "\n%s", surroundings);
    fuzz_disk_mount("m.material.yaml", files.data, files.size);
    fuzz_accepted = fuzz_plan();
    fuzz_disk_unmount();
    kiln_buffer_free(&files);
    return 0;
}
