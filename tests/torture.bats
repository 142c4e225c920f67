#!/usr/bin/env bats
# The short form of `make torture`, which only raises $KILLS.

load helpers
load shop
load torture

@test "kills and crashes: PostgreSQL by log" {
	torture postgres postgres
}

@test "kills and crashes: PostgreSQL by triggers" {
	torture postgres-trigger postgres
}

@test "kills and crashes: SQLite to SQLite" {
	torture sqlite-trigger sqlite
}
