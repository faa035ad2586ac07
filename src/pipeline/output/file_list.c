/* Lines of fields with tabs between them:
 *
 *     kiln-files  2
 *     build       PROJECT  LIBRARY  SETTINGS
 *     file        PATH     TARGET   NAME      CHECKSUM
 *
 * A backslash and three octal digits stand for a control character or a backslash. In version 1 each line is a path. */
#include "pipeline/output/file_list.h"

#include "core/text.h"

#define FIRST_LINE "kiln-files\t2\n"

enum {
    BUILD_FIELDS = 4,
    FILE_FIELDS = 5,
    ESCAPE_DIGITS = 3
};

static void put_field(kiln_buffer *text, const char *field) {
    kiln_buffer_add_char(text, '\t');
    for (; *field; field++) {
        if ((unsigned char)*field < ' ' || *field == '\\')
            kiln_buffer_format(text, "\\%03o", (unsigned char)*field);
        else
            kiln_buffer_add_char(text, *field);
    }
}

static const char *unescape(char *field) {
    char *to = field;
    for (const char *from = field; *from; from++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= ESCAPE_DIGITS) {
            *to++ = (char)strtol((char[]){from[1], from[2], from[3], 0}, NULL, 8);
            from += ESCAPE_DIGITS;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return field;
}

static size_t split(char *line, const char *fields[FILE_FIELDS]) {
    size_t count = 0;
    while (line && count < FILE_FIELDS) {
        char *tab = strchr(line, '\t');
        if (tab)
            *tab++ = '\0';
        fields[count++] = unescape(line);
        line = tab;
    }
    return count;
}

static void add_file(kiln_file_list *list, kiln_listed_file file) {
    if (strchr("/.", *file.path) || strstr(file.path, "/."))
        return;
    if (!list->count)
        KILN_PUSH(*list, (kiln_listed_build){.project = "", .library = ""});
    KILN_PUSH(list->items[list->count - 1].files, file);
}

kiln_file_list kiln_file_list_parse(const char *text, kiln_arena *arena) {
    kiln_file_list list = {0};
    for (; *text; text += strspn(text, "\r\n")) {
        size_t length = strcspn(text, "\r\n");
        const char *fields[FILE_FIELDS];
        size_t count = split(kiln_arena_copy(arena, text, length), fields);
        text += length;
        if (count == 1)
            add_file(&list, (kiln_listed_file){fields[0], "", "", 0});
        else if (count == BUILD_FIELDS && kiln_text_equal(fields[0], "build"))
            KILN_PUSH(list, (kiln_listed_build){fields[1], fields[2], .settings = strtoull(fields[3], NULL, 16)});
        else if (count == FILE_FIELDS && kiln_text_equal(fields[0], "file"))
            add_file(&list, (kiln_listed_file){fields[1], fields[2], fields[3], strtoull(fields[4], NULL, 16)});
    }
    return list;
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const kiln_listed_file *)a)->path, ((const kiln_listed_file *)b)->path);
}

void kiln_file_list_write(const kiln_file_list *list, kiln_buffer *text) {
    kiln_buffer_add_text(text, FIRST_LINE);
    for (size_t i = 0; i < list->count; i++) {
        const kiln_listed_build *build = &list->items[i];
        if (!build->files.count)
            continue;
        kiln_buffer_add_text(text, "build");
        put_field(text, build->project);
        put_field(text, build->library);
        kiln_buffer_format(text, "\t%016llx\n", (unsigned long long)build->settings);
        kiln_sort(build->files.items, build->files.count, sizeof *build->files.items, by_path);
        for (const kiln_listed_file *file = build->files.items; file < build->files.items + build->files.count;
             file++) {
            kiln_buffer_add_text(text, "file");
            put_field(text, file->path);
            put_field(text, file->target);
            put_field(text, file->name);
            kiln_buffer_format(text, "\t%016llx\n", (unsigned long long)file->checksum);
        }
    }
}

void kiln_file_list_free(kiln_file_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].files.items);
    free(list->items);
    *list = (kiln_file_list){0};
}
