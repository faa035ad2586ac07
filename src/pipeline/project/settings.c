#include "pipeline/project/settings.h"

#include "core/text.h"
#include "pipeline/compiler/arguments.h"
#include "pipeline/source/defines.h"
#include "system/path.h"

enum {
    LONGEST_FILLED_TEXT = 1 << 20,
    MOST_LISTED = 4096 /* Defines, folders or arguments. */
};

typedef struct setting_placeholder {
    const char *start, *end; /* With its braces. */
    char name[128];
    kiln_span modifier; /* With its colon, or empty. */
} setting_placeholder;

typedef struct resolver {
    const kiln_space *space;
    const uint32_t *chosen;
    kiln_arena *arena;
    const kiln_reporter *reporter;
    kiln_settings *settings;
    size_t layer, layer_of_field[KILN_FIELD_COUNT], *layer_of_arg;
} resolver;

typedef enum braces {
    ALL_ARE_NAMES,
    OTHERS_STAY,   /* Those that hold no known name, since `{x}` is also an initialiser. */
    COMMANDS_STAY, /* The placeholders of a `command`, which are filled in for each job. */
} braces;

static bool find_placeholder(const char *text, setting_placeholder *found) {
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++) {
        size_t length = kiln_word_at(brace + 1).size;
        const char *after = brace + 1 + length;
        found->modifier = (kiln_span){after, *after == ':' ? 1 + kiln_word_at(after + 1).size : 0};
        if (!length || length >= sizeof found->name || after[found->modifier.size] != '}')
            continue;
        found->start = brace;
        found->end = after + found->modifier.size + 1;
        memcpy(found->name, brace + 1, length);
        found->name[length] = '\0';
        return true;
    }
    return false;
}

static void mark_text(const kiln_space *space, const char *text, bool *substituted) {
    for (setting_placeholder found; find_placeholder(text, &found); text = found.end) {
        uint32_t axis = kiln_space_find_axis(space, found.name);
        if (axis < space->entry.axis_count)
            substituted[axis] = true;
    }
}

void kiln_settings_mark_axes(const kiln_space *space, bool *substituted) {
    for (size_t i = 0; i < space->layers.count; i++) {
        const kiln_layer *layer = space->layers.items[i].layer;
        for (kiln_field field = KILN_FIELD_SOURCE; field <= KILN_FIELD_ENTRY; field++)
            if (layer->fields[field].node)
                mark_text(space, layer->fields[field].node->text, substituted);
        for (size_t j = 0; j < layer->defines.count; j++) {
            mark_text(space, layer->defines.items[j].name, substituted);
            mark_text(space, layer->defines.items[j].value, substituted);
        }
        for (size_t j = 0; j < layer->args.count; j++)
            mark_text(space, layer->args.items[j]->text, substituted);
        for (size_t j = 0; j < layer->include.count; j++)
            mark_text(space, layer->include.items[j]->text, substituted);
    }
}

void kiln_settings_evaluate_layers(const kiln_space *space, const uint32_t *chosen, kiln_range *scratch, bool *holds) {
    kiln_range ranges[KILN_MAX_AXES];
    for (uint32_t i = 0; i < space->entry.axis_count; i++)
        ranges[i] = (kiln_range){space->axes[i].numbers[chosen[i]], space->axes[i].numbers[chosen[i]], false};
    for (size_t i = 0; i < space->layers.count; i++) {
        const kiln_rule *condition = space->layers.items[i].condition;
        holds[i] = !condition || kiln_rule_evaluate(condition, ranges, scratch, NULL) == KILN_VERDICT_TRUE;
    }
}

static kiln_result fill_in(const resolver *r, const char *text, kiln_location where, braces kind, kiln_buffer *done) {
    const kiln_space *space = r->space;
    for (setting_placeholder found; find_placeholder(text, &found); text = found.end) {
        uint32_t axis = kiln_space_find_axis(space, found.name);
        const char *value = axis < space->entry.axis_count ? space->entry.axes[axis].values[r->chosen[axis]]
                                                           : kiln_space_constant(space, found.name);
        bool upper = kiln_span_is(found.modifier, ":upper");
        bool lower = kiln_span_is(found.modifier, ":lower");
        if ((!value && kind == OTHERS_STAY) || (kind == COMMANDS_STAY && kiln_is_command_placeholder(found.name))) {
            kiln_buffer_add(done, text, (size_t)(found.end - text));
            continue;
        }
        if (!value || (found.modifier.size && !upper && !lower))
            return KILN_FAIL(r->reporter, KILN_ERROR_INPUT, "project.substitution", where, "cannot fill in %.*s: %s%s",
                             (int)(found.end - found.start), found.start,
                             value ? "only :upper and :lower can follow the name" : "there is no such axis or setting",
                             value ? "" : kiln_space_name_hint(space, found.name, r->arena));
        kiln_buffer_add(done, text, (size_t)(found.start - text));
        for (const char *c = value; *c; c++)
            kiln_buffer_add_char(done, (char)(upper ? kiln_to_upper(*c) : lower ? kiln_to_lower(*c) : *c));
        if (done->size > LONGEST_FILLED_TEXT)
            return KILN_FAIL(r->reporter, KILN_ERROR_LIMIT, "project.limit", where,
                             "once filled in, this is longer than %d MiB", LONGEST_FILLED_TEXT >> 20);
    }
    kiln_buffer_add_text(done, text);
    return KILN_OK;
}

/* Null after an error. */
static const char *substitute(const resolver *r, const char *text, kiln_location where, braces kind) {
    if (!strchr(text, '{'))
        return text;
    kiln_buffer done = {0};
    text = fill_in(r, text, where, kind, &done) == KILN_OK ? kiln_arena_text(r->arena, kiln_buffer_text(&done)) : NULL;
    kiln_buffer_free(&done);
    return text;
}

static bool add_define(const resolver *r, const kiln_layer_define *written) {
    kiln_define define = {substitute(r, written->name, written->where, ALL_ARE_NAMES), NULL};
    define.value = define.name ? substitute(r, written->value, written->where, OTHERS_STAY) : NULL;
    if (!define.value || kiln_define_check(&define, written->where, r->reporter))
        return false;
    const char *macro = kiln_arena_copy(r->arena, define.name, kiln_word_at(define.name).size);
    if (kiln_space_find_axis(r->space, macro) < r->space->entry.axis_count) {
        kiln_report(r->reporter, KILN_SEVERITY_ERROR, "project.axis", written->where,
                    "%s is an axis of '%s', so it cannot be in `defines` too", macro, r->space->entry.name);
        return false;
    }
    kiln_defines_set(r->settings->defines, &r->settings->define_count, define);
    return true;
}

static const char *path_from(const resolver *r, const char *folder, const char *path) {
    return kiln_path_join(r->arena, folder, kiln_path_with_slashes(r->arena, path));
}

static kiln_word word_of(const kiln_layer *layer, const kiln_node *node) {
    return (kiln_word){node->text, layer->folder, node->where};
}

static bool apply_field(resolver *r, const kiln_layer *layer, kiln_field field) {
    const kiln_node *node = layer->fields[field].node;
    uint32_t number = layer->fields[field].number, automatic = KILN_SWITCH_AUTO_BINDINGS | KILN_SWITCH_AUTO_LOCATIONS;
    kiln_options *options = &r->settings->options;
    r->settings->written[field] = layer->is_built_in ? NULL : &layer->fields[field];
    r->layer_of_field[field] = r->layer;
    switch (field) {
    case KILN_FIELD_NAME: break;
    case KILN_FIELD_SOURCE:
        r->settings->source = substitute(r, node->text, node->where, ALL_ARE_NAMES);
        if (!r->settings->source)
            return false;
        r->settings->source = path_from(r, layer->folder, r->settings->source);
        r->settings->source_where = node->where;
        break;
    case KILN_FIELD_ENTRY:
        options->entry = substitute(r, node->text, node->where, ALL_ARE_NAMES);
        return options->entry != NULL;
    case KILN_FIELD_PROFILE: options->profile = node->text; break;
    case KILN_FIELD_PREAMBLE: r->settings->preamble = *node->text ? node->text : NULL; break;
    case KILN_FIELD_LANGUAGE: options->language = (kiln_language)number; break;
    case KILN_FIELD_STAGE: options->stage = (kiln_stage)number; break;
    case KILN_FIELD_OPTIMIZE:
        options->optimization = (kiln_optimization)number;
        options->asked_by_keys |= KILN_ASKED_LEVEL;
        break;
    case KILN_FIELD_DEBUG:
        options->debug = number;
        options->debug_apart = number == KILN_DEBUG_APART;
        break;
    case KILN_FIELD_FORMAT: options->format = (kiln_code_format)number; break;
    case KILN_FIELD_FORMAT_VERSION: options->format_version = node->text; break;
    case KILN_FIELD_COMPILER_VERSION: r->settings->compiler_version = word_of(layer, node); break;
    case KILN_FIELD_PAIR:
        r->settings->pair = kiln_arena_format(r->arena, "%s for %s", node->text, r->space->entry.target);
        break;
    case KILN_FIELD_COMPILER:
        options->compiler = (kiln_compiler_id)number;
        r->settings->compiler = word_of(layer, node);
        break;
    case KILN_FIELD_COMMAND:
        options->compiler = KILN_COMPILER_COMMAND;
        r->settings->compiler = word_of(layer, node->items[0]);
        r->settings->command = node;
        break;
    case KILN_FIELD_REFLECT: options->reflect = number; break;
    case KILN_FIELD_BINDINGS: options->switches = (options->switches & ~automatic) | (number ? automatic : 0); break;
    case KILN_FIELD_ENV:
        options->environment = (kiln_environment)number;
        options->asked_by_keys |= KILN_ASKED_ENVIRONMENT;
        break;
    case KILN_FIELD_SPIRV: options->spirv_version = number; break;
    default:
        options->shifts[field - KILN_FIELD_SHIFT_B] = number;
        options->asked_by_keys |= (uint32_t)KILN_ASKED_SHIFT_B << (field - KILN_FIELD_SHIFT_B);
    }
    return true;
}

static bool apply_layer(resolver *r, const kiln_layer *layer) {
    for (kiln_field field = 0; field < KILN_FIELD_COUNT; field++)
        if (layer->fields[field].node && !apply_field(r, layer, field))
            return false;
    for (size_t i = 0; i < layer->defines.count; i++)
        if (!add_define(r, &layer->defines.items[i]))
            return false;
    kiln_settings *settings = r->settings;
    for (size_t i = 0; i < layer->args.count; i++) {
        r->layer_of_arg[settings->arg_count] = r->layer;
        settings->args[settings->arg_count++] = word_of(layer, layer->args.items[i]);
    }
    for (size_t i = 0; i < layer->compiler_files.count; i++)
        settings->compiler_files[settings->compiler_file_count++] = word_of(layer, layer->compiler_files.items[i]);
    for (size_t i = 0; i < layer->compiler_environment.count; i++)
        settings->variables[settings->variable_count++] = word_of(layer, layer->compiler_environment.items[i]);
    return true;
}

static bool add_folder(const resolver *r, const kiln_word *written) {
    const char *folder = substitute(r, written->text, written->where, OTHERS_STAY);
    if (folder)
        r->settings->include_folders[r->settings->include_folder_count++] = path_from(r, written->folder, folder);
    return folder != NULL;
}

/* What an argument means depends on the compiler, which a later layer may choose. */
static bool finish_args(const resolver *r) {
    kiln_settings *settings = r->settings;
    kiln_compiler_id compiler = settings->options.compiler;
    bool takes_slashes = compiler == KILN_COMPILER_DXC || compiler == KILN_COMPILER_FXC, ok = true;
    size_t count = settings->arg_count;
    settings->arg_count = 0;
    for (size_t i = 0; i < count && ok; i++) {
        kiln_word arg = settings->args[i];
        bool is_define = kiln_starts_with(arg.text, "/D");
        if (takes_slashes && (is_define || kiln_starts_with(arg.text, "/I"))) {
            arg.text = arg.text[2] || i + 1 == count ? arg.text + 2 : settings->args[++i].text;
            kiln_layer_define define = kiln_read_written_define(arg.text, arg.where, r->arena);
            ok = is_define ? add_define(r, &define) : add_folder(r, &arg);
            continue;
        }
        arg.text =
            substitute(r, arg.text, arg.where, compiler == KILN_COMPILER_COMMAND ? COMMANDS_STAY : ALL_ARE_NAMES);
        ok = arg.text != NULL;
        if (ok && (r->layer_of_arg[i] >= r->layer_of_field[KILN_FIELD_OPTIMIZE] ||
                   !kiln_argument_is_level(compiler, arg.text))) {
            r->layer_of_arg[settings->arg_count] = r->layer_of_arg[i];
            settings->args[settings->arg_count++] = arg;
        }
    }
    return ok;
}

static bool differ_in(kiln_field field, const kiln_options *keys, const kiln_options *args) {
    switch (field) {
    case KILN_FIELD_ENTRY: return !kiln_text_equal(keys->entry, args->entry);
    case KILN_FIELD_PROFILE: return !kiln_ends_with(args->profile, keys->profile);
    case KILN_FIELD_LANGUAGE: return keys->language != args->language;
    case KILN_FIELD_STAGE: return args->stage && keys->stage != args->stage;
    case KILN_FIELD_ENV: return keys->environment != args->environment;
    case KILN_FIELD_SPIRV: return kiln_options_spirv_minor(keys) != kiln_options_spirv_minor(args);
    case KILN_FIELD_OPTIMIZE:
        if (keys->compiler == KILN_COMPILER_SHADERC || keys->compiler == KILN_COMPILER_GLSLC)
            return keys->optimization != args->optimization;
        return args->asked_by_args & KILN_ASKED_LEVEL;
    default: return false;
    }
}

/* `args` win over keys, and `stage` over the one in `profile`. That is as it should be only if they are more specific.
 */
static void find_overruled(const resolver *r) {
    kiln_settings *settings = r->settings;
    for (kiln_field field = 0; field < KILN_FIELD_COUNT; field++) {
        if (!settings->written[field])
            continue;
        kiln_text_list words = {0};
        for (size_t i = 0; i < settings->arg_count && r->layer_of_arg[i] <= r->layer_of_field[field]; i++)
            KILN_PUSH(words, settings->args[i].text);
        kiln_options with_args = settings->options;
        kiln_arguments_read(&with_args, &words);
        if (differ_in(field, &settings->options, &with_args))
            settings->overruled[field] = "`args` set that too, and they win";
        free(words.items);
    }
    kiln_stage stage = settings->options.stage, of_profile = kiln_stage_from_profile(settings->options.profile);
    if (stage && of_profile && stage != of_profile &&
        r->layer_of_field[KILN_FIELD_STAGE] <= r->layer_of_field[KILN_FIELD_PROFILE])
        settings->overruled[KILN_FIELD_PROFILE] = "`stage` names another stage";
}

kiln_result kiln_settings_resolve(const kiln_space *space, const uint32_t *chosen, const bool *holds, kiln_arena *arena,
                                  const kiln_reporter *reporter, kiln_settings *settings) {
    size_t most_defines = 0, most_folders = 0, most_words = 0;
    for (size_t i = 0; i < space->layers.count; i++) {
        const kiln_layer *layer = space->layers.items[i].layer;
        if (!holds[i])
            continue;
        most_defines += layer->defines.count;
        most_words += layer->args.count + layer->compiler_files.count + layer->compiler_environment.count;
        most_folders += layer->include.count;
    }
    if (most_defines > MOST_LISTED || most_folders > MOST_LISTED || most_words > MOST_LISTED)
        return KILN_FAIL(reporter, KILN_ERROR_LIMIT, "project.limit", space->where, "'%s' has more than %d %s",
                         space->entry.name, MOST_LISTED,
                         most_defines > MOST_LISTED   ? "defines"
                         : most_folders > MOST_LISTED ? "include folders"
                                                      : "`args` and `compiler_files`");
    *settings = (kiln_settings){.where = space->where,
                                .args = KILN_ARENA_NEW(arena, kiln_word, most_words),
                                .compiler_files = KILN_ARENA_NEW(arena, kiln_word, most_words),
                                .variables = KILN_ARENA_NEW(arena, kiln_word, most_words),
                                .defines = KILN_ARENA_NEW(arena, kiln_define, most_defines + most_words),
                                .include_folders = KILN_ARENA_NEW(arena, const char *, most_folders + most_words)};
    settings->axis_names = KILN_ARENA_NEW(arena, const char *, space->entry.axis_count);
    for (uint32_t i = 0; i < space->entry.axis_count; i++)
        settings->axis_names[settings->axis_count++] = space->entry.axes[i].name;
    resolver r = {space, chosen, arena, reporter, settings, .layer_of_arg = KILN_ARENA_NEW(arena, size_t, most_words)};
    for (; r.layer < space->layers.count; r.layer++)
        if (holds[r.layer] && !apply_layer(&r, space->layers.items[r.layer].layer))
            return KILN_ERROR_INPUT;
    /* The more specific a layer, the sooner its folders are searched. */
    for (size_t i = space->layers.count; i-- > 0;) {
        const kiln_layer *layer = space->layers.items[i].layer;
        for (size_t j = 0; holds[i] && j < layer->include.count; j++) {
            kiln_word folder = word_of(layer, layer->include.items[j]);
            if (!add_folder(&r, &folder))
                return KILN_ERROR_INPUT;
        }
    }
    if (!settings->source)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "project.missing", space->where, "'%s' needs a `source`",
                         space->entry.name);
    KILN_TRY(kiln_options_choose_compiler(&settings->options, settings->source, space->where, reporter));
    if (!finish_args(&r))
        return KILN_ERROR_INPUT;
    find_overruled(&r);
    return KILN_OK;
}
