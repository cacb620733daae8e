#!/bin/bash
# An asset pipeline's compile step, with only curl and jq: writes NAME.spv and its reflection,
# NAME.json, for each source.
#
# Usage: [SPVC_SERVER=URL] [SPVC_TOKEN=TOKEN] compile-assets.sh TARGET OUT_FOLDER SOURCE...
set -euo pipefail
target=$1 out=$2
shift 2

# No output may replace a source or another output.
declare -A names
for source in "$@"; do
  name=$(basename -- "${source%.*}")
  if [ -n "${names[$name]:-}" ] || [ "$source" -ef "$out/$name.spv" ] || [ "$source" -ef "$out/$name.json" ]; then
    echo "$source: its outputs would overwrite a source or another output" >&2
    exit 2
  fi
  names[$name]=1
done

mkdir -p "$out"
scratch=$(mktemp -d "$out/.spvc-XXXXXX")
trap 'rm -r "$scratch"' EXIT

# In a file, the token does not show in the list of processes.
echo "${SPVC_TOKEN:+Authorization: Bearer $SPVC_TOKEN}" >"$scratch/headers"

status=0
for source in "$@"; do
  # In protobuf's JSON mapping, bytes are base64.
  base64 -- "$source" | tr -d '\n' |
    jq --raw-input --slurp --arg target "$target" --arg name "$source" \
      '{source: ., target: $target, fileName: $name}' >"$scratch/request"

  # --retry waits as long as an overloaded server's Retry-After says.
  code=$(curl --silent --show-error --retry 5 --header "@$scratch/headers" \
    --json "@$scratch/request" --output "$scratch/reply" --write-out '%{http_code}' \
    "${SPVC_SERVER:-http://127.0.0.1:7878}/v1/compile")

  jq --raw-output '(.warnings // .diagnostics)[]
    | "\(.file):\(.line):\(.column): \(.severity): \(.message)"' "$scratch/reply" >&2
  if [ "$code" != 200 ]; then
    echo "$source: $(jq --raw-output .detail "$scratch/reply")" >&2
    status=1
    continue
  fi

  # Moved into place, so that no reader sees half a file.
  name=$(basename -- "${source%.*}")
  jq --raw-output .module "$scratch/reply" | base64 --decode >"$scratch/$name.spv"
  jq .reflection "$scratch/reply" >"$scratch/$name.json"
  mv -- "$scratch/$name.spv" "$scratch/$name.json" "$out/"
done
exit $status
