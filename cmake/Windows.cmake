# Small Windows programs that run under Wine, built where there is MinGW.
find_program(KILN_MINGW x86_64-w64-mingw32-gcc)

# kiln_add_windows_program(target output source...)
function(kiln_add_windows_program target output)
    cmake_path(GET output PARENT_PATH folder)
    file(GLOB headers CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.h ${CMAKE_CURRENT_SOURCE_DIR}/*/*.h)
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
        COMMAND ${KILN_MINGW} -std=c17 -O2 -s -Wall -Wextra -Wshadow -Wconversion $<$<BOOL:${KILN_WERROR}>:-Werror>
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src ${ARGN}
            -Wl,--no-insert-timestamp,--stack,8388608 -o ${output}
        DEPENDS ${ARGN} ${headers}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${target} ALL DEPENDS ${output})
endfunction()
