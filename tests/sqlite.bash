# SQLite for the tests: files, and no server.  compare.bash says what the last
# three functions print.

sqlite_find_programs() {
	command -v sqlite3 >/dev/null && return
	echo "sqlite3 is missing: run \"make deps\"" >&2
	return 1
}

sqlite_start_suite() { :; }
sqlite_end_suite() { :; }
sqlite_end_test() { :; }

sqlite_new_db() {
	local url=sqlite:${BATS_TEST_TMPDIR:-$PWD}/$1.db

	[[ ! -e ${url#sqlite:} ]] || { echo "$url exists" >&2 && return 1; }
	sqlite_sql "$url" <<<VACUUM && echo "$url"
}

sqlite_sql() {
	sqlite3 -batch -bail -init /dev/null -cmd '.timeout 30000' "${1#sqlite:}"
}

sqlite_tables() {
	sqlite_sql "$1" <<-'EOF'
		SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name <> 'dd_journal' AND name NOT GLOB 'jrn_*'
		AND name NOT GLOB 'sqlite_*';
	EOF
}

# The columns of a table; sales.orders is sales_orders here.
sqlite_columns_query() {
	echo "SELECT t.name AS tab, c.name AS col
		FROM sqlite_schema t, pragma_table_xinfo(t.name) c
		WHERE t.type = 'table' AND c.hidden <> 1
		AND replace(t.name, '.', '_') = replace('${1//\'/\'\'}', '.', '_')
		ORDER BY c.name"
}

sqlite_columns() {
	sqlite_sql "$1" <<<"SELECT 'any ' || replace(col, char(10), ' ')
		FROM ($(sqlite_columns_query "$2"))"
}

sqlite_rows() {
	local query value
	# @ is the column.  Text functions stop at a NUL, hence the hex.
	value=$(
		cat <<-'EOF'
			CASE WHEN @ IS NULL THEN '\N'
			WHEN typeof(@) = 'integer' THEN 'integer:' || @
			WHEN typeof(@) = 'real' THEN 'real:' || iif(
			  hex(ieee754_to_blob(@)) = '8000000000000000',
			  '-0', printf('%!.20e', @))
			WHEN typeof(@) = 'blob' THEN 'blob:' || lower(hex(@))
			WHEN instr(@, char(0)) THEN 'text with NUL:' || hex(@)
			ELSE 'text:' || replace(replace(replace(replace(@, '\', '\\'),
			  char(9), '\t'), char(10), '\n'), char(13), '\r') END
		EOF
	)
	query=$(sqlite_sql "$1" <<<"SELECT printf('SELECT %s FROM \"%w\"',
		group_concat(replace('${value//\'/\'\'}', '@',
		printf('\"%w\"', col))), tab)
		FROM ($(sqlite_columns_query "$2"))") || return
	sqlite_sql "$1" <<<$'.separator "\\t"\n'"$query"
}
