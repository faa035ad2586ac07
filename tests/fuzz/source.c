/* Shader sources: their encodings, the scanner, and the search for what they include. */
#include "fuzz.h"

#include "pipeline/compiler/annotations.h"
#include "pipeline/source/branches.h"
#include "pipeline/source/defines.h"

static bool gather(bool for_external) {
    static const char *const folders[] = {"inc", "."};
    static const kiln_define defines[] = {{"A", "B"}, {"B", "C ## D"}, {"F(x)", "#x"}, {"CD", "1"}};
    kiln_inputs inputs = {0};
    kiln_sources *sources = kiln_sources_create(&(kiln_sources_desc){.root = FUZZ_ROOT, .inputs = &inputs});
    kiln_unit_desc desc = {.source = "src/a.hlsl",
                           .include_folders = folders,
                           .include_folder_count = KILN_COUNT(folders),
                           .preamble = for_external ? NULL : "#version 450",
                           .for_external = for_external,
                           .searches_includers = for_external};
    kiln_unit *unit;
    bool gathered = fuzz_verdict(!kiln_sources_unit(sources, &desc, KILN_NOWHERE, &fuzz_reporter, &unit));
    if (gathered) {
        kiln_arena arena = {0};
        kiln_listing listing;
        FUZZ_CHECK(kiln_listing_read(kiln_blob_span(unit->bundle->listing), &arena, &listing));
        kiln_arena_free(&arena);
        kiln_options options = {.compiler = for_external ? KILN_COMPILER_DXC : KILN_COMPILER_SHADERC};
        FUZZ_CHECK(!kiln_options_complete(&options, "a.ps.hlsl", KILN_NOWHERE, NULL));
        bool matters[KILN_COUNT(defines)];
        kiln_defines_weigh(unit, &options, defines, KILN_COUNT(defines), &(kiln_relevance){.matters = matters});
        kiln_scans_reach_outside(unit->scans, unit->scan_count);
    }
    kiln_sources_destroy(sources);
    kiln_inputs_free(&inputs);
    return gathered;
}

static void read_annotations(kiln_span source) {
    kiln_annotations annotations;
    kiln_macros macros = kiln_macros_of_texts(&source, 1, KILN_COMPILER_DXC);
    kiln_macros_define(&macros, "A", "1");
    kiln_annotations_read(kiln_keep_branches(&macros, KILN_BRANCHES_POSSIBLE), 1, kiln_span_of(""), &annotations);
    kiln_macros_free(&macros);
    kiln_varyings_have_locations(&annotations, "main", KILN_STAGE_VERTEX);
    FUZZ_CHECK(!kiln_has_only_register(&annotations, "a") ||
               kiln_placement_of(&annotations, "a") == KILN_PLACEMENT_EXPLICIT);
    kiln_semantic_of(&annotations, "main", "input.uv");
    kiln_annotations_free(&annotations);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_annotations((kiln_span){(const char *)data, size});
    fuzz_disk_mount("src/a.hlsl", data, size);
    fuzz_accepted = gather(false) && gather(true);
    fuzz_disk_unmount();
    return 0;
}
