# cmake -DROOT=checkout -DXXHASH=xxhash.h -DOUT=folder -P amalgamate.cmake
# Writes the reader as one C file beside the headers that it needs, to drop into an engine.
cmake_minimum_required(VERSION 3.25)

function(append_file name)
    get_property(done GLOBAL PROPERTY done)
    if(name IN_LIST done)
        return()
    endif()
    set_property(GLOBAL APPEND PROPERTY done ${name})
    file(READ ${ROOT}/src/${name} text)
    string(REGEX MATCHALL "#include \"[^\"]+\"" includes "${text}")
    foreach(line ${includes})
        string(REGEX REPLACE "#include \"(.+)\"" "\\1" header ${line})
        append_file(${header})
    endforeach()
    string(REGEX REPLACE "#include \"[^\"]+\"\n" "" text "${text}")
    file(APPEND ${OUT}/kiln_library.c "\n/* ${name} */\n${text}")
endfunction()

file(WRITE ${OUT}/kiln_library.c "/* Kiln's library reader, generated from its sources. Compile as C11 or later, with this folder on the include path,
 * and link zstd. Define KILN_NO_MAPPED_FILES to leave out every call to the operating system. */
#if !defined(_POSIX_C_SOURCE) && !defined(_WIN32)
#define _POSIX_C_SOURCE 200809L
#endif
")
file(GLOB reader RELATIVE ${ROOT}/src ${ROOT}/src/runtime/*.c ${ROOT}/src/runtime/library/*.c
    ${ROOT}/src/runtime/material/*.c)
foreach(name core/arena.c core/base.c core/checksum.c core/cursor.c core/report.c core/text.c ${reader})
    append_file(${name})
endforeach()
file(COPY ${ROOT}/include/kiln/base.h ${ROOT}/include/kiln/shader.h ${ROOT}/include/kiln/library.h
    ${ROOT}/include/kiln/material.h DESTINATION ${OUT}/kiln)
file(COPY ${XXHASH} DESTINATION ${OUT})
