/* Failure at every step of one job. */
#include "harness.h"

/* A little of everything. */
static kiln_result try_a_job(kiln_gpu_shader code, uint32_t *word) {
    kiln_gpu_device *own;
    kiln_gpu_commands *job = NULL;
    kiln_gpu_buffer buffer = {0}, result = {0};
    kiln_gpu_texture picture = {0};
    kiln_gpu_pipeline pipeline = {0};
    kiln_gpu_views views = {0};
    kiln_gpu_timer timer = {0};
    kiln_gpu_buffer_desc words = {.size = 4, .usage = SHADER_READ | SHADER_WRITE | CONSTANTS, .data = &(uint32_t){7}};
    kiln_result failed = kiln_gpu_device_create(backend, NULL, &own);
#define THEN(call) failed = failed ? failed : (call)
    THEN(kiln_gpu_load_buffer(own, &words, &buffer));
    THEN(kiln_gpu_load_buffer(own, &words, &result));
    THEN(kiln_gpu_load_texture(own,
                               KILN_DESC(kiln_gpu_texture_desc, .format = KILN_GPU_FORMAT_RGBA8, .width = 1,
                                         .height = 1, .usage = COLOR_TARGET, .state = COLOR_TARGET),
                               &picture));
    THEN(kiln_gpu_load_timer(own, KILN_DESC(kiln_gpu_timer_desc, .count = 1), &timer));
    THEN(kiln_gpu_load_pipeline(own, KILN_DESC(kiln_gpu_pipeline_desc, .compute = code, .arguments[0] = scale_layout),
                                &pipeline));
    THEN(kiln_gpu_load_views(own,
                             KILN_DESC(kiln_gpu_views_desc, .layout = scale_layout, .view_count = 2,
                                       .views = (kiln_gpu_view[]){{.buffer = buffer}, {.buffer = result}}),
                             &views));
    THEN(kiln_gpu_commands_create(gpu, &job));
    kiln_gpu_begin_pass(job, KILN_DESC(kiln_gpu_pass_desc, .colors[0].texture = picture));
    kiln_gpu_timestamp(job, timer, 0);
    kiln_gpu_end_pass(job);
    kiln_gpu_dispatch(job, KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = pipeline, .groups = {1},
                                     .arguments = &(kiln_gpu_argument){views, buffer, 0}, .argument_count = 1));
    THEN(kiln_gpu_run(own, GRAPHICS_QUEUE, job));
    THEN(kiln_gpu_read_buffer(own, AT(result, 0), word, 4));
    kiln_gpu_commands_destroy(job);
    kiln_gpu_handle all[] = {buffer.bits, result.bits, picture.bits, pipeline.bits, views.bits, timer.bits};
    for (size_t i = 0; i < KILN_COUNT(all); i++)
        OK(kiln_gpu_release(gpu, all[i]));
    kiln_gpu_device_destroy(own);
    return failed;
}

void fail_each_step(const atomic_long *steps, atomic_long *failing_step, const char *words) {
    kiln_gpu_shader code = shader("scale.comp");
    long refusals = 0;
    for (long step = 1; step == 1 || *steps >= *failing_step; step++) {
        uint32_t word = 0;
        *failing_step = *steps + step;
        kiln_result result = try_a_job(code, &word);
        if (result == KILN_OK)
            assert_int_equal(word, runs_shaders() ? 21 : 7);
        else
            assert_int_equal(result, KILN_ERROR_MEMORY);
        if (*steps >= *failing_step)
            CLAIM("gpu.memory", words);
        refusals += result != KILN_OK;
    }
    *failing_step = 0;
    assert_true(refusals > 10);
}
