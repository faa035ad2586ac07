file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(kiln_build PRIVATE ${sources})
target_link_libraries(kiln_build PRIVATE PkgConfig::JANSSON)

# kiln_embed_folder(target symbol folder): compiles the folder's files into the target, so that none must be found later.
function(kiln_embed_folder target symbol folder)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(OUTPUT ${output} DEPENDS ${files} ${script} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DSYMBOL=${symbol} -DOUTPUT=${output} -P ${script})
    add_custom_target(${symbol} DEPENDS ${output})
    add_dependencies(${target} ${symbol})
    target_sources(${target} PRIVATE ${output})
endfunction()

kiln_embed_folder(kiln_build kiln_builtin_files ${CMAKE_CURRENT_SOURCE_DIR}/builtin)
