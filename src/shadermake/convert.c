#include "shadermake/config.h"

#include "core/table.h"
#include "core/text.h"
#include "core/words.h"
#include "pipeline/project/yaml.h"
#include "system/path.h"

/* Lines that differ only in their defines. */
typedef struct shader {
    const char *name;
    kiln_table rows;    /* The text of each row of `variants`. */
    kiln_table columns; /* Macro -> column. */
} shader;

typedef struct column {
    kiln_table values;
    size_t rows;
} column;

static const char *quoted(const char *text, kiln_arena *arena) {
    bool is_plain = *text && !kiln_text_equal_any_case(text, "true") && !kiln_text_equal_any_case(text, "false") &&
                    !kiln_text_equal(text, "null");
    for (const char *c = text; *c; c++)
        is_plain &= kiln_is_word_char(*c) || *c == '/' || *c == '.';
    if (is_plain)
        return text;
    char *out = kiln_arena_alloc(arena, 2 * strlen(text) + 3, 1), *at = out;
    for (*at++ = '\''; *text; text++) {
        if (*text == '\'')
            *at++ = '\'';
        *at++ = *text;
    }
    *at = '\'';
    return out;
}

/* As for a compiler, the last value of a macro counts. */
static void drop_repeated_defines(kiln_text_list *defines) {
    kiln_table places = {0};
    for (size_t i = 0; i < defines->count; i++) {
        const char *text = defines->items[i];
        defines->items[kiln_table_intern(&places, (kiln_span){text, strcspn(text, "=")})] = text;
    }
    defines->count = places.count;
    kiln_table_free(&places);
}

static void add_row(shader *s, kiln_config_line *line, kiln_arena *arena) {
    drop_repeated_defines(&line->defines);
    kiln_buffer row = {0};
    for (size_t i = 0; i < line->defines.count; i++) {
        const char *text = line->defines.items[i], *name = kiln_arena_copy(arena, text, strcspn(text, "="));
        kiln_buffer_format(&row, "%s%s: %s", i ? ", " : "", quoted(name, arena),
                           quoted(text[strlen(name)] ? text + strlen(name) + 1 : "1", arena));
    }
    size_t rows_before = s->rows.count;
    kiln_table_add(&s->rows, kiln_span_of(kiln_buffer_text(&row)));
    kiln_buffer_free(&row);
    for (size_t i = 0; i < line->defines.count && s->rows.count > rows_before; i++) {
        const char *text = line->defines.items[i];
        size_t length = strcspn(text, "=");
        kiln_table_entry *entry = kiln_table_insert(&s->columns, (kiln_span){text, length}, NULL);
        column *c = entry->pointer = entry->pointer ? entry->pointer : KILN_ARENA_NEW(arena, column, 1);
        kiln_table_add(&c->values, kiln_span_of(text[length] ? text + length + 1 : "1"));
        c->rows++;
    }
}

static void write_permutations(const shader *s, kiln_arena *arena, kiln_buffer *yaml) {
    double product = 1;
    for (size_t i = 0; i < s->columns.count; i++) {
        const column *c = s->columns.entries[i].pointer;
        product *= c->rows == s->rows.count ? (double)c->values.count : 0;
    }
    bool is_product = product == (double)s->rows.count;
    kiln_buffer_add_text(yaml, !s->columns.count ? "" : is_product ? "    axes:\n" : "    variants:\n");
    for (size_t i = 0; !is_product && i < s->rows.count; i++)
        kiln_buffer_format(yaml, "      - { %s }\n", s->rows.entries[i].key.data);
    for (size_t i = 0; is_product && i < s->columns.count; i++) {
        const column *c = s->columns.entries[i].pointer;
        kiln_buffer_format(yaml, "      %s: [", quoted(s->columns.entries[i].key.data, arena));
        for (size_t j = 0; j < c->values.count; j++)
            kiln_buffer_format(yaml, "%s%s", j ? ", " : "", quoted(c->values.entries[j].key.data, arena));
        kiln_buffer_add_text(yaml, "]\n");
    }
}

static const char *when_for(const char *target, const kiln_text_list *options, kiln_arena *arena) {
    kiln_text_list words = {0};
    for (size_t i = 0; i < options->count; i++)
        kiln_words_split(options->items[i], KILN_QUOTING_SHELL, arena, &words);
    const char *list = "";
    for (size_t i = 0; i < words.count; i++)
        list = kiln_arena_format(arena, "%s%s%s", list, i ? ", " : "", quoted(words.items[i], arena));
    free(words.items);
    return *list ? kiln_arena_format(arena, "      - { if: \"target == '%s'\", args: [%s] }\n", target, list) : "";
}

/* All but the name and the permutations. */
static const char *keys_of(const kiln_config_line *line, const char *source_folder, kiln_arena *arena) {
    kiln_buffer text = {0};
    kiln_buffer_format(
        &text, "    source: %s\n    profile: %s\n",
        quoted(kiln_path_normal(arena, kiln_path_join(arena, source_folder, line->source)), arena),
        quoted(kiln_arena_format(arena, "%s_%s", line->profile, line->model ? line->model : "6_5"), arena));
    if (!kiln_text_equal(line->entry, "main"))
        kiln_buffer_format(&text, "    entry: %s\n", quoted(line->entry, arena));
    kiln_buffer_add_text(&text, kiln_ends_with(line->source, ".slang")  ? "    compiler: slangc\n"
                                : kiln_ends_with(line->source, ".hlsl") ? ""
                                                                        : "    language: hlsl\n");
    if (line->optimization == 0)
        kiln_buffer_add_text(&text, "    optimize: none\n");
    if (line->optimization == 1 || line->optimization == 2)
        kiln_buffer_format(&text, "    args: [-O%ld]\n", line->optimization);
    if (line->condition)
        kiln_buffer_format(&text, "    where: %s\n", quoted(line->condition, arena));
    const char *spirv = when_for("vulkan", &line->spirv_options, arena),
               *dxil = when_for("dx12", &line->dxil_options, arena);
    if (*spirv || *dxil)
        kiln_buffer_format(&text, "    when:\n%s%s", spirv, dxil);
    return kiln_buffer_keep(&text, arena).data;
}

static void gather(const kiln_config *config, const char *source_folder, kiln_table *shaders, kiln_arena *arena) {
    kiln_table names = {0};
    for (kiln_config_line *line = config->lines.items; line < config->lines.items + config->lines.count; line++) {
        const char *name = kiln_config_base_name(line, false, arena), *keys = keys_of(line, source_folder, arena);
        kiln_table_entry *entry =
            kiln_table_insert(shaders, kiln_span_of(kiln_arena_format(arena, "%s\n%s", name, keys)), NULL);
        if (!entry->pointer) {
            uint64_t uses = ++kiln_table_insert(&names, kiln_span_of(name), NULL)->number;
            shader first = {.name =
                                uses == 1 ? name : kiln_arena_format(arena, "%s.%llu", name, (unsigned long long)uses)};
            entry->pointer = kiln_arena_copy(arena, &first, sizeof first);
        }
        add_row(entry->pointer, line, arena);
    }
    kiln_table_free(&names);
}

static void write_head(const kiln_config *config, kiln_buffer *yaml) {
    kiln_buffer_add_text(
        yaml, "# What ShaderMake takes on its command line goes here: -I in `include`, -D in `defines`.\n"
              "include: []\n"
              "defaults: { defines: {} }\n"
              "targets:\n"
              "  vulkan: { compiler: dxc, env: vulkan1.3, shifts: { s: 100, t: 200, b: 300, u: 400 } }   # or slangc\n"
              "  # dx12: { format: dxil, args: [-enable-16bit-types] }\n");
    for (size_t i = 0; i < config->conditions.count; i++)
        kiln_buffer_format(yaml, "%s  %s: false\n", i ? "" : "settings:   # each stands for an #ifdef\n",
                           config->conditions.entries[i].key.data);
    kiln_buffer_add_text(yaml, "shaders:\n");
}

static bool is_yaml(const char *text) {
    kiln_arena arena = {0};
    bool parses = kiln_yaml_parse(kiln_span_of(text), "", &arena, NULL);
    kiln_arena_free(&arena);
    return parses;
}

/* A config may hold any bytes, and YAML may not. */
static kiln_result check_result(kiln_config *config, const char *path, const char *yaml,
                                const kiln_reporter *reporter) {
    if (is_yaml(yaml))
        return KILN_OK;
    const kiln_config_line *lines = config->lines.items;
    for (size_t i = 0; i < config->lines.count; i++)
        if ((!i || lines[i].written != lines[i - 1].written) && !is_yaml(quoted(lines[i].written, &config->arena)))
            return KILN_FAIL(reporter, KILN_ERROR_INPUT, "shadermake.config", lines[i].where,
                             "a project cannot hold this line; save the config as UTF-8, without control characters");
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "shadermake.config", KILN_IN_FILE(path),
                     "a project cannot hold it: it is too large, or a name is too long or is not one line of UTF-8");
}

kiln_result kiln_shadermake_convert(const char *config_path, const char *folder, const kiln_reporter *reporter,
                                    kiln_buffer *yaml) {
    kiln_config config = {0};
    kiln_table shaders = {0};
    kiln_arena *arena = &config.arena;
    kiln_result result = kiln_config_read(config_path, NULL, reporter, &config);
    if (!result) {
        const char *real = kiln_path_real(arena, folder);
        gather(&config,
               kiln_path_relative(arena, real ? real : kiln_path_normal(arena, kiln_path_absolute(arena, folder)),
                                  kiln_path_real(arena, kiln_path_folder(arena, config_path))),
               &shaders, arena);
        write_head(&config, yaml);
    }
    for (size_t i = 0; i < shaders.count; i++) {
        shader *s = shaders.entries[i].pointer;
        kiln_buffer_format(yaml, "  - name: %s%s", quoted(s->name, arena), strchr(shaders.entries[i].key.data, '\n'));
        write_permutations(s, arena, yaml);
        for (size_t j = 0; j < s->columns.count; j++)
            kiln_table_free(&((column *)s->columns.entries[j].pointer)->values);
        kiln_table_free(&s->columns);
        kiln_table_free(&s->rows);
    }
    if (!result)
        result = check_result(&config, config_path, kiln_buffer_text(yaml), reporter);
    kiln_table_free(&shaders);
    kiln_config_free(&config);
    return result;
}
