pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET GLOBAL cmocka)

# What CI builds under ThreadSanitizer, for the tests with the label `threads`.
add_custom_target(thread_tests)

# The test programs find the worker beside themselves, as a user's program does.
file(CREATE_LINK ../kiln-compiler ${PROJECT_BINARY_DIR}/tests/kiln-compiler SYMBOLIC)

kiln_add_subfolders(.)
