pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd>=1.4)

kiln_add_part(library FOLDERS . library USES kiln::core PkgConfig::ZSTD)
target_compile_definitions(kiln_library PRIVATE _POSIX_C_SOURCE=200809L)
kiln_add_subfolders(.)
