target_link_libraries(kiln_build PRIVATE PkgConfig::JANSSON)
file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(kiln_build PRIVATE ${sources})
