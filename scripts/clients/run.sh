#!/usr/bin/env bash
# Reads `serve` with the official A2A, AG-UI and OpenAI clients and the Lit renderer, verifies AG-UI's
# A2UI middleware with `load --client`, and drives the example backend with `load`. Their dependencies
# are installed under target/clients. DATASET replaces the example where a check works with any.
#
# Usage: scripts/clients/run.sh PROGRAM [DATASET]
set -euo pipefail

program=$(realpath "${1:?usage: run.sh PROGRAM [DATASET]}")
script_directory=$(dirname "$(realpath "$0")")
root=$(realpath "$script_directory/../..")
example_dataset=$root/examples/traffic.jsonl
dataset=$(realpath "${2:-$example_dataset}")
install_directory=$root/target/clients
sdk_versions=(0.3.26 1.4.1)

install_sdk() {
    [ -d "$install_directory/a2a-$1" ] || python3 -m venv "$install_directory/a2a-$1"
    "$install_directory/a2a-$1/bin/pip" install --quiet --disable-pip-version-check --no-compile "a2a-sdk==$1"
}

# Node resolves packages relative to a script, so the scripts are copied next to node_modules.
install_node_package() {
    mkdir -p "$install_directory/$2"
    cp "$1"/{.npmrc,package.json,package-lock.json} "$1"/*.mjs "$install_directory/$2"
    (cd "$install_directory/$2" && npm ci --loglevel=error --ignore-scripts --no-audit --no-fund >/dev/null)
}

mkdir -p "$install_directory"
pids=()
for version in "${sdk_versions[@]}"; do
    install_sdk "$version" & pids+=($!)
done
install_node_package "$script_directory" checks & pids+=($!)
install_node_package "$root/examples/backend" backend & pids+=($!)
for pid in "${pids[@]}"; do wait "$pid"; done

# Most of this check is the three seconds that EventSource waits before it reconnects.
timeout 60 node "$install_directory/checks/render_lit.mjs" "$program" "$example_dataset" & browser_pid=$!
trap 'kill "$browser_pid" 2>/dev/null || true' EXIT
for version in "${sdk_versions[@]}"; do
    timeout 60 "$install_directory/a2a-$version/bin/python" "$script_directory/read_a2a.py" "$program" "$dataset"
done
timeout 60 node "$install_directory/checks/read_ag_ui.mjs" "$program" "$dataset"
timeout 60 node "$install_directory/checks/drive_backend.mjs" "$program" "$dataset" "$install_directory/backend/server.mjs"
timeout 60 node "$install_directory/checks/read_openai.mjs" "$program" "$example_dataset"
timeout 60 node "$install_directory/checks/relay_ag_ui.mjs" "$program" "$example_dataset"
wait "$browser_pid"
trap - EXIT
