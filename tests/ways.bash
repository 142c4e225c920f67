# The shop on every engine and in every mode: `load shop`, `load model`, then
# `load ways`.
#
# Shops take turns at the modes of apply.  MySQL 8 stands in for MariaDB in every
# other test.  `make cases` sets $EVERY_WAY, which uses both, and runs each mode
# in turn by $MODE.
#
#   state_of TABLE      running, drifted, stopped or loading
#   accept [OPTION...]  asks for --recover structure
#   on_each_pair FUNCTION   calls it in a shop for each source, each time with
#                       the next target
# shellcheck disable=SC2034

MODES=(auto batch transactional)

mysql_engines() {
	local all=(mariadb ${MYSQL8_PREFIX:+mysql8})

	[[ -n ${EVERY_WAY-} ]] || all=("${all[BATS_TEST_NUMBER % ${#all[@]}]}")
	printf '%s\n' "${all[@]}"
}

setup() {
	local engine

	common_setup
	SHOP_TARGETS=(postgres sqlite)
	SHOP_SOURCES=(postgres postgres-trigger sqlite-trigger)
	for engine in $(mysql_engines); do
		SHOP_TARGETS+=("$engine")
		SHOP_SOURCES+=("$engine" "$engine-trigger")
	done
}

apply() {
	jrn-apply -j shop -t "$TGT" \
		-o "mode=${MODE:-${MODES[(SHOP_COUNT + BATS_TEST_NUMBER) % 3]}}" "$@"
}

on_each_pair() {
	local source turn=$BATS_TEST_NUMBER

	for source in "${SHOP_SOURCES[@]}"; do
		open_shop "$source" "${SHOP_TARGETS[turn++ % ${#SHOP_TARGETS[@]}]}"
		"$@"
	done
}

state_of() {
	counter "$1" state | tr -d '"'
}

accept() {
	jrn-checkpoint -t "$TGT" --recover structure "$@"
}
