add_test(NAME unreal_seeds COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/unreal_files.py seeds)
kiln_add_unit_test(unreal_fuzz SOURCES fuzz.c USES kiln::build kiln::system kiln::core)
set_tests_properties(unreal_seeds PROPERTIES FIXTURES_SETUP unreal_seeds)
set_tests_properties(unreal_fuzz PROPERTIES FIXTURES_REQUIRED unreal_seeds)
