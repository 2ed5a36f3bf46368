#!/bin/sh
# Pretends to review. `result failure "..."` would send the item back to the coder.
set -eu
. "${0%/*}/report.sh"

status "Reviewing item $1"
progress 0.5
sleep 1

progress 1
result success "Approved item $1."
