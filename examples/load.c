/* What a game does: open a library and fetch one permutation. Links kiln::library alone. */
#include <kiln/library.h>

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: example_load LIBRARY, built from examples/shaders\n", stderr);
        return 2;
    }
    kiln_library *library;
    if (kiln_library_open(KILN_DESC(kiln_library_desc, .path = argv[1], .reporter = kiln_stderr_reporter()), &library))
        return 1;

    const kiln_axis_value values[] = {{"FOG", "1"}, {"QUALITY", "2"}};
    const kiln_shader *shader;
    kiln_result result = kiln_library_fetch(
        library, KILN_DESC(kiln_shader_query, .name = "mesh/pixel", .values = values, .value_count = 2), &shader);
    kiln_library_close(library);
    if (result)
        return 1;

    printf("%s: %zu bytes of SPIR-V\n", shader->entry, shader->code_size);
    for (const kiln_reflected *item = shader->reflected; item < shader->reflected + shader->reflected_count; item++)
        if (item->kind <= KILN_REFLECTED_ACCELERATION_STRUCTURE)
            printf("    binding %2u  %s %s\n", item->binding, kiln_reflected_kind_name(item->kind), item->name);
    kiln_shader_release(shader);
    return 0;
}
