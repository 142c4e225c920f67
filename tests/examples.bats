#!/usr/bin/env bats
# What a new user meets first: the demo, and an installation.

load helpers
load sample

# One test builds everything.
export TEST_TIMEOUT=600

make_in_stage() {
	make -s -C "$ROOT" B="$BUILD" DESTDIR="$PWD/the stage" PREFIX=/opt/jrn "$1"
}

# offers COMMAND WORD... prints what the installed completion has for the last.
offers() {
	# shellcheck disable=SC2016 # for the other shell
	bash -c 'source "the stage/opt/jrn/share/bash-completion/completions/$1" &&
		complete -p "$1" >/dev/null && COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) &&
		_jrn "$1" && echo "${COMPREPLY[*]}"' - "$@"
}

@test "the demo copies a shop and proves the copy equal" {
	run -0 bash "$ROOT/examples/demo.sh" kept
	[[ $output == *'$ jrn-dump journal'*PT*UP*DL*'$ jrn-apply '* ]]
	[[ ${lines[-1]} == "The copy equals the shop: 4 rows." ]]
	assert_same_rows sqlite:kept/shop.db sqlite:kept/copy.db
	assert_sql sqlite:kept/copy.db "select stock from articles where id = 1" 35
}

@test "the demo fails when the copy differs" {
	ln -s "$(type -P true)" jrn-apply
	PATH=$PWD:$PATH run -1 bash "$ROOT/examples/demo.sh"
	[[ $output == *"< 3,1,5"* && $output != *"copy equals"* ]]
}

@test "every command is installed with its manual, and uninstalled" {
	make_in_stage install
	for source in "$ROOT"/cmd/jrn-*.c; do
		name=$(basename "$source" .c)
		"the stage/opt/jrn/bin/$name" --version
		[[ -s "the stage/opt/jrn/share/man/man1/$name.1" ]]
		[[ $(offers "$name" --vers) == --version ]]
	done
	[[ -s "the stage/opt/jrn/share/man/man5/jrn.5" ]]
	[[ $(offers jrn-dump --format '') == 'text json sql debezium jrn' ]]
	[[ $(offers jrn-dump --dialect = p) == postgres ]]
	[[ $(offers jrn-apply -F e) == end && $(offers jrn-apply -f --ex) == '--exec --exclude' ]]
	[[ $(offers jrn-status --w) == --wait && -z $(offers jrn-dump -j '') ]]
	make_in_stage uninstall
	[[ -z $(find "the stage" ! -type d) ]]
}

@test "reader.c builds against the installed library, shared or static" {
	make_in_stage install
	mv "the stage" stage
	lib=$PWD/stage/opt/jrn/lib
	make_sample
	changes=$'2 PT orders\n3 PT orders\n6 UP orders\n10 PT notes\n13 DL orders'
	export PKG_CONFIG_PATH=$lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$PWD/stage
	read -ra flags <<<"${SANITIZE-} $(pkg-config --cflags --libs jrn)"
	cc -o shared "$ROOT/examples/reader.c" "${flags[@]}"
	[[ $(LD_LIBRARY_PATH=$lib ./shared shop) == "$changes" ]]
	symbols=$(nm -j --defined-only -g "$lib/libjrn.a" &&
		nm -j --defined-only -D "$lib/libjrn.so")
	[[ $symbols == *jrn_reader_open* ]]
	run -1 grep -v '^jrn_' <<<"$symbols"

	rm "$lib"/libjrn.so*
	read -ra flags <<<"${SANITIZE-} $(pkg-config --static --cflags --libs jrn)"
	cc -o static "$ROOT/examples/reader.c" "${flags[@]}"
	[[ $(./static shop) == "$changes" ]]
	run -1 ./static missing
}

@test "a clone makes a package that runs the main job with the clone gone" {
	skip_if_sanitized
	command -v dpkg-shlibdeps >/dev/null || skip "dpkg-dev is not installed"
	git -C "$ROOT" rev-parse --verify --quiet HEAD >/dev/null || skip "no git checkout"
	git clone --quiet --depth 1 "file://$ROOT" clone
	MAKEFLAGS='' make -s -C clone CFLAGS=-O0 deb
	mv clone/build/jrn_*.deb jrn.deb
	rm -rf clone
	[[ $(dpkg-deb --field jrn.deb Depends) == *libpq5*libsqlite3*zlib1g* ]]
	run -1 grep -v ' root/root ' < <(dpkg-deb --contents jrn.deb)
	dpkg-deb --extract jrn.deb root
	run -0 env -i "PATH=$PWD/root/usr/bin:/usr/bin:/bin" "TMPDIR=$PWD" \
		bash root/usr/share/doc/jrn/examples/demo.sh
	[[ ${lines[-1]} == "The copy equals the shop: 4 rows." ]]
	gzip -t root/usr/share/man/man7/jrn.7.gz
	[[ -s root/usr/share/bash-completion/completions/jrn-apply ]]
	compgen -G 'root/usr/lib/*/pkgconfig/jrn.pc'
}
