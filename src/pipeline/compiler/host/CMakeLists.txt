# Only C, so that a compiler's library brings the C++ library that it was built for.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(APPEND sources ../host_protocol.c)
add_executable(kiln-compiler-host ${sources})
kiln_configure(kiln-compiler-host)
kiln_use_mimalloc(kiln-compiler-host)
target_link_libraries(kiln-compiler-host PRIVATE kiln::system kiln::core)
add_dependencies(kiln-compiler kiln-compiler-host)

# The same for Windows, so that Microsoft's own DLLs can be kept warm under Wine.
if(KILN_MINGW)
    set(src ${PROJECT_SOURCE_DIR}/src)
    kiln_add_windows_program(kiln-compiler-host-windows ${PROJECT_BINARY_DIR}/kiln-compiler-host-win64.exe ${sources}
        ${src}/core/arena.c ${src}/core/base.c
        ${src}/core/buffer.c ${src}/core/cursor.c ${src}/core/memory.c ${src}/core/text.c
        ${src}/system/message.c ${src}/system/win32/compiler_host.c)
    add_dependencies(kiln-compiler kiln-compiler-host-windows)
    if(KILN_INSTALL)
        install(PROGRAMS ${PROJECT_BINARY_DIR}/kiln-compiler-host-win64.exe DESTINATION lib/kiln)
    endif()
endif()
