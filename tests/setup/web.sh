#!/bin/bash
# What checks the playground and the API's description: a browser, the tools that
# tests/web/package.json names, and schemathesis.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
source "$(dirname "$0")/lib.sh"
web=$(dirname "$0")/../web

apt_install chromium curl fonts-dejavu-core python3-venv
command -v npm >/dev/null || apt_install nodejs npm

if ! cmp -s "$web/package.json" "$TOOLS/web/.installed"; then
  install -D -m 644 "$web/package.json" "$TOOLS/web/package.json"
  npm install --prefix "$TOOLS/web" --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
  cp "$web/package.json" "$TOOLS/web/.installed"
fi
# Node looks for packages only in the folders above the file that imports them.
ln -sfn "$TOOLS/web/node_modules" "$web/node_modules"

schemathesis=schemathesis==4.32.5
if [ "$(cat "$TOOLS/schemathesis/.specs" 2>/dev/null)" != $schemathesis ]; then
  /usr/bin/python3 -m venv --clear "$TOOLS/schemathesis"
  "$TOOLS/schemathesis/bin/pip" install --quiet --disable-pip-version-check $schemathesis
  echo $schemathesis >"$TOOLS/schemathesis/.specs"
fi
