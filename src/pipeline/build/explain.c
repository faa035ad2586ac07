#include "pipeline/build/explain.h"

#include "pipeline/build/stamp.h"
#include "pipeline/compiler/arguments.h"
#include "pipeline/material/hlsl.h"
#include "pipeline/plan/recipe.h"
#include "pipeline/source/defines.h"
#include "system/path.h"

enum {
    LONGEST_FLATTENED_TEXT = 64 << 20
};

static bool unit_reaches(const kiln_plan *plan, const kiln_unit *unit, const kiln_change *change) {
    kiln_arena arena = {0};
    const char *path = kiln_path_normal(&arena, change->path);
    kiln_listing listing;
    bool found = false;
    kiln_listing_read(kiln_blob_span(unit->bundle->listing), &arena, &listing);
    for (uint32_t i = 0; i < listing.file_count && !found; i++)
        found = kiln_text_equal(
            path, kiln_path_normal(&arena, kiln_path_join(&arena, plan->place->root, listing.files[i].name)));
    kiln_arena_free(&arena);
    return found;
}

static bool plan_reaches(const kiln_plan *plan, const kiln_change *change) {
    const kiln_unit *tried = NULL;
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const kiln_unit *unit = plan->jobs.items[i].recipe->unit;
        if (unit != tried && unit_reaches(plan, unit, change))
            return true;
        tried = unit;
    }
    return false;
}

kiln_changes kiln_explain_changes(const kiln_build_request *request, kiln_plan *plan) {
    static const char *const verbs[] = {
        [KILN_INPUT_EDITED] = "was edited", [KILN_INPUT_APPEARED] = "has appeared", [KILN_INPUT_VANISHED] = "is gone"};
    kiln_last_build last;
    kiln_changes changes = {.has_last_build = kiln_last_build_load(request, &last)};
    changes.compiler = changes.has_last_build && !last.same_compiler;
    changes.settings = changes.has_last_build && !last.same_settings;
    for (size_t i = 0; changes.has_last_build && i < kiln_inputs_count(&last.inputs); i++) {
        kiln_input *input = kiln_inputs_at(&last.inputs, i);
        kiln_input_change how = kiln_input_compare(input);
        if (how == KILN_INPUT_SAME || how == KILN_INPUT_SETTLED)
            continue;
        const char *shown = kiln_shown_path(plan->place, &plan->arena, input->path);
        kiln_change change = {kiln_arena_text(&plan->arena, input->path),
                              .description = kiln_arena_format(&plan->arena, "%s %s", shown, verbs[how])};
        change.is_source = plan_reaches(plan, &change);
        KILN_PUSH(changes.files, change);
    }
    kiln_inputs_free(&last.inputs);
    return changes;
}

static void add_reason(kiln_table *reasons, const char *text) {
    kiln_table_add(reasons, kiln_span_of(text));
}

/* Adds the changed files that `unit` can include or, with null, those that no shader can. */
static bool add_file_reasons(const kiln_plan *plan, const kiln_changes *changes, const kiln_unit *unit,
                             kiln_table *reasons) {
    bool any = false;
    for (const kiln_change *change = changes->files.items; change < changes->files.items + changes->files.count;
         change++) {
        bool counts = unit ? change->is_source && unit_reaches(plan, unit, change) : !change->is_source;
        if (!counts)
            continue;
        add_reason(reasons, change->description);
        any = true;
    }
    return any;
}

bool kiln_explain_job(kiln_scheduler *scheduler, const kiln_plan *plan, const kiln_changes *changes, uint32_t job,
                      kiln_table *reasons) {
    kiln_job_spec spec = kiln_planned_job_spec(&plan->jobs.items[job]);
    if (kiln_scheduler_is_cached(scheduler, &spec))
        return true;
    if (!changes->has_last_build) {
        add_reason(reasons, "this cache holds no finished build of the project");
    } else if (changes->compiler) {
        add_reason(reasons, "the compiler has changed");
    } else if (!add_file_reasons(plan, changes, plan->jobs.items[job].recipe->unit, reasons)) {
        if (changes->settings)
            add_reason(reasons, "--set is not what it was");
        if (!add_file_reasons(plan, changes, NULL, reasons) && !changes->settings)
            add_reason(reasons, "the last build left it out, or the cache has dropped it");
    }
    return false;
}

static const char *why_embedded_may_not_merge(const kiln_recipe *recipe) {
    const kiln_options *options = &recipe->settings.options;
    if (options->debug)
        return "debug info records the source";
    uint32_t hazards = 0;
    for (size_t i = 0; i < recipe->unit->scan_count; i++)
        hazards |= recipe->unit->scans[i]->hazards;
    return kiln_describe_hazard(hazards, options->language);
}

const char *kiln_explain_unmerged(const kiln_planned_job *job) {
    const kiln_recipe *recipe = job->recipe;
    return recipe->why_unmerged || recipe->settings.external ? recipe->why_unmerged
                                                             : why_embedded_may_not_merge(recipe);
}

typedef struct flattener {
    const kiln_recipe *recipe;
    kiln_listing listing;
    bool *is_open; /* For each file. */
    kiln_buffer *text;
    kiln_arena *arena;
} flattener;

/* The bundle of an external compiler lists no includes, since that compiler searches for itself. */
static uint32_t search_bundle(const flattener *f, const char *includer, const char *spelling, bool angled) {
    const kiln_settings *settings = &f->recipe->settings;
    for (size_t i = angled; i <= settings->include_folder_count; i++) {
        const char *folder = i ? settings->include_folders[i - 1] : kiln_path_folder(f->arena, includer);
        const char *path = kiln_path_normal(f->arena, kiln_path_join(f->arena, folder, spelling));
        for (uint32_t file = 0; file < f->listing.file_count; file++)
            if (kiln_text_equal(path, kiln_path_normal(f->arena, f->listing.files[file].name)))
                return file;
    }
    return KILN_INCLUDE_FAILS;
}

static uint32_t file_included_on(const flattener *f, const kiln_bundled_file *file, const char *line) {
    line += strspn(line, " \t");
    const char *word = line + strspn(line, "# \t");
    if (*line != '#' || !kiln_starts_with(word, "include"))
        return KILN_INCLUDE_FAILS;
    line = word + strlen("include") + strspn(word + strlen("include"), " \t");
    if (*line != '"' && *line != '<')
        return KILN_INCLUDE_FAILS;
    const char *spelling = kiln_arena_copy(f->arena, line + 1, strcspn(line + 1, "\">\n"));
    for (uint32_t i = 0; i < file->include_count; i++)
        if (file->includes[i].angled == (*line == '<') && kiln_text_equal(file->includes[i].spelling, spelling))
            return file->includes[i].file;
    return search_bundle(f, file->name, spelling, *line == '<');
}

/* A file that includes itself has a guard, so there it is left out. In a very long text, includes stay as they are. */
static void add_flattened(const flattener *f, uint32_t file) {
    f->is_open[file] = true;
    for (const char *line = f->recipe->unit->bundle->texts[file]->data; *line;) {
        size_t length = strcspn(line, "\n");
        uint32_t included = f->text->size >= LONGEST_FLATTENED_TEXT
                                ? KILN_INCLUDE_FAILS
                                : file_included_on(f, &f->listing.files[file], line);
        if (included == KILN_INCLUDE_FAILS)
            kiln_buffer_format(f->text, "%.*s\n", (int)length, line);
        else if (!f->is_open[included])
            add_flattened(f, included);
        line += length + (line[length] == '\n');
    }
    f->is_open[file] = false;
}

const char *kiln_explain_hlsl(const kiln_planned_shader *shader, const uint32_t *chosen, kiln_arena *arena) {
    kiln_buffer text = {0};
    if (chosen) {
        const kiln_recipe *recipe = kiln_recipe_of(shader, chosen);
        size_t count;
        kiln_define *defines = kiln_recipe_defines(recipe, &shader->space, chosen, false, &count);
        for (size_t i = 0; i < count; i++)
            kiln_buffer_format(&text, "#define %s %s\n", defines[i].name, defines[i].value);
        free(defines);
        flattener f = {.recipe = recipe, .text = &text, .arena = arena};
        kiln_listing_read(kiln_blob_span(recipe->unit->bundle->listing), arena, &f.listing);
        f.is_open = KILN_ARENA_NEW(arena, bool, f.listing.file_count);
        add_flattened(&f, 0);
    } else {
        kiln_hlsl_material(shader->map, shader->map->given, shader->map->given, &text);
    }
    return kiln_buffer_keep(&text, arena).data;
}

static kiln_plain_command external_command(const kiln_planned_shader *shader, const uint32_t *chosen,
                                           const char *output, kiln_arena *arena) {
    const kiln_recipe *recipe = kiln_recipe_of(shader, chosen);
    const kiln_settings *settings = &recipe->settings;
    size_t count;
    kiln_define *defines = kiln_recipe_defines(recipe, &shader->space, chosen, true, &count);
    kiln_blob *encoded = kiln_defines_encode(defines, shader->map ? 0 : count);
    kiln_span bytes = kiln_blob_span(encoded);
    kiln_invocation invocation = {
        .options = &settings->options,
        .external = settings->external,
        .defines = {encoded ? kiln_arena_copy(arena, bytes.data, bytes.size) : "", bytes.size},
        .source = recipe->unit->bundle->source_name,
        .output = output,
        .side_folder = "./"};
    kiln_plain_command command = {.has_output = true};
    kiln_arguments_for(&invocation, arena, &command.arguments);
    kiln_blob_release(encoded);
    free(defines);
    if (shader->map)
        command.caveat =
            kiln_arena_format(arena, "first save what --hlsl prints for this permutation as %s", invocation.source);
    else if (settings->preamble)
        command.caveat = "this command leaves out the `preamble`";
    return command;
}

static kiln_plain_command glslc_command(const kiln_planned_shader *shader, const uint32_t *chosen, kiln_arena *arena) {
    const kiln_recipe *recipe = kiln_recipe_of(shader, chosen);
    const kiln_settings *settings = &recipe->settings;
    kiln_plain_command command = {0};
    KILN_PUSH(command.arguments, "glslc");
    kiln_arguments_like_embedded(&settings->options, arena, &command.arguments);
    if (shader->map) {
        command.input = kiln_explain_hlsl(shader, chosen, arena);
        KILN_PUSH(command.arguments, "-");
        return command;
    }
    size_t count;
    kiln_define *defines = kiln_recipe_defines(recipe, &shader->space, chosen, true, &count);
    for (size_t i = 0; i < count; i++)
        KILN_PUSH(command.arguments, kiln_arena_format(arena, "-D%s=%s", defines[i].name, defines[i].value));
    free(defines);
    for (size_t i = 0; i < settings->include_folder_count; i++)
        KILN_PUSH(command.arguments, kiln_arena_format(arena, "-I%s", settings->include_folders[i]));
    const char *source = recipe->unit->bundle->source_name;
    if (settings->preamble)
        command.input = kiln_arena_format(arena, "%s\n#include \"%s\"\n", settings->preamble, source);
    else if (strchr("-@", *source)) /* It would pass for an option, or a file of options. */
        source = kiln_arena_format(arena, "./%s", source);
    KILN_PUSH(command.arguments, settings->preamble ? "-" : source);
    if (recipe->unit->uses_pragma_once)
        command.caveat = "glslc ignores #pragma once, so it fails if such a file is included twice";
    return command;
}

kiln_plain_command kiln_explain_command_for(const kiln_planned_shader *shader, const uint32_t *chosen,
                                            const char *output, kiln_arena *arena) {
    const kiln_settings *settings = &kiln_recipe_of(shader, chosen)->settings;
    kiln_plain_command command =
        settings->external ? external_command(shader, chosen, output, arena) : glslc_command(shader, chosen, arena);
    if (!command.caveat && settings->options.format != KILN_CODE_SPIRV && kiln_options_make_spirv(&settings->options))
        command.caveat = "this gives the SPIR-V that Kiln then translates";
    return command;
}
