find_path(KILN_CGLM_INCLUDE_DIR cglm/cglm.h REQUIRED)
find_path(KILN_PNG_INCLUDE_DIR png.h REQUIRED)
# Static where possible, so that no other command pays for loading them.
find_library(KILN_PNG_LIBRARY NAMES libpng.a png REQUIRED)
find_library(KILN_JPEG_LIBRARY NAMES libjpeg.a jpeg REQUIRED)
find_library(KILN_ZLIB_LIBRARY NAMES libz.a z REQUIRED)

kiln_add_part(model FOLDERS . USES kiln::content kiln::system kiln::core PkgConfig::JANSSON
    ${KILN_PNG_LIBRARY} ${KILN_JPEG_LIBRARY} ${KILN_ZLIB_LIBRARY} $<$<BOOL:${UNIX}>:m>)
target_include_directories(kiln_model SYSTEM PUBLIC ${KILN_CGLM_INCLUDE_DIR} ${KILN_PNG_INCLUDE_DIR})
target_compile_definitions(kiln_model PUBLIC CGLM_ALL_UNALIGNED CGLM_FORCE_DEPTH_ZERO_TO_ONE)
