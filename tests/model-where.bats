#!/usr/bin/env bats
# Which rows a target gets: where, orphans and members.

load helpers
load shop
load model

in_and_out() {
	model '[table item]' 'where = stock > 0  # in stock' '[table sale]' 'where = note IS NOT NULL'
	start_shop
	assert_sql "$TGT" 'SELECT id FROM item ORDER BY 1' $'1\n2'
	sql "$SRC" "UPDATE item SET stock = 0 WHERE id = 1; UPDATE item SET stock = 4 WHERE id = 3;
		UPDATE item SET name = 'nib' WHERE id = 2; INSERT INTO item VALUES (4, 'no', NULL), (5, 'no', 0), (6, 'yes', 1);
		UPDATE item SET name = 'still no' WHERE id = 4; DELETE FROM item WHERE id IN (5, 6);
		UPDATE sale SET note = CASE WHEN note IS NULL THEN 'now' END"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM item ORDER BY 1' $'2|nib|5\n3|pad|4'
	assert_sql "$TGT" 'SELECT * FROM sale' '2|now'
	[[ $(counter item repairs) == 0 ]]
}

@test "a row that leaves the filter is deleted, and one that enters it is inserted" {
	on_each_source in_and_out
}

@test "with orphans = no the old row stays, and gives way when its key returns" {
	lite_shop
	model '[table item]' 'where = stock > 0' 'orphans = no'
	start_shop
	sql "$SRC" "UPDATE item SET stock = 0, name = 'gone'"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM item' $'1|pen|10\n2|ink|5'
	sql "$SRC" "UPDATE item SET stock = 1 WHERE id = 1; DELETE FROM item WHERE id = 2"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM item' $'1|gone|1\n2|ink|5'
	sql "$SRC" "UPDATE item SET id = 2 WHERE id = 1"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM item' '2|gone|1'
}

@test "a row that enters the filter brings the large value that the update left alone" {
	open_shop postgres sqlite
	sql "$SRC" "ALTER TABLE item ADD body text; ALTER TABLE item ALTER body SET STORAGE EXTERNAL;
		UPDATE item SET body = repeat('x', 9000)"
	model '[table item]' "where = stock > 0 AND body LIKE 'x%'"
	start_shop
	sql "$SRC" 'UPDATE item SET stock = 1 WHERE id = 3'
	catch_up
	assert_sql "$TGT" 'SELECT length(body) FROM item WHERE id = 3' 9000
}

@test "a filter picks the rows that PostgreSQL would, for decimals, booleans and dates" {
	local filter n=0
	open_shop postgres sqlite
	sql "$SRC" <<-'EOF'
		CREATE TABLE t (id integer PRIMARY KEY, price numeric, ratio real, ok boolean, day date,
			at timestamp, zoned timestamptz, clock time, code char(4));
		INSERT INTO t VALUES
			(1, 9.50, 0.1, true, '2026-01-01', '2026-01-01', '2026-01-01 00:00+00', '10:00', 'a'),
			(2, 10.00, 0.5, false, '2025-12-31', '2026-01-01 00:00:00.5', '2026-01-01 00:30+01', '09:59:59.9', 'ab'),
			(3, 0.10000000000000000001, NULL, NULL, '12026-01-01', 'infinity', '2026-01-01 10:00:00.25+00', NULL, NULL),
			(4, 0.1, 2, true, '0044-03-15 BC', '-infinity', '2025-06-01 12:00+00', '24:00', 'b'),
			(5, 9007199254740993, 2, true, NULL, NULL, NULL, NULL, NULL),
			(6, 5.00, 2, true, NULL, NULL, NULL, NULL, NULL),
			(7, 'NaN', 2, true, NULL, NULL, NULL, NULL, NULL);
	EOF
	while read -r filter; do
		n=$((n + 1))
		jrn-load -s "$SRC" -t "$TGT" -T t -n "task$n" -o "to=t$n" -o columns=id -o "where=$filter"
		assert_sql "$TGT" "SELECT id FROM t$n ORDER BY 1" \
			"$(sql "$SRC" "SET timezone = 'UTC'; SELECT id FROM t WHERE $filter ORDER BY 1")"
	done <<-'EOF'
		price > 9.6
		price = 10 OR price = '9.5'
		price > 0.1 AND price < 1
		price = 0.1
		price > 9007199254740992
		price / 2 = 2.5
		ratio = '0.1' OR ratio IN (0.5)
		ok
		NOT ok OR ok IS NULL
		ok = true AND t.id < 4
		day > '2026-01-01' OR day < '0001-01-01'
		at > '2026-01-01'
		at BETWEEN '2026-01-01T00:00' AND '2026-01-01 00:00:00.50'
		zoned = '2026-01-01 01:00:00+01:00'
		zoned < '2026-01-01'
		date(zoned) = '2025-12-31'
		clock >= '10:00'
		code = 'a' OR "code" IN ('b')
	EOF
	for filter in 'day >= 20210101' '20210101<"at"' 't.zoned NOT BETWEEN 1 AND 2' 'ok AND [clock] IN (1030)'; do
		refused 2 'compared with a number*in quotes' jrn-load -s "$SRC" -t "$TGT" -T t -o "where=$filter"
	done
}

@test "apply stops by name when a before image lacks what the filter needs" {
	open_shop postgres sqlite
	capture --init
	model '[table item]' 'where = stock > 0'
	load_shop
	sql "$SRC" 'UPDATE item SET stock = 0 WHERE id = 1'
	capture
	refused 1 'sequence*table item*shop.ini:2: where*no value for column "stock"*--init' apply
	assert_sql "$TGT" 'SELECT stock FROM item WHERE id = 1' 10
}

@test "members = first copies only the first partition, in a load, in changes and in a refresh" {
	local source members
	for source in postgres postgres-trigger; do
		open_shop "$source" sqlite
		sql "$SRC" "CREATE TABLE log (id integer PRIMARY KEY) PARTITION BY RANGE (id);
			CREATE TABLE log_a PARTITION OF log FOR VALUES FROM (0) TO (10);
			CREATE TABLE log_b PARTITION OF log FOR VALUES FROM (10) TO (20);
			INSERT INTO log VALUES (1), (2), (11)"
		capture --init
		for members in first all; do
			load_shop -T log -n "$members" -o "to=$members" -o "members=$members"
		done
		assert_sql "$TGT" 'SELECT * FROM first' $'1\n2'
		sql "$SRC" 'INSERT INTO log VALUES (3), (13); UPDATE log SET id = 12 WHERE id = 2; DELETE FROM log WHERE id = 11'
		capture
		apply -n first -o to=first -o members=first
		assert_sql "$TGT" 'SELECT * FROM first' $'1\n3'
		capture --refresh -T log
		for members in first all; do
			apply -n "$members" -o "to=$members" -o "members=$members"
		done
		assert_sql "$TGT" 'SELECT * FROM first' $'1\n3'
		assert_sql "$TGT" 'SELECT * FROM "all"' $'1\n3\n12\n13'
	done
}

@test "members = first goes by MySQL's bounds, and stops when they change or cannot be told" {
	local source table first=(-o members=first)
	for source in "${SHOP_SOURCES[@]}"; do
		[[ $source == m* ]] || continue
		open_shop "$source" sqlite
		sql "$SRC" "CREATE TABLE p_int (v int) PARTITION BY RANGE (v)
			  (PARTITION a VALUES LESS THAN (10), PARTITION b VALUES LESS THAN (20));
			CREATE TABLE p_list (v int) PARTITION BY LIST (v)
			  (PARTITION a VALUES IN (9, NULL, -1), PARTITION b VALUES IN (10, 11));
			CREATE TABLE p_day (v date PRIMARY KEY) PARTITION BY RANGE COLUMNS (v)
			  (PARTITION a VALUES LESS THAN ('2020-02-01'), PARTITION b VALUES LESS THAN (MAXVALUE));
			CREATE TABLE hashed (v int) PARTITION BY HASH (v) PARTITIONS 2;
			INSERT INTO hashed VALUES (1); INSERT INTO p_int VALUES (NULL), (9), (10);
			INSERT INTO p_list SELECT * FROM p_int; INSERT INTO p_day VALUES ('2020-01-31'), ('2020-02-01')"
		capture --init
		load_shop -T 'p_*' "${first[@]}"
		for table in p_int p_list; do
			sql "$SRC" "UPDATE $table SET v = 11 WHERE v = 9; UPDATE $table SET v = -1 WHERE v = 10;
				INSERT INTO $table VALUES (NULL), (10)"
		done
		sql "$SRC" "INSERT INTO p_day VALUES ('2019-12-31'), ('2021-01-01');
			ALTER TABLE p_list ADD PARTITION (PARTITION c VALUES IN (12))"
		capture
		apply "${first[@]}"
		for table in p_int p_list p_day; do
			assert_sql "$TGT" "SELECT v FROM $table ORDER BY 1" \
				"$(sql "$SRC" "SELECT v FROM $table PARTITION (a) ORDER BY 1")"
		done

		sql "$SRC" 'ALTER TABLE p_int DROP PARTITION a'
		capture
		run -1 apply "${first[@]}"
		[[ $output == *'p_int now has other bounds'*'--recover load'* ]]
		load_shop -T p_int "${first[@]}"
		apply "${first[@]}"
		assert_sql "$TGT" 'SELECT v FROM p_int ORDER BY 1' $'10\n11'

		run -1 jrn-load -s "$SRC" -t "$TGT" -n hashed -T hashed "${first[@]}"
		[[ $output == *'does not tell which partition'* ]]
		[[ $source == mariadb ]] || continue
		# Its catalog shows a DEFAULT partition as the list (0).
		sql "$SRC" 'CREATE TABLE zero (v int) PARTITION BY LIST (v) (PARTITION a VALUES IN (0), PARTITION b DEFAULT);
			CREATE TABLE rest (v int) PARTITION BY LIST (v) (PARTITION a DEFAULT, PARTITION b VALUES IN (1));
			CREATE TABLE others (v int) PARTITION BY LIST COLUMNS (v) (PARTITION a DEFAULT, PARTITION b VALUES IN (1));
			INSERT INTO zero VALUES (0), (2); INSERT INTO rest VALUES (2); INSERT INTO others VALUES (2)'
		jrn-load -s "$SRC" -t "$TGT" -n zero -T zero "${first[@]}"
		assert_sql "$TGT" 'SELECT v FROM zero' 0
		for table in rest others; do
			run -1 jrn-load -s "$SRC" -t "$TGT" -n "$table" -T "$table" "${first[@]}"
			[[ $output == *'does not tell which partition'* ]]
		done
	done
}
