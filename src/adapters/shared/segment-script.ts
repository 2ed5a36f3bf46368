import { FILES } from "./data-layout.ts";

const READS_PER_SEGMENT = 128;
const READ_BYTES = 65_536;
const MAX_UNREAD_SEGMENTS = 3;
export const SEGMENT_BYTES = READS_PER_SEGMENT * READ_BYTES;
/** The most raw output of one stream that is on disk while a daemon reads it. */
export const MAX_BACKLOG_BYTES = (MAX_UNREAD_SEGMENTS + 1) * SEGMENT_BYTES;

/**
 * `copy STREAM [MOST_BYTES]`, for a script whose `$0` is a folder. It reports a loss on descriptor 4.
 *
 * Moves a pipe's content into numbered files, which the daemon deletes as it reads them. It must be a pipe: a job's
 * `> /dev/stderr` would truncate a file and fail on a socket. `dd bs=` writes each read at once and never reads ahead,
 * and its report ("2+5 records in") tells the end of the input from the end of a segment.
 *
 * Between segments it waits for a daemon that is behind, but gives up on one that reads nothing for about 5 s. When a
 * write fails, as on a full disk, it throws a little output away and tries again, so the job never meets a dead pipe.
 * With MOST_BYTES it waits again once it has stored that much more, and keeps the job from looking idle meanwhile.
 */
export const COPY = `
copy() {
  n=0 oldest=0 patience=250 unread=0 gap=
  while :; do
    file=$0/${FILES.rawPrefix}$1.$n reads=${READS_PER_SEGMENT}
    if ! report=$(exec dd bs=${READ_BYTES} count=$reads of="$file" 2>&1); then
      [ "$gap" ] || echo gap >&4
      gap=1 reads=8
      report=$(exec dd bs=${READ_BYTES} count=$reads of=/dev/null 2>&1) || { sleep 1; report=$reads; }
    fi
    report=\${report%% records in*}
    [ $((\${report##*[!0-9+]})) -lt $reads ] && return
    [ -s "$file" ] && n=$((n + 1))
    while [ $((n - oldest)) -gt ${MAX_UNREAD_SEGMENTS} ]; do
      if [ ! -e "$0/${FILES.rawPrefix}$1.$oldest" ]; then oldest=$((oldest + 1)) patience=250 unread=0
      elif [ $patience -gt 0 ]; then patience=$((patience - 1)); sleep 0.02
      elif [ -z "$2" ]; then break
      elif [ $unread -gt $2 ]; then touch -c "$file"; sleep 1
      else unread=$((unread + 4096 + $(wc -c <"$file" || echo 0))); break; fi
    done
  done
}`;
