#include "mock_source.h"

#include "core/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCKED_PRIORITY = 1 << 21,
    DATA_SIZE = 25,
    CONSTANTS_AT = 7
};

typedef struct mock_snapshot {
    uint32_t index;
    mock_material material;
    char data[DATA_SIZE + 1];
} mock_snapshot;

static uint64_t poll_mock(void *user, const kiln_reporter *reporter) {
    (void)reporter;
    mock_source *mock = user;
    pthread_mutex_lock(&mock->lock);
    uint64_t revision = mock->revision;
    pthread_mutex_unlock(&mock->lock);
    return revision;
}

static kiln_result open_snapshot(void *user, const char *name, const kiln_reporter *reporter, kiln_live_snapshot *out) {
    mock_source *mock = user;
    uint32_t index = *name == 'm' ? (uint32_t)strtoul(name + 1, NULL, 10) : UINT32_MAX;
    pthread_mutex_lock(&mock->lock);
    mock_material material = index < mock->material_count ? mock->materials[index] : (mock_material){.is_absent = true};
    mock->snapshots += !material.is_absent && !material.is_unreadable;
    pthread_mutex_unlock(&mock->lock);
    void (*after_open)(mock_source *) = mock->after_open;
    if (after_open) {
        mock->after_open = NULL;
        after_open(mock);
    }
    if (material.is_absent)
        return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "mock.unknown", KILN_NOWHERE, "no '%s'", name);
    if (material.is_unreadable)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "mock.unreadable", KILN_IN_FILE(name), "half written");
    mock_snapshot *snapshot = calloc(1, sizeof *snapshot);
    *snapshot = (mock_snapshot){index, material, {'K', 'M', 1, 0, 0, material.two_sided ? 2 : 0, 16}};
    memcpy(snapshot->data + CONSTANTS_AT, &material.value, sizeof material.value);
    *out = (kiln_live_snapshot){sizeof *out,
                                snapshot,
                                mock->axes,
                                3,
                                snapshot->data,
                                sizeof snapshot->data,
                                {(uint64_t)material.edit << 32 | material.comment, 1U + material.is_broken}};
    return KILN_OK;
}

static void close_snapshot(void *user, void *snapshot) {
    mock_source *mock = user;
    pthread_mutex_lock(&mock->lock);
    mock->snapshots--;
    pthread_mutex_unlock(&mock->lock);
    free(snapshot);
}

static void unlink_job(mock_source *mock, mock_job *job) {
    job->next->previous = job->previous;
    job->previous->next = job->next;
    job->next = NULL;
    mock->pending--;
}

static void complete(mock_source *mock, mock_job *job) {
    unlink_job(mock, job);
    job->done(job->context);
}

static kiln_result start(void *user, const kiln_live_load *load, void **out) {
    mock_source *mock = user;
    const mock_snapshot *snapshot = load->snapshot;
    mock_code code = {snapshot->index, snapshot->material.edit, load->value_indices[1], load->value_indices[2]};
    if (code.pass == 2 || (code.pass == 1 && code.stage == 1))
        return KILN_FAIL(load->reporter, KILN_ERROR_PRUNED, "mock.pruned", KILN_NOWHERE, "pruned");
    mock_job *job = *out = malloc(sizeof *job);
    pthread_mutex_lock(&mock->lock);
    *job = (mock_job){&mock->jobs, mock->jobs.previous, code, load->priority, load->done, load->context};
    job->previous->next = mock->jobs.previous = job;
    mock->pending++;
    mock->started++;
    if (!mock->is_manual || job->priority > BLOCKED_PRIORITY)
        complete(mock, job);
    pthread_mutex_unlock(&mock->lock);
    return KILN_OK;
}

static void raise_job(void *user, void *handle, int32_t priority) {
    mock_source *mock = user;
    mock_job *job = handle;
    pthread_mutex_lock(&mock->lock);
    job->priority = priority;
    if (job->next && priority > BLOCKED_PRIORITY)
        complete(mock, job);
    pthread_mutex_unlock(&mock->lock);
}

static void release(void *user, void *handle) {
    mock_source *mock = user;
    mock_job *job = handle;
    pthread_mutex_lock(&mock->lock);
    mock->cancelled += job->next != NULL;
    if (job->next)
        unlink_job(mock, job);
    pthread_mutex_unlock(&mock->lock);
    free(job);
}

static kiln_result fetch(void *user, const kiln_live_load *load, const kiln_shader **out) {
    mock_source *mock = user;
    const mock_snapshot *snapshot = load->snapshot;
    mock_code code = ((const mock_job *)load->job)->code;
    pthread_mutex_lock(&mock->lock);
    mock->fetched++;
    if (((const mock_job *)load->job)->next)
        abort();
    pthread_mutex_unlock(&mock->lock);
    if (snapshot->material.is_broken && code.stage) {
        kiln_report(load->reporter, KILN_SEVERITY_ERROR, "mock.compile", (kiln_location){"common.h", 7, 1}, "oops");
        kiln_report(load->reporter, KILN_SEVERITY_NOTE, "mock.note", KILN_NOWHERE, "in pass %u", (unsigned)code.pass);
        return KILN_ERROR_COMPILE;
    }
    char bytes[MOCK_CODE_SIZE] = {0};
    code.material = snapshot->material.twin1 ? snapshot->material.twin1 - 1 : code.material;
    memcpy(bytes, &code, sizeof code);
    kiln_shader model = {.code = bytes,
                         .code_size = sizeof bytes,
                         .entry = "main",
                         .stage = code.stage ? KILN_STAGE_PIXEL : KILN_STAGE_VERTEX};
    return kiln_live_make_shader(&mock->allocator, &model, out);
}

static void destroy(void *user) {
    ((mock_source *)user)->is_destroyed = true;
}

mock_source *mock_create(uint32_t material_count, uint32_t pass_count) {
    static const char *const factories[] = {"static"}, *const stages[] = {"vertex", "pixel"};
    mock_source *mock = calloc(1, sizeof *mock);
    mock->source = (kiln_live_source){.user = mock,
                                      .poll = poll_mock,
                                      .open = open_snapshot,
                                      .close = close_snapshot,
                                      .start = start,
                                      .raise = raise_job,
                                      .release = release,
                                      .fetch = fetch,
                                      .destroy = destroy};
    pthread_mutex_init(&mock->lock, NULL);
    mock->materials = calloc(material_count, sizeof *mock->materials);
    mock->material_count = material_count;
    for (unsigned i = 0; i < MOCK_MOST_PASSES; i++) {
        snprintf(mock->pass_names[i], sizeof mock->pass_names[i], "p%u", i);
        mock->passes[i] = mock->pass_names[i];
    }
    mock->axes[0] = (kiln_axis_info){.name = "factory", .values = factories, .value_count = 1};
    mock->axes[1] = (kiln_axis_info){.name = "pass", .values = mock->passes, .value_count = pass_count};
    mock->axes[2] = (kiln_axis_info){.name = "stage", .values = stages, .value_count = 2};
    mock->jobs.next = mock->jobs.previous = &mock->jobs;
    return mock;
}

void mock_destroy(mock_source *mock) {
    pthread_mutex_destroy(&mock->lock);
    free(mock->materials);
    free(mock);
}

void mock_save(mock_source *mock, uint32_t first, uint32_t count, mock_material material) {
    pthread_mutex_lock(&mock->lock);
    for (uint32_t i = 0; i < count; i++)
        mock->materials[first + i] = material;
    mock->revision++;
    pthread_mutex_unlock(&mock->lock);
}

size_t mock_complete(mock_source *mock, int material, int stage, size_t most) {
    size_t count = 0;
    pthread_mutex_lock(&mock->lock);
    for (mock_job *job = mock->jobs.next, *next; job != &mock->jobs && count < most; job = next) {
        next = job->next;
        if ((material >= 0 && job->code.material != (uint32_t)material) ||
            (stage >= 0 && job->code.stage != (uint32_t)stage))
            continue;
        complete(mock, job);
        count++;
    }
    pthread_mutex_unlock(&mock->lock);
    return count;
}
