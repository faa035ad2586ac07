# What the front end and every back end share.
kiln_add_part(gpu_contract FOLDERS gpu/contract USES kiln::core)
kiln_add_part(gpu FOLDERS gpu graph USES kiln::gpu_contract kiln::system kiln::core)
if(UNIX)
    target_link_libraries(kiln_gpu PRIVATE m)
endif()

# kiln_add_gpu_backend(name): the plug-in kiln-gpu-<name>, from gpu/backends/<name>/.
function(kiln_add_gpu_backend name)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/render/gpu/backends/${name}/*.c)
    add_library(kiln-gpu-${name} MODULE ${sources})
    set_target_properties(kiln-gpu-${name} PROPERTIES PREFIX "")
    target_link_libraries(kiln-gpu-${name} PRIVATE kiln::gpu_contract kiln::system kiln::core)
    kiln_configure(kiln-gpu-${name})
    # A program that uses the layer is no use without its back ends.
    add_dependencies(kiln_gpu kiln-gpu-${name})
endfunction()

kiln_add_gpu_backend(mock)
if(UNIX)
    target_link_libraries(kiln-gpu-mock PRIVATE m)
endif()

# Only the headers: the plug-in opens the loader when it is loaded itself.
find_path(KILN_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
if(KILN_VULKAN_INCLUDE_DIR)
    kiln_add_gpu_backend(vulkan)
    target_include_directories(kiln-gpu-vulkan SYSTEM PRIVATE ${KILN_VULKAN_INCLUDE_DIR})
else()
    message(STATUS "No Vulkan headers: the Vulkan back end is left out")
endif()

kiln_add_subfolders(gpu/backends)
kiln_add_subfolders(.)
