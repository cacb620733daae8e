# spvc_compile(<output> <source> [<option of spvc-client compile>...])
#
# Adds a rule that compiles <source> to <output> in the current build directory.

find_program(SPVC_CLIENT spvc-client REQUIRED)

function(spvc_compile output source)
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  # With --keep-unchanged, Ninja rebuilds nothing downstream after an edit that keeps the module.
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${SPVC_CLIENT}" compile "${source}" -o "${output}" --keep-unchanged ${ARGN}
    DEPENDS "${source}"
    COMMENT "Compiling ${output}"
    VERBATIM)
endfunction()
