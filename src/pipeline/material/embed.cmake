# cmake -DFOLDER=... -DSYMBOL=... -DOUTPUT=... -P embed.cmake: the files of a folder as a C array of kiln_embedded_file.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
set(arrays "")
set(table "")
foreach(name ${names})
    # Line ends are made the same, so that a checkout on Windows gives the same shaders.
    file(READ ${FOLDER}/${name} text)
    string(REPLACE "\r" "" text "${text}")
    string(HEX "${text}" hex)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(MAKE_C_IDENTIFIER "file_${name}" array)
    string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}0};\n")
    string(APPEND table "    {\"${name}\", (const char *)${array}},\n")
endforeach()
file(WRITE ${OUTPUT}
    "#include \"pipeline/material/builtin.h\"\n${arrays}const kiln_embedded_file ${SYMBOL}[] = {\n${table}    {0}};\n")
