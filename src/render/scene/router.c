#include "render/scene/router.h"

#include "core/log.h"
#include "core/table.h"
#include "core/text.h"
#include "system/thread.h"

#define OUTDATED "render.outdated"

enum {
    IS_GIVEN = 1,
    IS_THE_MODELS = 2,
    IS_UNLIT = 4,
    WAS_OPENED = 8
};

struct scene_router {
    const kiln_scene_desc *desc;
    kiln_mutex *lock;
    kiln_table routes;      /* A name -> the bits above. */
    kiln_mutex *model_lock; /* Held while the own source changes its model, so no frame may take it. */
    kiln_table model_names; /* Of that model's materials. */
};

typedef struct routed_snapshot {
    const kiln_live_source *source;
    kiln_live_snapshot inner;
    bool is_unlit;
} routed_snapshot;

typedef struct routed_job {
    const kiln_live_source *source;
    void *inner;
} routed_job;

/* The renderer's own source knows the model only as a copy. */
typedef struct renaming_reporter {
    const kiln_scene_desc *desc;
    const kiln_reporter *to;
} renaming_reporter;

static void pass_on(void *user, const kiln_diagnostic *diagnostic) {
    const renaming_reporter *it = user;
    kiln_diagnostic ours = *diagnostic;
    if (ours.file && kiln_text_equal(ours.file, it->desc->own.model_name))
        ours.file = it->desc->model;
    /* Reading the model has said so already. */
    if (it->to && it->to->report && !kiln_text_equal(ours.id, "gltf.extension"))
        it->to->report(it->to->user, &ours);
}

static uint64_t poll_sources(void *user, const kiln_reporter *reporter) {
    const kiln_scene_desc *desc = ((scene_router *)user)->desc;
    const kiln_live_source *own = desc->own.source, *given = desc->given.source;
    kiln_reporter relayed = {pass_on, &(renaming_reporter){desc, reporter}};
    return (own->poll ? own->poll(own->user, reporter ? &relayed : NULL) : 0) * UINT64_C(0x9e3779b97f4a7c15) +
           (given && given->poll ? given->poll(given->user, reporter) : 0);
}

static void look_at_given(void *user, const kiln_reporter *reporter) {
    const kiln_live_source *given = ((scene_router *)user)->desc->given.source;
    if (given && given->look)
        given->look(given->user, reporter);
}

/* What a failed try said is dropped with it. */
static kiln_result try_open(const kiln_live_source *source, const char *name, kiln_buffer *log, routed_snapshot *out) {
    kiln_reporter reporter = kiln_log_reporter(log);
    kiln_buffer_truncate(log, 0);
    *out = (routed_snapshot){.source = source};
    return source->open(source->user, name, &reporter, &out->inner);
}

static kiln_result open_in_model(scene_router *router, const char *name, kiln_arena *arena, kiln_buffer *log,
                                 routed_snapshot *out) {
    const char *whole = kiln_arena_format(arena, "%s/%s", router->desc->own.model_name, name);
    kiln_result result = try_open(router->desc->own.source, whole, log, out);
    if (result != KILN_ERROR_NOT_FOUND)
        return result;
    kiln_mutex_lock(router->model_lock);
    if (kiln_table_find(&router->model_names, kiln_span_of(name))) {
        /* It may have come back since the first try. */
        result = try_open(router->desc->own.source, whole, log, out);
    } else {
        kiln_reporter reporter = kiln_log_reporter(log);
        kiln_buffer_truncate(log, 0);
        kiln_report(&reporter, KILN_SEVERITY_ERROR, OUTDATED, KILN_NOWHERE, "the model no longer has '%s'", name);
    }
    kiln_mutex_unlock(router->model_lock);
    return result;
}

void kiln_router_give_model(scene_router *router, const kiln_model *model) {
    kiln_mutex_lock(router->model_lock);
    kiln_table_free(&router->model_names);
    for (size_t i = 0; i < model->material_count; i++)
        kiln_table_insert(&router->model_names, kiln_span_of(model->materials[i].name + strlen(model->gltf.path) + 1),
                          NULL);
    router->desc->model_loaded(router->desc->user, model->bytes);
    kiln_mutex_unlock(router->model_lock);
}

static void drop_outdated(void *user, const kiln_diagnostic *diagnostic) {
    const kiln_reporter *to = user;
    if (to->report && !kiln_text_equal(diagnostic->id, OUTDATED))
        to->report(to->user, diagnostic);
}

kiln_reporter kiln_router_filter(const kiln_reporter *to) {
    return (kiln_reporter){drop_outdated, (void *)to};
}

static kiln_result find(scene_router *router, const char *name, bool is_post, kiln_buffer *log, routed_snapshot *out,
                        uint64_t *route) {
    const kiln_scene_desc *desc = router->desc;
    if (kiln_starts_with(name, OWN_PREFIX))
        return try_open(desc->own.source, name + strlen(OWN_PREFIX), log, out);
    kiln_arena arena = {0};
    kiln_result result = KILN_ERROR_NOT_FOUND;
    if (desc->given.source) {
        *route = IS_GIVEN;
        result = try_open(desc->given.source, name, log, out);
    }
    if (desc->given.source && result == KILN_ERROR_NOT_FOUND && !is_post) {
        *route = IS_GIVEN | IS_THE_MODELS;
        result =
            try_open(desc->given.source, kiln_arena_format(&arena, "%s/%s", desc->given.model_name, name), log, out);
    }
    if (result == KILN_ERROR_NOT_FOUND && !is_post) {
        *route = IS_THE_MODELS;
        result = open_in_model(router, name, &arena, log, out);
    }
    kiln_arena_free(&arena);
    return result;
}

static kiln_result check_material(const char *name, bool is_post, const kiln_reporter *reporter, routed_snapshot *it) {
    const kiln_material *data = NULL;
    kiln_material_desc desc = {.data = it->inner.data, .size = it->inner.data_size, .reporter = *reporter};
    kiln_result result = desc.data ? kiln_material_read(&desc, &data) : KILN_OK;
    if (!result && (!data || data->domain != (is_post ? KILN_MATERIAL_POST_PROCESS : KILN_MATERIAL_SURFACE)))
        result = KILN_FAIL(reporter, KILN_ERROR_INPUT, "render.material", KILN_NOWHERE, "'%s' is not a %s material",
                           name, is_post ? "post-process" : "surface");
    it->is_unlit = data && !data->lit;
    kiln_material_release(data);
    return result;
}

static void close_snapshot(void *user, void *snapshot) {
    routed_snapshot *it = snapshot;
    (void)user;
    it->source->close(it->source->user, it->inner.handle);
    free(it);
}

static void note_route(scene_router *router, const char *name, uint64_t route) {
    kiln_mutex_lock(router->lock);
    kiln_table_entry *entry = kiln_table_insert(&router->routes, kiln_span_of(name), NULL);
    bool was_given = !entry->number || entry->number & IS_GIVEN;
    entry->number = route | WAS_OPENED;
    kiln_mutex_unlock(router->lock);
    if (was_given && !(route & IS_GIVEN) && router->desc->expects_given)
        kiln_report(router->desc->reporter, KILN_SEVERITY_WARNING, "render.material", KILN_IN_FILE(router->desc->model),
                    "the %s has no material '%s', so the model's own is used", router->desc->expects_given, name);
}

static kiln_result open_snapshot(void *user, const char *name, const kiln_reporter *reporter,
                                 kiln_live_snapshot *snapshot) {
    scene_router *router = user;
    bool is_own = kiln_starts_with(name, OWN_PREFIX);
    bool is_post = router->desc->post_process && kiln_text_equal(name, router->desc->post_process);
    routed_snapshot *it = KILN_NEW(routed_snapshot, 1);
    kiln_buffer log = {0};
    uint64_t route = 0;
    kiln_result result = find(router, name, is_post, &log, it, &route);
    kiln_reporter relayed = {pass_on, &(renaming_reporter){router->desc, reporter}};
    kiln_log_replay(kiln_buffer_span(&log), route & IS_GIVEN ? reporter : &relayed);
    kiln_buffer_free(&log);
    if (result) {
        free(it);
        return result;
    }
    if (!is_own && (result = check_material(name, is_post, reporter, it))) {
        close_snapshot(router, it);
        return result;
    }
    if (!is_own)
        note_route(router, name, route | (it->is_unlit ? IS_UNLIT : 0));
    *snapshot = it->inner;
    snapshot->handle = it;
    return KILN_OK;
}

/* The caller frees its `value_indices`. */
static kiln_live_load inner_load(const kiln_live_load *load) {
    const routed_snapshot *it = load->snapshot;
    uint32_t *indices = KILN_NEW(uint32_t, it->inner.axis_count + 1);
    for (uint32_t i = 0; i < it->inner.axis_count; i++) {
        const char *axis = it->inner.axes[i].name;
        bool is_ignored = it->is_unlit && (kiln_text_equal(axis, "SKY_LIGHT") || kiln_text_equal(axis, "SHADOWS"));
        indices[i] = is_ignored ? 0 : load->value_indices[i];
    }
    kiln_live_load inner = *load;
    inner.snapshot = it->inner.handle;
    inner.value_indices = indices;
    inner.job = load->job ? ((routed_job *)load->job)->inner : NULL;
    return inner;
}

/* kiln/live.h skips the draws of a pruned shader in silence. Without the base pass that is a fault, with its rule. */
static kiln_result require_base_pass(const kiln_live_load *load, kiln_result result) {
    const kiln_live_snapshot *it = &((const routed_snapshot *)load->snapshot)->inner;
    for (uint32_t i = 0; result == KILN_ERROR_PRUNED && i < it->axis_count; i++) {
        const char *value = it->axes[i].values[load->value_indices[i]];
        if (kiln_text_equal(it->axes[i].name, "pass") &&
            (kiln_text_equal(value, "base") || kiln_text_equal(value, "post_process")))
            return KILN_ERROR_INPUT;
    }
    return result;
}

static kiln_result start_job(void *user, const kiln_live_load *load, void **job) {
    routed_job it = {((routed_snapshot *)load->snapshot)->source, NULL};
    kiln_live_load inner = inner_load(load);
    (void)user;
    kiln_result result = it.source->start ? it.source->start(it.source->user, &inner, &it.inner) : KILN_OK;
    free((void *)inner.value_indices);
    if (result)
        return require_base_pass(load, result);
    *job = memcpy(KILN_NEW(routed_job, 1), &it, sizeof it);
    if (!it.source->start)
        load->done(load->context);
    return KILN_OK;
}

static void raise_job(void *user, void *job, int32_t priority) {
    routed_job *it = job;
    (void)user;
    if (it->source->start && it->source->raise)
        it->source->raise(it->source->user, it->inner, priority);
}

static void release_job(void *user, void *job) {
    routed_job *it = job;
    (void)user;
    if (it->source->start && it->source->release)
        it->source->release(it->source->user, it->inner);
    free(it);
}

static kiln_result fetch_shader(void *user, const kiln_live_load *load, const kiln_shader **out) {
    const kiln_live_source *source = ((routed_snapshot *)load->snapshot)->source;
    kiln_live_load inner = inner_load(load);
    renaming_reporter own = {((scene_router *)user)->desc, load->reporter};
    kiln_reporter relayed = {pass_on, &own};
    inner.reporter = source == own.desc->own.source ? &relayed : load->reporter;
    kiln_result result = source->fetch(source->user, &inner, out);
    free((void *)inner.value_indices);
    return require_base_pass(load, result);
}

static uint64_t trim_sources(void *user, uint64_t bytes) {
    const kiln_scene_desc *desc = ((scene_router *)user)->desc;
    const kiln_live_source *own = desc->own.source, *given = desc->given.source;
    return (own->trim ? own->trim(own->user, bytes / 2) : 0) +
           (given && given->trim ? given->trim(given->user, bytes / 2) : 0);
}

scene_router *kiln_router_create(const kiln_scene_desc *desc, kiln_live_source *source) {
    scene_router *router = KILN_NEW(scene_router, 1);
    *router = (scene_router){.desc = desc, .lock = kiln_mutex_create(), .model_lock = kiln_mutex_create()};
    *source = *KILN_DESC(kiln_live_source, .user = router, .poll = poll_sources, .look = look_at_given,
                         .open = open_snapshot, .close = close_snapshot, .start = start_job, .raise = raise_job,
                         .release = release_job, .fetch = fetch_shader, .trim = trim_sources);
    return router;
}

void kiln_router_destroy(scene_router *router) {
    kiln_table_free(&router->routes);
    kiln_table_free(&router->model_names);
    kiln_mutex_destroy(router->model_lock);
    kiln_mutex_destroy(router->lock);
    free(router);
}

static uint64_t route_of(scene_router *router, const char *name) {
    kiln_mutex_lock(router->lock);
    const kiln_table_entry *entry = kiln_table_find(&router->routes, kiln_span_of(name));
    uint64_t route = entry ? entry->number : 0;
    kiln_mutex_unlock(router->lock);
    return route;
}

const char *kiln_router_model_name(scene_router *router, const char *name) {
    uint64_t route = route_of(router, name);
    return route & IS_GIVEN ? router->desc->given.model_name : route ? router->desc->own.model_name : NULL;
}

const char *kiln_router_outer_name(scene_router *router, const char *name, kiln_arena *arena, bool *is_lit) {
    uint64_t route = route_of(router, name);
    *is_lit = !(route & IS_UNLIT);
    return route & IS_GIVEN && route & IS_THE_MODELS
               ? kiln_arena_format(arena, "%s/%s", router->desc->given.model_name, name)
               : name;
}

const char *kiln_router_inner_name(const scene_router *router, const char *name) {
    const char *model = router->desc->given.source ? router->desc->given.model_name : NULL;
    return model && kiln_starts_with(name, model) && name[strlen(model)] == '/' ? name + strlen(model) + 1 : name;
}
