/* What a pair's vertex shader writes, and its pixel shader reads. */
#include "pipeline/build/pair_parts.h"

#include "core/text.h"
#include "pipeline/spirv/describe.h"
#include "pipeline/spirv/varyings.h"

static bool is_automatic(const kiln_paired_job *job) {
    return job->options->switches & KILN_SWITCH_AUTO_LOCATIONS;
}

static const char *members_of(const kiln_pair *pair, const kiln_reflected *item, kiln_span code) {
    kiln_buffer types = {0};
    if (!kiln_varying_size(item))
        kiln_spirv_describe_members(code, item, &types);
    return kiln_buffer_keep(&types, pair->arena).data;
}

void kiln_pair_list_varyings(kiln_pair *pair, kiln_paired_job *job, kiln_span code) {
    kiln_annotations *source = &job->annotations;
    /* With [[vk::location]] the author has said what goes where, and semantics are only there to be legal. */
    bool has_semantics = job->options->language != KILN_LANGUAGE_GLSL &&
                         !kiln_varyings_have_locations(source, job->options->entry, job->options->stage);
    for (size_t i = 0; i < job->reflection.count; i++) {
        kiln_pair_varying varying = {.item = job->reflection.items[i]};
        varying.item.name = kiln_varying_name(&varying.item, job->options->stage);
        if (!varying.item.name)
            continue;
        varying.members = members_of(pair, &varying.item, code);
        if (has_semantics)
            varying.semantic = kiln_semantic_of(source, job->options->entry, job->reflection.items[i].name);
        if (varying.semantic)
            varying.semantic = kiln_arena_text(pair->arena, varying.semantic);
        pair->lacks_semantic |= !varying.semantic;
        KILN_PUSH(job->varyings, varying);
    }
}

/* What `auto` matches by. */
static const char *key_of(const kiln_pair *pair, const kiln_pair_varying *varying) {
    return pair->lacks_semantic ? varying->item.name : varying->semantic;
}

static const char *type_of(const kiln_pair *pair, const kiln_reflected *item) {
    return item->count == 1 ? item->type : kiln_arena_format(pair->arena, "%s[%u]", item->type, (unsigned)item->count);
}

/* From Vulkan 1.3, a pixel shader may read only the start of a vector. */
static bool is_start_of(const char *narrow, const char *vector, const kiln_options *options) {
    size_t length = strlen(vector) - 1;
    if (options->format != KILN_CODE_SPIRV ||
        (options->environment != KILN_ENVIRONMENT_VULKAN_1_3 && options->environment != KILN_ENVIRONMENT_VULKAN_1_4))
        return false;
    return kiln_glob_match("*t?", vector) && strncmp(narrow, vector, length) == 0 && strlen(narrow) <= length + 1 &&
           narrow[length] < vector[length];
}

static const char *compare_types(const kiln_pair *pair, const kiln_pair_varying *input, const kiln_pair_varying *output,
                                 const kiln_options *options) {
    if (*input->members && *output->members && input->item.count == output->item.count)
        return kiln_starts_with(output->members, input->members)
                   ? NULL
                   : kiln_arena_format(pair->arena, "as { %s}, and the vertex shader writes { %s}", input->members,
                                       output->members);
    const char *read = type_of(pair, &input->item), *written = type_of(pair, &output->item);
    if (kiln_text_equal(read, written) || is_start_of(read, written, options))
        return NULL;
    return kiln_arena_format(pair->arena, "as %s, and the vertex shader writes %s", read, written);
}

static bool differ_in_semantic(const kiln_pair_varying *a, const kiln_pair_varying *b) {
    return a->semantic && b->semantic && !kiln_text_equal(a->semantic, b->semantic);
}

static const char *match_by_key(kiln_pair *pair, const kiln_pair_varying *input, const kiln_paired_job *vertex) {
    kiln_nearest nearest = {.word = key_of(pair, input)};
    for (size_t i = 0; i < vertex->varyings.count; i++) {
        const kiln_pair_varying *output = &vertex->varyings.items[i];
        kiln_nearest_offer(&nearest, key_of(pair, output));
        if (!kiln_text_equal(key_of(pair, output), key_of(pair, input)))
            continue;
        if (differ_in_semantic(input, output))
            return kiln_arena_format(pair->arena, "and the vertex shader writes it as %s", output->semantic);
        const char *fault = compare_types(pair, input, output, vertex->options);
        if (fault || output->item.binding == input->item.binding)
            return fault;
        pair->varyings_differ = pair->is_unsettled = true;
        if (pair->may_move)
            return NULL;
        return kiln_arena_format(pair->arena,
                                 "at location %u, and the vertex shader writes it at %u; Kiln cannot move blocks or "
                                 "varyings that share a name, so give explicit locations",
                                 (unsigned)input->item.binding, (unsigned)output->item.binding);
    }
    return kiln_arena_format(pair->arena, "and the vertex shader writes nothing of that %s%s",
                             pair->lacks_semantic ? "name" : "semantic", kiln_nearest_hint(&nearest));
}

static const char *match_by_location(const kiln_pair *pair, const kiln_pair_varying *input,
                                     const kiln_paired_job *vertex) {
    unsigned location = input->item.binding;
    const kiln_pair_varying *there = NULL, *meant = NULL;
    for (size_t i = vertex->varyings.count; i--;) {
        const kiln_pair_varying *output = &vertex->varyings.items[i];
        if (output->item.binding == location && output->item.offset == input->item.offset)
            there = output;
        if (input->semantic && output->semantic && !differ_in_semantic(input, output))
            meant = output;
    }
    if (meant && meant->item.binding != location)
        return kiln_arena_format(pair->arena,
                                 "at location %u, and the vertex shader writes that semantic at %u; locations follow "
                                 "the order of declaration, so give both the same struct, or set `bindings: auto`",
                                 location, (unsigned)meant->item.binding);
    if (!there && input->item.offset)
        return kiln_arena_format(pair->arena,
                                 "at component %u of location %u, where none of the vertex shader's outputs starts",
                                 (unsigned)input->item.offset, location);
    if (!there)
        return kiln_arena_format(pair->arena, "at location %u, where the vertex shader writes nothing", location);
    if (differ_in_semantic(input, there))
        return kiln_arena_format(pair->arena, "at location %u, where the vertex shader writes %s", location,
                                 there->semantic);
    return compare_types(pair, input, there, vertex->options);
}

const char *kiln_pair_compare_varyings(kiln_pair *pair, const kiln_paired_job *vertex, const kiln_paired_job *pixel) {
    bool is_by_key = is_automatic(vertex) && is_automatic(pixel);
    for (size_t i = 0; i < pixel->varyings.count; i++) {
        const kiln_pair_varying *input = &pixel->varyings.items[i];
        const char *fault = is_by_key ? match_by_key(pair, input, vertex) : match_by_location(pair, input, vertex);
        if (fault && input->semantic && !kiln_text_equal(input->item.name, input->semantic))
            return kiln_arena_format(pair->arena, "it reads %s (%s) %s", input->item.name, input->semantic, fault);
        if (fault)
            return kiln_arena_format(pair->arena, "it reads %s %s", input->item.name, fault);
    }
    return NULL;
}

/* The locations that each key needs. False if the size of one is not known, or a job has two of one name. */
static bool measure(const kiln_pair *pair, kiln_table *sizes) {
    for (size_t job = 0; job < pair->jobs.count; job++) {
        const kiln_pair_varying *varyings = pair->jobs.items[job]->varyings.items;
        for (size_t i = 0; i < pair->jobs.items[job]->varyings.count; i++) {
            uint32_t size = kiln_varying_size(&varyings[i].item);
            for (size_t j = 0; j < i; j++)
                if (kiln_text_equal(key_of(pair, &varyings[i]), key_of(pair, &varyings[j])))
                    return false;
            if (!size)
                return false;
            kiln_table_entry *entry = kiln_table_insert(sizes, kiln_span_of(key_of(pair, &varyings[i])), NULL);
            entry->number = KILN_MAX(entry->number, size);
        }
    }
    return true;
}

static void add_moves(const kiln_pair *pair, const kiln_table *locations, kiln_paired_job *job) {
    for (size_t i = 0, next = 0; i < job->reflection.count; i++) {
        const kiln_reflected *item = &job->reflection.items[i];
        if (!kiln_varying_name(item, job->options->stage))
            continue;
        uint64_t location =
            kiln_table_find(locations, kiln_span_of(key_of(pair, &job->varyings.items[next++])))->number;
        kiln_table_add(&job->source->moves, kiln_span_of(kiln_move_word(pair->arena, item, 0, (uint32_t)location)));
    }
}

void kiln_pair_place_varyings(kiln_pair *pair) {
    kiln_table places = {0};
    if (pair->varyings_differ && measure(pair, &places)) {
        for (uint64_t i = 0, next = 0; i < places.count; i++) {
            uint64_t size = places.entries[i].number;
            places.entries[i].number = next;
            next += size;
        }
        for (size_t i = 0; i < pair->jobs.count; i++)
            add_moves(pair, &places, pair->jobs.items[i]);
    }
    kiln_table_free(&places);
}
