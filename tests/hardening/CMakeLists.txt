kiln_add_unit_test(api_limits SOURCES api_limits.c USES gpu_harness kiln::live kiln::build kiln::content)

# No sanitizers: it is loaded before their run time.
add_library(disk_faults MODULE disk_faults.c)
target_compile_definitions(disk_faults PRIVATE _GNU_SOURCE)
set_target_properties(disk_faults PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(KILN_SANITIZE "")
kiln_configure(disk_faults)
