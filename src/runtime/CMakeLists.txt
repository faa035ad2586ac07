pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd>=1.4)

kiln_add_part(library FOLDERS . library USES kiln::core PkgConfig::ZSTD)
target_compile_definitions(kiln_library PRIVATE _POSIX_C_SOURCE=200809L KILN_IN_GAME)

# The same as a few files to drop into an engine.
find_file(KILN_XXHASH_HEADER xxhash.h HINTS ${XXHASH_INCLUDE_DIRS} REQUIRED)
file(GLOB reader_files CONFIGURE_DEPENDS *.[ch] library/*.[ch] material/*.[ch] ../core/*.[ch]
    ${PROJECT_SOURCE_DIR}/include/kiln/*.h)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/reader/kiln_library.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DXXHASH=${KILN_XXHASH_HEADER} -DOUT=${PROJECT_BINARY_DIR}/reader
        -P ${CMAKE_CURRENT_SOURCE_DIR}/amalgamate.cmake
    DEPENDS amalgamate.cmake ${reader_files} VERBATIM)
add_custom_target(kiln_reader_files ALL DEPENDS ${PROJECT_BINARY_DIR}/reader/kiln_library.c)

kiln_add_subfolders(.)
