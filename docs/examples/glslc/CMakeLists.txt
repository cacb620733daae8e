# A project written for glslc. To use spvc instead:
#   cmake -G Ninja -B build -DVulkan_GLSLC_EXECUTABLE="$(command -v spvc-glslc)" && ninja -C build
cmake_minimum_required(VERSION 3.24)
project(shaders C)
find_package(Vulkan REQUIRED COMPONENTS glslc)

foreach(shader triangle.vert triangle.frag)
  add_custom_command(
    OUTPUT ${shader}.spv
    COMMAND Vulkan::glslc -O -MD -MF ${shader}.d -o ${shader}.spv "${CMAKE_CURRENT_SOURCE_DIR}/${shader}"
    DEPENDS ${shader}
    DEPFILE ${shader}.d
    COMMENT "Compiling ${shader}"
    VERBATIM)
  list(APPEND modules ${shader}.spv)
endforeach()
add_custom_target(shaders ALL DEPENDS ${modules})
