/* Reads parents from a list or from an asset registry. */
#include "core/text.h"
#include "pipeline/unreal/files.h"
#include "pipeline/unreal/parents.h"
#include "system/decode.h"

/* Cuts the next field off a line, without the blanks and quotes around it. */
static const char *take_field(char **line) {
    char *start = *line + strspn(*line, " "), *end;
    if (*start == '"' && (end = strchr(start + 1, '"'))) {
        start++;
        *line = end + strcspn(end, ",;\t");
    } else {
        *line = end = start + strcspn(start, ",;\t");
        while (end > start && end[-1] == ' ')
            end--;
    }
    *line += **line != '\0';
    *end = '\0';
    return start;
}

static kiln_result read_lines(kiln_unreal_parents *parents, kiln_buffer *text, const char *path,
                              const kiln_reporter *reporter) {
    kiln_decode_file(text);
    kiln_location where = {.file = path};
    for (char *next = text->data; *next;) {
        char *line = next + strspn(next, " \t");
        next = strchr(line, '\n');
        *next++ = '\0';
        where.line++;
        if (*line == '#' || !line[strspn(line, " \t,;\"")])
            continue;
        const char *stray = kiln_find_stray(kiln_span_of(line));
        if (stray && !kiln_stray_byte(stray))
            return KILN_FAIL(reporter, KILN_ERROR_INPUT, "unreal.parents", where,
                             "this is neither an asset registry nor text with lines of `child,parent` (UTF-16 needs a "
                             "byte order mark)");
        if (stray)
            return kiln_refuse_strays(kiln_span_of(line), where, reporter);
        bool has_two = strpbrk(line, ",;\t");
        const char *child = take_field(&line), *parent = take_field(&line);
        bool is_header = !parents->packages.count && has_two && !strpbrk(child, "/\\") && !strpbrk(parent, "/\\");
        if (is_header && (kiln_text_equal_any_case(child, "child") || kiln_text_equal_any_case(parent, "parent")))
            continue;
        if (!has_two || !strpbrk(child, "/\\") || line[strspn(line, " \t,;")])
            return KILN_FAIL(reporter, KILN_ERROR_INPUT, "unreal.parents", where,
                             "expected `child,parent`, such as /Game/MI_Moss,/Game/M_Rock");
        KILN_TRY(kiln_unreal_parents_add(parents, child, parent, where, reporter));
    }
    return KILN_OK;
}

kiln_result kiln_unreal_parents_read(kiln_unreal_parents *parents, const char *path, const kiln_reporter *reporter) {
    kiln_buffer bytes = {0};
    kiln_result result = kiln_unreal_read_file(path, reporter, &bytes);
    if (!result && kiln_unreal_is_registry(kiln_buffer_span(&bytes)))
        result = kiln_unreal_registry_parse(kiln_buffer_span(&bytes), path, parents, reporter);
    else if (!result && kiln_ends_with(path, "AssetRegistry.bin"))
        result = KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "unreal.registry", KILN_IN_FILE(path),
                           "it does not start as an asset registry does: it is truncated, damaged or encrypted");
    else if (!result)
        result = read_lines(parents, &bytes, path, reporter);
    kiln_buffer_free(&bytes);
    return result;
}
