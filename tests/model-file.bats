#!/usr/bin/env bats
# The model file as a whole: the keys that stand for flags, and how people save it.

load helpers
load shop
load model

@test "a model file alone runs the main job" {
	lite_shop
	sql "$SRC" 'CREATE TABLE spare (id integer); CREATE TABLE other (id integer)'
	model '[model]' "source = $SRC" "target = $TGT" 'journal = kept' 'name = nightly' 'server_name = north' \
		'tables = item, s*' 'exclude = spare' 'target_state = yes' 'clear_before_load = auto'
	refused 2 '"spaer" matches no table' jrn-trigger-pull --init -o exclude=spaer
	jrn-trigger-pull --init
	refused 2 '"spaer" matches no table' jrn-load -o exclude=spaer
	jrn-load
	jrn-load
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	jrn-trigger-pull
	jrn-apply
	jrn-checkpoint --recover load
	jrn-apply
	jrn-status >/dev/null
	jrn-dump >/dev/null
	assert_same_rows "$SRC" "$TGT" item sale
	assert_sql "$TGT" "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'jrn_*' ORDER BY 1" $'item\nsale'
	assert_sql "$TGT" 'SELECT task_name, server_name FROM jrn_txn_state' 'nightly|north'
	[[ -e kept/000001.JRN ]]
}

@test "compress = 0 stores rows as they are, and 9 shrinks them" {
	local level sizes=()
	for level in 0 9; do
		lite_shop
		start_shop
		fill "$SRC" sale 1 3000
		capture -o "compress=$level"
		apply
		assert_same_rows "$SRC" "$TGT"
		sizes+=("$(stat -c %s shop/000001.JRN)")
	done
	((sizes[1] * 2 < sizes[0]))
}

@test "a model as people save it reads as the clean one" {
	local long=a_table_whose_name_has_sixty_four_characters_as_mysql_allows_it_
	lite_shop
	sql "$SRC" "CREATE TABLE $long (id integer PRIMARY KEY, n integer); INSERT INTO $long VALUES (1, 1), (2, 2)"
	model '[table item]' 'where = stock > 0' 'orphans = no' 'rename.name = label' 'repair = yes' \
		"[table $long]" 'columns = id'
	start_shop
	{
		printf '\xef\xbb\xbf'
		printf '%s\r\n' '; saved by an editor' '  [ Table item ]  # articles' $'\tWHERE=Stock>0 ; in stock' \
			'Orphans = OFF' 'Rename.NAME = label' "repair = True $(printf '%9000s' '') # far away" '' \
			"[TABLE \"$long\"]" 'columns = ID,'
	} >shop.ini
	sql "$TGT" 'DELETE FROM item WHERE id = 2'
	sql "$SRC" "UPDATE item SET stock = CASE id WHEN 2 THEN 8 ELSE 0 END; DELETE FROM $long WHERE id = 1"
	catch_up
	assert_sql "$TGT" "SELECT id, label, stock FROM item; SELECT * FROM $long" $'1|pen|10\n2|ink|8\n2'
}

@test "quotes around a list or an expression are not part of it" {
	lite_shop
	model <<-'EOF'
		[table item]
		where = 'stock > 0'
		columns = "id, name"
		compute.twice integer = "stock * 2" ; a comment
		compute.same integer = "stock"
		compute.word text = 'stock * 2'
		[table sale]
		where = "note = 'first'"
	EOF
	start_shop
	assert_sql "$TGT" 'SELECT * FROM item; SELECT count(*) FROM sale' $'1|pen|20|10|stock * 2\n2|ink|10|5|stock * 2\n2'
}
