# The cascades of MariaDB and MySQL, which leave no trace in their logs and fire
# no trigger, happen on the target too.  The random tests give each engine one
# mode, or all of $MODES; $SEED and $STATEMENTS vary them.  The others go by
# triggers, unless CAPTURE=jrn-capture.  ENGINE=mysql8 suits them all.
# engines: mariadb
# shellcheck disable=SC2153

load helpers
load mysql-trigger

CHAIN="CREATE TABLE top (id int PRIMARY KEY);
	CREATE TABLE mid (id int PRIMARY KEY, top int, v int, FOREIGN KEY (top)
	  REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE low (id int PRIMARY KEY, mid int, CONSTRAINT low_mid
	  FOREIGN KEY (mid) REFERENCES mid (id) ON DELETE CASCADE);
	INSERT INTO top VALUES (1), (2), (3), (4);
	INSERT INTO mid SELECT id * 10, id, id FROM top;
	INSERT INTO low SELECT id * 10, id FROM mid;"

# Text, binary and composite keys, a key that is not unique, a keyless table,
# and two references of a table to itself.
WEB="CREATE TABLE land (code char(4) PRIMARY KEY);
	CREATE TABLE shelf (land char(4), n int, PRIMARY KEY (land, n),
	  FOREIGN KEY (land) REFERENCES land (code)
	    ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE box (id varbinary(4) PRIMARY KEY, land char(4), n int,
	  FOREIGN KEY (land, n) REFERENCES shelf (land, n)
	    ON DELETE SET NULL ON UPDATE CASCADE);
	CREATE TABLE label (land char(4), n int, box varbinary(4),
	  FOREIGN KEY (land, n) REFERENCES box (land, n)
	    ON DELETE CASCADE ON UPDATE CASCADE,
	  FOREIGN KEY (box) REFERENCES box (id)
	    ON DELETE CASCADE ON UPDATE SET NULL);
	CREATE TABLE node (id int PRIMARY KEY, up int, pal int, box varbinary(4),
	  FOREIGN KEY (up) REFERENCES node (id) ON DELETE CASCADE,
	  FOREIGN KEY (pal) REFERENCES node (id) ON DELETE SET NULL,
	  FOREIGN KEY (box) REFERENCES box (id)
	    ON DELETE CASCADE ON UPDATE CASCADE);"

# The source refuses many of these, and rolls their cascades back.
random_statements() {
	awk -v seed="${SEED-1}$1" -v count="${STATEMENTS-1500}" '
		function r(n) { return int(rand() * n) }
		function land() { return "\047é" r(5) "\047" }
		function box() { return sprintf("x\04700%02x\047", 240 + r(12)) }
		function node() { return r(4) ? r(25) : "NULL" }
		function shelf() { return land() ", " r(3) }
		BEGIN {
			srand(seed)
			for (i = 0; i < count; i++) {
				k = r(100)
				if (k < 8) s = "INSERT INTO land VALUES (" land() ")"
				else if (k < 22) s = "INSERT INTO shelf VALUES (" shelf() ")"
				else if (k < 36) s = "INSERT INTO box VALUES (" box() ", " shelf() ")"
				else if (k < 42) s = "UPDATE box SET land = " land() ", n = " r(3) " WHERE id = " box()
				else if (k < 50) s = "INSERT INTO label SELECT land, n, id FROM box WHERE id > " box()
				else if (k < 74) s = "INSERT INTO node VALUES (" r(25) ", " node() ", " node() ", " (r(3) ? "NULL" : box()) ")"
				else if (k < 82) s = "UPDATE node SET up = " node() ", pal = " node() " WHERE id = " r(25)
				else if (k < 87) s = "UPDATE land SET code = " land() " WHERE code = " land()
				else if (k < 90) s = "UPDATE shelf SET n = " r(3) " WHERE land = " land() " LIMIT 1"
				else if (k < 93) s = "UPDATE box SET id = " box() " WHERE id = " box()
				else if (k < 95) s = "DELETE FROM land WHERE code = " land()
				else if (k < 96) s = "REPLACE INTO shelf VALUES (" shelf() ")"
				else if (k < 98) s = "DELETE FROM box WHERE id = " box()
				else s = "DELETE FROM node WHERE id % 12 = " r(12)
				print s ";"
			}
		}' | mysql_client "$SRC" --force 2>/dev/null || true
}

count_owed() {
	jrn-dump j --format json | grep -c cascade_owed
}

random_cascades() {
	local engine mode modes=("$@") targets=()

	SRC=$(new_db "$ENGINE" src)
	[[ $ENGINE == mariadb ]] ||
		WEB="SET restrict_fk_on_non_standard_key = OFF; $WEB"
	sql "$SRC" "$WEB"
	pull --init
	random_statements 1
	for engine in postgres sqlite "$ENGINE"; do
		for mode in ${MODES-${modes[${#targets[@]}]}}; do
			DST=$(new_db "$engine" "$mode")
			load_target -n "$engine-$mode"
			targets+=("$engine-$mode $DST")
		done
	done
	random_statements 2
	pull
	(($(count_owed) > 50))
	assert_no_refresh
	for target in "${targets[@]}"; do
		read -r name DST <<<"$target"
		apply -n "$name" -o "mode=${name#*-}"
		assert_same_rows "$SRC" "$DST"
	done
}

@test "random changes cascade on every engine, by triggers" {
	random_cascades batch auto transactional
}

@test "random changes cascade on every engine, by log" {
	CAPTURE=jrn-capture random_cascades transactional batch auto
}

@test "random changes cascade on every engine, from MySQL 8" {
	need_engine mysql8
	ENGINE=mysql8 CAPTURE=jrn-capture random_cascades auto transactional batch
}

@test "only a cascade that took place is owed, and it can be large" {
	TO=postgres begin_with "$CHAIN"
	sql "$SRC" "UPDATE mid SET v = 0; DELETE FROM low WHERE id = 400;
		SET foreign_key_checks = 0; DELETE FROM top WHERE id = 1;
		UPDATE top SET id = 5 WHERE id = 2"
	assert_level
	run -1 count_owed
	sql "$SRC" "INSERT INTO mid VALUES $(seq -s, -f '(%g, 3, 0)' 1001 3500);
		INSERT INTO low SELECT id, id FROM mid WHERE id > 1000;
		UPDATE top SET id = 6 WHERE id = 3; DELETE FROM top WHERE id = 6"
	assert_level
	assert_sql "$DST" "SELECT count(*) FROM low" 2
}

@test "cascades follow the model, or stop the table" {
	cat >model <<-'EOF'
		[table mid]
		rename.id = mid_id
		tag.shop = 7
		[table low]
		to = lowest
		rename.mid = parent
		tag.shop = 7
	EOF
	TO=sqlite source_with "$CHAIN"
	pull --init
	load_target -m model -X top
	sql "$DST" "INSERT INTO lowest (id, parent, shop) VALUES (1, 10, 8)"
	printf '[table mid]\nwhere = top < 9\n' >filter
	filtered=$(new_db sqlite filtered)
	DST=$filtered load_target -n filtered -m filter
	alone=$(new_db sqlite alone)
	DST=$alone load_target -n alone -T low

	sql "$SRC" "UPDATE top SET id = 9 WHERE id = 2; DELETE FROM top WHERE id = 1"
	pull
	apply -m model
	assert_sql "$DST" "SELECT id FROM lowest ORDER BY 1;
		SELECT top FROM mid WHERE mid_id <= 20" $'1\n200\n300\n400\n9'
	DST=$filtered run -1 apply -n filtered -m filter
	[[ $output == *"cascade to table mid"*'changes column "top"'*where* ]]
	[[ $output =~ --from\ ([0-9]+\+) ]]
	DST=$filtered run -1 apply -n filtered -m filter --from "${BASH_REMATCH[1]}"
	[[ $output == *"through rows of that table which where keeps"* ]]
	DST=$alone run -1 apply -n alone
	[[ $output == *"reaches table low through table mid"* ]]
}

@test "a chain needs its middle at the same place, and a refresh goes down it" {
	TO=sqlite begin_with "$CHAIN"
	sql "$SRC" "DELETE FROM top WHERE id = 1"
	load_target -T mid
	pull
	run -1 apply
	[[ $output == *"reaches table low through table mid"*"jrn-load -T"* ]]
	load_target -T low
	assert_level
	sql "$SRC" "DELETE FROM top WHERE id = 2; ALTER TABLE top ADD w int"
	pull
	apply -o ddl=alter
	assert_same_rows "$SRC" "$DST"
	sql "$SRC" "DELETE FROM top WHERE id = 3;
		SET foreign_key_checks = 0; DROP TABLE top"
	pull
	apply -o ddl=alter-drop
	assert_same_rows "$SRC" "$DST"
}

@test "a chain whose middle stops waits for it, and a replay warns" {
	TO=sqlite begin_with "$CHAIN"
	sql "$DST" "DELETE FROM mid WHERE id = 40"
	sql "$SRC" "UPDATE mid SET v = 0; DELETE FROM top WHERE id = 1"
	pull
	run -1 apply -o continue_on_error=yes
	[[ $output == *"stopped: table "*mid* && $output == *"stopped: table "*low* ]]
	assert_same_rows "$SRC" "$DST" top
	apply -o repair=yes
	assert_same_rows "$SRC" "$DST"
	run -0 apply --from first -o repair=yes
	[[ $output == *"performs cascades on today's rows of table low"* ]]
}

@test "a load that goes on keeps a chain at one moment" {
	TO=sqlite source_with "$CHAIN"
	pull --init
	sql "$DST" "CREATE TABLE mid (id int PRIMARY KEY)"
	run -1 load_target
	assert_sql "$DST" "SELECT count(*) FROM low; DROP TABLE mid" 4
	sql "$SRC" "DELETE FROM top WHERE id = 1"
	load_target
	assert_level
}

@test "--check names the cascades that a target can miss" {
	SRC=$(new_db "$ENGINE" src)
	sql "$SRC" "$CHAIN ${WEB%%CREATE TABLE box*}"
	run -0 pull --check -X mid
	[[ $output == *"low_mid of table low cascades from mid, which is not"* ]]
	[[ $output == *"table shelf cascades from land under a collation"* ]]
}
