target_sources(kiln_library PRIVATE material.c)
