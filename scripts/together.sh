#!/usr/bin/env bash
# Runs command lines at the same time, for those that mostly wait. Prints each one's output whole, and fails if any did.
set -um
folder=$(mktemp -d)
pids=()
trap 'for pid in "${pids[@]}"; do kill -- "-$pid" 2>/dev/null; done; rm -rf "$folder"' EXIT

for line in "$@"; do
  bash -ec "$line; echo \"took \$SECONDS s\"" </dev/null >"$folder/${#pids[@]}" 2>&1 &
  pids+=($!)
done
set +m

status=0
for i in "${!pids[@]}"; do
  printf '\n--> %s\n' "${*:i+1:1}"
  tail --pid="${pids[i]}" --sleep-interval=0.2 -n +1 -f "$folder/$i"
  wait "${pids[i]}" || status=1
done
exit "$status"
