# Bats calls these once for a run, whichever of its files are named.

# shellcheck source=tests/suite.bash
source "${BASH_SOURCE[0]%/*}/suite.bash"

setup_suite() {
	start_suite
}

teardown_suite() {
	end_suite
}
