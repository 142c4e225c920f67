#!/usr/bin/env bash
# Who changed what, and when: a line of tab-separated fields for each insert, each
# delete, and each column that an update changed.  It needs jq, which before
# release 1.7 rounds integers beyond 2^53.
#
# usage: audit.sh JOURNAL [JRN_DUMP_OPTION...]
#   as in: audit.sh shop -T orders --key id=7 --from '2 days ago'
set -euo pipefail

jrn-dump "$@" --format json --type PT,UB,UP,DL | jq -rn '
	def line($what; $detail): [.time, .user // "-", .seq, .table, $what, $detail] | @tsv;

	# An update comes as its row before, and then its row after.
	foreach inputs as $entry ({}; {before: .entry.row, entry: $entry};
		.before as $before | $entry
		| if .type == "PT" then line("insert"; .row | tojson)
		elif .type == "DL" then line("delete"; .row | tojson)
		elif .type == "UP" then
			(.row | to_entries[]) as {$key, $value}
			| (if $before | has($key) then $before[$key] | tojson else "?" end) as $old
			| select($old != ($value | tojson))
			| line("update"; "\($key): \($old) -> \($value | tojson)")
		else empty end)'
