/* What is known of an external compiler, as the bytes that go to the cache and to this machine's workers. They hold the
 * names of its variables, and never the values that this process has for them. */
#include "pipeline/compiler/identify.h"

kiln_span kiln_encode_texts(kiln_arena *arena, const char *const *texts, size_t count) {
    kiln_buffer bytes = {0};
    for (size_t i = 0; i < count; i++)
        kiln_put_text(&bytes, texts[i]);
    return kiln_buffer_keep(&bytes, arena);
}

void kiln_external_free(kiln_external *external) {
    kiln_inputs_free(&external->files);
    kiln_arena_free(&external->arena);
    *external = (kiln_external){0};
}

void kiln_put_external(kiln_buffer *buffer, const kiln_external *external) {
    kiln_put_number(buffer, external->compiler);
    kiln_put_digest(buffer, &external->identity);
    kiln_put_text(buffer, external->path);
    kiln_put_text(buffer, external->version);
    kiln_put_text(buffer, external->library);
    kiln_put_text(buffer, external->host);
    kiln_put_text(buffer, external->own_folder);
    kiln_put_number(buffer, external->splits);
    kiln_put_number(buffer, external->is_wrapper);
    kiln_put_number(buffer, external->companion_count);
    for (size_t i = 0; i < external->companion_count; i++) {
        const kiln_companion *companion = &external->companions[i];
        kiln_put_text(buffer, companion->word);
        kiln_put_text(buffer, companion->path);
        kiln_put_text(buffer, companion->name);
        kiln_put_number(buffer, companion->placement);
        kiln_put_digest(buffer, &companion->digest);
    }
    kiln_put_inputs(buffer, &external->files);
    kiln_put_span(buffer, external->variables);
    kiln_put_digest(buffer, &external->circumstances);
}

void kiln_take_external(kiln_cursor *cursor, kiln_external *external) {
    kiln_arena *arena = &external->arena;
    external->compiler = (kiln_compiler_id)kiln_take_below(cursor, KILN_COMPILER_COUNT);
    external->identity = kiln_take_digest(cursor);
    external->path = kiln_arena_text(arena, kiln_take_text(cursor));
    external->version = kiln_arena_text(arena, kiln_take_text(cursor));
    external->library = kiln_arena_text(arena, kiln_take_text(cursor));
    external->host = kiln_arena_text(arena, kiln_take_text(cursor));
    external->own_folder = kiln_arena_text(arena, kiln_take_text(cursor));
    external->splits = kiln_take_number(cursor);
    external->is_wrapper = kiln_take_number(cursor);
    external->companion_count = kiln_take_count(cursor);
    external->companions = KILN_ARENA_NEW(arena, kiln_companion, external->companion_count);
    for (size_t i = 0; i < external->companion_count; i++) {
        kiln_companion *companion = &external->companions[i];
        companion->word = kiln_arena_text(arena, kiln_take_text(cursor));
        companion->path = kiln_arena_text(arena, kiln_take_text(cursor));
        companion->name = kiln_arena_text(arena, kiln_take_text(cursor));
        companion->placement = (kiln_companion_placement)kiln_take_below(cursor, KILN_PLACEMENT_COUNT);
        companion->digest = kiln_take_digest(cursor);
    }
    kiln_take_inputs(cursor, &external->files);
    kiln_span variables = kiln_take_span(cursor);
    external->variables = (kiln_span){kiln_arena_copy(arena, variables.data, variables.size), variables.size};
    external->circumstances = kiln_take_digest(cursor);
}
