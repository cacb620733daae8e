# A project written for glslang. To use spvc instead:
#   cmake -G Ninja -B build -DVulkan_GLSLANG_VALIDATOR_EXECUTABLE="$(command -v spvc-glslang)" && ninja -C build
cmake_minimum_required(VERSION 3.24)
project(shaders C)
find_package(Vulkan REQUIRED COMPONENTS glslangValidator)

foreach(shader triangle.vert triangle.frag)
  string(MAKE_C_IDENTIFIER ${shader} array)
  add_custom_command(
    OUTPUT ${shader}.h
    COMMAND Vulkan::glslangValidator --quiet -V --vn ${array} --depfile ${shader}.d -o ${shader}.h
            "${CMAKE_CURRENT_SOURCE_DIR}/${shader}"
    DEPENDS ${shader}
    DEPFILE ${shader}.d
    VERBATIM)
  list(APPEND headers ${shader}.h)
endforeach()
add_custom_target(shaders ALL DEPENDS ${headers})
