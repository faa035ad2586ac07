/* measure_editing PROJECT CACHE FILE MATERIAL...: saves FILE again and again with another number in place of 3.000, and
 * prints a line of milliseconds for each save: until the source knows, and until it has given the materials' base pass.
 * Every other save is the baseline, in which the clock starts only when the first compile does. */
#include "core/text.h"
#include "system/file.h"
#include "system/thread.h"

#include <kiln/build.h>
#include <kiln/live_source.h>
#include <stdio.h>

#define MARK "3.000"

enum {
    SAVES = 23,
    MOST_AXES = 64,
    PAUSE_MS = 300
};

typedef struct drawn {
    kiln_live_snapshot snapshot;
    uint32_t chosen[2][MOST_AXES];
    bool is_found[2];
    kiln_live_load loads[2];
} drawn;

static void require(bool holds) {
    if (!holds)
        abort();
}

static bool keep_first_of_each_stage(void *context, const uint32_t *chosen) {
    drawn *d = context;
    if (kiln_text_equal(d->snapshot.axes[1].values[chosen[1]], "base") && !d->is_found[chosen[2]]) {
        memcpy(d->chosen[chosen[2]], chosen, d->snapshot.axis_count * sizeof *chosen);
        d->is_found[chosen[2]] = true;
    }
    return !d->is_found[0] || !d->is_found[1];
}

static void ignore(void *context) {
    (void)context;
}

/* Returns when the first compile was started. */
static uint64_t load(const kiln_live_source *source, char **names, int count) {
    kiln_reporter reporter = kiln_stderr_reporter();
    drawn *all = KILN_NEW(drawn, (size_t)count);
    for (int i = 0; i < count; i++) {
        require(!source->open(source->user, names[i], &reporter, &all[i].snapshot));
        source->list(source->user, all[i].snapshot.handle, keep_first_of_each_stage, &all[i]);
    }
    uint64_t started = kiln_clock_ns();
    for (int i = 0; i < 2 * count; i++) {
        kiln_live_load *request = &all[i / 2].loads[i % 2];
        *request = (kiln_live_load){.snapshot = all[i / 2].snapshot.handle,
                                    .value_indices = all[i / 2].chosen[i % 2],
                                    .reporter = &reporter,
                                    .done = ignore};
        require(!source->start(source->user, request, &request->job));
    }
    for (int i = 0; i < 2 * count; i++) {
        const kiln_shader *shader = NULL;
        require(!source->fetch(source->user, &all[i / 2].loads[i % 2], &shader));
        kiln_shader_release(shader);
        source->release(source->user, all[i / 2].loads[i % 2].job);
    }
    for (int i = 0; i < count; i++)
        source->close(source->user, all[i].snapshot.handle);
    free(all);
    return started;
}

int main(int count, char **words) {
    kiln_builder *builder = NULL;
    const kiln_live_source *source = NULL;
    kiln_buffer text = {0};
    require(count > 4 && !kiln_file_read(words[3], &text, NULL) && strstr(text.data, MARK));
    char *digits = strstr(text.data, MARK) + 2;
    require(!kiln_builder_create(KILN_DESC(kiln_builder_desc, .cache = words[2]), &builder));
    require(!kiln_project_source_create(builder, KILN_DESC(kiln_project_source_desc, .project = words[1]), &source));
    load(source, words + 4, count - 4);
    for (int save = 0; save < SAVES; save++) {
        kiln_sleep_ms(save ? PAUSE_MS : 10 * PAUSE_MS);
        uint64_t generation = source->poll(source->user, NULL);
        digits[1] = (char)('1' + save / 10);
        digits[2] = (char)('0' + save % 10);
        uint64_t saved = kiln_clock_ns();
        require(!kiln_file_write(words[3], kiln_buffer_span(&text), KILN_SURVIVE_KILL));
        while (source->poll(source->user, NULL) == generation)
            kiln_sleep_ms(1);
        uint64_t known = kiln_clock_ns(), started = load(source, words + 4, count - 4);
        printf("%.2f %.2f\n", (double)(known - saved) / 1e6,
               (double)(kiln_clock_ns() - (save % 2 ? started : saved)) / 1e6);
    }
    source->destroy(source->user);
    kiln_builder_destroy(builder);
    kiln_buffer_free(&text);
    return 0;
}
