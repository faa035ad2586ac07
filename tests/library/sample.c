#include "sample.h"

#include <spirv-tools/libspirv.h>

kiln_span sample_code(sample_desc desc, unsigned family, unsigned pass, kiln_arena *arena) {
    if (pass == SAMPLE_SOURCE)
        return kiln_span_of(kiln_arena_format(arena, "kernel void f%u() {}", family));
    unsigned seed = pass == SAMPLE_DEPTH ? 0 : 1000 * pass + (family ? 10 * family : desc.edit);
    kiln_buffer text = {0};
    kiln_buffer_format(&text,
                       "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %%main \"main\" "
                       "%%void = OpTypeVoid %%type = OpTypeFunction %%void %%float = OpTypeFloat 32 "
                       "%%v0 = OpConstant %%float %u.5 %%main = OpFunction %%void None %%type %%start = OpLabel\n",
                       seed);
    for (unsigned i = 1; i < 12 + seed % 7; i++)
        kiln_buffer_format(&text, "%%v%u = OpF%s %%float %%v%u %%v%u\n", i, i % 3 ? "Add" : "Mul", i - 1, i / 2);
    kiln_buffer_add_text(&text, "OpReturn OpFunctionEnd");
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_0);
    spv_binary binary = NULL;
    if (spvTextToBinary(context, text.data, text.size, &binary, NULL) != SPV_SUCCESS)
        abort();
    kiln_span code = {kiln_arena_copy(arena, binary->code, 4 * binary->wordCount), 4 * binary->wordCount};
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    kiln_buffer_free(&text);
    return code;
}

static kiln_pack_blob *add_blob(kiln_content *content, kiln_span bytes) {
    kiln_pack_blob *blob = kiln_content_add_blob(content, (kiln_pack_blob){.bytes = bytes});
    kiln_pack_blob_encode(blob);
    kiln_pack_blob_identify(blob);
    return blob;
}

static const kiln_pack_map *make_map(sample_desc desc, unsigned family, kiln_content *content) {
    static const char *const lights[] = {"0", "4"}, *const rules[] = {"never"};
    static const uint32_t light_bits[] = {0, 4}, *const constants[] = {NULL, light_bits};
    static const char reflection[] = "\x08\x01\x01" /* Group size. */ "\x02\x01t\0\x01y\0\x01\x02\x01\0\0";
    kiln_arena *arena = &content->arena;
    uint32_t count = SAMPLE_LIT + desc.lit_passes;
    const char **passes = KILN_ARENA_NEW(arena, const char *, count);
    kiln_arm *arms = KILN_ARENA_NEW(arena, kiln_arm, count);
    kiln_pack_leaf *leaves = KILN_ARENA_NEW(arena, kiln_pack_leaf, count);
    for (unsigned pass = 0; pass < count; pass++) {
        passes[pass] = pass < SAMPLE_LIT ? (const char *[]){"depth", "source", "pruned"}[pass]
                                         : kiln_arena_format(arena, "lit%u", pass - SAMPLE_LIT);
        arms[pass] = (kiln_arm){pass + 1, pass == SAMPLE_PRUNED ? kiln_link_to(KILN_LINK_PRUNED, 0)
                                                                : kiln_link_to(KILN_LINK_LEAF, pass)};
        leaves[pass] = (kiln_pack_leaf){
            .code = add_blob(content, sample_code(desc, family, pass, arena)),
            .reflection =
                pass == SAMPLE_SOURCE ? NULL : add_blob(content, (kiln_span){reflection, sizeof reflection - 1}),
            .is_base = pass == SAMPLE_DEPTH,
            .format = pass == SAMPLE_SOURCE ? KILN_CODE_MSL : KILN_CODE_SPIRV,
            .stage = KILN_STAGE_COMPUTE,
            .entry = "main"};
    }
    kiln_axis_info *axes = KILN_ARENA_NEW(arena, kiln_axis_info, 2);
    axes[0] = (kiln_axis_info){"pass", passes, count, false, 0};
    axes[1] = (kiln_axis_info){"LIGHTS", lights, 2, false, 8};
    kiln_library_entry shape = {.target = "gpu", .axes = axes, .axis_count = 2, .permutation_count = 2 * (count - 1)};
    kiln_branch *branch = kiln_arena_copy(arena, &(kiln_branch){.arm_count = count}, sizeof *branch);
    kiln_diagram diagram = {.axes = axes, .axis_count = 2, .branches = {branch, 1, 1}, .arms = {arms, count, count}};
    kiln_pack_map map = {kiln_arena_copy(arena, &shape, sizeof shape),     constants, rules, 1,
                         kiln_arena_copy(arena, &diagram, sizeof diagram), leaves,    false};
    return kiln_arena_copy(arena, &map, sizeof map);
}

void sample_content(sample_desc desc, kiln_content *content) {
    static const kiln_specialization fixed = {100, 1};
    *content = (kiln_content){0};
    for (unsigned family = 0; family < desc.families; family++) {
        const kiln_pack_map *map = make_map(desc, family, content);
        const char *root = kiln_arena_format(&content->arena, "f%u", family);
        for (unsigned i = 0; i <= desc.instances; i++) {
            const char *name = i ? kiln_arena_format(&content->arena, "%s/%u", root, i) : root;
            KILN_PUSH(content->entries,
                      (kiln_pack_entry){name, root, map, kiln_span_of(name), &fixed, 1, family % 2 ? "dlc" : "0"});
        }
    }
    kiln_content_finish(content);
}
