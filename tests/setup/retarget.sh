#!/bin/bash
# clang and the translator, which make the OpenCL modules that the importer is tested on.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"

apt_install clang-15 llvm-spirv-15
