/* Materials, instances and functions, and the files of passes and factories. */
#include "fuzz.h"

/* One pass of two shaders, since planning the built-in ones would take most of the time. An input may replace them. */
static const char project[] = "materials: ['*.material.yaml']\n"
                              "shader_maps: { passes: { base: false, depth: false, shadow: false, own: pass.yaml } }\n";
static const char pass[] = "stages:\n"
                           "  vertex: { source: a.hlsl, uses: { world_position_offset: true } }\n"
                           "  pixel: { source: a.hlsl, uses: { base_color: true, normal: true, opacity: true } }\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_disk_mount("m.material.yaml", data, size);
    fuzz_disk_add("kiln.yaml", kiln_span_of(project));
    fuzz_disk_add("pass.yaml", kiln_span_of(pass));
    fuzz_disk_add("a.hlsl", kiln_span_of("A\n"));
    fuzz_accepted = fuzz_plan();
    fuzz_disk_unmount();
    return 0;
}
