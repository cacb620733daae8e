#!/bin/bash
# The real stores that the shared cache is tested against: Redis, and SeaweedFS for S3.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"

apt_install redis-server
conda_install seaweedfs seaweedfs
