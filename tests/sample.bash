# A small journal with known sequences, for the commands that only look.
#
#   000001.JRN  1 SC, 2 PT orders 1, 3 PT orders 2, 4 CM                 pull-1
#   000002.JRN  5 SC, 6 UB, 7 UP orders 1, 8 CM                          pull-2
#   000003.JRN  9 SC, 10 PT notes, 11 BL, 12 BL, 13 DL orders 2, 14 CM   pull-3
#   000004.JRN  open, and empty

make_sample() {
	SRC=$(new_db sqlite source)
	sql "$SRC" "CREATE TABLE orders (id INTEGER PRIMARY KEY, item TEXT,
		price DECIMAL(8,2), paid BOOLEAN); CREATE TABLE notes (body)"
	jrn-trigger-pull -s "$SRC" -j shop --init 2>/dev/null
	journal_sql "INSERT INTO orders VALUES (1, 'pen', 1.5, 0), (2, 'a,b', 2.25, 1)"
	journal_sql "UPDATE orders SET paid = 1 WHERE id = 1"
	journal_sql "INSERT INTO notes VALUES (printf('%.100c', 'x'));
		DELETE FROM orders WHERE id = 2"
}

journal_sql() {
	sql "$SRC" "$1"
	jrn-trigger-pull -s "$SRC" -j shop -o receiver_size=1 -o blob_part=64
}

# field SEQUENCE NAME prints one field of an entry.
field() {
	jrn-dump shop --format json | jq -r "select(.seq == $1).$2"
}

# piped COMMAND... gives it the journal on a pipe.
piped() {
	"$@" < <(cat shop/*.JRN)
}
