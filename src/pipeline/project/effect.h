/* A setting takes effect or is refused. Many shaders and targets may share one, so it is enough that it does for one.
 */
#ifndef KILN_PROJECT_EFFECT_H
#define KILN_PROJECT_EFFECT_H

#include "pipeline/project/settings.h"

/* All zero is empty. */
typedef struct kiln_effects {
    kiln_table by_place;
    kiln_arena arena;
} kiln_effects;

/* Takes settings whose options are complete. */
void kiln_effects_add(kiln_effects *effects, const kiln_settings *settings);
/* Reports each setting that has taken effect in none of them. */
kiln_result kiln_effects_check(const kiln_effects *effects, const kiln_reporter *reporter);
void kiln_effects_free(kiln_effects *effects);

#endif
