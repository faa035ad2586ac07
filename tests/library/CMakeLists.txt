kiln_add_unit_test(layout SOURCES layout.c USES kiln::build kiln::core)
