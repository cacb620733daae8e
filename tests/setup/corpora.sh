#!/bin/bash
# What the tests in tests/corpora need. Debian's glslc is too old for some of llama.cpp's shaders.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"

apt_install cmake curl libvulkan-dev make meson ninja-build spirv-cross unzip xz-utils
# Its spirv-val is also the second opinion of tests/conformance and tests/retarget.
conda_install shaderc shaderc=2026.3 glslang=16.6.0
# For vk.xml.
conda_install vulkan-headers libvulkan-headers=1.4.341.0
conda_install vulkan-layers vulkan-validation-layers=1.4.341.0 vulkan-tools=1.4.341.0
