kiln_add_unit_test(material_data SOURCES test_data.c USES kiln::library kiln::core)

add_executable(material_read read.c)
target_link_libraries(material_read PRIVATE kiln::library kiln::core PkgConfig::JANSSON)
kiln_configure(material_read)

add_executable(material_draw draw.c)
target_link_libraries(material_draw PRIVATE kiln::gpu kiln::library kiln::core)
kiln_configure(material_draw)
