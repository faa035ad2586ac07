pkg_check_modules(XXHASH REQUIRED libxxhash)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv>=1.44)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET GLOBAL libcrypto)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

kiln_add_part(core FOLDERS core)
target_compile_definitions(kiln_core PRIVATE KILN_IN_GAME)
target_include_directories(kiln_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})

kiln_add_part(system FOLDERS system system/posix USES kiln::core PkgConfig::UV PkgConfig::CRYPTO Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(kiln_system PRIVATE _GNU_SOURCE)

add_subdirectory(runtime)
add_subdirectory(content)
add_subdirectory(pipeline)
add_subdirectory(shadermake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(kiln ${cli_sources})
target_link_libraries(kiln PRIVATE kiln_shadermake kiln::assets kiln::build kiln::protocol kiln::content kiln::system kiln::core PkgConfig::JANSSON)
add_executable(kiln::kiln ALIAS kiln)
kiln_configure(kiln)

add_subdirectory(render)
