#include "pipeline/material/files.h"

#include "core/text.h"
#include "pipeline/material/builtin.h"
#include "system/decode.h"
#include "system/path.h"

void kiln_material_files_free(kiln_material_files *files) {
    kiln_table_free(&files->texts);
    kiln_arena_free(&files->arena);
}

const char *kiln_material_path(kiln_material_files *files, const char *folder, const char *written) {
    kiln_arena *arena = &files->arena;
    if (kiln_builtin_text(written))
        return written;
    return kiln_path_from_root(arena, files->root,
                               kiln_path_join(arena, folder, kiln_path_with_slashes(arena, written)));
}

const char *kiln_material_builtin(kiln_material_files *files, const char *path) {
    const char *builtin = kiln_builtin_text(path);
    kiln_table_entry *entry = builtin ? kiln_table_insert(&files->texts, kiln_span_of(path), NULL) : NULL;
    if (entry && !entry->pointer) {
        kiln_buffer own = {0};
        int error = kiln_inputs_read(files->inputs, kiln_path_join(&files->arena, files->root, path), &own);
        kiln_decode_file(&own);
        entry->pointer = kiln_arena_text(&files->arena, error ? builtin : kiln_buffer_text(&own));
        if (error && !kiln_os_error_is_missing(error))
            kiln_report(files->reporter, KILN_SEVERITY_WARNING, "material.unreadable", KILN_IN_FILE(path),
                        "cannot read it, so the built-in file is used: %s", kiln_os_error_text(error));
        kiln_buffer_free(&own);
    }
    return entry ? entry->pointer : NULL;
}

bool kiln_material_exists(kiln_material_files *files, const char *path) {
    kiln_buffer bytes = {0};
    bool exists = kiln_builtin_text(path) ||
                  !kiln_inputs_read(files->inputs, kiln_path_join(&files->arena, files->root, path), &bytes);
    kiln_buffer_free(&bytes);
    return exists;
}

const kiln_node *kiln_material_load(kiln_material_files *files, const char *path, kiln_location from) {
    const char *builtin = kiln_material_builtin(files, path);
    kiln_buffer bytes = {0};
    int error = builtin ? 0 : kiln_inputs_read(files->inputs, kiln_path_join(&files->arena, files->root, path), &bytes);
    kiln_decode_file(&bytes);
    kiln_span text = builtin ? kiln_span_of(builtin) : (kiln_span){kiln_buffer_text(&bytes), bytes.size};
    const kiln_node *root = NULL;
    if (error) {
        kiln_report(files->reporter, KILN_SEVERITY_ERROR, "material.unreadable", from, "cannot read '%s': %s%s", path,
                    kiln_os_error_text(error), kiln_other_case_hint(&files->arena, files->root, path));
    } else {
        kiln_table_insert(&files->texts, kiln_span_of(path), NULL)->pointer =
            kiln_arena_copy(&files->arena, text.data, text.size);
        root = kiln_yaml_parse_decoded(text, path, &files->arena, files->reporter);
    }
    kiln_buffer_free(&bytes);
    return root;
}

static const char *next_line(const char *at) {
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

kiln_location kiln_material_place(const kiln_material_files *files, const kiln_node *node, size_t offset) {
    kiln_location where = node->where;
    const kiln_table_entry *file = kiln_table_find(&files->texts, kiln_span_of(where.file));
    if (!file || !where.line)
        return where;
    const char *at = file->pointer;
    for (uint32_t line = 1; line < where.line; line++)
        at = next_line(at);
    const char *line_start = at;
    for (uint32_t column = 1; column < where.column && *at; column++)
        do
            at++;
        while ((*at & 0xC0) == 0x80);
    if (node->quoted && (*at == '|' || *at == '>')) {
        line_start = at = next_line(at);
        where.line++;
    } else if (node->quoted && *at) {
        at++;
    }
    /* The file holds the same text with other spacing, unless it has escapes. */
    offset += strspn(node->text + offset, " \t\n");
    for (size_t i = 0; i <= offset && node->text[i]; i++) {
        if (strchr(" \t\n", node->text[i]))
            continue;
        for (; *at && strchr(" \t\n", *at); at++) {
            where.line += *at == '\n';
            line_start = *at == '\n' ? at + 1 : line_start;
        }
        if (*at++ != node->text[i])
            return node->where;
        where.column = (uint32_t)(at - line_start);
    }
    return where;
}

bool kiln_node_fields(const kiln_node *map, const char *const *keys, size_t count, const char *what,
                      const kiln_reporter *reporter, const kiln_node **values) {
    memset(values, 0, count * sizeof *values);
    if (!kiln_node_expect(map, KILN_NODE_MAP, what, reporter))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        size_t index = 0;
        while (index < count && !kiln_text_equal(map->keys[i]->text, keys[index]))
            index++;
        if (index < count)
            values[index] = map->items[i];
        else if (!kiln_text_equal(map->keys[i]->text, "$schema"))
            return kiln_node_unknown_key(map->keys[i], keys, count, what, reporter);
    }
    return true;
}

size_t kiln_node_find(const kiln_node *map, const char *key) {
    for (size_t i = 0; map && map->kind == KILN_NODE_MAP && i < map->count; i++)
        if (kiln_text_equal(map->keys[i]->text, key))
            return i;
    return SIZE_MAX;
}
