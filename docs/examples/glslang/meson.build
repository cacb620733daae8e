# A project written for glslang. To use spvc instead:
#   meson setup build --native-file spvc.ini && ninja -C build
project('shaders')
glslang = find_program('glslangValidator')

# A build may ask for the version first.
assert(run_command(glslang, '--version', check: true).stdout().split(':')[2].version_compare('>= 11.3'))

foreach shader : ['triangle.vert', 'triangle.frag']
  custom_target(
    input: shader,
    output: shader + '.h',
    depfile: shader + '.d',
    command: [glslang, '--quiet', '-V', '--vn', shader.underscorify(), '--depfile', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
