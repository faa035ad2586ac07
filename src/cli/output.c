#include "cli/output.h"

const kiln_option kiln_json_option[] = {{"--json", NULL, NULL, "Print one JSON object"}, {0}};

static void print_and_release(json_t *object) {
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(object);
}

static void report(void *user, const kiln_diagnostic *diagnostic) {
    kiln_results *results = user;
    if (results->before_diagnostic)
        results->before_diagnostic(results->user);
    kiln_reporter printer = kiln_stderr_reporter();
    printer.report(printer.user, diagnostic);
    if (!results->object)
        return;
    json_t *item = json_object();
    kiln_json_set_text(item, "severity", kiln_severity_name(diagnostic->severity));
    kiln_json_set_text(item, "id", diagnostic->id);
    kiln_json_set_text(item, "file", diagnostic->file);
    kiln_json_set_number(item, "line", diagnostic->line);
    kiln_json_set_number(item, "column", diagnostic->column);
    kiln_json_set_text(item, "message", diagnostic->message);
    json_array_append_new(json_object_get(results->object, "diagnostics"), item);
}

void kiln_results_begin(kiln_results *results, const kiln_arguments *arguments) {
    *results = (kiln_results){.reporter = {report, results}};
    if (kiln_option_value(arguments, "--json"))
        results->object = json_pack("{s:b, s:[]}", "ok", false, "diagnostics");
}

kiln_exit kiln_results_end(kiln_results *results, kiln_result result) {
    if (results->object) {
        json_object_set_new(results->object, "ok", json_boolean(!result));
        print_and_release(results->object);
    }
    return result ? KILN_EXIT_FAILED : KILN_EXIT_DONE;
}

const char *kiln_size_text(kiln_arena *arena, uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < KILN_COUNT(units); unit++)
        size /= 1024;
    return kiln_arena_format(arena, "%.*f %s", unit > 0, size, units[unit]);
}

int kiln_print(const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, arguments);
    size_t room = (size_t)KILN_MAX(size, 0) + 1;
    char *text = KILN_NEW(char, room);
    vsnprintf(text, room, format, again);
    va_end(again);
    va_end(arguments);
    kiln_hide_controls(text);
    fputs(text, stdout);
    free(text);
    return size;
}
