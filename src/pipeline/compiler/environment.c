#include "pipeline/compiler/environment.h"

#include "core/table.h"
#include "core/text.h"
#include "system/host.h"

/* These say where programs and libraries are, which differs between machines that have the same compiler. What they
 * lead to is in the identity, so they are not. */
static const char *const locating[] = {"PATH",       "TMPDIR",   "LD_LIBRARY_PATH", "LD_PRELOAD",
                                       "WINEPREFIX", "WINEPATH", "WINEDEBUG",       "WINEDLLOVERRIDES"};

bool kiln_is_own_variable(const char *name) {
    return kiln_starts_with(name, "KILN_");
}

/* NAME=value, or null for one that is not set. */
static const char *setting_of(const char *variable, kiln_arena *arena) {
    if (strchr(variable, '='))
        return variable;
    const char *value = kiln_getenv(variable);
    return value ? kiln_arena_format(arena, "%s=%s", variable, value) : NULL;
}

static void set(kiln_table *settings, const char *setting) {
    if (setting)
        kiln_table_insert(settings, (kiln_span){setting, strcspn(setting, "=")}, NULL)->pointer = (void *)setting;
}

const char *const *kiln_compiler_environment(kiln_span variables, kiln_arena *arena) {
    kiln_table settings = {0};
    set(&settings, "LC_ALL=C.UTF-8");
    for (size_t i = 0; i < KILN_COUNT(locating); i++)
        set(&settings, setting_of(locating[i], arena));
    for (kiln_cursor names = kiln_cursor_over(variables); names.left;)
        set(&settings, setting_of(kiln_take_text(&names), arena));
    const char **list = KILN_ARENA_NEW(arena, const char *, settings.count + 1);
    for (size_t i = 0; i < settings.count; i++)
        list[i] = settings.entries[i].pointer;
    kiln_table_free(&settings);
    return list;
}

void kiln_key_add_variables(kiln_key *key, kiln_span variables) {
    kiln_arena arena = {0};
    for (kiln_cursor names = kiln_cursor_over(variables); names.left;) {
        const char *setting = setting_of(kiln_take_text(&names), &arena);
        if (setting)
            kiln_key_add_text(key, "variable", setting);
    }
    kiln_arena_free(&arena);
}

void kiln_put_variables_of_script(kiln_buffer *variables, kiln_span script) {
    /* The shell sets these itself. */
    static const char *const own[] = {"PWD", "OLDPWD", "_", "SHLVL"};
    kiln_table names = {0};
    const char *end = script.data + script.size;
    for (const char *at = script.data; (at = memchr(at, '$', (size_t)(end - at)));) {
        at += at + 1 < end && at[1] == '{' ? 2 : 1;
        kiln_span name = {at, 0};
        while (at < end && kiln_is_word_char(*at))
            at++;
        name.size = (size_t)(at - name.data);
        kiln_table_add(&names, name);
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.entries[i].key.data;
        if (kiln_is_identifier(name) && !kiln_is_own_variable(name) &&
            !kiln_glob_match_any(own, KILN_COUNT(own), name) &&
            !kiln_glob_match_any(locating, KILN_COUNT(locating), name))
            kiln_put_text(variables, name);
    }
    kiln_table_free(&names);
}
