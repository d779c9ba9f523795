#!/usr/bin/env bash
# Writes VERSION.tar.gz, a store that holds two of the examples and a reject, and
# VERSION.csv, the result of contents.sql on it.
set -euo pipefail
version=$1 root=../../..
store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT
export BACKWAKE_DATA=$store

# Standard input leaves no path in the store.
tar -c -C $root/examples flap-descheduler | $root/bin/backwake import --cluster demo -
{ cat $root/examples/flapping-paste.txt; printf '\n{"cut": \n'; } | $root/bin/backwake import --cluster paste --year 2025 -
$root/bin/backwake report >/dev/null
$root/bin/backwake sql --format csv - <contents.sql >"$version.csv"
tar -cz --owner=0 --group=0 -f "$version.tar.gz" -C "$store" engine/db
