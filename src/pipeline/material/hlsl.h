/* Writes a material's part of a shader. */
#ifndef KILN_MATERIAL_HLSL_H
#define KILN_MATERIAL_HLSL_H

#include "pipeline/material/materials.h"

/* `Varyings` with the inputs in `varyings`, a bit for each, and pack_varyings() or else unpack_varyings(). */
void kiln_hlsl_varyings(uint32_t varyings, bool packs, kiln_buffer *text);
/* `MaterialOutputs` with the members in `declared`, and evaluate_material(), with all that it binds. Outputs that are
 * not in `computed` keep their initial values. */
void kiln_hlsl_material(const kiln_material_map *map, uint32_t declared, uint32_t computed, kiln_buffer *text);
/* The place in the material's files that gave a line of a shader that has such a part. */
kiln_location kiln_hlsl_origin(const kiln_material_files *files, const kiln_material_map *map, const char *text,
                               uint32_t line);

#endif
