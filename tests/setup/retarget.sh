#!/bin/bash
# The clang that the server runs, and the older one whose modules the importer is also tested on.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"

apt_install clang-22 python3-pip unzip clang-15 llvm-spirv-15
