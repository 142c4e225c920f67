#!/usr/bin/env bats
# Users' types whose names and builds part ways, in the source or the target.

load helpers

setup() {
	common_setup
	SRC=$(new_db postgres src)
	TGT=$(new_db postgres tgt)
}

start() {
	sql "$SRC" "$1"
	jrn-capture -s "$SRC" -j j --init
	jrn-load -s "$SRC" -j j -t "$TGT"
}

change() {
	sql "$SRC" "$1"
	jrn-capture -s "$SRC" -j j
}

# refuses SOURCE_TYPES TARGET_TYPES COLUMN_TYPE VALUE WHY
refuses() {
	local fresh='drop schema public cascade; create schema public;'

	sql "$SRC" "$fresh $1; create table t (v $3); insert into t values ('$4')"
	sql "$TGT" "$fresh $2"
	run -1 jrn-load -s "$SRC" -t "$TGT"
	[[ $output == *"column \"v\": the target's type public.$5"* ]]
}

@test "a type of the same name is refused if it differs at any depth" {
	local fine='create domain d as numeric(5,3)' rough='create domain d as numeric(5,1)'
	local range='create type r as range (subtype = d, multirange_type_name = m)'

	refuses 'create type c as (x numeric(5,3))' 'create type c as (x numeric(5,1))' \
		c '(1.234)' c
	[[ $output == *'numeric(5,1) in place of numeric(5,3)'* ]]
	refuses 'create type c as (a int, b int)' 'create type c as (b int, a int)' \
		'c[]' '{"(1,2)"}' c
	refuses 'create type c as (a int)' 'create type c as (a int, b int)' c '(1)' c
	refuses "$fine" "$rough" 'd[]' '{1.234}' d
	refuses "$fine; create type c as (x d)" "$rough; create type c as (x d)" \
		c '(1.234)' d
	refuses "$fine; $range" "$rough; $range" r '[1.234,2)' d
	refuses "$fine; $range" "$rough; $range" m '{[1.234,2)}' d
}

@test "one whose parts only have other names serves" {
	sql "$TGT" 'create domain e as numeric(5,3); create type c as (x e[], "y z" int)'
	start "create domain d as numeric(5,3); create type c as (x d[], \"y z\" int);
		create table t (v c); insert into t values ('(\"{1.234}\",5)')"
	assert_same_rows "$SRC" "$TGT"
}

swap_fields() {
	start 'create type c as (lat int, lon int);
		create table t (id int primary key, v c); insert into t values (1, (10, 20))'
	change 'alter type c rename to old; create type c as (lon int, lat int);
		alter table t alter v type c using row((v).lon, (v).lat)::c; drop type old'
}

@test "a type that is made anew with swapped fields is followed under ddl = alter" {
	swap_fields
	jrn-apply -j j -t "$TGT" -o ddl=alter
	assert_sql "$TGT" 'select (v).lat, v from t' '10|(20,10)'
}

@test "otherwise it stops its table, and the cure works" {
	swap_fields
	run -1 jrn-apply -j j -t "$TGT"
	[[ $output == *'(lat integer, lon integer) in place of (lon integer, lat integer)'* ]]
	assert_sql "$TGT" 'select (v).lat from t' 10
	sql "$TGT" 'drop table t; drop type c'
	jrn-load -s "$SRC" -j j -t "$TGT" -T t
	change 'insert into t values (2, (1, 2))'
	jrn-apply -j j -t "$TGT"
	assert_sql "$TGT" 'select (v).lat from t order by id' $'10\n2'
}

@test "a table's row type stops the columns of that type until the table follows" {
	start 'create table r (a int, b int);
		create table t (id int primary key, v r); insert into t values (1, (1, 2))'
	change 'alter table r drop a, add c int; insert into t values (2, (3, 4))'
	run -1 jrn-apply -j j -t "$TGT"
	[[ $output == *"the target's type public.r is not as the source's"* ]]
	jrn-checkpoint -j j -t "$TGT" --recover structure
	jrn-apply -j j -t "$TGT"
	assert_sql "$TGT" 'select (v).b, (v).c from t order by id' $'2|\n3|4'
}

@test "an enum that sorts otherwise is warned of, and one with a label too many is not" {
	start "create type e as enum ('new', 'done');
		create table t (id int primary key, v e); insert into t values (1, 'new')"
	change "alter type e rename value 'new' to 'open'"
	run -0 jrn-apply -j j -t "$TGT" -o ddl=alter
	[[ -z $output ]]
	change "alter type e add value 'new' after 'done'; insert into t values (2, 'new')"
	run -0 jrn-apply -j j -t "$TGT" -o ddl=alter
	[[ $output == *'enum public.e sorts in another order in the target'* ]]
	assert_same_rows "$SRC" "$TGT"
}

NESTED="create type e as enum ('a'); create type c as (x int, y e); create domain d as c;
	create type r as range (subtype = int); create table rt (b c);
	create table t (id int primary key, d d, r r, m r_multirange, cs c[], rt rt);"
RENAMES='create schema s; alter type e rename to e2; alter type c rename to c2;
	alter type c2 set schema s; alter type r rename to r2; alter domain d rename to d2;'

@test "a type is renamed or moved with the source's, at any depth" {
	start "$NESTED"
	change "$RENAMES alter type e2 add value 'b'; alter type s.c2 add attribute z int;
		insert into t values (1, '(1,b,2)', '[1,2)', '{[1,2)}', '{\"(1,b,2)\"}',
			row(row(1, 'b', 2)))"
	jrn-apply -j j -t "$TGT" -o ddl=alter
	assert_same_rows "$SRC" "$TGT"
	assert_sql "$TGT" "select num_nonnulls(to_regtype('e'), to_regtype('c'),
		to_regtype('c2'), to_regtype('r'), to_regtype('d')), 's.c2'::regtype" '0|s.c2'
}

@test "by default it keeps its old name, and still takes the values" {
	start "$NESTED"
	change "$RENAMES insert into t values (1, '(1,a)', '[1,2)', '{[1,2)}',
		'{\"(1,a)\"}', row(row(1, 'a')))"
	run -0 jrn-apply -j j -t "$TGT"
	[[ $output == *'table t has drifted'* ]]
	assert_same_rows "$SRC" "$TGT"
}
