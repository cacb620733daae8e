# cmake -G Ninja -B build && ninja -C build
cmake_minimum_required(VERSION 3.20)
project(kernels NONE)
include(Spvc.cmake)

spvc_compile(saxpy.spv ../saxpy.kir --target vulkan1.2)
spvc_compile(splitmix.spv ../splitmix.kir --target vulkan1.2 --features Int64)
spvc_compile(splitmix-mobile.spv ../splitmix.kir --target vulkan1.1)

set(modules saxpy.spv splitmix.spv splitmix-mobile.spv)
add_custom_command(
  OUTPUT kernels.tar
  COMMAND "${CMAKE_COMMAND}" -E tar cf kernels.tar ${modules}
  DEPENDS ${modules}
  COMMENT "Packing kernels.tar"
  VERBATIM)
add_custom_target(kernels ALL DEPENDS kernels.tar)
