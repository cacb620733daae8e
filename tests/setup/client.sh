#!/bin/bash
# What the tests in tests/farm need: build tools for the examples, stock clients, a resolver
# that reads a hosts file, and the checkers of deploy/.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"

apt_install cmake curl jq libnss-wrapper libvulkan-dev ninja-build openssl redis-server systemd
conda_install farm buf docker-compose grpcurl kustomize
