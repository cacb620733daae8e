#!/bin/bash
# Slang's own build of slangc and its library, from its makers' wheel.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"

wheel=slangtorch==1.3.22
[ "$(cat "$TOOLS/slang/.specs" 2>/dev/null)" != $wheel ] || exit 0
apt_install python3-pip
rm -rf "$TOOLS/slang"
python3 -m pip install --quiet --disable-pip-version-check --no-deps --target "$TOOLS/slang" $wheel
chmod +x "$TOOLS/slang/slangtorch/bin/slangc"
echo $wheel >"$TOOLS/slang/.specs"
