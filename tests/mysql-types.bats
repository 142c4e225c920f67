#!/usr/bin/env bats
# MySQL's types, to and from every engine.  round-trip.bats has the random rows.
# engines: mariadb mysql8

load helpers

setup() {
	common_setup
	MY=$(new_db "${ENGINE:?}" my)
}

types_of() {
	sql "$1" "select concat_ws(' ', column_name, column_type, collation_name)
		from information_schema.columns where table_schema = database()
		and table_name = '$2' order by ordinal_position" |
		sed -E 's/(small|big| )int\([0-9]+\)/\1int/
			s/utf8mb4_(nopad|0900)_bin/exact/' | paste -sd ,
}

# refuses SOURCE_TYPE VALUE TARGET_TYPE WHY, from $SRC to $TGT.
refuses() {
	sql "$SRC" "${LAX-} drop table if exists t;
		create table t (id int primary key, v $1); insert into t values (7, $2)"
	sql "$TGT" "drop table if exists t;
		${3:+create table t (id int primary key, v $3)}"
	run -1 jrn-load -s "$SRC" -t "$TGT" -n "task$((++tasks))"
	[[ $output == *'table t, key id=7: column "v": '*"$4"* ]]
}

@test "every type is copied to every engine" {
	sql "$MY" <"$ROOT/tests/data/mysql-types.sql"
	for engine in "${ENGINES[@]}"; do
		TGT=$(new_db "$engine" copy)
		# It has no subnormal numbers.
		[[ $engine != mssql ]] || sql "$MY" 'update numbers set d = 1e-300 where id = 1'
		jrn-load -s "$MY" -t "$TGT"
		assert_same_rows "$MY" "$TGT"
	done
}

@test "a copy on the same server has the same columns" {
	sql "$MY" <"$ROOT/tests/data/mysql-types.sql"
	TGT=$(new_db "$ENGINE" copy)
	run -0 jrn-load -s "$MY" -t "$TGT"
	[[ -z $output ]]
	query="select table_name, column_name, column_type, collation_name,
		is_nullable, extra, generation_expression
		from information_schema.columns where table_schema = database()
		and table_name not like 'jrn%' order by 1, ordinal_position"
	assert_sql "$TGT" "$query" "$(sql "$MY" "$query")"
}

@test "values have the journal's encodings" {
	sql "$MY" "create table t (f float, n decimal(5,2), z int(4) zerofill,
			y year, b bit(4), t time(3), dt datetime(6), ts timestamp(3) null,
			c char(3));
		insert into t values (1.2345678, 1.5, 7, 2001, 5, '-01:00:00.50',
			'2020-01-01 00:00:10', '2020-01-01 00:00:00.010', 'a ')"
	jrn-load -s "$MY" >stream
	run -0 jq -c 'select(.type == "PT") | .row' <(jrn-dump --format json - <stream)
	[[ $output == '{"f":1.2345678,"n":"1.50","z":7,"y":2001,"b":"0101","t":"-01:00:00.5","dt":"2020-01-01 00:00:10","ts":"2020-01-01 00:00:00.01+00","c":"a"}' ]]
}

@test "PostgreSQL's types get those of the manual" {
	SRC=$(new_db postgres src)
	sql "$SRC" "create type mood as enum ('sad', 'Sad ');
		create table t (k text primary key, id serial, b bool, r real,
			n numeric, p numeric(9,2), w numeric(99), c char(2), v varchar(9),
			x text, y bytea, t time, dt timestamp(3), ts timestamptz, u uuid,
			i interval, a int[], m mood, bt bit(3), vb varbit(3));
		insert into t (k, m) values ('a', 'Sad '), ('A', 'sad'), ('a ', null),
			('á', null)"
	jrn-load -s "$SRC" -t "$MY"
	assert_same_rows "$SRC" "$MY"
	expected=(
		'k varchar(768) exact' 'id int' 'b tinyint(1)' 'r float'
		'n decimal(65,30)' 'p decimal(9,2)' 'w longtext exact'
		'c char(2) utf8mb4_bin' 'v varchar(9) exact' 'x longtext exact'
		'y longblob' 't time(6)' 'dt datetime(3)' 'ts timestamp(6)'
		'u char(36) ascii_bin' 'i longtext exact' 'a longtext exact'
		'm varchar(255) exact' 'bt bit(3)' 'vb varchar(3) exact'
	)
	[[ $(types_of "$MY" t) == "$(IFS=, && echo "${expected[*]}")" ]]
}

@test "MySQL's types get those of the manual in PostgreSQL" {
	TGT=$(new_db postgres tgt)
	sql "$MY" "create table t (a tinyint(1), b smallint unsigned, c int unsigned,
		d bigint unsigned, e year, f bit(3), g enum('x'), h set('x'), i char(2),
		j timestamp null, k datetime, l time, m point, n binary(2))"
	jrn-load -s "$MY" -t "$TGT"
	assert_sql "$TGT" "select string_agg(format_type(atttypid, atttypmod), '|'
		order by attnum) from pg_attribute
		where attrelid = 't'::regclass and attnum > 0" \
		"smallint|integer|bigint|numeric(20,0)|integer|bit varying(3)|text|text|character varying(2)|timestamp with time zone|timestamp without time zone|time without time zone|bytea|bytea"
}

@test "what PostgreSQL cannot hold is refused by column and key" {
	SRC=$MY TGT=$(new_db postgres tgt) LAX="set sql_mode = '';"
	refuses date "'0000-00-00'" "" "no such date"
	refuses "timestamp null" 0 "" "no such date"
	refuses time "'24:00:01'" "" "not a time of day"
	refuses text "'a\\0'" "" "NUL character"
	refuses "bigint unsigned" 9223372036854775808 bigint "out of range"
}

@test "what MySQL would alter is refused by column and key" {
	SRC=$(new_db postgres src) TGT=$MY
	refuses float8 "'NaN'" "" "not a finite number"
	refuses numeric 1e-31 "" "would be rounded"
	refuses timestamptz "'2040-01-01Z'" "" "outside the type's range"
	refuses text "repeat('x', 255) || ' '" tinytext "too long"
	refuses int 70 year "outside the years"
	refuses float8 1.005 "double(5,2)" "would be rounded"
	refuses timestamp "'2020-01-01 00:00:00.5'" datetime "would be rounded"
	refuses text "'A'" "enum('a')" "not one of the labels"
}

@test "a rerun keeps the column that was changed to hold a value" {
	SRC=$(new_db postgres src)
	sql "$SRC" "create table t (v numeric); insert into t values (1e40)"
	run -1 jrn-load -s "$SRC" -t "$MY"
	sql "$MY" "alter table t modify v decimal(65)"
	jrn-load -s "$SRC" -t "$MY"
	assert_same_rows "$SRC" "$MY"
}

@test "a time beyond a day fits an interval" {
	TGT=$(new_db postgres tgt)
	sql "$MY" "create table t (v time(1)); insert into t values ('-838:00:01.5')"
	sql "$TGT" "create table t (v interval)"
	jrn-load -s "$MY" -t "$TGT"
	assert_sql "$TGT" "select v from t" -838:00:01.5
}

@test "JSON numbers that MySQL's parser rounds arrive exactly" {
	SRC=$(new_db postgres src)
	sql "$SRC" "create table t (id int primary key, j jsonb);
		insert into t values (1, '{\"a\\\"\": [0.9999999999999999, \"[,:\\n\"],
			\"b\": 1234567890.1234567890123456789, \"c\": [true, null, {}]}'),
			(2, '9088544342.689999'), (3, '[1.5]')"
	jrn-load -s "$SRC" -t "$MY"
	assert_same_rows "$SRC" "$MY"
}

@test "a generated column that cannot be carried keeps its values" {
	TGT=$(new_db "$ENGINE" tgt)
	sql "$MY" "create table t (a varchar(5),
			g varchar(9) as (concat(a, 'é\\\\')) stored);
		insert into t (a) values ('x')"
	run -0 jrn-load -s "$MY" -t "$TGT"
	[[ $output == *'generated column "g" is a plain one'* ]]
	assert_same_rows "$MY" "$TGT"
}

@test "so does one that was stored in the writer's time zone" {
	local east="set time_zone = '+09:00';"

	TGT=$(new_db "$ENGINE" tgt)
	sql "$MY" "$east create table t (id int primary key, at timestamp null,
			day date as (date(at)) stored, twice int as (id * 2) stored);
		insert into t (id, at) values (1, '2020-01-02 03:00')"
	jrn-capture -s "$MY" -j j --init
	run -0 jrn-load -s "$MY" -j j -t "$TGT"
	[[ $output == *'column "day" is a plain one'* && $output != *'"twice"'* ]]
	sql "$MY" "$east insert into t (id, at) values (2, '2020-01-03 03:00');
		alter table t add h int as (hour(at)) stored"
	jrn-capture -s "$MY" -j j
	jrn-apply -j j -t "$TGT" -o ddl=alter
	assert_sql "$TGT" 'select day, h from t order by id' $'2020-01-02|3\n2020-01-03|3'
	sql "$MY" "set time_zone = '+02:00'; create index copied on t (h) algorithm = copy"
	jrn-capture -s "$MY" -j j
	jrn-apply -j j -t "$TGT" -o ddl=alter
	assert_sql "$MY" 'select distinct h from t' 20
	assert_same_rows "$MY" "$TGT"
}

# alter_formula CLAUSE leaves it in the journal, and not yet in the target.
alter_formula() {
	TGT=$(new_db "$ENGINE" tgt)
	sql "$MY" "create table t (id int primary key, at datetime, h int as (hour(at)) stored);
		insert into t (id, at) values (1, '2020-01-02 03:00')"
	jrn-capture -s "$MY" -j j --init
	jrn-load -s "$MY" -j j -t "$TGT"
	sql "$MY" "set time_zone = '+09:00'; alter table t $1"
	jrn-capture -s "$MY" -j j
}

@test "and one whose input becomes a timestamp" {
	alter_formula 'modify at timestamp null'
	jrn-apply -j j -t "$TGT" -o ddl=alter-drop
	assert_sql "$TGT" 'select h from t' 3
}

@test "another formula is drift, until it is accepted" {
	alter_formula 'modify h int as (day(at)) stored'
	run -0 jrn-apply -j j -t "$TGT"
	[[ $output == *'drifted: "h" has another formula'* ]]
	run -0 jrn-apply -j j -t "$TGT"
	[[ $output == *'drifted: "h" has another formula'* ]]
	jrn-checkpoint -j j -t "$TGT" --recover structure
	jrn-apply -s "$MY" -j j -t "$TGT"
	assert_same_rows "$MY" "$TGT"
}

@test "or until the table is loaded again" {
	alter_formula 'modify h int as (day(at)) stored'
	jrn-apply -j j -t "$TGT"
	jrn-load -s "$MY" -j j -t "$TGT" -T t
	assert_same_rows "$MY" "$TGT"
}

@test "a formula that a refresh only spells otherwise is no drift" {
	alter_formula 'add twice int as (id*2) virtual'
	jrn-apply -j j -t "$TGT" -o ddl=alter
	jrn-capture -s "$MY" -j j --refresh
	run -0 jrn-apply -j j -t "$TGT"
	[[ -z $output ]]
}

@test "values that the target generates instead are warned of" {
	alter_formula 'modify h int'
	sql "$MY" 'update t set h = 99'
	jrn-capture -s "$MY" -j j
	run -0 jrn-apply -j j -t "$TGT"
	[[ $output == *'the target generates column t.h'* ]]
}

@test "jrn-verify compares what a target's formula has stored" {
	TGT=$(new_db "$ENGINE" tgt)
	sql "$MY" 'create table t (id int primary key, g int as (id * 2) stored);
		insert into t (id) values (1)'
	sql "$TGT" 'create table t (id int primary key, g int as (id + 1) stored)'
	jrn-load -s "$MY" -t "$TGT"
	jrn-verify -s "$MY" -t "$TGT"
	sql "$MY" 'insert into t (id) values (2)'
	jrn-load -s "$MY" -t "$TGT"
	run -1 jrn-verify -s "$MY" -t "$TGT"
	[[ $output == *'rows changed 1,'* ]]
}

@test "labels that the catalog cannot show travel as text" {
	TGT=$(new_db "$ENGINE" tgt)
	sql "$MY" "create table t (e enum('a', '😀'), s set('a', '😀'));
		insert into t values (2, 3)"
	run -0 jrn-load -s "$MY" -t "$TGT"
	[[ $output == *'column "e" is text on the target'* ]]
	assert_sql "$TGT" "select * from t" "😀|a,😀"
}

@test "a table too wide for a row keeps its text elsewhere" {
	SRC=$(new_db postgres src)
	sql "$SRC" "create table t ($(printf 'c%d varchar(5000), ' 1 2 3 4) id int);
		insert into t values (repeat('😀', 5000), 'b', 'c', 'd', 1)"
	jrn-load -s "$SRC" -t "$MY"
	assert_same_rows "$SRC" "$MY"
}

@test "names are counted in characters, and one too long is refused" {
	SRC=$(new_db sqlite src)
	name=$(printf 'é%.0s' {1..64})
	sql "$SRC" "create table t ($name int); insert into t values (1)"
	jrn-load -s "$SRC" -t "$MY"
	assert_same_rows "$SRC" "$MY"
	sql "$SRC" "create table u (${name}x int)"
	run -1 jrn-load -s "$SRC" -t "$MY" -T u
	[[ $output == *"column \"${name}x\""*"1 to 64 characters"* ]]
}
