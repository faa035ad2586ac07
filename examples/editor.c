/* What an editor does: compile HLSL that it generated, with Kiln's cache and workers. Links kiln::build. */
#include <kiln/build.h>

#include <stdio.h>
#include <string.h>

static const char pass[] = "#include \"material.hlsli\"\n"
                           "float4 main(float2 uv : TEXCOORD0) : SV_Target { return float4(base_color(uv), 1); }\n";

static bool include_material(void *user, const kiln_include_request *request, kiln_include_answer *answer) {
    answer->text = user;
    return strcmp(request->name, "material.hlsli") == 0;
}

int main(void) {
    kiln_reporter reporter = kiln_stderr_reporter();
    kiln_builder *builder;
    if (kiln_builder_create(KILN_DESC(kiln_builder_desc, .reporter = reporter), &builder))
        return 1;

    char material[] = "float3 base_color(float2 uv) { return float3(uv, 0.5); }\n";
    kiln_job *job;
    const kiln_shader *shader = NULL;
    kiln_result result =
        kiln_job_submit(builder,
                        KILN_DESC(kiln_job_desc, .source = "preview.hlsl", .text = pass, .stage = KILN_STAGE_PIXEL,
                                  .include = include_material, .user = material, .priority = KILN_PRIORITY_URGENT,
                                  .reporter = reporter),
                        &job);
    /* An editor would go on drawing, and ask kiln_job_is_done each frame. */
    if (!result)
        result = kiln_job_finish(job, &reporter, &shader);
    if (!result)
        printf("preview.hlsl: %zu bytes of SPIR-V\n", shader->code_size);
    kiln_shader_release(shader);
    kiln_job_release(job);
    kiln_builder_destroy(builder);
    return result != KILN_OK;
}
