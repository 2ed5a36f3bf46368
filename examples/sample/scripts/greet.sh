#!/bin/sh
# Gets the parameter `name` as its first argument.
set -eu
. "${0%/*}/report.sh"

status "Greeting $1"
progress 50
sleep 1
printf 'Hello, %s!\n' "$1"

progress 100
result success "Greeted $1."
