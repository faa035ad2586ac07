kiln_add_part(live FOLDERS . api ../precache USES kiln::core Threads::Threads)
target_link_libraries(kiln_live PUBLIC kiln::library)
target_compile_definitions(kiln_live PRIVATE _POSIX_C_SOURCE=200809L KILN_IN_GAME)
