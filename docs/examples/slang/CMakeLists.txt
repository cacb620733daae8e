# A project written for slangc. To use spvc instead:
#   cmake -G Ninja -B build -DSLANGC_EXECUTABLE="$(command -v spvc-slangc)" && ninja -C build
cmake_minimum_required(VERSION 3.24)
project(shaders NONE)
find_program(SLANGC_EXECUTABLE slangc REQUIRED)

foreach(shader corners shade)
  add_custom_command(
    OUTPUT ${shader}.spv
    COMMAND "${SLANGC_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/${shader}.slang" -target spirv -profile spirv_1_4
            -entry ${shader} -o ${shader}.spv -depfile ${shader}.d
    DEPENDS ${shader}.slang
    DEPFILE ${shader}.d
    VERBATIM)
  list(APPEND modules ${shader}.spv)
endforeach()
add_custom_target(shaders ALL DEPENDS ${modules})
