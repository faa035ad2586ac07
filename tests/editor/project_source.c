/* The compiling source, driven as kiln_live drives it. */
#include "core/buffer.h"
#include "core/text.h"
#include "scratch.h"
#include "system/file.h"
#include "system/thread.h"

#include <kiln/build.h>
#include <kiln/live_source.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define COMPUTE(head, value) \
    "#version 450\n" head "layout(binding = 0) buffer Data { float data[]; };\nvoid main() { data[0] = " value "; }\n"
#define POST(color) "domain: post_process\noutputs: { emissive: '" color "' }\n"
#define TINTED(tint) "parameters: { tint: { type: float3, default: " tint " } }\n" POST("tint")
#define INCLUDING "#extension GL_GOOGLE_include_directive : require\n#include \"value.h\"\n"

static kiln_builder *builder;
static const kiln_live_source *source;
static kiln_buffer said;

static void listen(void *user, const kiln_diagnostic *diagnostic) {
    (void)user;
    kiln_buffer_format(&said, "%s:%u: %s: %s\n", diagnostic->file ? diagnostic->file : "", (unsigned)diagnostic->line,
                       diagnostic->id, diagnostic->message);
}

static const kiln_reporter reporter = {listen, NULL};

static void expect_said(const char *text) {
    if (!strstr(kiln_buffer_text(&said), text))
        fail_msg("'%s' is not in: %s", text, kiln_buffer_text(&said));
    kiln_buffer_free(&said);
}

static int set_up(void **state) {
    return enter_scratch(state) ||
           kiln_builder_create(KILN_DESC(kiln_builder_desc, .cache = "cache", .worker_count = 1), &builder);
}

static int tear_down(void **state) {
    (void)state;
    if (source)
        source->destroy(source->user);
    source = NULL;
    kiln_builder_destroy(builder);
    kiln_buffer_free(&said);
    return leave_scratch();
}

static void begin(bool watch) {
    assert_int_equal(
        kiln_project_source_create(builder, KILN_DESC(kiln_project_source_desc, .no_watch = !watch), &source), KILN_OK);
}

static kiln_result try_open(const char *name, kiln_live_snapshot *snapshot) {
    *snapshot = (kiln_live_snapshot){0};
    return source->open(source->user, name, &reporter, snapshot);
}

static kiln_live_snapshot open_name(const char *name) {
    kiln_live_snapshot snapshot;
    if (try_open(name, &snapshot))
        fail_msg("%s", kiln_buffer_text(&said));
    return snapshot;
}

/* Zero if it cannot be opened. */
static uint64_t code_id(const char *name) {
    kiln_live_snapshot snapshot;
    if (!try_open(name, &snapshot))
        source->close(source->user, snapshot.handle);
    return snapshot.code_id[0];
}

static void count_call(void *context) {
    ++*(atomic_int *)context;
}

static void pause_before(uint64_t deadline) {
    assert_true(kiln_clock_ns() < deadline);
    kiln_sleep_ms(1);
}

#define WAIT_UNTIL(condition)                                                    \
    for (uint64_t deadline = kiln_clock_ns() + 120 * KILN_SECOND; !(condition);) \
    pause_before(deadline)

static kiln_result load(const kiln_live_snapshot *snapshot, const uint32_t *chosen, const kiln_shader **out) {
    atomic_int calls = 0;
    kiln_live_load request = {.snapshot = snapshot->handle,
                              .value_indices = chosen,
                              .reporter = &reporter,
                              .done = count_call,
                              .context = &calls};
    kiln_result result = source->start(source->user, &request, &request.job);
    if (result)
        return result;
    WAIT_UNTIL(atomic_load(&calls));
    result = source->fetch(source->user, &request, out);
    source->release(source->user, request.job);
    assert_int_equal(calls, 1);
    return result;
}

static bool has_constant(const kiln_live_snapshot *snapshot, float value) {
    const kiln_shader *shader = NULL;
    assert_int_equal(load(snapshot, (uint32_t[8]){0}, &shader), KILN_OK);
    bool has = shader && memmem(shader->code, shader->code_size, &value, sizeof value);
    kiln_shader_release(shader);
    return has;
}

static bool now_has_constant(const char *name, float value) {
    kiln_live_snapshot snapshot;
    if (try_open(name, &snapshot))
        return false;
    bool has = has_constant(&snapshot, value);
    source->close(source->user, snapshot.handle);
    return has;
}

typedef struct comparison {
    const kiln_library *library;
    const kiln_library_entry *entry;
    kiln_live_snapshot snapshot;
    uint64_t count;
} comparison;

static bool compare_with_library(void *context, const uint32_t *chosen) {
    comparison *c = context;
    const kiln_shader *ours = NULL, *built = NULL;
    assert_int_equal(load(&c->snapshot, chosen, &ours), KILN_OK);
    assert_int_equal(kiln_library_fetch(c->library,
                                        KILN_DESC(kiln_shader_query, .name = c->entry->name, .value_indices = chosen,
                                                  .axes_hash = c->entry->axes_hash),
                                        &built),
                     KILN_OK);
    assert_int_equal(ours->code_size, built->code_size);
    assert_memory_equal(ours->code, built->code, built->code_size);
    assert_string_equal(ours->entry, built->entry);
    assert_true(ours->stage == built->stage);
    assert_true(ours->environment == built->environment);
    assert_int_equal(ours->reflected_count, built->reflected_count);
    assert_int_equal(ours->specialization_count, built->specialization_count);
    assert_memory_equal(ours->specializations, built->specializations,
                        built->specialization_count * sizeof(kiln_specialization));
    kiln_shader_release(ours);
    kiln_shader_release(built);
    c->count++;
    return true;
}

static void its_shaders_are_those_of_a_build(void **state) {
    (void)state;
    save_in_place("kiln.yaml", "shaders:\n"
                               "  - { source: a.comp, axes: { N: [1, 2, 3], F: flag }, where: ['N < 3 || F'] }\n"
                               "  - { source: s.vert, pair: mesh, bindings: auto }\n"
                               "  - { source: s.frag, pair: mesh, bindings: auto }\n"
                               "materials: ['*.material.yaml']\n"
                               "shader_maps: { specialize: [wet] }\n");
    save_in_place("a.comp", COMPUTE("", "N"));
    save_in_place("s.vert", "#version 450\nout float fog;\nout vec2 uv;\nvoid main() { fog = 1; uv = vec2(2); }\n");
    save_in_place("s.frag", "#version 450\nin vec2 uv;\nout vec4 color;\nvoid main() { color = uv.xyxy; }\n");
    save_in_place("m.material.yaml", "parameters: { wet: { type: switch, default: false } }\n" POST(
                                         "static_switch(wet, float3(1, 0, 0), uv0.xyx)"));
    save_in_place("wet.material.yaml", "parent: m\nset: { wet: true }\n");
    kiln_builder *other;
    kiln_builder_create(KILN_DESC(kiln_builder_desc, .cache = "other", .worker_count = 1), &other);
    if (kiln_build_project(other, KILN_DESC(kiln_build_desc, .reporter = reporter), NULL))
        fail_msg("%s", said.data);
    kiln_builder_destroy(other);
    kiln_library *library;
    assert_int_equal(kiln_library_open(KILN_DESC(kiln_library_desc, .path = "build/shaders"), &library), KILN_OK);
    begin(false);
    assert_int_equal(kiln_library_get_info(library)->entry_count, 5);
    for (uint32_t i = 5; i--;) {
        comparison c = {library, .entry = kiln_library_get_entry(library, i)};
        c.snapshot = open_name(c.entry->name);
        assert_int_equal(c.snapshot.data_size, c.entry->data_size);
        assert_true(!c.entry->data_size || !memcmp(c.snapshot.data, c.entry->data, c.entry->data_size));
        source->list(source->user, c.snapshot.handle, compare_with_library, &c);
        assert_int_equal(c.count, c.entry->permutation_count);
        if (kiln_text_equal(c.entry->name, "a.comp"))
            assert_int_equal(load(&c.snapshot, (uint32_t[]){2, 0}, NULL), KILN_ERROR_PRUNED);
        source->close(source->user, c.snapshot.handle);
    }
    assert_int_not_equal(code_id("m"), code_id("wet"));
    kiln_library_close(library);
}

static void an_edit_changes_exactly_what_depends_on_it(void **state) {
    (void)state;
    save_in_place("kiln.yaml", "shaders: [{ source: a.comp }, { source: b.comp }]\nmaterials: [m.material.yaml]\n");
    save_in_place("a.comp", COMPUTE(INCLUDING, "VALUE"));
    save_in_place("b.comp", COMPUTE("", "1"));
    save_in_place("value.h", "#define VALUE 11.5\n");
    save_in_place("m.material.yaml", TINTED("[1, 0, 0]"));
    begin(false);
    kiln_live_snapshot a = open_name("a.comp"), m = open_name("m");
    uint64_t b = code_id("b.comp"), generation = source->poll(source->user, &reporter);
    save_by_rename("value.h", "#define VALUE 11.5\n");
    kiln_project_source_refresh(source);
    assert_int_equal(source->poll(source->user, &reporter), generation);

    save_in_place("value.h", "#define VALUE 12.5\n");
    save_in_place("m.material.yaml", TINTED("[0, 1, 0]"));
    kiln_project_source_refresh(source);
    assert_int_not_equal(source->poll(source->user, &reporter), generation);
    assert_int_not_equal(code_id("a.comp"), a.code_id[0]);
    assert_int_equal(code_id("b.comp"), b);
    kiln_live_snapshot tinted = open_name("m");
    assert_int_equal(tinted.code_id[0], m.code_id[0]);
    assert_memory_not_equal(tinted.data, m.data, m.data_size);

    kiln_build_stats stats = {.struct_size = sizeof stats};
    assert_true(now_has_constant("a.comp", 12.5F));
    kiln_project_source_get_stats(source, &stats);
    assert_int_equal(stats.compiled, 1);
    /* The older snapshot is compiled only now, and is still the older edit. */
    assert_true(has_constant(&a, 11.5F));
    source->close(source->user, a.handle);
    source->close(source->user, m.handle);
    source->close(source->user, tinted.handle);
}

/* Each step is judged by a source that is new, and so has taken nothing over. */
static void what_is_taken_over_from_edit_to_edit_is_never_stale(void **state) {
    (void)state;
    static const char *const names[] = {"a.comp", "b.comp", "root", "leaf", "other", "custom"};
    static const char *const steps[][2] = {
        {"kiln.yaml", "shaders: [{ source: a.comp }, { source: b.comp }]\nmaterials: ['*.material.yaml']\n"},
        {"a.comp", COMPUTE(INCLUDING, "VALUE")},
        {"b.comp", COMPUTE("", "1")},
        {"value.h", "#define VALUE 1\n"},
        {"root.material.yaml", TINTED("[1, 0, 0]")},
        {"middle.material.yaml", "parent: root\n"},
        {"leaf.material.yaml", "parent: middle\n"},
        {"other.material.yaml", TINTED("[0, 0, 1]")},
        {"custom.material.yaml",
         "nodes: { c: { type: float, include: [value.h], hlsl: 'return VALUE;' } }\n" POST("c")},
        {"b.comp", COMPUTE(INCLUDING, "VALUE")},
        {"value.h", "#define VALUE 2\n"},
        {"middle.material.yaml", "parent: root\nset: { tint: [0, 1, 0] }\n"},
        {"middle.material.yaml", "parent: other\n"},
        {"a.comp", COMPUTE("", "3")},
        {"other.material.yaml", TINTED("[1, 1, 1]")},
        {"root.material.yaml", POST("2")},
        {"other.material.yaml", "]"},
        {"value.h", "#define VALUE 4\n"},
        {"other.material.yaml", POST("3")},
        {"kiln.yaml", "shaders: [{ source: a.comp, debug: true }]\nmaterials: ['l*.material.yaml']\n"},
        {"middle.material.yaml", "parent: root\n"},
    };
    save_in_place("kiln.yaml", "{}");
    begin(false);
    for (size_t step = 0; step < KILN_COUNT(steps); step++) {
        const kiln_live_source *fresh;
        save_in_place(steps[step][0], steps[step][1]);
        kiln_project_source_refresh(source);
        kiln_project_source_create(builder, KILN_DESC(kiln_project_source_desc, .no_watch = true), &fresh);
        for (size_t i = 0; i < KILN_COUNT(names); i++) {
            kiln_live_snapshot ours, expected = {0};
            kiln_result result = fresh->open(fresh->user, names[KILN_COUNT(names) - 1 - i], NULL, &expected);
            assert_int_equal(try_open(names[KILN_COUNT(names) - 1 - i], &ours), result);
            assert_true(step != 15 || !result);
            assert_int_equal(ours.code_id[0], expected.code_id[0]);
            assert_true(kiln_span_equal((kiln_span){ours.data, ours.data_size},
                                        (kiln_span){expected.data, expected.data_size}));
            source->close(source->user, ours.handle);
            fresh->close(fresh->user, expected.handle);
        }
        fresh->destroy(fresh->user);
    }
}

static void a_mistake_is_located_and_leaves_the_rest_alone(void **state) {
    (void)state;
    const char *custom = "nodes:\n  c:\n    type: float\n    hlsl: |\n      return nonsense;\n" POST("c");
    save_in_place("kiln.yaml", "materials: [\n");
    save_in_place("good.material.yaml", POST("1"));
    save_in_place("bad.material.yaml", POST("missing"));
    save_in_place("custom.material.yaml", custom);
    begin(false);
    assert_int_equal(code_id("good"), 0);
    expect_said("kiln.yaml:");
    save_in_place("kiln.yaml", "materials: ['*.material.yaml']\nshaders: [{ source: gone.comp }]\n");
    kiln_project_source_refresh(source);
    assert_int_not_equal(code_id("good"), 0);
    assert_int_equal(said.size, 0);
    kiln_live_snapshot snapshot;
    assert_int_equal(try_open("bad", &snapshot), KILN_ERROR_INPUT);
    expect_said("bad.material.yaml:2:");
    assert_int_equal(try_open("gone.comp", &snapshot), KILN_ERROR_INPUT);
    expect_said("kiln.yaml:2:");
    assert_int_equal(try_open("goods", &snapshot), KILN_ERROR_NOT_FOUND);
    expect_said("did you mean 'good'");

    snapshot = open_name("custom");
    for (int line = 5; line <= 6; line++) {
        char text[256];
        assert_int_equal(load(&snapshot, (uint32_t[]){0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0}, NULL), KILN_ERROR_COMPILE);
        snprintf(text, sizeof text, "custom.material.yaml:%d:", line);
        expect_said(text);
        snprintf(text, sizeof text, "# This moves the mistake down, and changes no code.\n%s", custom);
        save_in_place("custom.material.yaml", text);
        kiln_project_source_refresh(source);
    }
    source->close(source->user, snapshot.handle);
}

static void a_shader_may_not_have_the_name_of_a_material(void **state) {
    (void)state;
    save_in_place("kiln.yaml", "materials: ['art/*.material.yaml']\n"
                               "shaders: [{ name: art/a, source: a.comp }, { name: unlisted, source: a.comp }]\n");
    save_in_place("a.comp", COMPUTE("", "1"));
    save_in_place("unlisted.material.yaml", POST("1"));
    save_by_rename("art/other.material.yaml", POST("1"));
    begin(false);
    assert_int_not_equal(code_id("art/a"), 0);
    save_by_rename("art/a.material.yaml", POST("1"));
    kiln_project_source_refresh(source);
    assert_int_equal(code_id("art/a"), 0);
    expect_said("kiln.yaml:2: project.duplicate");
    assert_int_not_equal(code_id("unlisted"), 0);
}

static void an_open_library_outlasts_a_manifest_that_is_written_over(void **state) {
    (void)state;
    save_in_place("kiln.yaml", "shaders: [{ source: a.comp }]");
    save_in_place("a.comp", COMPUTE("", "1"));
    assert_int_equal(kiln_build_project(builder, NULL, NULL), KILN_OK);
    kiln_library *library;
    assert_int_equal(kiln_library_open(KILN_DESC(kiln_library_desc, .path = "build/shaders"), &library), KILN_OK);
    save_in_place("build/shaders/manifest.kiln", "");
    const kiln_shader *shader;
    assert_int_equal(kiln_library_fetch(library, KILN_DESC(kiln_shader_query, .name = "a.comp"), &shader), KILN_OK);
    kiln_shader_release(shader);
    kiln_library_close(library);
}

static void new_files_and_the_last_of_a_burst_are_noticed(void **state) {
    (void)state;
    save_in_place("kiln.yaml", "include: [first, second]\nshaders: [{ source: a.comp }]\n"
                               "materials: ['art/**/*.material.yaml']\n");
    save_in_place("a.comp", COMPUTE(INCLUDING, "VALUE"));
    save_by_rename("second/value.h", "#define VALUE 11.5\n");
    begin(true);
    source->poll(source->user, &reporter);
    expect_said("material.no-match");
    assert_true(now_has_constant("a.comp", 11.5F));
    save_by_rename("first/value.h", "#define VALUE 12.5\n");
    WAIT_UNTIL(now_has_constant("a.comp", 12.5F));
    for (int i = 0; i <= 50; i++) {
        char text[64];
        snprintf(text, sizeof text, "#define VALUE %d.25\n", i);
        save_by_rename("first/value.h", text);
        kiln_sleep_ms((uint32_t)i % 5);
    }
    WAIT_UNTIL(now_has_constant("a.comp", 50.25F));
    kiln_folder_remove_all("first");
    WAIT_UNTIL(now_has_constant("a.comp", 11.5F));
    assert_int_equal(code_id("art/deep/m"), 0);
    save_by_rename("art/deep/m.material.yaml", POST("1"));
    WAIT_UNTIL(code_id("art/deep/m"));
}

static void files_may_come_from_memory_or_from_elsewhere(void **state) {
    (void)state;
    const kiln_project_file files[] = {{"kiln.yaml", .bytes = "shaders: [{ source: a.comp }]"},
                                       {"a.comp", .bytes = COMPUTE(INCLUDING, "VALUE")},
                                       {"value.h", .path = "odd [name]*"}};
    save_in_place("odd [name]*", "#define VALUE 11.5\n");
    assert_int_equal(kiln_project_source_create(builder, NULL, &source), KILN_ERROR_NOT_FOUND);
    assert_int_equal(kiln_project_source_create(
                         builder, KILN_DESC(kiln_project_source_desc, .files = files, .file_count = 3), &source),
                     KILN_OK);
    assert_true(now_has_constant("a.comp", 11.5F));
    save_by_rename("odd [name]*", "#define VALUE 12.5\n");
    WAIT_UNTIL(now_has_constant("a.comp", 12.5F));
    kiln_project_source_set_file(source, &(kiln_project_file){"./value.h", .bytes = "#define VALUE 13.5\n"});
    assert_true(now_has_constant("a.comp", 13.5F));
    kiln_project_source_set_file(source, &(kiln_project_file){.name = "a.comp"});
    assert_int_equal(code_id("a.comp"), 0);
}

static void a_raised_job_goes_first_and_released_ones_are_never_done(void **state) {
    (void)state;
    enum {
        COUNT = 2048
    };
    save_in_place("kiln.yaml", "shaders: [{ source: a.comp, axes: { A: &v [0, 1, 2, 3, 4, 5, 6, 7], B: *v, C: *v, "
                               "D: [0, 1, 2, 3] } }]\n");
    save_in_place("a.comp", COMPUTE("", "A + 8 * B + 64 * C + 512 * D"));
    begin(false);
    kiln_live_snapshot snapshot = open_name("a.comp");
    static void *jobs[COUNT];
    static atomic_int others, raised;
    for (uint32_t i = 0; i < COUNT; i++) {
        kiln_live_load request = {sizeof request,
                                  snapshot.handle,
                                  (uint32_t[]){i % 8, i / 8 % 8, i / 64 % 8, i / 512},
                                  &reporter,
                                  i ? KILN_PRIORITY_NORMAL : KILN_PRIORITY_BACKGROUND,
                                  count_call,
                                  .context = i ? &others : &raised};
        assert_int_equal(source->start(source->user, &request, &jobs[i]), KILN_OK);
    }
    source->raise(source->user, jobs[0], KILN_PRIORITY_URGENT);
    WAIT_UNTIL(raised);
    for (uint32_t i = 0; i < COUNT; i++)
        source->release(source->user, jobs[i]);
    int done = others;
    assert_true(done < COUNT - 1);
    assert_true(has_constant(&snapshot, 0));
    assert_int_equal(others, done);
    source->close(source->user, snapshot.handle);
}

static kiln_build_stats load_with(const kiln_builder_desc *desc) {
    kiln_build_stats stats = {.struct_size = sizeof stats};
    kiln_builder_destroy(builder);
    assert_int_equal(kiln_builder_create(desc, &builder), KILN_OK);
    begin(false);
    assert_true(now_has_constant("a.comp", 11.5F));
    kiln_project_source_get_stats(source, &stats);
    source->destroy(source->user);
    source = NULL;
    return stats;
}

static void the_farm_and_the_shared_cache_serve_it(void **state) {
    (void)state;
    save_in_place("kiln.yaml", "shaders: [{ source: a.comp }]\n");
    save_in_place("a.comp", COMPUTE("", "11.5"));
    assert_int_equal(kiln_folder_create("team"), 0);
    kiln_build_stats stats = load_with(
        KILN_DESC(kiln_builder_desc, .cache = "mine", .shared_cache = "team", .farm = "command:env", .no_local = true));
    assert_int_equal(stats.remote, 1);
    stats = load_with(KILN_DESC(kiln_builder_desc, .cache = "yours", .shared_cache = "team"));
    assert_true(stats.shared_hits == 1);
    assert_true(stats.compiled == 0);
}

static bool draws_with(kiln_live *live, kiln_live_map *map, float value) {
    const kiln_shader *shader = NULL;
    kiln_live_tick(live, NULL);
    kiln_live_get_shader(map, NULL, 0, &shader);
    return shader && memmem(shader->code, shader->code_size, &value, sizeof value);
}

static bool has_failed(kiln_live *live, kiln_live_map *map) {
    kiln_live_map_info info = {.struct_size = sizeof info};
    kiln_live_tick(live, NULL);
    kiln_live_get_map_info(map, &info);
    return info.error;
}

static void a_kiln_live_keeps_the_last_good_edit(void **state) {
    (void)state;
    save_in_place("kiln.yaml", "shaders: [{ source: a.comp }]\n");
    for (uint32_t threads = 0; threads <= 2; threads += 2) {
        save_in_place("a.comp", COMPUTE("", "11.5"));
        begin(true);
        kiln_live *live;
        kiln_live_map *map;
        assert_int_equal(
            kiln_live_create(KILN_DESC(kiln_live_desc, .source = source, .thread_count = threads, .reporter = reporter),
                             &live),
            KILN_OK);
        const kiln_live_source *given = source;
        source = NULL;
        assert_int_equal(kiln_live_request_map(live, KILN_DESC(kiln_live_map_desc, .name = "a.comp"), &map), KILN_OK);
        WAIT_UNTIL(draws_with(live, map, 11.5F));
        save_in_place("a.comp", COMPUTE("", "nonsense"));
        WAIT_UNTIL(has_failed(live, map) && said.size);
        expect_said("a.comp:3:");
        assert_true(draws_with(live, map, 11.5F));
        save_by_rename("a.comp", COMPUTE("", "12.5"));
        WAIT_UNTIL(draws_with(live, map, 12.5F));
        save_in_place("a.comp", COMPUTE("", "13.5"));
        kiln_project_source_refresh(given);
        assert_int_equal(kiln_live_finish(live, &map, 1), KILN_OK);
        assert_true(draws_with(live, map, 13.5F));
        kiln_live_destroy(live);
    }
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
size_t __sanitizer_get_current_allocated_bytes(void);
#define HEAP_IN_USE() __sanitizer_get_current_allocated_bytes()
#else
#define HEAP_IN_USE() (mallinfo2().uordblks + mallinfo2().hblkhd)
#endif

static void a_thousand_reloads_leave_nothing_behind(void **state) {
    (void)state;
    save_in_place("kiln.yaml", "shaders: [{ source: a.comp, optimize: none }]\n");
    save_in_place("a.comp", COMPUTE(INCLUDING, "VALUE"));
    begin(true);
    /* The least of each stretch, since workers forget in batches, and the watching thread may be at work. */
    size_t least[4] = {SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX};
    for (int i = 0; i < 1200; i++) {
        char text[64];
        /* Each is new text, and most give tokens that the cache knows, to keep this short. */
        snprintf(text, sizeof text, "#define VALUE %d.5 // %d\n", i / 10, i);
        save_by_rename("value.h", text);
        kiln_project_source_refresh(source);
        assert_true(now_has_constant("a.comp", (float)(i - i % 10) / 10 + 0.5F));
        size_t in_use = HEAP_IN_USE();
        least[i / 300] = KILN_MIN(least[i / 300], in_use);
    }
    assert_in_range(least[3], 1, least[1] + 16384);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(int count, char **words) {
    /* glibc counts the freed blocks that it keeps for each thread as in use, which would look like slow growth. */
    if (count && !getenv("GLIBC_TUNABLES") && !setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1))
        execv(words[0], words);
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(its_shaders_are_those_of_a_build),
        IN_SCRATCH(an_edit_changes_exactly_what_depends_on_it),
        IN_SCRATCH(what_is_taken_over_from_edit_to_edit_is_never_stale),
        IN_SCRATCH(a_mistake_is_located_and_leaves_the_rest_alone),
        IN_SCRATCH(a_shader_may_not_have_the_name_of_a_material),
        IN_SCRATCH(an_open_library_outlasts_a_manifest_that_is_written_over),
        IN_SCRATCH(new_files_and_the_last_of_a_burst_are_noticed),
        IN_SCRATCH(files_may_come_from_memory_or_from_elsewhere),
        IN_SCRATCH(a_raised_job_goes_first_and_released_ones_are_never_done),
        IN_SCRATCH(the_farm_and_the_shared_cache_serve_it),
        IN_SCRATCH(a_kiln_live_keeps_the_last_good_edit),
        IN_SCRATCH(a_thousand_reloads_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
