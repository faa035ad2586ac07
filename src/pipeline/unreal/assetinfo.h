/* ShaderAssetInfo-*.assetinfo.json: the assets that use each shader map. */
#ifndef KILN_UNREAL_ASSETINFO_H
#define KILN_UNREAL_ASSETINFO_H

#include "pipeline/unreal/archive.h"

/* All zero is empty. */
typedef struct kiln_unreal_assetinfo {
    uint32_t version; /* 1 names assets by file path, 2 by package. 0 until a file is read. */
    kiln_table maps;  /* From a map's hash to a kiln_text_list, sorted and without repeats. */
    kiln_arena arena;
} kiln_unreal_assetinfo;

/* Adds a file's entries to those already there. */
kiln_result kiln_unreal_assetinfo_read(kiln_unreal_assetinfo *info, const char *path, const kiln_reporter *reporter);
void kiln_unreal_assetinfo_free(kiln_unreal_assetinfo *info);

/* Null for a map that is not listed. */
const kiln_text_list *kiln_unreal_assets_of(const kiln_unreal_assetinfo *info, kiln_span map_hash);
/* Appends a file for those of the maps that are listed, laid out as the cooker does. */
void kiln_unreal_assetinfo_format(const kiln_unreal_assetinfo *info, const kiln_span *map_hashes, size_t count,
                                  kiln_buffer *out);

#endif
