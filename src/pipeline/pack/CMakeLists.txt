pkg_check_modules(SPIRV_TOOLS REQUIRED IMPORTED_TARGET GLOBAL SPIRV-Tools)
target_link_libraries(kiln_build PRIVATE PkgConfig::ZSTD PkgConfig::SPIRV_TOOLS stdc++)
# For recordings, and because a project is a source of a kiln_live.
target_link_libraries(kiln_build PUBLIC kiln::live)
