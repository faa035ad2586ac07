#include "pipeline/compiler/worker/includer.h"

#include "core/text.h"

static const char *describe_depth(const kiln_includer *includer) {
    const kiln_bundled_file *files = includer->listing->files;
    const uint32_t *stack = includer->stack;
    size_t last = KILN_MAX_INCLUDE_DEPTH, first = last;
    while (first > 0 && stack[--first] != stack[last]) {
    }
    if (stack[first] != stack[last])
        return kiln_arena_format(includer->arena, "includes nest more than %d deep", KILN_MAX_INCLUDE_DEPTH);
    const char *text = "include cycle: ";
    for (size_t i = first; i <= last; i++)
        if (!kiln_ends_with(files[stack[i]].name, KILN_WRAPPER_SUFFIX))
            text = kiln_arena_format(includer->arena, "%s%s%s", text, files[stack[i]].name, i < last ? " -> " : "");
    return kiln_arena_format(includer->arena, "%s; add an include guard or #pragma once", text);
}

static const kiln_bundled_include *find_include(const kiln_bundled_file *file, const char *spelling, bool angled) {
    for (uint32_t i = 0; i < file->include_count; i++)
        if (file->includes[i].angled == angled && kiln_text_equal(file->includes[i].spelling, spelling))
            return &file->includes[i];
    return NULL;
}

static shaderc_include_result *answer(kiln_includer *includer, const char *name, kiln_span content) {
    shaderc_include_result *result = KILN_ARENA_NEW(includer->arena, shaderc_include_result, 1);
    *result = (shaderc_include_result){name, strlen(name), content.data, content.size, NULL};
    return result;
}

static shaderc_include_result *refuse(kiln_includer *includer, const char *why) {
    if (!includer->failure)
        includer->failure = why;
    /* The compiler uses this text as a format string, so `why`, which holds users' paths, is reported apart. */
    return answer(includer, "", kiln_span_of("cannot include"));
}

static shaderc_include_result *resolve(void *user, const char *spelling, int type, const char *from, size_t depth) {
    (void)from;
    kiln_includer *includer = user;
    /* Once too deep, always: a header that includes itself twice would otherwise take 2^200 steps. */
    if (depth > KILN_MAX_INCLUDE_DEPTH || includer->too_deep || depth == 0) {
        includer->too_deep = true;
        return refuse(includer, includer->failure ? NULL : describe_depth(includer));
    }
    const kiln_bundled_file *file = &includer->listing->files[includer->stack[depth - 1]];
    const kiln_bundled_include *include = find_include(file, spelling, type == shaderc_include_type_standard);
    if (!include)
        return refuse(includer, kiln_arena_format(includer->arena,
                                                  "cannot include '%s': write the name plainly after #include, "
                                                  "so that Kiln can track it",
                                                  spelling));
    if (include->file == KILN_INCLUDE_FAILS)
        return refuse(includer, include->failure);
    includer->stack[depth] = include->file;
    includer->used[include->file] = true;
    return answer(includer, includer->listing->files[include->file].name, includer->texts[include->file]);
}

static void release(void *user, shaderc_include_result *result) {
    (void)user;
    (void)result;
}

void kiln_includer_attach(kiln_includer *includer, const kiln_listing *listing, const kiln_span *texts,
                          kiln_arena *arena, shaderc_compile_options_t options) {
    *includer = (kiln_includer){.listing = listing, .texts = texts, .arena = arena};
    includer->used = KILN_ARENA_NEW(arena, bool, listing->file_count);
    includer->used[0] = true;
    shaderc_compile_options_set_include_callbacks(options, resolve, release, includer);
}
