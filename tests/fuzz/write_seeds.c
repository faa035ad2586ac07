/* Writes the seeds that take Kiln's own writers to make, into ./TARGET/. write_seeds.py runs it. */
#include "../library/sample.h"
#include "cache.h"

#include "content/asset/manifest.h"
#include "content/store/shared_entry.h"
#include "core/log.h"
#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/envelope.h"
#include "pipeline/compiler/identify.h"
#include "pipeline/pack/encode.h"
#include "pipeline/spirv/reflection.h"

static kiln_arena arena;
static kiln_buffer seed;
static int error;

static void save(const char *target) {
    static int number;
    error |= kiln_file_write(kiln_arena_format(&arena, "%s/made%d", target, number++), kiln_buffer_span(&seed),
                             KILN_SURVIVE_KILL);
    kiln_buffer_free(&seed);
}

static void add_file(const kiln_buffer *file) {
    kiln_put_u32(&seed, (uint32_t)file->size);
    kiln_buffer_add(&seed, file->data, file->size);
}

static void write_library(kiln_pack_level level) {
    kiln_content old, now;
    unsigned lit_passes = level == KILN_PACK_RELEASE ? 14 : 2;
    sample_content((sample_desc){2, 1, lit_passes, 0}, &old);
    sample_content((sample_desc){3, 1, lit_passes, 1}, &now);
    kiln_pack_options options = {.level = level};
    kiln_packed packed = kiln_pack(&old, &options);
    kiln_buffer patch = {0};
    kiln_patch_write(&old, &now, false, &options, &patch);
    add_file(&packed.files.items[packed.files.count - 1].bytes);
    for (size_t i = 0; i + 1 < packed.files.count; i++)
        add_file(&packed.files.items[i].bytes);
    add_file(&patch);
    save("library");
    kiln_buffer_free(&patch);
    kiln_packed_free(&packed);
    kiln_content_free(&old);
    kiln_content_free(&now);
}

static void write_batch(kiln_compiler_id compiler) {
    kiln_buffer words = {0};
    kiln_put_text(&words, "-O3");
    kiln_put_text(&words, "-D{define}");
    kiln_options options = {.compiler = compiler};
    error |= (int)kiln_options_complete(&options, "a.ps.hlsl", KILN_NOWHERE, NULL);
    options.arguments = options.include_folders = kiln_buffer_span(&words);
    kiln_blob *encoded = kiln_options_encode(&options), *text = kiln_blob_create(kiln_buffer_span(&words));
    kiln_bundled_include includes[] = {{"a", true, 0, ""}, {"b", false, KILN_INCLUDE_FAILS, "absent"}};
    kiln_bundled_file file = {"a.hlsl", text->digest, 1, includes, KILN_COUNT(includes)};
    kiln_bundle *bundle = kiln_bundle_create("a.hlsl", &(kiln_listing){&file, 1}, &text);
    kiln_table sent = {0};
    kiln_envelope_begin_batch(&seed, &(kiln_envelope){.timeout_ms = 1});
    kiln_batch_add_task(&seed, &sent, &(kiln_task){KILN_PHASE_WHOLE, encoded, bundle, text, NULL});
    kiln_batch_add_task(&seed, &sent, &(kiln_task){KILN_PHASE_OPTIMIZE, encoded, NULL, NULL, text});
    kiln_buffer_truncate(&words, 0);
    kiln_put_external(&words, &(kiln_external){.path = "dxc",
                                               .version = "1",
                                               .library = "",
                                               .host = "",
                                               .own_folder = "",
                                               .companions = &(kiln_companion){.word = "a", .path = "/a", .name = "a"},
                                               .companion_count = 1});
    kiln_batch_add_frame(&seed, KILN_FRAME_COMPILER, kiln_buffer_span(&words));
    save("batch");
    kiln_table_free(&sent);
    kiln_bundle_release(bundle);
    kiln_blob_release(encoded);
    kiln_blob_release(text);
    kiln_buffer_free(&words);
}

static void write_outcome(kiln_span log, kiln_span module) {
    kiln_buffer declared = {0};
    kiln_buffer_add(&declared, "\1\1\1", 3);
    kiln_put_declared(&declared, 9, &(kiln_reflected){.name = "v", .type = "float"});
    kiln_envelope_begin_outcomes(&seed, &(kiln_digest){{0}});
    kiln_batch_add_outcome(&seed, &(kiln_outcome){.succeeded = true, log, module, kiln_buffer_span(&declared), log});
    save("batch");
    kiln_buffer_free(&declared);
}

static void begin_record(kiln_fuzzed_record kind) {
    kiln_buffer_add_char(&seed, (char)kind);
}

static void write_entries(void) {
    kiln_buffer entry = {0};
    kiln_shared_entry_write(&(kiln_digest){{0}}, kiln_span_of("a value, a value, a value, a value"), &entry);
    for (int shared = 0; shared < 2; shared++) {
        begin_record(shared ? FUZZ_SHARED_ENTRY : FUZZ_LOCAL_ENTRY);
        kiln_buffer_add_text(&seed, shared ? "KLNS" : "KLNC");
        kiln_buffer_add(&seed, entry.data + 4, entry.size - 12);
        save("cache");
    }
    kiln_buffer_free(&entry);
}

static void write_records(kiln_span log) {
    kiln_digest code = kiln_digest_of(kiln_span_of(FUZZ_CODE));
    kiln_inputs inputs = {0};
    kiln_inputs_expect(&inputs, "/fuzz/kiln.yaml", kiln_span_of(FUZZ_CODE));
    for (kiln_fuzzed_record kind = FUZZ_STAMP; kind <= FUZZ_PACK_MEMO; kind++) {
        begin_record(kind);
        if (kind == FUZZ_STAMP) {
            kiln_buffer_add(&seed, "\1\2\3\4\5\6", 6);
            kiln_put_span(&seed, log);
            kiln_put_span(&seed, (kiln_span){"", 0});
            kiln_put_inputs(&seed, &inputs);
        } else {
            kiln_put_digest(&seed, &code);
            kiln_put_digest(&seed, &code);
        }
        for (int i = 0; kind == FUZZ_RESULT && i < 3; i++)
            kiln_put_span(&seed, log);
        kiln_put_inputs(&seed, &inputs);
        save("cache");
    }
    kiln_inputs_free(&inputs);
}

static void write_manifest(void) {
    static const char *const paths[] = {"a.hlsl", "inc/b.h", "inc/c.h", "d/e/f"};
    kiln_assets assets = {0};
    for (size_t i = 0; i < KILN_COUNT(paths); i++)
        kiln_assets_add_file(&assets, KILN_ASSET_INCLUDE, "/in", paths[i], kiln_span_of(paths[i % 3]));
    for (size_t i = 0; i < KILN_COUNT(paths); i++)
        kiln_assets_link(&assets, assets.all.items[i], assets.all.items[1 + i % 2]);
    kiln_assets_finish(&assets);
    kiln_manifest_write(&assets, &seed);
    save("manifest");
    kiln_assets_free(&assets);
}

int main(int count, char **modules) {
    kiln_buffer log = {0}, module = {0};
    kiln_log_add(&log, &(kiln_diagnostic){KILN_SEVERITY_WARNING, "compiler.warning", "a.hlsl", 1, 2, "unused"});
    for (int i = 1; i < count; i++) {
        error |= kiln_file_read(modules[i], &module, NULL);
        kiln_stream_encode(kiln_buffer_span(&module), true, &seed);
        save("material_data");
    }
    write_outcome(kiln_buffer_span(&log), kiln_buffer_span(&module));
    for (kiln_pack_level level = KILN_PACK_QUICK; level <= KILN_PACK_STORED; level++)
        write_library(level);
    for (kiln_compiler_id compiler = KILN_COMPILER_SHADERC; compiler <= KILN_COMPILER_DXC; compiler++)
        write_batch(compiler);
    write_manifest();
    write_entries();
    write_records(kiln_buffer_span(&log));
    kiln_buffer_free(&log);
    kiln_buffer_free(&module);
    kiln_arena_free(&arena);
    return error != 0;
}
