pkg_check_modules(XXHASH REQUIRED libxxhash)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv>=1.44)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET GLOBAL libcrypto)

kiln_add_part(core FOLDERS core)
target_include_directories(kiln_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})

kiln_add_part(system FOLDERS system USES kiln::core PkgConfig::UV PkgConfig::CRYPTO Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(kiln_system PRIVATE _GNU_SOURCE)

kiln_add_part(library FOLDERS runtime runtime/library USES kiln::core)
target_compile_definitions(kiln_library PRIVATE _POSIX_C_SOURCE=200809L)

kiln_add_part(content FOLDERS content/store USES kiln::system kiln::core)

add_subdirectory(pipeline)

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(kiln ${cli_sources})
target_link_libraries(kiln PRIVATE kiln::build kiln::protocol kiln::content kiln::system kiln::core PkgConfig::JANSSON)
kiln_configure(kiln)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/render/CMakeLists.txt)
    add_subdirectory(render)
endif()
