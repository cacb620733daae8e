# shellcheck shell=bash
# What the set-up scripts in this folder share. Source it; do not run it.

# Programs that Debian lacks are installed here.
TOOLS="$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/target/tools"

# Installs those of the named Debian packages that are missing.
apt_install() {
  local package missing=() sudo=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install NAME SPEC...: installs conda-forge packages in $TOOLS/NAME, once.
conda_install() {
  local prefix="$TOOLS/$1"
  shift
  [ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "The tests need micromamba on PATH, to install these from conda-forge: $*" >&2
    return 1
  fi
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >/dev/null
  echo "$*" >"$prefix/.specs"
}
