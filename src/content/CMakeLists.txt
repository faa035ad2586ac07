pkg_check_modules(STORE_ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
kiln_add_part(content FOLDERS store USES kiln::system kiln::core PkgConfig::STORE_ZSTD)

# kiln_add_extension(name SOURCES file... USES target...): an optional part that system/plugin.h loads.
function(kiln_add_extension name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
    add_library(${name} MODULE ${arg_SOURCES})
    set_target_properties(${name} PROPERTIES PREFIX "")
    target_link_libraries(${name} PRIVATE ${arg_USES} kiln::system kiln::core)
    kiln_configure(${name})
    add_dependencies(kiln_content ${name})
    install(TARGETS ${name} LIBRARY DESTINATION lib/kiln)
endfunction()

pkg_check_modules(CURL IMPORTED_TARGET libcurl)
if(CURL_FOUND)
    kiln_add_extension(kiln-cache-http SOURCES store/http/http.c USES PkgConfig::CURL)
else()
    message(STATUS "libcurl was not found: a shared cache can be a folder, but not a URL")
endif()

kiln_add_subfolders(.)
