#include "pipeline/farm/registry.h"

#include "core/report.h"
#include "core/words.h"
#include "system/plugin.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-_"

static kiln_farm_controller registered[16];
static size_t registered_count;

static const kiln_farm_controller *find_linked(const char *name) {
    for (size_t i = 0; i < registered_count; i++)
        if (kiln_text_equal(registered[i].name, name))
            return &registered[i];
    if (kiln_text_equal(name, kiln_command_controller.name))
        return &kiln_command_controller;
    return kiln_text_equal(name, kiln_fastbuild_controller.name) ? &kiln_fastbuild_controller : NULL;
}

static kiln_result read_controller(const kiln_farm_controller *theirs, kiln_farm_controller *ours,
                                   kiln_farm_reason *reason) {
    kiln_desc_read(ours, sizeof *ours, theirs);
    if (ours->interface_version != KILN_FARM_INTERFACE) {
        kiln_reason_set(reason, "the controller is for version %u of the farm interface, and this Kiln has version %d",
                        ours->interface_version, KILN_FARM_INTERFACE);
        return KILN_ERROR_VERSION;
    }
    if (!ours->name || !*ours->name || ours->name[strspn(ours->name, NAME_CHARACTERS)] || !ours->start ||
        !ours->enqueue || !ours->poll || !ours->cancel || !ours->stop) {
        kiln_reason_set(reason, "a controller needs a name in lower case, and start, enqueue, poll, cancel and stop");
        return KILN_ERROR_ARGUMENT;
    }
    return KILN_OK;
}

kiln_result kiln_farm_register(const kiln_farm_controller *controller, const kiln_reporter *reporter) {
    kiln_farm_controller ours;
    kiln_farm_reason reason;
    kiln_result result = read_controller(controller, &ours, &reason);
    if (result)
        return KILN_FAIL(reporter, result, "farm.controller", KILN_NOWHERE, "%s", reason.text);
    if (find_linked(ours.name) || kiln_text_equal(ours.name, "nats") || kiln_text_equal(ours.name, "tls"))
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "farm.controller", KILN_NOWHERE,
                         "there is a controller called '%s' already", ours.name);
    if (registered_count == KILN_COUNT(registered))
        return KILN_FAIL(reporter, KILN_ERROR_LIMIT, "farm.controller", KILN_NOWHERE,
                         "at most %zu controllers can be registered", KILN_COUNT(registered));
    registered[registered_count++] = ours;
    return KILN_OK;
}

bool kiln_farm_spec_is_nats(const char *spec) {
    return kiln_starts_with(spec, "nats:") || kiln_starts_with(spec, "tls:") || kiln_text_equal(spec, "nats");
}

static kiln_result load(const char *name, kiln_farm_controller *controller, kiln_farm_reason *reason) {
    kiln_buffer file = {0}, why = {0};
    kiln_buffer_format(&file, "kiln-farm-%s", name);
    const kiln_farm_controller *(*entry)(void) =
        (const kiln_farm_controller *(*)(void))kiln_plugin_load(file.data, "kiln_farm_plugin", &why);
    if (!entry) {
        kiln_nearest nearest = {.word = name};
        kiln_nearest_offer(&nearest, "nats");
        kiln_nearest_offer(&nearest, kiln_command_controller.name);
        kiln_nearest_offer(&nearest, kiln_fastbuild_controller.name);
        kiln_reason_set(reason, "there is no farm controller '%s' (%s)%s", name, kiln_buffer_text(&why),
                        kiln_text_equal(name, "nats") ? "" : kiln_nearest_hint(&nearest));
    }
    kiln_buffer_free(&file);
    kiln_buffer_free(&why);
    return entry ? read_controller(entry(), controller, reason) : KILN_ERROR_NOT_FOUND;
}

kiln_result kiln_farm_find_controller(const char *spec, kiln_farm_controller *controller, const char **address,
                                      kiln_farm_reason *reason) {
    if (kiln_farm_spec_is_nats(spec)) {
        *address = spec;
        return load("nats", controller, reason);
    }
    char name[64] = "";
    size_t length = strspn(spec, NAME_CHARACTERS);
    if (!length || length >= sizeof name || (spec[length] && spec[length] != ':')) {
        kiln_reason_set(reason, "a farm is nats://HOST:PORT, fastbuild, command:LAUNCHER or a plug-in's NAME:ADDRESS");
        return KILN_ERROR_ARGUMENT;
    }
    memcpy(name, spec, length);
    *address = spec + length + (spec[length] == ':');
    const kiln_farm_controller *linked = find_linked(name);
    if (linked)
        *controller = *linked;
    return linked ? KILN_OK : load(name, controller, reason);
}

static const char *nats_fault(const char *spec) {
    const char *host = strchr(spec, ':');
    if (strchr(spec, '@'))
        return "a farm's URL may not hold credentials; set KILN_NATS_TOKEN or KILN_NATS_TOKEN_FILE";
    if (!host || !kiln_starts_with(host, "://") || !host[3] || host[3] == ':' || strpbrk(host + 3, "/, "))
        return "a NATS farm is written nats://HOST:PORT, or tls://HOST:PORT to insist on TLS";
    return NULL;
}

static const char *launcher_fault(const char *launcher) {
    kiln_arena arena = {0};
    kiln_text_list words = {0};
    const char *fault = NULL;
    if (!kiln_words_split(launcher, KILN_QUOTING_SHELL, &arena, &words))
        fault = "the launcher has a quote that is not closed";
    else if (!words.count)
        fault = "the launcher is missing, as in command:srun";
    free(words.items);
    kiln_arena_free(&arena);
    return fault;
}

kiln_result kiln_farm_check_spec(const char *spec, kiln_farm_reason *reason) {
    kiln_farm_controller controller;
    const char *address, *fault = NULL;
    if (kiln_farm_spec_is_nats(spec))
        fault = nats_fault(spec);
    else if (kiln_farm_find_controller(spec, &controller, &address, reason))
        return KILN_ERROR_ARGUMENT;
    else if (controller.start == kiln_command_controller.start)
        fault = launcher_fault(address);
    if (fault)
        kiln_reason_set(reason, "%s", fault);
    return fault ? KILN_ERROR_ARGUMENT : KILN_OK;
}
