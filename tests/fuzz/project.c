/* kiln.yaml with its imports, variants files, substitutions, rules and `chunks:`. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_disk_mount("kiln.yaml", data, size);
    static const char *const sources[] = {"a.comp", "a.vert", "b.frag", "a.hlsl", "a.slang", "inc/a.h"};
    for (size_t i = 0; i < KILN_COUNT(sources); i++)
        fuzz_disk_add(sources[i], kiln_span_of("#include <a.h>\nA B C\n"));
    fuzz_accepted = fuzz_plan();
    fuzz_disk_unmount();
    return 0;
}
