#include "pipeline/editor/warm_up.h"

/* GLSL has tables for each version. */
static kiln_span version_line(const kiln_bundle *bundle) {
    for (uint32_t i = 0; i < bundle->file_count; i++) {
        const char *line = strstr(bundle->texts[i]->data, "#version");
        if (line)
            return (kiln_span){line, strcspn(line, "\n")};
    }
    return kiln_span_of("");
}

void kiln_warm_up_for(kiln_warm_up *warm_up, kiln_builder *builder, const kiln_job_spec *like) {
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(like->options));
    kiln_options options = kiln_take_options(&cursor);
    bool is_hlsl = options.language == KILN_LANGUAGE_HLSL;
    if (options.compiler != KILN_COMPILER_SHADERC || atomic_exchange(&warm_up->has_begun[is_hlsl], true))
        return;
    kiln_blob *text =
        kiln_blob_create(is_hlsl ? kiln_span_of("static const int warm = 0;") : version_line(like->bundle));
    kiln_bundled_file file = {.name = "warm-up", .digest = text->digest};
    kiln_job_spec spec = {like->options, NULL, kiln_bundle_create(file.name, &(kiln_listing){&file, 1}, &text),
                          KILN_ROUTE_PLAIN};
    for (uint32_t i = 0; i < KILN_MIN(builder->worker_count, (uint32_t)KILN_MOST_WARMED_WORKERS); i++)
        warm_up->jobs[is_hlsl][i] = kiln_scheduler_submit(builder->scheduler, &spec, INT32_MIN);
    kiln_bundle_release(spec.bundle);
    kiln_blob_release(text);
}

void kiln_warm_up_free(kiln_warm_up *warm_up) {
    for (size_t language = 0; language < KILN_COUNT(warm_up->jobs); language++)
        for (size_t i = 0; i < KILN_MOST_WARMED_WORKERS; i++)
            kiln_job_release(warm_up->jobs[language][i]);
}
