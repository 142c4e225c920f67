#!/usr/bin/env bats
# What a new user meets first: the demo, and an installation.

load helpers

make_in_stage() {
	make -s -C "$ROOT" B="$BUILD" DESTDIR="$PWD/the stage" PREFIX=/opt/jrn "$1"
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
	done
	[[ -s "the stage/opt/jrn/share/man/man5/jrn.5" ]]
	make_in_stage uninstall
	[[ -z $(find "the stage" ! -type d) ]]
}

@test "a program builds against the installed library, shared or static" {
	make_in_stage install
	mv "the stage" stage
	lib=$PWD/stage/opt/jrn/lib
	cat >user.c <<-'C'
		#include <jrn.h>
		int main(void) {
			struct jrn_reader *reader;
			struct jrn_error err;
			return jrn_reader_open(&reader, "user.c", &err) != JRN_EFORMAT;
		}
	C
	export PKG_CONFIG_PATH=$lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$PWD/stage
	read -ra flags <<<"${SANITIZE-} $(pkg-config --cflags --libs jrn)"
	cc -o shared user.c "${flags[@]}"
	LD_LIBRARY_PATH=$lib ./shared
	symbols=$(nm -j --defined-only -g "$lib/libjrn.a" &&
		nm -j --defined-only -D "$lib/libjrn.so")
	[[ $symbols == *jrn_reader_open* ]]
	run -1 grep -v '^jrn_' <<<"$symbols"

	rm "$lib"/libjrn.so*
	read -ra flags <<<"${SANITIZE-} $(pkg-config --static --cflags --libs jrn)"
	cc -o static user.c "${flags[@]}"
	./static
}
