#include "shadermake/run.h"

#include "core/log.h"
#include "pipeline/compiler/arguments.h"
#include "pipeline/source/defines.h"
#include "system/path.h"

#include <stdio.h>

static void print_command(kiln_shadermake_run *run, kiln_settings *settings) {
    kiln_blob *defines = kiln_defines_encode(settings->defines, settings->define_count);
    kiln_text_list words = {0};
    kiln_arguments_for(&(kiln_invocation){.options = &settings->options,
                                          .external = settings->external,
                                          .defines = kiln_blob_span(defines),
                                          .source = settings->source,
                                          .output = "OUTPUT"},
                       &run->arena, &words);
    for (size_t i = 0; i < words.count; i++)
        printf("%s%c", words.items[i], i + 1 < words.count ? ' ' : '\n');
    free(words.items);
    kiln_blob_release(defines);
}

static kiln_result submit_all(kiln_shadermake_run *run, kiln_builder *builder) {
    kiln_inputs inputs = {0};
    kiln_sources *sources = kiln_sources_create(&(kiln_sources_desc){.root = run->root, .inputs = &inputs});
    kiln_prepare_context context = {run->root, builder->toolbox, sources, &inputs, &run->arena, &run->reporter};
    kiln_result failure = KILN_OK;
    for (kiln_shadermake_job *job = run->jobs.items; job < run->jobs.items + run->jobs.count; job++) {
        kiln_settings settings;
        kiln_result result = kiln_shadermake_settings(run, job->line, &settings);
        if (!result)
            result =
                kiln_submit_settings(builder, &context, &settings, (kiln_span){0}, KILN_PRIORITY_NORMAL, &job->job);
        if (!result && run->flags.verbose)
            print_command(run, &settings);
        if (result)
            failure = result;
        /* Anything else is wrong with the compiler, and would be said again for each line. */
        if (result && (!run->flags.keep_going || result != KILN_ERROR_INPUT))
            break;
    }
    kiln_claims_add_inputs(&run->inputs, &inputs);
    kiln_sources_destroy(sources);
    kiln_inputs_free(&inputs);
    return failure;
}

/* Each diagnostic is shown once, with the first job that gave it. */
static void report(kiln_shadermake_run *run, const kiln_product *product, kiln_table *shown) {
    kiln_cursor log = kiln_cursor_over(kiln_blob_span(product->log));
    const char *start = log.at;
    for (kiln_diagnostic diagnostic; kiln_log_next(&log, &diagnostic); start = log.at) {
        bool is_new = kiln_table_add(shown, (kiln_span){start, (size_t)(log.at - start)});
        if (diagnostic.file)
            diagnostic.file = kiln_path_normal(&run->arena, kiln_path_join(&run->arena, run->root, diagnostic.file));
        if (is_new)
            run->reporter.report(run->reporter.user, &diagnostic);
    }
}

static void print_progress(const kiln_shadermake_run *run, size_t index, bool failed) {
    const kiln_shadermake_flags *flags = &run->flags;
    const kiln_shadermake_job *job = &run->jobs.items[index];
    size_t count = run->jobs.count;
    if (!failed && flags->compact_progress && 10 * index / count == 10 * (index + 1) / count)
        return;
    fputs(!flags->colorize ? "" : failed ? "\033[31m" : "\033[32m", stdout);
    if (failed)
        fputs("( FAIL )", stdout);
    else
        printf("(%5.1f%%)", 100.0 * (double)(index + 1) / (double)count);
    printf("%s %s%s%s %s {%s} {%s}\n", flags->colorize ? "\033[0m" : "", flags->project, *flags->project ? " " : "",
           flags->platform, job->line->source, job->line->entry, job->key);
    fflush(stdout);
}

kiln_result kiln_shadermake_compile(kiln_shadermake_run *run, kiln_builder *builder) {
    kiln_result result = submit_all(run, builder);
    kiln_table shown = {0};
    kiln_build_stats stats = {0};
    for (size_t i = 0; i < run->jobs.count && (!result || run->flags.keep_going); i++) {
        kiln_shadermake_job *job = &run->jobs.items[i];
        if (!job->job)
            continue;
        kiln_job_wait_all(&job->job, 1, KILN_JOB_FOREVER);
        const kiln_product *product = kiln_job_product(job->job);
        uint64_t compiled_before = stats.compiled;
        kiln_job_count_work(job->job, &stats);
        if (!product->code || stats.compiled > compiled_before)
            print_progress(run, i, !product->code);
        report(run, product, &shown);
        job->product = product->code ? product : NULL;
        if (!product->code)
            result = KILN_ERROR_COMPILE;
    }
    kiln_table_free(&shown);
    kiln_builder_flush(builder, &run->reporter);
    return result;
}
