/* ShaderMake's configs and options. The project that `kiln init --from` makes of one must be YAML. */
#include "fuzz.h"

#include "pipeline/project/yaml.h"
#include "shadermake/config.h"

/* Each brace multiplies the lines, and many are slow without being wrong. */
static bool is_small(const uint8_t *data, size_t size) {
    size_t lines = 1, choices = 0;
    for (size_t i = 0; i < size && lines < 500; i++) {
        choices += choices ? data[i] == ',' : data[i] == '{';
        lines *= choices && data[i] == '}' ? choices : 1;
        choices = data[i] == '}' ? 0 : choices;
    }
    return lines < 500;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!is_small(data, size))
        return 0;
    fuzz_disk_mount("a.cfg", data, size);
    kiln_config config = {0};
    kiln_text_list defines = {(const char *[]){"A", "B=1"}, 2, 2};
    fuzz_accepted = fuzz_verdict(kiln_config_read("a.cfg", &defines, &fuzz_reporter, &config) == KILN_OK);
    for (size_t i = 0; fuzz_accepted && i < config.lines.count; i++)
        fuzz_touch_text(kiln_config_base_name(&config.lines.items[i], true, &config.arena));
    kiln_buffer yaml = {0};
    if (fuzz_verdict(kiln_shadermake_convert("a.cfg", ".", &fuzz_reporter, &yaml) == KILN_OK))
        FUZZ_CHECK(kiln_yaml_parse(kiln_buffer_span(&yaml), "kiln.yaml", &config.arena, &fuzz_reporter));
    kiln_buffer_free(&yaml);
    kiln_config_free(&config);
    fuzz_disk_unmount();
    return 0;
}
