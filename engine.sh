#!/bin/sh
# Runs plyzero from this clone, and sets up .venv first if need be.
# Stdout belongs to the engine's replies, so set-up writes to stderr alone.
set -eu

script=$0
while [ -L "$script" ]; do
  target=$(readlink "$script")
  case $target in
    /*) script=$target ;;
    *) script=$(dirname -- "$script")/$target ;;
  esac
done
root=$(CDPATH='' cd -- "$(dirname -- "$script")" && pwd -P)

"$root/scripts/ensure-venv"
exec "$root/.venv/bin/python" -P -m plyzero.cli "$@"
