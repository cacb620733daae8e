#!/bin/bash
# Installs the drivers that run SPIR-V with no GPU, and glslc, the peer of the generated-code benchmark.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"

# chromium-common is here for SwiftShader.
apt_install mesa-vulkan-drivers libvulkan1 chromium-common \
  libegl1 libegl-mesa0 libgl1-mesa-dri \
  mesa-opencl-icd ocl-icd-libopencl1 glslc libmpfr6

# Debian's PoCL is built without SPIR-V.
conda_install pocl pocl-cpu=7.1
# Debian's lavapipe has no cooperative matrices.
conda_install lavapipe mesa-lavapipe=26.2.3
