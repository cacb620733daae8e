#!/bin/bash
# What the tests in tests/corpora need. Debian's glslc is too old for some of llama.cpp's shaders.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"

apt_install cmake curl libvulkan-dev make ninja-build
conda_install shaderc shaderc=2026.3
