kiln_add_part(library FOLDERS . library USES kiln::core)
target_compile_definitions(kiln_library PRIVATE _POSIX_C_SOURCE=200809L)
kiln_add_subfolders(.)
