#!/usr/bin/env bats
# A model that is wrong, or that was edited, is refused before anything changes.

load helpers
load shop
load model

# Each line is a section, a setting, and a glob for what must be said.
assert_refusals() {
	local section setting text

	while IFS='|' read -r section setting text; do
		model '# a comment' "$section" "$setting"
		refused 2 "$text" "$@" </dev/null
	done
}

@test "a load refuses unknown names and bad expressions, with the line and the nearest word" {
	lite_shop
	capture --init
	assert_refusals load_shop <<-'EOF'
		[table itme]|to = x|shop.ini:2: there is no table "itme"*mean "item"
		[table item]|colums = id|shop.ini:3: unknown key*mean "columns"
		[table item]|renam.name = x|shop.ini:3: unknown key*mean "rename.name"
		[table item]|columns = id, nmae|shop.ini:3: columns: table item has no column "nmae"*mean "name"
		[table *]|exclude_columns = notes|shop.ini:3:*"notes"*mean "note"
		[model]|rename.stok = x|shop.ini:3:*"stok"*mean "stock"
		[table item]|type.stok = text|shop.ini:3:*mean "stock"
		[table item]|key = nam|shop.ini:3:*mean "name"
		[table item]|key = id, ID|shop.ini:3:*named twice
		[table item]|where = stok > 0|shop.ini:3: where:*"stok"*mean "stock"
		[table item]|where = "stok" > 0|shop.ini:3: where:*mean "stock"
		[table item]|where = stock >|shop.ini:3: where:*syntax error
		[table item]|where = 1) OR (1|shop.ini:3:*do not close
		[table item]|where = name = 'pen|shop.ini:3:*do not close
		[table item]|where = max(stock) > 0|shop.ini:3: where:*aggregate
		[table item]|where = name > date('now')|shop.ini:3:*more than the row
		[table item]|where = random() > 0|shop.ini:3:*more than the row
		[table item]|where = stock > ?|shop.ini:3:*more than the row
		[table item]|compute.x = 1|shop.ini:3: compute needs a column and a type
		[table item]|compute.x integer = stok * 2|shop.ini:3: compute.x*mean "stock"
		[table item]|compute.name text = 1|shop.ini:3:*two columns named "name"
		[table item]|rename.name = stock|shop.ini:3:*two columns named "stock"
		[table item]|tag.id = 7|shop.ini:3:*two columns named "id"
		[table item]|tag = 7|shop.ini:3: tag needs a column
		[table item]|to = shop.|shop.ini:3:*no table's name
		[table sale]|exclude_columns = item, note|shop.ini:3:*no column of table sale is left
		[table sale]|to = item|would both be "item"
		[table sale]|update_only = yes|update_only needs a key
		[table item]|access = rnn|shop.ini:3:*mean "rrn"
		[type integer]|as = text|shop.ini:3:*takes only "to"
	EOF
	assert_sql "$TGT" "SELECT count(*) FROM sqlite_schema WHERE name NOT GLOB '*jrn_*'" 0
}

judged_by_target() {
	start_shop
	assert_refusals load_shop <<-'EOF'
		[table sale]|type.note = txet|shop.ini:3: type.note*txet
		[type varchar]|to = strung|shop.ini:3:*strung
		[table sale]|compute.x text = upper(noet)|shop.ini:3:*mean "note"
		[table sale]|compute.x text = nothing_here(note)|shop.ini:3:*nothing_here*SQL of the target
	EOF
	unset JRN_MODEL
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	level
}

@test "the target judges types and computed columns before any table is touched" {
	local engine
	for engine in "${ENGINES[@]}"; do
		[[ $engine != sqlite ]] || continue
		open_shop sqlite-trigger "$engine"
		judged_by_target
	done
}

@test "apply and a piped load refuse them too" {
	lite_shop
	start_shop
	jrn-load -s "$SRC" -j shop >load.jrn
	refusals() {
		assert_refusals "$@" <<-'EOF'
			[table itme]|repair = yes|shop.ini:2:*mean "item"
			[table item]|columns = id, nmae|shop.ini:3:*mean "name"
			[model]|exclude_columns = nmae|shop.ini:3:*mean "name"
			[table item]|where = stok > 0|shop.ini:3:*mean "stock"
		EOF
	}
	refusals apply
	refusals jrn-apply load.jrn -t sqlite:other.db
	refusals jrn-apply -j shop -t sqlite:other.db --from first
}

@test "an edit of rows or columns is refused until --recover load" {
	local edit
	lite_shop
	model '[table item]' 'where = stock > 5' 'columns = id, name, stock'
	start_shop
	sql "$SRC" "INSERT INTO item VALUES (4, 'nib', 8)"
	capture
	JRN_MODEL='' refused 2 'table item*--recover load' apply
	for edit in to=x exclude_columns=name rename.name=x type.name=text 'compute.x int=1' tag.x=1 \
		update_only=yes members=first access=rrn; do
		refused 2 'other rows or columns' apply -o "$edit"
	done
	assert_sql "$TGT" 'SELECT id FROM item' 1

	model '[table item]' 'Columns=stock,NAME,id' 'WHERE = STOCK>5 ; the same' 'repair = yes' 'invalid = null' 'orphans = no'
	apply
	assert_sql "$TGT" 'SELECT id FROM item' $'1\n4'

	model '[table item]' 'where = stock < 6' 'columns = id, stock'
	refused 2 'table item*--recover load' apply
	jrn-checkpoint -t "$TGT" -T item --recover load
	apply -s "$SRC"
	assert_sql "$TGT" 'SELECT * FROM item' $'2|5\n3|0'
	apply
}

@test "renaming a column that the model names stops the table, so that it is not let through" {
	lite_shop
	model '[model]' 'ddl = alter' '[table item]' 'exclude_columns = stock'
	start_shop
	sql "$SRC" "ALTER TABLE item RENAME stock TO left_over"
	capture
	sql "$SRC" "INSERT INTO item VALUES (4, 'nib', 8)"
	refused 1 'shop.ini:4: exclude_columns*"stock" is now named "left_over"' catch_up
	model '[model]' 'ddl = alter' '[table item]' 'exclude_columns = left_over'
	jrn-checkpoint -t "$TGT" --recover structure
	apply
	assert_sql "$TGT" 'SELECT * FROM item WHERE id > 2' $'3|pad\n4|nib'
}

@test "a section outlives its table, and a pattern may wait for one" {
	lite_shop
	model '[table sale]' 'exclude_columns = note' '[table new_*]' 'where = id > 1'
	capture --init
	refused 0 'shop.ini:3: ?table new_?? matches no table' load_shop
	sql "$SRC" 'DROP TABLE sale; CREATE TABLE new_one (id integer PRIMARY KEY); INSERT INTO new_one VALUES (1), (2)'
	capture
	apply --from "$(seq_of DT)+"
	apply
	assert_sql "$TGT" 'SELECT * FROM new_one' 2
}
