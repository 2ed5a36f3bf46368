#!/bin/sh
# Pretends to review. `result failure "..."` would send the item back to the coder.
set -eu
. "${0%/*}/report.sh"

status "Reviewing item $1"
progress 50
sleep 1

progress 100
result success "Approved item $1."
