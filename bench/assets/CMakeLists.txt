add_executable(bench_assets load.c)
target_link_libraries(bench_assets PRIVATE kiln::model kiln::content kiln::system kiln::core PkgConfig::JANSSON)
kiln_configure(bench_assets)
