#!/bin/sh
# Stands in for a regular job, such as a nightly dependency update.
set -eu
. "${0%/*}/report.sh"

status "Checking the time"
progress 50
sleep 1

progress 100
result success "Still here at $(date -u +%H:%M) UTC."
