/* AssetRegistry.bin, versions 6 to 17, as far as each asset's Parent tag. */
#ifndef KILN_UNREAL_REGISTRY_H
#define KILN_UNREAL_REGISTRY_H

#include "pipeline/unreal/parents.h"

bool kiln_unreal_is_registry(kiln_span bytes);
kiln_result kiln_unreal_registry_parse(kiln_span bytes, const char *path, kiln_unreal_parents *parents,
                                       const kiln_reporter *reporter);

#endif
