file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(kiln_content PRIVATE ${sources})
target_link_libraries(kiln_content PRIVATE PkgConfig::JANSSON)
