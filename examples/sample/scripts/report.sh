# How a worker talks to the daemon. The other scripts load this file.

json_text() {
  printf '%s' "$1" | tr '\000-\037' ' ' | sed 's/[\\"]/\\&/g'
}

# status MESSAGE: shown beside the run while it goes on.
status() {
  printf '@@ADISPATCH_EVENT {"type":"status","message":"%s"}\n' "$(json_text "$1")"
}

# progress PERCENT: from 0 to 100.
progress() {
  printf '@@ADISPATCH_EVENT {"type":"progress","value":%s}\n' "$1"
}

# result success|failure MESSAGE: picks the hook, on_success or on_failure.
result() {
  printf '{"schema_version":1,"result":"%s","message":"%s"}\n' "$1" "$(json_text "$2")" >"$ADISPATCH_RESULT_FILE"
}
