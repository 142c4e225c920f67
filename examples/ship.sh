#!/usr/bin/env bash
# Applies a journal that is on another host.  Run it from cron beside the target:
# it copies the receivers, applies them, and tells the journal how far the task
# has come, so that jrn-prune there removes only what has arrived.
#
# Load the target first, from the journal's host:
#
#   jrn-load -s "$SRC" -j shop -n far | ssh db2 jrn-apply -t "$TGT" -n far
#
# usage: ship.sh HOST JOURNAL COPY TARGET TASK
#   as in: ship.sh db1 /var/lib/jrn/shop /var/lib/jrn/shop-copy "$TGT" far
set -euo pipefail
if (($# != 5)); then
	echo "usage: ship.sh HOST JOURNAL COPY TARGET TASK" >&2
	exit 2
fi
host=$1 journal=$2 copy=$3 target=$4 task=$5

# The open receiver can be copied at any moment.  Each side has its own state/.
# Exit 24 says that a receiver was pruned meanwhile.
rsync --archive --delete --protect-args --include '*.JRN' --exclude '*' \
	-- "$host:$journal/" "$copy/" || (($? == 24))

jrn-apply -j "$copy" -t "$target" -n "$task"

checkpoint=$(jrn-checkpoint -t "$target" -n "$task")
# shellcheck disable=SC2029 # @Q quotes each word for the other shell
ssh -- "$host" "jrn-checkpoint -j ${journal@Q} -n ${task@Q} --ack ${checkpoint@Q}"
