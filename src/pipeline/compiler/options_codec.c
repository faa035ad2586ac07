/* Options as the bytes that go into keys and to workers. */
#include "pipeline/compiler/arguments.h"

#include "runtime/library/format.h"

enum {
    SPIRV_VERSION_COUNT = 8
};

kiln_blob *kiln_options_encode(const kiln_options *options) {
    kiln_buffer bytes = {0}, *buffer = &bytes;
    kiln_put_number(buffer, options->language);
    kiln_put_number(buffer, options->stage);
    kiln_put_text(buffer, options->entry);
    kiln_put_text(buffer, options->output_entry ? options->output_entry : "");
    kiln_put_text(buffer, options->profile);
    kiln_put_number(buffer, options->environment);
    kiln_put_number(buffer, options->spirv_version);
    kiln_put_number(buffer, options->optimization);
    kiln_put_number(buffer, options->debug);
    kiln_put_number(buffer, options->reflect);
    for (int i = 0; i < KILN_SHIFT_COUNT; i++)
        kiln_put_number(buffer, options->shifts[i]);
    kiln_put_number(buffer, options->switches);
    kiln_put_number(buffer, options->format);
    kiln_put_text(buffer, options->format_version);
    kiln_put_number(buffer, options->debug_apart);
    kiln_put_text(buffer, options->varyings);
    kiln_put_number(buffer, options->forbids_aliases);
    kiln_put_number(buffer, options->compiler);
    if (options->compiler != KILN_COMPILER_SHADERC) {
        kiln_put_digest(buffer, &options->compiler_identity);
        kiln_put_span(buffer, options->arguments);
        kiln_put_span(buffer, options->include_folders);
        kiln_put_span(buffer, options->debug_arguments);
        kiln_put_number(buffer, options->given_whole);
        kiln_put_number(buffer, options->splits);
        kiln_put_number(buffer, options->stays_local);
        kiln_put_number(buffer, options->plain);
    }
    return kiln_blob_take(buffer);
}

kiln_options kiln_take_options(kiln_cursor *cursor) {
    kiln_options options = {0};
    options.language = (kiln_language)kiln_take_below(cursor, KILN_LANGUAGE_SLANG + 1);
    options.stage = (kiln_stage)kiln_take_below(cursor, KILN_STAGE_COUNT);
    options.entry = kiln_take_text(cursor);
    options.output_entry = kiln_take_text(cursor);
    options.profile = kiln_take_text(cursor);
    options.environment = (kiln_environment)kiln_take_below(cursor, KILN_ENVIRONMENT_COUNT);
    options.spirv_version = kiln_take_below(cursor, SPIRV_VERSION_COUNT);
    options.optimization = (kiln_optimization)kiln_take_below(cursor, KILN_OPTIMIZE_NONE + 1);
    options.debug = kiln_take_number(cursor);
    options.reflect = kiln_take_number(cursor);
    for (int i = 0; i < KILN_SHIFT_COUNT; i++)
        options.shifts[i] = (uint32_t)kiln_take_number(cursor);
    options.switches = (uint32_t)kiln_take_number(cursor);
    options.format = (kiln_code_format)kiln_take_below(cursor, KILN_CODE_FORMAT_COUNT);
    options.format_version = kiln_take_text(cursor);
    options.debug_apart = kiln_take_number(cursor);
    options.varyings = kiln_take_text(cursor);
    options.forbids_aliases = kiln_take_number(cursor);
    options.compiler = (kiln_compiler_id)kiln_take_below(cursor, KILN_COMPILER_COUNT);
    if (options.compiler != KILN_COMPILER_SHADERC) {
        options.compiler_identity = kiln_take_digest(cursor);
        options.arguments = kiln_take_span(cursor);
        options.include_folders = kiln_take_span(cursor);
        options.debug_arguments = kiln_take_span(cursor);
        options.given_whole = kiln_take_number(cursor);
        options.splits = kiln_take_number(cursor);
        options.stays_local = kiln_take_number(cursor);
        options.plain = kiln_take_number(cursor);
    }
    return options;
}

kiln_blob *kiln_options_encode_plain(const kiln_options *options) {
    kiln_options plain = *options;
    plain.plain = true;
    return kiln_options_encode(&plain);
}

bool kiln_options_compiler(kiln_span encoded, kiln_digest *identity) {
    kiln_cursor cursor = kiln_cursor_over(encoded);
    kiln_options options = kiln_take_options(&cursor);
    *identity = options.compiler_identity;
    return options.compiler != KILN_COMPILER_SHADERC;
}

bool kiln_options_may_travel(kiln_span encoded) {
    kiln_cursor cursor = kiln_cursor_over(encoded);
    kiln_options options = kiln_take_options(&cursor);
    return !cursor.failed && !options.stays_local && kiln_arguments_are_harmless(&options);
}
