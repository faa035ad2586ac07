add_executable(measure_assets load.c)
target_link_libraries(measure_assets PRIVATE kiln::model kiln::content kiln::system kiln::core PkgConfig::JANSSON)
kiln_configure(measure_assets)
