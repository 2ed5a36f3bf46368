#!/bin/sh
# Pretends to code. Put your agent here: the item's title and text are in $ADISPATCH_CONTEXT_FILE.
set -eu
. "${0%/*}/report.sh"

status "Reading item $1"
progress 20
sleep 1

status "Writing the change"
progress 70
echo "A change for item $1" >change.txt
sleep 1

progress 100
result success "Wrote a change for item $1."
