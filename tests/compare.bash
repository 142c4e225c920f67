# Comparing two databases through their own clients, with no code of jrn's.
#
# Each engine prints:
#   ENGINE_tables URL          the user's tables, one a line
#   ENGINE_columns URL TABLE   "CLASS NAME" for each column, in byte order of
#                              the names.  CLASS is the PostgreSQL type that
#                              holds its values unrounded, or "any"
#   ENGINE_rows URL TABLE      the rows, in COPY's text format and that order of
#                              columns, each value as KIND:TEXT
#
# Within one engine these must be identical.  Across engines, each value is
# first made canonical for its class, so that 1.50 is 1.5 and true is 1.

# MariaDB and MySQL write values alike, so they count as one engine.
is_same_engine() {
	local a b

	a=$(engine_of "$1") && b=$(engine_of "$2") || return
	[[ ${a/mysql8/mariadb} == "${b/mysql8/mariadb}" ]]
}

# assert_same_lines WHAT FILE FILE
assert_same_lines() {
	LC_ALL=C sort -o "$2" "$2" && LC_ALL=C sort -o "$3" "$3" || return
	cmp -s "$2" "$3" && return
	{
		echo "$1 differ (< first database, > second):"
		diff -a "$2" "$3" | grep -a '^[<>]' | head -20 | cut -c 1-1000
	} >&2
	return 1
}

# Prints the tables that both have, as the engine with schemas names them.
common_tables() {
	local a=$TEST_STATE/tables.1 b=$TEST_STATE/tables.2

	on_db tables "$1" >"$a" && on_db tables "$2" >"$b" || return
	[[ -s $a || -s $b ]] || fail "neither database has a table" || return
	if [[ $1 == postgres* ]]; then cat "$a"; else cat "$b"; fi
	if ! is_same_engine "$1" "$2"; then
		sed -i 's/\./_/g' "$a" "$b"
	fi
	assert_same_lines "the tables" "$a" "$b"
}

# Leaves the two lists in columns.1 and columns.2.
assert_same_columns() {
	local side urls=("" "$1" "$2") at=$TEST_STATE

	for side in 1 2; do
		on_db columns "${urls[side]}" "$3" >"$at/columns.$side" || return
		[[ -s $at/columns.$side ]] ||
			fail "${urls[side]} has no table $3" || return
		cut -d ' ' -f 2- "$at/columns.$side" >"$at/names.$side"
	done
	assert_same_lines "the columns of $3" "$at/names.1" "$at/names.2"
}

# canonical_value COLUMN CLASS prints SQL.  Nothing here rounds: a fraction of a
# microsecond or an offset that the class would lose is left as it is, and so is
# a time that PostgreSQL cannot hold, but for zeros at its end.
canonical_value() {
	local text="substr($1, strpos($1, ':') + 1)" class=$2 value

	text="CASE WHEN $1 ^@ 'real:' THEN $text::float8::text ELSE $text END"
	case $class in
	numeric) value="trim_scale($text::numeric)" ;;
	bytea) value="'blob:' || encode(convert_to($text, 'UTF8'), 'hex')" ;;
	bpchar) value="rtrim($text)" ;;
	date | timestamp) value="$text::timestamptz" ;;
	*) value="$text::$class" ;;
	esac
	if [[ $class == date || $class == time* ]]; then
		value="CASE WHEN $1 ~ '\\.\\d{6}0*[1-9]|:\\d{5,}-|:0000-|-00( |-|$)|-02-3|-(0[469]|11)-31'
			  OR $1 ~ '^text:(-\\d+|2[4-9]|[3-9]\\d|\\d{3}):'
			THEN regexp_replace(regexp_replace($text, '(\\.\\d*[1-9])0+\\M|\\.0+\\M', '\\1'),
			  '\\+00:00$', '+00')
			ELSE ($value)::text END"
	fi
	echo "CASE WHEN $1 ~ '^(blob|text with NUL):' THEN $1
		ELSE ($value)::text END"
}

# Rewrites a file of rows, using the suite's server as a calculator.
make_canonical() {
	local class other columns=() values=()

	while read -r class _ && read -r other _ <&5; do
		[[ $class != any && $other != bool && $other != jsonb ]] ||
			class=$other
		values+=("$(canonical_value "c${#columns[@]}" "$class")")
		columns+=("c${#columns[@]} text")
	done <"$TEST_STATE/columns.1" 5<"$TEST_STATE/columns.2"
	local IFS=,
	{
		echo "CREATE TEMP TABLE t (${columns[*]}); COPY t FROM STDIN;"
		cat "$1"
		echo '\.'
		echo "COPY (SELECT ${values[*]} FROM t) TO STDOUT;"
	} | postgres_inspect "$(postgres_url shared postgres)" >"$1.new" &&
		mv "$1.new" "$1"
}

assert_same_table_rows() {
	local a=$TEST_STATE/rows.1 b=$TEST_STATE/rows.2

	assert_same_columns "$@" || return
	on_db rows "$1" "$3" >"$a" && on_db rows "$2" "$3" >"$b" || return
	if ! is_same_engine "$1" "$2"; then
		make_canonical "$a" && make_canonical "$b" || return
	fi
	assert_same_lines \
		"the rows of $3 ($(paste -sd , "$TEST_STATE/names.1"))" "$a" "$b"
}

# for_tables CHECK URL URL [TABLE...]
for_tables() (
	untraced
	tables=("${@:4}")

	[[ $2 != "$3" ]] || fail "$2 is compared with itself" || return
	if ((${#tables[@]} == 0)); then
		common_tables "$2" "$3" >"$TEST_STATE/tables" || return
		mapfile -t tables <"$TEST_STATE/tables"
	fi
	for table in "${tables[@]}"; do
		"$1" "$2" "$3" "$table" || return
	done
)

assert_same_tables() {
	for_tables assert_same_columns "$@"
}

assert_same_rows() {
	for_tables assert_same_table_rows "$@"
}
