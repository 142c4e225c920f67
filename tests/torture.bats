#!/usr/bin/env bats
# The short form of `make torture`, which only raises $KILLS.
# $MODE puts every test in one mode.

load helpers
load shop
load torture

@test "kills and crashes: PostgreSQL by log" {
	torture postgres postgres -o "mode=${MODE-auto}"
}

@test "kills and crashes: PostgreSQL by triggers" {
	torture postgres-trigger postgres -o "mode=${MODE-batch}"
}

@test "kills and crashes: SQLite to SQLite" {
	torture sqlite-trigger sqlite -o "mode=${MODE-transactional}"
}
