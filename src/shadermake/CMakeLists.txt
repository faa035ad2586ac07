add_library(kiln_shadermake STATIC config.c convert.c options.c)
target_link_libraries(kiln_shadermake PRIVATE kiln::build kiln::system kiln::core)
kiln_configure(kiln_shadermake)

add_executable(kiln-shadermake main.c compile.c jobs.c outputs.c settings.c)
target_link_libraries(kiln-shadermake PRIVATE kiln_shadermake kiln::build kiln::protocol kiln::content kiln::system kiln::core)
kiln_configure(kiln-shadermake)
