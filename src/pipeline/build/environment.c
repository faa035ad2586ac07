#include "pipeline/build/environment.h"

#include "core/text.h"
#include "system/host.h"

static const char *given_or_inherited(const char *given, const char *variable) {
    const char *value = given ? given : kiln_getenv(variable);
    return value && kiln_text_equal(value, "off") ? NULL : value;
}

void kiln_builder_desc_from_environment(kiln_builder_desc *desc) {
    const char *read_only = given_or_inherited(NULL, "KILN_SHARED_CACHE_READ_ONLY");
    desc->shared_cache_read_only |= read_only && !kiln_text_equal(read_only, "0") &&
                                    !kiln_text_equal(read_only, "false") && !kiln_text_equal(read_only, "no");
    desc->shared_cache = given_or_inherited(desc->shared_cache, "KILN_SHARED_CACHE");
    desc->farm = given_or_inherited(desc->farm, "KILN_FARM");
}
