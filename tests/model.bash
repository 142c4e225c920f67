# The shop, under a model file: `load shop`, then `load model`.
#
#   model [LINE...]   writes shop.ini, from standard input if there is no LINE,
#                     and names it in JRN_MODEL
#   lite_shop         open_shop, from SQLite to SQLite
#   catch_up          captures and applies
#   refused STATUS TEXT CMD...   CMD exits so, and TEXT is a glob for part of
#                     what it says
#   counter TABLE NAME           a counter of the task

model() {
	if (($# > 0)); then
		printf '%s\n' "$@" >shop.ini
	else
		cat >shop.ini
	fi
	export JRN_MODEL=shop.ini
}

lite_shop() {
	open_shop sqlite-trigger sqlite
}

catch_up() {
	capture
	apply "$@"
}

refused() {
	local said code=0

	said=$("${@:3}" 2>&1) || code=$?
	# shellcheck disable=SC2053 # it is a glob
	[[ $code == "$1" && $said == *$2* ]] ||
		fail "expected exit $1 and: $2" "got exit $code and: $said"
}

counter() {
	jrn-checkpoint -t "$TGT" --format json |
		jq -e ".tables[] | select(.table == \"$1\") | .$2"
}
