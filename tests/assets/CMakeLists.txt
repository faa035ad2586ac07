add_custom_command(OUTPUT everything.gltf DEPENDS ../graph/models.py
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/../graph/models.py everything.gltf)
kiln_add_unit_test(assets SOURCES assets.c everything.gltf
    USES kiln::model kiln::content kiln::system kiln::core PkgConfig::JANSSON)
set_tests_properties(assets PROPERTIES LABELS "unit;threads")
add_dependencies(thread_tests test_assets)
