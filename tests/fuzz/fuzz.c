#include "fuzz.h"

#include "core/log.h"
#include "system/host.h"

bool fuzz_accepted;
static unsigned errors;
static volatile unsigned char sink;

void fuzz_fail(const char *what, const char *file, int line) {
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, what);
    abort();
}

void fuzz_touch(const void *bytes, size_t size) {
    if (size)
        sink = memchr(bytes, 0xA7, size) ? ((const unsigned char *)bytes)[size - 1] : 0;
}

void fuzz_touch_text(const char *text) {
    sink = (unsigned char)strlen(text);
}

static void touch_diagnostic(const kiln_diagnostic *diagnostic) {
    fuzz_touch_text(diagnostic->id);
    fuzz_touch_text(diagnostic->message);
    fuzz_touch_text(diagnostic->file ? diagnostic->file : "");
    fuzz_touch_text(kiln_severity_name(diagnostic->severity));
}

void fuzz_touch_log(kiln_span log) {
    kiln_cursor cursor = kiln_cursor_over(log);
    for (kiln_diagnostic diagnostic; kiln_log_next(&cursor, &diagnostic);)
        touch_diagnostic(&diagnostic);
}

static void report(void *user, const kiln_diagnostic *diagnostic) {
    (void)user;
    touch_diagnostic(diagnostic);
    errors += diagnostic->severity == KILN_SEVERITY_ERROR;
    if (kiln_getenv("FUZZ_VERBOSE"))
        fprintf(stderr, "%s:%u:%u: %s [%s]\n", diagnostic->file ? diagnostic->file : "", (unsigned)diagnostic->line,
                (unsigned)diagnostic->column, diagnostic->message, diagnostic->id);
}

const kiln_reporter fuzz_reporter = {report, NULL};

bool fuzz_verdict(bool succeeded) {
    FUZZ_CHECK(succeeded == !errors);
    errors = 0;
    return succeeded;
}

char *fuzz_text(const void *data, size_t size) {
    char *text = KILN_NEW(char, size + 1);
    return size ? memcpy(text, data, size) : text;
}
