#include "pipeline/unreal/writer.h"

#include "pipeline/unreal/files.h"
#include "system/host.h"
#include "system/thread.h"

#include <stdatomic.h>

enum {
    /* A preload range runs on over a gap up to this size. */
    PRELOAD_GAP = 1024,
    /* More only contend for the disk, and each has an index of all shaders. */
    MOST_THREADS = 4,
};

typedef struct byte_range {
    uint64_t offset, size;
} byte_range;

/* Where everything goes in one archive. A thread keeps it from one to the next, for the sake of its memory. */
typedef struct arrangement {
    uint32_t *position1;       /* By the pool's id; from 1, and 0 for a shader that is not here. */
    kiln_unreal_ids shaders;   /* The pool's ids, in the order that the maps first name them. */
    KILN_ARRAY(uint64_t) ends; /* Of each of those in the code. */
    kiln_unreal_ids indices;
    KILN_ARRAY(byte_range) preloads;
    kiln_unreal_ids preload_counts; /* By map. */
} arrangement;

typedef struct task {
    kiln_unreal_output *output;
    kiln_output_file *file;
    int error;
    bool is_too_large;
} task;

typedef struct task_queue {
    const kiln_unreal_pool *pool;
    task *tasks;
    size_t count;
    atomic_size_t next;
} task_queue;

static uint64_t start_of(const arrangement *plan, size_t position) {
    return position ? plan->ends.items[position - 1] : 0;
}

static void add_preloads(arrangement *plan, kiln_unreal_ids *positions) {
    size_t first = plan->preloads.count, count = positions->count;
    kiln_unreal_ids_sort(positions);
    for (size_t i = 0; i < count; i++) {
        uint64_t start = start_of(plan, positions->items[i]), end = plan->ends.items[positions->items[i]];
        byte_range *last = i ? &plan->preloads.items[plan->preloads.count - 1] : NULL;
        if (last && start - (last->offset + last->size) <= PRELOAD_GAP)
            last->size = end - last->offset;
        else
            KILN_PUSH(plan->preloads, (byte_range){start, end - start});
    }
    KILN_PUSH(plan->preload_counts, (uint32_t)(plan->preloads.count - first));
}

static void arrange(const kiln_unreal_pool *pool, const kiln_unreal_ids *maps, arrangement *plan) {
    kiln_unreal_ids positions = {0};
    for (size_t i = 0; i < plan->shaders.count; i++)
        plan->position1[plan->shaders.items[i]] = 0;
    plan->shaders.count = plan->ends.count = plan->indices.count = 0;
    plan->preloads.count = plan->preload_counts.count = 0;
    for (size_t m = 0; m < maps->count; m++) {
        positions.count = 0;
        for (uint32_t i = 0, size = kiln_unreal_pool_map_size(pool, maps->items[m]); i < size; i++) {
            uint32_t shader = kiln_unreal_pool_map_shader(pool, maps->items[m], i);
            if (!plan->position1[shader]) {
                uint64_t end = start_of(plan, plan->ends.count) + kiln_unreal_pool_shader(pool, shader).size;
                KILN_PUSH(plan->ends, end);
                KILN_PUSH(plan->shaders, shader);
                plan->position1[shader] = (uint32_t)plan->shaders.count;
            }
            KILN_PUSH(positions, plan->position1[shader] - 1);
            KILN_PUSH(plan->indices, plan->position1[shader] - 1);
        }
        add_preloads(plan, &positions);
    }
    free(positions.items);
}

static void write_u32(kiln_output_file *file, uint64_t value) {
    char bytes[4];
    kiln_store_u32(bytes, (uint32_t)value);
    kiln_output_write(file, bytes, sizeof bytes);
}

static void write_u64(kiln_output_file *file, uint64_t value) {
    write_u32(file, value);
    write_u32(file, value >> 32);
}

static void write_tables(const kiln_unreal_pool *pool, const kiln_unreal_ids *maps, const arrangement *plan,
                         kiln_output_file *file) {
    write_u32(file, 2);
    write_u32(file, maps->count);
    for (size_t i = 0; i < maps->count; i++)
        kiln_output_write(file, kiln_unreal_pool_map_hash(pool, maps->items[i]).data, KILN_UNREAL_HASH_SIZE);
    write_u32(file, plan->shaders.count);
    for (size_t i = 0; i < plan->shaders.count; i++)
        kiln_output_write(file, kiln_unreal_pool_shader_hash(pool, plan->shaders.items[i]), KILN_UNREAL_HASH_SIZE);

    write_u32(file, maps->count);
    for (size_t i = 0, first_index = 0, first_preload = 0; i < plan->preload_counts.count; i++) {
        uint32_t size = kiln_unreal_pool_map_size(pool, maps->items[i]);
        write_u32(file, first_index);
        write_u32(file, size);
        write_u32(file, first_preload);
        write_u32(file, plan->preload_counts.items[i]);
        first_index += size;
        first_preload += plan->preload_counts.items[i];
    }
    write_u32(file, plan->shaders.count);
    for (size_t i = 0; i < plan->shaders.count; i++) {
        kiln_unreal_shader shader = kiln_unreal_pool_shader(pool, plan->shaders.items[i]);
        char record[17];
        kiln_store_u32(record, (uint32_t)start_of(plan, i));
        kiln_store_u32(record + 4, (uint32_t)(start_of(plan, i) >> 32));
        kiln_store_u32(record + 8, shader.size);
        kiln_store_u32(record + 12, shader.raw_size);
        record[16] = (char)shader.stage;
        kiln_output_write(file, record, sizeof record);
    }
    write_u32(file, plan->preloads.count);
    for (size_t i = 0; i < plan->preloads.count; i++) {
        write_u64(file, plan->preloads.items[i].offset);
        write_u64(file, plan->preloads.items[i].size);
    }
    write_u32(file, plan->indices.count);
    for (size_t i = 0; i < plan->indices.count; i++)
        write_u32(file, plan->indices.items[i]);
}

static void copy_code(const kiln_unreal_pool *pool, const kiln_unreal_ids *shaders, kiln_output_file *file) {
    for (size_t i = 0; i < shaders->count; i++) {
        kiln_unreal_origin origin = kiln_unreal_pool_origin(pool, shaders->items[i]);
        const kiln_unreal_archive *archive = &pool->archives[origin.archive];
        kiln_unreal_shader shader = kiln_unreal_shader_at(archive, origin.index);
        kiln_output_copy(file, &archive->file, archive->code_start + shader.offset, shader.size);
    }
}

static void write_archive(const kiln_unreal_pool *pool, arrangement *plan, task *job) {
    kiln_unreal_output *output = job->output;
    arrange(pool, &output->maps, plan);
    output->shaders = (uint32_t)plan->shaders.count;
    output->code_bytes = start_of(plan, plan->ends.count);
    output->bytes = 28 + 36 * (uint64_t)output->maps.count + 37 * (uint64_t)output->shaders +
                    16 * (uint64_t)plan->preloads.count + 4 * (uint64_t)plan->indices.count + output->code_bytes;
    job->is_too_large = plan->indices.count > INT32_MAX;
    if (!job->is_too_large) {
        kiln_output_expect(job->file, output->bytes);
        write_tables(pool, &output->maps, plan, job->file);
        copy_code(pool, &plan->shaders, job->file);
    }
    job->error = kiln_output_finish(job->file);
}

static void work(void *argument) {
    task_queue *queue = argument;
    arrangement plan = {.position1 = kiln_alloc_large(queue->pool->id_count, sizeof(uint32_t))};
    for (size_t i; (i = queue->next++) < queue->count;) {
        write_archive(queue->pool, &plan, &queue->tasks[i]);
        if (queue->tasks[i].error)
            queue->next = queue->count;
    }
    free(plan.position1);
    free(plan.shaders.items);
    free(plan.ends.items);
    free(plan.indices.items);
    free(plan.preloads.items);
    free(plan.preload_counts.items);
}

static kiln_result check_tasks(const task_queue *queue, const kiln_reporter *reporter) {
    for (size_t i = 0; i < queue->pool->archive_count; i++)
        if (kiln_input_changed(&queue->pool->archives[i].file))
            return KILN_FAIL(reporter, KILN_ERROR_IO, "unreal.changed", KILN_IN_FILE(queue->pool->archives[i].path),
                             "it changed while it was being read; is a cook still running?");
    for (size_t i = 0; i < queue->count; i++) {
        const task *job = &queue->tasks[i];
        if (job->is_too_large)
            return KILN_FAIL(reporter, KILN_ERROR_LIMIT, "unreal.limit", KILN_IN_FILE(kiln_output_path(job->file)),
                             "its maps would name more shaders than the format can count");
        for (size_t k = 0; k < queue->pool->archive_count; k++)
            if (kiln_output_unreadable(job->file) == &queue->pool->archives[k].file)
                return kiln_unreal_read_failed(queue->pool->archives[k].path, job->error, reporter);
        if (job->error)
            return kiln_unreal_write_failed(kiln_output_path(job->file), job->error, reporter);
    }
    return KILN_OK;
}

static kiln_result write_assetinfo(const kiln_unreal_pool *pool, const kiln_unreal_assetinfo *info,
                                   const kiln_unreal_output *output, kiln_staging *staging,
                                   const kiln_reporter *reporter) {
    kiln_arena arena = {0};
    kiln_span *hashes = KILN_ARENA_NEW(&arena, kiln_span, output->maps.count);
    for (size_t i = 0; i < output->maps.count; i++)
        hashes[i] = kiln_unreal_pool_map_hash(pool, output->maps.items[i]);
    kiln_buffer text = {0};
    kiln_unreal_assetinfo_format(info, hashes, output->maps.count, &text);
    kiln_output_file *file = kiln_staging_add(staging, kiln_unreal_assetinfo_name(&arena, output->name));
    kiln_output_write(file, text.data, text.size);
    int error = kiln_output_finish(file);
    kiln_buffer_free(&text);
    kiln_arena_free(&arena);
    return error ? kiln_unreal_write_failed(kiln_output_path(file), error, reporter) : KILN_OK;
}

kiln_result kiln_unreal_write(const kiln_unreal_pool *pool, const kiln_unreal_assetinfo *info,
                              kiln_unreal_output *outputs, size_t count, kiln_staging *staging,
                              const kiln_reporter *reporter) {
    task_queue queue = {.pool = pool, .tasks = KILN_NEW(task, count), .count = count};
    for (size_t i = 0; i < count; i++)
        queue.tasks[i] = (task){.output = &outputs[i], .file = kiln_staging_add(staging, outputs[i].name)};
    kiln_thread *threads[MOST_THREADS] = {0};
    for (size_t i = 1; i < KILN_MIN(count, (size_t)kiln_core_count()) && i < MOST_THREADS; i++)
        threads[i] = kiln_thread_start(work, &queue);
    /* First, while the other threads have archives to write. */
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < count && info->version && !result; i++)
        result = write_assetinfo(pool, info, &outputs[i], staging, reporter);
    if (result)
        queue.next = count;
    work(&queue);
    for (size_t i = 0; i < MOST_THREADS; i++)
        if (threads[i])
            kiln_thread_join(threads[i]);
    if (!result)
        result = check_tasks(&queue, reporter);
    free(queue.tasks);
    return result;
}
