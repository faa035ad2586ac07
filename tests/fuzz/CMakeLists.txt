option(KILN_FUZZ "Link the fuzz targets with libFuzzer; tests/fuzz/run sets this" OFF)

set(parts kiln::build kiln::protocol kiln::content kiln::library kiln::system kiln::core)
set(source ${PROJECT_SOURCE_DIR}/src)
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(fuzz_write_seeds write_seeds.c ../library/sample.c)
target_link_libraries(fuzz_write_seeds PRIVATE ${parts})
kiln_configure(fuzz_write_seeds)
add_test(NAME fuzz_seeds COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/write_seeds.py $<TARGET_FILE:fuzz_write_seeds> ${seeds})
set_tests_properties(fuzz_seeds PROPERTIES FIXTURES_SETUP fuzz_seeds)

add_library(fuzz_support OBJECT fuzz.c disk.c $<$<NOT:$<BOOL:${KILN_FUZZ}>>:replay.c>)
target_link_libraries(fuzz_support PUBLIC ${parts})
target_link_options(fuzz_support INTERFACE $<$<BOOL:${KILN_FUZZ}>:-fsanitize=fuzzer>
    LINKER:--wrap=kiln_file_read,--wrap=kiln_file_stat,--wrap=kiln_folder_list,--wrap=kiln_path_real)
kiln_configure(fuzz_support)

# kiln_add_fuzzer(name ROUNDS n [SOURCES file...] [USES target...] [WRAPS function...]): fuzz_<name>, from <name>.c.
# Without libFuzzer it is a unit test that damages each seed `n` times. It defines __wrap_<function> for each of WRAPS.
function(kiln_add_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" ROUNDS "SOURCES;USES;WRAPS")
    add_executable(fuzz_${name} ${name}.c ${arg_SOURCES})
    target_link_libraries(fuzz_${name} PRIVATE ${arg_USES} fuzz_support m)
    list(TRANSFORM arg_WRAPS PREPEND LINKER:--wrap=)
    target_link_options(fuzz_${name} PRIVATE ${arg_WRAPS})
    kiln_configure(fuzz_${name})
    add_test(NAME fuzz_${name}
        COMMAND fuzz_${name} ${arg_ROUNDS} ${seeds}/${name} ${CMAKE_CURRENT_SOURCE_DIR}/findings/${name})
    set_tests_properties(fuzz_${name} PROPERTIES LABELS unit TIMEOUT 300 FIXTURES_REQUIRED fuzz_seeds)
endfunction()

foreach(name project material expression)
    kiln_add_fuzzer(${name} ROUNDS 30 SOURCES plan.c WRAPS kiln_toolbox_find)
endforeach()
foreach(name rule source batch material_data unreal)
    kiln_add_fuzzer(${name} ROUNDS 300)
endforeach()
kiln_add_fuzzer(spirv ROUNDS 50 SOURCES pipeline.c USES kiln::gpu)
target_compile_definitions(fuzz_spirv PRIVATE PLUGIN_FOLDER="${PROJECT_BINARY_DIR}")
kiln_add_fuzzer(recording ROUNDS 300 SOURCES ../live/mock_source.c USES kiln::live Threads::Threads)
kiln_add_fuzzer(rays ROUNDS 300 USES kiln::gpu)
target_compile_definitions(fuzz_rays PRIVATE PLUGIN_FOLDER="${PROJECT_BINARY_DIR}")
kiln_add_fuzzer(manifest ROUNDS 3000)
kiln_add_fuzzer(cache ROUNDS 300 WRAPS kiln_store_get)
kiln_add_fuzzer(shadermake ROUNDS 300 USES kiln_shadermake)
kiln_add_fuzzer(tasks ROUNDS 300 SOURCES ${source}/pipeline/farm/task_file.c WRAPS kiln_program_locate)
kiln_add_fuzzer(gltf ROUNDS 500 SOURCES gltf_mutator.c USES kiln::model PkgConfig::JANSSON)

set(worker ${source}/pipeline/compiler/worker)
kiln_add_fuzzer(lines ROUNDS 300 SOURCES typed_lines.c ${worker}/messages.c ${worker}/printout.c ${worker}/tokens.c
    ${worker}/pragmas.c)
target_compile_definitions(fuzz_lines PRIVATE KILN_SHADERC_VERSION="${SHADERC_VERSION}")
target_include_directories(fuzz_lines SYSTEM PRIVATE $<TARGET_PROPERTY:kiln_shaderc,INTERFACE_INCLUDE_DIRECTORIES>)

kiln_add_fuzzer(library ROUNDS 1000 SOURCES ${source}/runtime/library/access.c USES PkgConfig::ZSTD)
target_compile_definitions(fuzz_library PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)

pkg_check_modules(FUZZ_NATS QUIET IMPORTED_TARGET libnats>=3.4)
if(FUZZ_NATS_FOUND)
    set(nats ${source}/pipeline/farm/controllers/nats)
    kiln_add_fuzzer(nats ROUNDS 300 SOURCES nats_worker.c ${nats}/wire.c ${nats}/queue.c USES PkgConfig::FUZZ_NATS
        WRAPS natsConnection_Request)
endif()

if(TARGET kiln-gpu-proxy)
    kiln_add_fuzzer(proxy ROUNDS 100 SOURCES ${source}/render/gpu/backends/proxy/client/events.c
        USES kiln::proxy_session kiln::proxy_wire kiln_proxy_messages WRAPS kiln_private_key_get)
    target_include_directories(fuzz_proxy SYSTEM PRIVATE ${GRPC_INCLUDE_DIRS})
    target_compile_definitions(fuzz_proxy PRIVATE PLUGIN_FOLDER="${PROJECT_BINARY_DIR}")
    set_target_properties(fuzz_proxy PROPERTIES LINKER_LANGUAGE CXX)
endif()
