#include "shadermake/config.h"

#include "core/text.h"
#include "core/words.h"
#include "system/decode.h"
#include "system/file.h"
#include "system/path.h"

enum {
    MOST_PERMUTATIONS = 1000000,
    MOST_GROUPS = 256,
    MOST_NESTING = 64,
    LONGEST_LINE = 16384
};

typedef struct if_block {
    bool is_active, parent_is_active;
    const char *setting; /* For an #ifdef whose sides are both kept. */
    bool is_else;
} if_block;

typedef struct config_reader {
    kiln_config *config;
    const kiln_text_list *defines;
    const kiln_reporter *reporter;
    kiln_location where;
    const char *line;
    KILN_ARRAY(if_block) blocks;
} config_reader;

#define FAIL(r, ...) KILN_FAIL((r)->reporter, KILN_ERROR_INPUT, "shadermake.config", (r)->where, __VA_ARGS__)

static kiln_result add_line(config_reader *r, const char *text) {
    kiln_config_line line = {.where = r->where, .written = r->line, .entry = "main", .optimization = KILN_GLOBAL_LEVEL};
    for (const if_block *b = r->blocks.items; b < r->blocks.items + r->blocks.count; b++)
        if (b->setting)
            line.condition = kiln_arena_format(&r->config->arena, "%s%s%s%s", line.condition ? line.condition : "",
                                               line.condition ? " && " : "", b->is_else ? "!" : "", b->setting);
    const kiln_shadermake_option options[] = {
        {{"--profile", "-T", "TEXT", NULL}, .text = &line.profile},
        {{"--entryPoint", "-E", "TEXT", NULL}, .text = &line.entry},
        {{"--define", "-D", "TEXT", NULL}, .list = &line.defines},
        {{"--output", "-o", "TEXT", NULL}, .text = &line.folder},
        {{"--optimization", "-O", "N", NULL}, .number = &line.optimization},
        {{"--outputSuffix", "-s", "TEXT", NULL}, .text = &line.suffix},
        {{"--shaderModel", "-m", "TEXT", NULL}, .text = &line.model},
        {{"--compilerOptionsDXIL", NULL, "TEXT", NULL}, .list = &line.dxil_options},
        {{"--compilerOptionsSPIRV", NULL, "TEXT", NULL}, .list = &line.spirv_options},
    };
    kiln_text_list words = {0}, operands = {0};
    kiln_words_split(text, KILN_QUOTING_DOUBLE_ONLY, &r->config->arena, &words);
    kiln_option_parser parser = kiln_shadermake_parser(options, KILN_COUNT(options));
    parser.reporter = r->reporter;
    parser.where = r->where;
    kiln_result result = words.count ? kiln_shadermake_parse(&parser, words.items + 1, words.count - 1, &operands)
                                     : FAIL(r, "its braces leave this line empty");
    kiln_option_parser_free(&parser);
    line.source = words.count ? kiln_path_with_slashes(&r->config->arena, words.items[0]) : "";
    if (!result && operands.count)
        result = FAIL(r, "'%s' is no option; a comment needs a line of its own, and braces hold no spaces",
                      operands.items[0]);
    if (!result && !line.profile)
        result = FAIL(r, "this line needs a profile, such as -T ps");
    if (!result && line.model && !kiln_is_shader_model(line.model))
        result = FAIL(r, "'%s' is not a shader model, such as 6_5", line.model);
    KILN_PUSH(r->config->lines, line);
    free(words.items);
    free(operands.items);
    return result;
}

static kiln_result check_size(config_reader *r, const char *text) {
    size_t lines = 1, groups = 0, room = MOST_PERMUTATIONS - r->config->lines.count;
    for (const char *at = text; (at = strchr(at, '{')) && lines <= room; groups++) {
        size_t choices = 1;
        for (; *at && *at != '}'; at++)
            choices += *at == ',';
        lines *= choices;
    }
    if (lines > room)
        return FAIL(r, "this makes more than %d permutations", MOST_PERMUTATIONS);
    return groups > MOST_GROUPS ? FAIL(r, "a line can have %d pairs of braces", MOST_GROUPS) : KILN_OK;
}

static kiln_result expand(config_reader *r, const char *text) {
    const char *open = strchr(text, '{'), *close = open ? strchr(open, '}') : NULL;
    if (!open)
        return add_line(r, text);
    if (!close)
        return FAIL(r, "a '{' has no '}'");
    if (memchr(open + 1, '{', (size_t)(close - open)))
        return FAIL(r, "braces cannot nest");
    kiln_result result = KILN_OK;
    for (const char *choice = open + 1; !result && choice <= close; choice++) {
        size_t length = strcspn(choice, ",}");
        kiln_buffer filled = {0};
        kiln_buffer_format(&filled, "%.*s%.*s%s", (int)(open - text), text, (int)length, choice, close + 1);
        result = expand(r, kiln_buffer_text(&filled));
        kiln_buffer_free(&filled);
        choice += length;
    }
    return result;
}

static bool is_defined(const config_reader *r, const char *name) {
    for (size_t i = 0; i < r->defines->count; i++)
        if (kiln_text_equal(r->defines->items[i], name))
            return true;
    return false;
}

static const char *setting_for(config_reader *r, const char *name) {
    char *setting = kiln_arena_format(&r->config->arena, "if_%s", name);
    for (char *c = setting; *c; c++)
        *c = (char)(kiln_is_word_char(*c) ? *c : '_');
    kiln_table_add(&r->config->conditions, kiln_span_of(setting));
    return setting;
}

static kiln_result read_line(config_reader *r, const char *line) {
    if_block *top = r->blocks.count ? &r->blocks.items[r->blocks.count - 1] : NULL;
    bool is_active = !top || top->is_active;
    const char *ifdef = strstr(line, "#ifdef");
    if (!*line || kiln_starts_with(line, "//"))
        return KILN_OK;
    if (strlen(line) > LONGEST_LINE)
        return FAIL(r, "a line can have %d bytes", LONGEST_LINE);
    if (ifdef) {
        const char *name = ifdef + strlen("#ifdef") + (ifdef[strlen("#ifdef")] == ' ');
        KILN_PUSH(r->blocks, (if_block){is_active && (!r->defines || is_defined(r, name)), is_active,
                                        r->defines ? NULL : setting_for(r, name), false});
    } else if (strstr(line, "#if 1") || strstr(line, "#if 0")) {
        KILN_PUSH(r->blocks, (if_block){is_active && strstr(line, "#if 1"), is_active, NULL, false});
    } else if (!strstr(line, "#endif") && !strstr(line, "#else")) {
        if (!is_active)
            return KILN_OK;
        if (*line == '#')
            return FAIL(r, "the only directives are #ifdef, #if 0, #if 1, #else and #endif");
        KILN_TRY(kiln_refuse_strays(kiln_span_of(line), r->where, r->reporter));
        r->line = line;
        KILN_TRY(check_size(r, line));
        return expand(r, line);
    } else if (!top) {
        kiln_report(r->reporter, KILN_SEVERITY_WARNING, "shadermake.config", r->where, "no #if comes before this");
    } else if (strstr(line, "#endif")) {
        r->blocks.count--;
    } else {
        top->is_active = top->parent_is_active && (top->setting || !top->is_active);
        top->is_else = !top->is_else;
    }
    return r->blocks.count > MOST_NESTING ? FAIL(r, "#if can nest %d deep", MOST_NESTING) : KILN_OK;
}

static char *with_single_spaces(const char *text, size_t size, kiln_arena *arena) {
    char *line = kiln_arena_alloc(arena, size + 1, 1), *out = line;
    for (size_t i = 0; i < size; i++) {
        bool is_blank = text[i] == ' ' || text[i] == '\t';
        if (!is_blank || (out > line && out[-1] != ' '))
            *out++ = (char)(is_blank ? ' ' : text[i]);
    }
    if (out > line && out[-1] == ' ')
        out[-1] = '\0';
    return line;
}

kiln_result kiln_config_read(const char *path, const kiln_text_list *defines, const kiln_reporter *reporter,
                             kiln_config *config) {
    config_reader r = {config, defines, reporter, KILN_IN_FILE(path), NULL, {0}};
    kiln_buffer text = {0};
    int error = kiln_file_read(path, &text, NULL);
    kiln_result result = error ? FAIL(&r, "cannot read it: %s", kiln_os_error_text(error)) : KILN_OK;
    kiln_decode_file(&text);
    for (const char *at = text.data, *end; !result && (end = memchr(at, '\n', text.size - (size_t)(at - text.data)));
         at = end + 1) {
        r.where.line++;
        result = read_line(&r, with_single_spaces(at, (size_t)(end - at), &config->arena));
    }
    free(r.blocks.items);
    kiln_buffer_free(&text);
    return result;
}

void kiln_config_free(kiln_config *config) {
    for (size_t i = 0; i < config->lines.count; i++) {
        free(config->lines.items[i].defines.items);
        free(config->lines.items[i].dxil_options.items);
        free(config->lines.items[i].spirv_options.items);
    }
    free(config->lines.items);
    kiln_table_free(&config->conditions);
    kiln_arena_free(&config->arena);
}

const char *kiln_config_base_name(const kiln_config_line *line, bool flatten, kiln_arena *arena) {
    const char *source = line->source;
    while (kiln_starts_with(source, "../") || *source == '/')
        source += *source == '/' ? 1 : 3;
    const char *name = kiln_path_name(source), *dot = strrchr(name, '.');
    const char *start = flatten || line->folder ? name : source, *end = dot && dot > name ? dot : name + strlen(name);
    bool is_main = kiln_text_equal(line->entry, "main");
    const char *base = kiln_arena_format(arena, "%.*s%s%s%s", (int)(end - start), start, is_main ? "" : "_",
                                         is_main ? "" : line->entry, line->suffix ? line->suffix : "");
    return kiln_path_normal(
        arena, line->folder ? kiln_path_join(arena, kiln_path_with_slashes(arena, line->folder), base) : base);
}
