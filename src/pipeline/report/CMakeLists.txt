target_sources(kiln_build PRIVATE costs.c data.c json.c)
kiln_embed_folder(kiln_build kiln_report_files ${CMAKE_CURRENT_SOURCE_DIR}/page)
