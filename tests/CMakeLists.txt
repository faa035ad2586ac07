pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET GLOBAL cmocka)

# What CI builds under ThreadSanitizer, for the tests with the label `threads`.
add_custom_target(thread_tests)

kiln_add_subfolders(.)
