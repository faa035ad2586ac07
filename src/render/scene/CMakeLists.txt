kiln_add_part(scene FOLDERS . USES kiln::gpu kiln::model kiln::live kiln::library kiln::content kiln::system kiln::core
    PkgConfig::JANSSON)
target_link_libraries(kiln PRIVATE kiln::scene kiln::model kiln::live kiln::gpu)
kiln_embed_folder(kiln kiln_renderer_files ${CMAKE_CURRENT_SOURCE_DIR}/shaders)
