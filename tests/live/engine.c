#include "engine.h"

#include "runtime/live/validate.h"

enum {
    HEADER = 16
};

static void *allocate(void *user, size_t size) {
    engine *e = user;
    if (++e->allocations == e->failing_allocation)
        return NULL;
    char *memory = malloc(HEADER + size);
    memcpy(memory, &size, sizeof size);
    size_t bytes = atomic_fetch_add(&e->bytes, size) + size;
    if (bytes > e->peak_bytes)
        e->peak_bytes = bytes;
    return memory + HEADER;
}

static void release(void *user, void *memory) {
    size_t size;
    memcpy(&size, (char *)memory - HEADER, sizeof size);
    ((engine *)user)->bytes -= size;
    free((char *)memory - HEADER);
}

static void note(engine *e, const char *first, const char *second) {
    pthread_mutex_lock(&e->lock);
    size_t size = strlen(e->log);
    snprintf(e->log + size, sizeof e->log - size, "%s%s%s", size ? " " : "", first, second);
    pthread_mutex_unlock(&e->lock);
}

static void report(void *user, const kiln_diagnostic *diagnostic) {
    note(user, diagnostic->severity == KILN_SEVERITY_WARNING ? "warning:" : "", diagnostic->id);
}

static kiln_result create_pipeline(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                   uint64_t *out) {
    engine *e = user;
    if (e->refuses_pipelines) {
        reporter->report(reporter->user, &(kiln_diagnostic){.id = "driver.refused", .message = "no"});
        return KILN_ERROR_UNSUPPORTED;
    }
    test_pipeline *pipeline = calloc(1, sizeof *pipeline);
    for (uint32_t i = 0; i < parts->state->stage_count; i++)
        if (parts->shaders[i])
            memcpy(&pipeline->stages[i], parts->shaders[i]->code, sizeof(mock_code));
    pipeline->has_pixel = parts->state->stage_count == 2 && parts->shaders[1];
    pipeline->two_sided = parts->material && parts->material->two_sided;
    e->pipelines++;
    e->created++;
    *out = (uintptr_t)pipeline;
    return KILN_OK;
}

test_pipeline *pipeline_of(uint64_t handle) {
    return (test_pipeline *)(uintptr_t)handle; // NOLINT(performance-no-int-to-ptr): that is what a handle is
}

static void destroy_pipeline(void *user, uint64_t pipeline) {
    ((engine *)user)->pipelines--;
    free(pipeline_of(pipeline));
}

static void release_state(void *user, void *primitive) {
    note(user, "-", primitive);
}

static void recreate_state(void *user, void *primitive) {
    note(user, "+", primitive);
}

static void swapped(void *user, kiln_live_map *map, uint32_t changes) {
    note(user, map_info(map).name, (const char *[]){":none", ":shaders", ":values", ":both"}[changes]);
}

static bool failed(void *user, kiln_live_map *map, kiln_result result, uint32_t attempt) {
    (void)map;
    char text[16];
    snprintf(text, sizeof text, "%u", (unsigned)attempt);
    note(user, result ? "!" : "?", text);
    return attempt <= ((engine *)user)->retries;
}

engine *engine_create(uint32_t material_count, uint32_t pass_count) {
    engine *e = calloc(1, sizeof *e);
    pthread_mutex_init(&e->lock, NULL);
    e->desc = (kiln_live_desc){.reporter = {report, e},
                               .allocator = {allocate, release, e},
                               .user = e,
                               .create_pipeline = create_pipeline,
                               .destroy_pipeline = destroy_pipeline,
                               .release_state = release_state,
                               .swapped = swapped,
                               .recreate_state = recreate_state,
                               .failed = failed};
    if (material_count) {
        e->mock = mock_create(material_count, pass_count);
        e->mock->allocator = e->desc.allocator;
        e->desc.source = &e->mock->source;
    }
    return e;
}

void engine_start(engine *e) {
    assert_int_equal(kiln_live_create(&e->desc, &e->live), KILN_OK);
}

void engine_validate(engine *e) {
    const char *broken = kiln_live_validate(e->live);
    assert_string_equal(broken ? broken : "", "");
}

void engine_destroy(engine *e) {
    if (e->live)
        engine_validate(e);
    kiln_live_destroy(e->live);
    assert_int_equal(e->bytes, 0);
    assert_int_equal(e->pipelines, 0);
    if (e->mock) {
        assert_true(e->mock->is_destroyed);
        assert_int_equal(e->mock->snapshots, 0);
        assert_int_equal(e->mock->pending, 0);
        mock_destroy(e->mock);
    }
    pthread_mutex_destroy(&e->lock);
    free(e);
}

kiln_live_stats engine_stats(engine *e) {
    kiln_live_stats stats = {0};
    kiln_live_get_stats(e->live, &stats);
    return stats;
}

void engine_settle(engine *e) {
    /* A tick takes one step from noticing to opening to swapping to freeing, however slow the machine is. */
    for (int i = 0; i < 6; i++) {
        kiln_live_tick(e->live, KILN_DESC(kiln_live_tick_desc, .budget_us = UINT32_MAX));
        engine_validate(e);
    }
}

kiln_live_map *request_map(engine *e, uint32_t material, kiln_live_mode mode, kiln_live_map *fallback) {
    char name[16];
    snprintf(name, sizeof name, "m%u", (unsigned)material);
    kiln_live_map *map;
    kiln_live_request_map(e->live, KILN_DESC(kiln_live_map_desc, .name = name, .mode = mode, .fallback = fallback),
                          &map);
    return map;
}

kiln_live_pipeline *request_stages(engine *e, uint32_t vertex_material, uint32_t pixel_material, uint32_t pass) {
    char names[3][16];
    snprintf(names[0], sizeof names[0], "m%u", (unsigned)vertex_material);
    snprintf(names[1], sizeof names[1], "m%u", (unsigned)pixel_material);
    snprintf(names[2], sizeof names[2], "p%u", (unsigned)pass);
    kiln_axis_value vertex[] = {{"stage", "vertex"}, {"pass", names[2]}, {"factory", "static"}};
    kiln_axis_value pixel[] = {{"pass", names[2]}, {"factory", "static"}, {"stage", "pixel"}};
    kiln_pipeline_stage stages[] = {{names[0], vertex, 3, false}, {names[1], pixel, 3, true}};
    kiln_live_pipeline *pipeline;
    kiln_live_request_pipeline(e->live,
                               KILN_DESC(kiln_pipeline_state, .stages = stages, .stage_count = 2, .description = "rgba",
                                         .description_size = 4),
                               &pipeline);
    return pipeline;
}

kiln_live_map_info map_info(kiln_live_map *map) {
    kiln_live_map_info info = {0};
    kiln_live_get_map_info(map, &info);
    return info;
}

const test_pipeline *draw_with(kiln_live_pipeline *pipeline) {
    kiln_live_draw draw = {0};
    return kiln_live_use(pipeline, &draw) ? pipeline_of(draw.pipeline) : NULL;
}

uint32_t value_of(const kiln_material *material) {
    uint32_t value;
    memcpy(&value, material->constants, sizeof value);
    return value;
}
