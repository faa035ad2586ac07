#include "runtime/live/version.h"

#include "runtime/library/format.h"

static kiln_id state_id_of(const kiln_material *material) {
    if (!material)
        return (kiln_id){0};
    uint32_t cubes = 0;
    for (uint32_t i = 0; i < material->texture_count; i++)
        cubes |= (uint32_t)material->textures[i].is_cube << i;
    uint32_t words[] = {material->domain,        material->blend,          material->lit,
                        material->two_sided,     material->moves_vertices, material->needs_tangents,
                        material->constant_size, material->texture_count,  cubes};
    return kiln_id_of(words, sizeof words);
}

static kiln_result read_values(kiln_live *live, const kiln_live_snapshot *snapshot, const kiln_reporter *reporter,
                               kiln_live_values *values) {
    if (snapshot->axis_count > KILN_MAX_AXES)
        return KILN_FAIL(reporter, KILN_ERROR_LIMIT, "live.limit", KILN_NOWHERE, "a shader may have at most %d axes",
                         KILN_MAX_AXES);
    kiln_material_desc desc = {
        .data = snapshot->data, .size = snapshot->data_size, .reporter = *reporter, .allocator = live->desc.allocator};
    if (desc.size)
        KILN_TRY(kiln_material_read(&desc, &values->material));
    values->data_id = kiln_id_of(desc.data, desc.size);
    values->state_id = state_id_of(values->material);
    values->references = 1;
    return KILN_OK;
}

static void close_snapshot(kiln_live *live, kiln_live_task *task) {
    kiln_snapshot *snapshot = KILN_OWNER(task, kiln_snapshot, closing);
    kiln_live_unlock(live);
    live->source.close(live->source.user, snapshot->public.handle);
    kiln_live_free(live, snapshot);
    kiln_live_lock(live);
}

static kiln_result open_snapshot(kiln_live *live, const char *name, const kiln_reporter *reporter,
                                 kiln_snapshot *snapshot, kiln_live_values *values) {
    *snapshot = (kiln_snapshot){.public.struct_size = sizeof snapshot->public,
                                .references = 1,
                                .closing = {.run = close_snapshot, .kind = KILN_TASK_OTHER}};
    KILN_TRY(live->source.open(live->source.user, name, reporter, &snapshot->public));
    kiln_result result = read_values(live, &snapshot->public, reporter, values);
    if (result)
        live->source.close(live->source.user, snapshot->public.handle);
    return result;
}

kiln_result kiln_version_open(kiln_live *live, const char *name, const kiln_reporter *reporter,
                              kiln_snapshot **snapshot, kiln_live_values **values) {
    KILN_ASSERT(!kiln_live_is_locked(live));
    *snapshot = kiln_live_allocate(live, sizeof **snapshot);
    *values = kiln_live_allocate(live, sizeof **values);
    kiln_result result = *snapshot && *values ? open_snapshot(live, name, reporter, *snapshot, *values)
                                              : KILN_LIVE_FAIL_MEMORY(reporter);
    if (result) {
        kiln_live_free(live, *snapshot);
        kiln_live_free(live, *values);
        *snapshot = NULL;
        *values = NULL;
    }
    return result;
}

void kiln_snapshot_release(kiln_live *live, kiln_snapshot *snapshot) {
    if (snapshot && !KILN_DECREMENT(snapshot->references))
        kiln_live_queue(live, &snapshot->closing, KILN_LIVE_PRIORITY_CLEANUP);
}

void kiln_values_release(kiln_live *live, kiln_live_values *values) {
    if (!values || KILN_DECREMENT(values->references))
        return;
    if (values->was_given) {
        kiln_ring_append(&live->retired_values, &values->retired);
        return;
    }
    kiln_material_release(values->material);
    kiln_live_free(live, values);
}

void kiln_set_release(kiln_live *live, kiln_shader_set *set) {
    if (KILN_DECREMENT(set->references))
        return;
    kiln_snapshot_release(live, set->snapshot);
    kiln_live_free(live, set);
}
