pkg_check_modules(GRPC QUIET IMPORTED_TARGET grpc)
pkg_check_modules(PROTOBUF_C QUIET IMPORTED_TARGET GLOBAL libprotobuf-c)
pkg_check_modules(PROXY_ZSTD QUIET IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(SPIRV_TOOLS QUIET IMPORTED_TARGET GLOBAL SPIRV-Tools)
find_program(KILN_PROTOC_C protoc-c)
if(NOT (GRPC_FOUND AND PROTOBUF_C_FOUND AND PROXY_ZSTD_FOUND AND SPIRV_TOOLS_FOUND AND KILN_PROTOC_C))
    message(STATUS "No gRPC, protobuf-c or SPIRV-Tools: the proxy back end and its server are left out")
    return()
endif()

set(generate ${KILN_PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} -I${CMAKE_CURRENT_SOURCE_DIR} proxy.proto)
add_custom_command(OUTPUT proxy.pb-c.c proxy.pb-c.h DEPENDS proxy.proto COMMAND ${generate})
# The linter reads the header without building anything.
if(NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/proxy.pb-c.h)
    execute_process(COMMAND ${generate} COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(kiln_proxy_messages STATIC proxy.pb-c.c)
target_include_directories(kiln_proxy_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kiln_proxy_messages PUBLIC PkgConfig::PROTOBUF_C)

set(shared kiln_proxy_messages kiln::gpu_contract kiln::system kiln::core)
kiln_add_part(proxy_wire FOLDERS wire USES ${shared} PkgConfig::PROXY_ZSTD)
kiln_add_part(proxy_rpc FOLDERS rpc USES kiln::core PkgConfig::GRPC)
kiln_add_part(proxy_session FOLDERS session USES kiln::proxy_wire kiln::gpu ${shared} PkgConfig::SPIRV_TOOLS)

function(add_plugin name pattern)
    file(GLOB sources CONFIGURE_DEPENDS ${pattern})
    add_library(${name} MODULE ${sources})
    set_target_properties(${name} PROPERTIES PREFIX "")
    target_link_libraries(${name} PRIVATE ${ARGN} kiln::proxy_wire ${shared})
    kiln_configure(${name})
    add_dependencies(kiln ${name})
endfunction()

# The client has a GPU layer of its own, to show frames with.
add_plugin(kiln-gpu-proxy client/*.c kiln::proxy_rpc PkgConfig::GRPC kiln::gpu)
add_plugin(kiln-serve server/gateway.c kiln::proxy_rpc PkgConfig::GRPC)
add_plugin(kiln-serve-session server/child.c kiln::proxy_session)
# SPIRV-Tools is C++.
set_target_properties(kiln-serve-session PROPERTIES LINKER_LANGUAGE CXX)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # gRPC's threads outlive a back end that is unloaded.
    target_link_options(kiln-gpu-proxy PRIVATE LINKER:-z,nodelete)
    # A driver may bring another version of SPIRV-Tools.
    target_link_options(kiln-serve-session PRIVATE LINKER:--exclude-libs,ALL)
endif()
