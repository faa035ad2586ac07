/* From what the user wrote after --farm to a controller. */
#ifndef KILN_FARM_REGISTRY_H
#define KILN_FARM_REGISTRY_H

#include "pipeline/farm/reason.h"

extern const kiln_farm_controller kiln_command_controller, kiln_fastbuild_controller;

/* Fails unless it is well written and names a controller. None of Kiln's own plug-ins is loaded for this. */
kiln_result kiln_farm_check_spec(const char *spec, kiln_farm_reason *reason);
bool kiln_farm_spec_is_nats(const char *spec);
/* `*address` points into `spec`. */
kiln_result kiln_farm_find_controller(const char *spec, kiln_farm_controller *controller, const char **address,
                                      kiln_farm_reason *reason);

#endif
