target_sources(kiln_build PRIVATE layout.c layout_file.c)
