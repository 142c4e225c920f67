# make                  the commands, in build/bin
# make deps             installs the Debian packages; combines with any goal
# make demo             the main job, on SQLite
# make test             every test; TESTS=tests/load.bats picks some
# make test-sanitize    the same, under ASan and UBSan; test-sanitize-short is a part
# make test-mssql       SQL Server, on the server at JRN_TEST_MSSQL
# make cases            tests/cases and the model's keys, by every method and mode
# make torture          the long run of crashes; KILLS=1000 SEED=1, and TESTS
# make fuzz             libFuzzer on each parser; PARSERS=ddl FUZZ_SECONDS=600
# make faults           full disks, silent servers, restored sources, in full
# make bench            jrn beside its peers; WORKLOADS=load SIZE=10 RUNS=1
# make limits           time and memory at large sizes; WORKLOADS=tables SIZE=10
# make lint, format     C_FILES='cmd/db/*.c' picks some
# make deb              a Debian package, in build/
# make install, uninstall, clean

B ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
JOBS ?= 2

BUILD_PACKAGES = gcc libc6-dev pkgconf zlib1g-dev libpq-dev libsqlite3-dev \
	sqlite3 default-libmysqlclient-dev libzstd-dev freetds-dev
TEST_PACKAGES = bats jq libcmocka-dev postgresql mariadb-server sysbench openssl time \
	freetds-bin kcat strace faketime rsync dpkg-dev git
LINT_PACKAGES = clang-format clang-tidy cppcheck shellcheck mandoc

AFTER_DEPS = $(filter-out deps,$(MAKECMDGOALS))
MAKEFLAGS += --no-print-directory

all:

# The linters are large, and the demo is a first look.
deps:
	@bash .ci/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) \
		$(if $(subst demo,,$(or $(AFTER_DEPS),all)),$(LINT_PACKAGES))

.PHONY: all deps

ifneq ($(and $(filter deps,$(MAKECMDGOALS)),$(AFTER_DEPS)),)

# Drivers are found while this file is read, so the other goals need a second
# make, which starts once the packages are there.
$(AFTER_DEPS): after-deps
	@:
after-deps: deps
	@$(MAKE) $(AFTER_DEPS)
.PHONY: after-deps $(AFTER_DEPS)

else

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wvla $(WERROR)
OWN_CPPFLAGS = -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64 -Ilibjrn -Icmd \
	$(DRIVERS:%=-DWITH_%)
ALL_CPPFLAGS = $(OWN_CPPFLAGS) $(DRIVER_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) $(SANITIZE) $(CFLAGS)

# A driver whose client library is missing is left out.
PACKAGE_postgres = libpq
PACKAGE_sqlite = sqlite3
PACKAGE_mysql = libmariadb libzstd
pkg_config = $(shell pkg-config $(1) $(foreach d,$(2),$(PACKAGE_$(d))) \
	2>/dev/null)
DRIVERS := $(foreach e,postgres sqlite mysql,\
	$(if $(call pkg_config,--modversion,$(e)),$(e)))
# FreeTDS has no file for pkg-config.
DRIVERS += $(shell $(CC) $(CPPFLAGS) -E -include sybdb.h -x c /dev/null \
	>/dev/null 2>&1 && echo mssql)
DRIVER_CPPFLAGS := \
	$(patsubst -I%,-isystem %,$(call pkg_config,--cflags,$(DRIVERS)))
DRIVER_LIBS := $(call pkg_config,--libs,$(DRIVERS)) \
	$(if $(filter mssql,$(DRIVERS)),-lsybdb)
# --as-needed keeps the database clients out of commands that open no database.
LIBS = -Wl,--as-needed $(DRIVER_LIBS) -lz -lm

VERSION := $(shell sed -n 's/.* JRN_RELEASE "\(.*\)"/\1/p' libjrn/jrn.h)
SONAME = libjrn.so.$(firstword $(subst ., ,$(VERSION)))

LIBJRN_SOURCES = $(wildcard libjrn/*.c)
SHARED_SOURCES = $(wildcard cmd/*/*.c $(DRIVERS:%=cmd/db/%/*.c))
SQL_SOURCES = $(wildcard $(DRIVERS:%=cmd/db/%/sql/*.sql))
COMMAND_SOURCES = $(wildcard cmd/jrn-*.c)
ALL_SOURCES = $(LIBJRN_SOURCES) $(SHARED_SOURCES) $(COMMAND_SOURCES)
UNIT_SOURCES = $(wildcard tests/unit/test_*.c)
# Any other file there serves several tests.
UNIT_HELPERS = $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
PARSERS = $(notdir $(basename $(wildcard tests/fuzz/corpus/*.txt)))
MAN_PAGES = $(wildcard man/*.[1-8])

objects = $(patsubst %.c,$(B)/obj/%.o,$(1))
COMMANDS = $(COMMAND_SOURCES:cmd/%.c=$(B)/bin/%)
UNIT_TESTS = $(UNIT_SOURCES:tests/unit/%.c=$(B)/unit/%) \
	$(PARSERS:%=$(B)/unit/replay_%)
ARCHIVES = $(B)/libcmd.a $(B)/libjrn.a
LIBRARIES = $(B)/lib/libjrn.a $(B)/lib/libjrn.so.$(VERSION)

# Building

all: $(COMMANDS) $(LIBRARIES)

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# NAME.sql becomes the string NAME_sql.
$(B)/obj/%.sql.o: %.sql
	@mkdir -p $(@D)
	@od -An -v -tx1 $< >$@.hex
	{ echo 'const char $(*F)_sql[] ='; sed 's/ /\\x/g; s/.*/"&"/' $@.hex; \
		echo ';'; } | $(CC) $(ALL_CFLAGS) -x c -c -o $@ -

$(B)/obj/libjrn/%.o: ALL_CFLAGS += -fPIC -fno-semantic-interposition

# Rewritten only when a driver or a file comes or goes.
$(B)/contents: FORCE
	@mkdir -p $(@D)
	@echo $(ALL_SOURCES) | cmp -s - $@ || echo $(ALL_SOURCES) >$@

$(call objects,cmd/db/db.c cmd/db/script_list.c): $(B)/contents

$(B)/libjrn.a: $(call objects,$(LIBJRN_SOURCES)) $(B)/contents
$(B)/libcmd.a: $(call objects,$(SHARED_SOURCES)) $(SQL_SOURCES:%=$(B)/obj/%.o)
$(B)/libunit.a: $(call objects,$(UNIT_HELPERS))
$(B)/lib/libjrn.a: $(B)/obj/libjrn.o
%.a:
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $(filter %.o,$^)

# As installed, the library is one object whose own names are hidden.
$(B)/obj/libjrn.o: $(B)/libjrn.a
	$(LD) -r -o $@ --whole-archive $<
	$(OBJCOPY) --wildcard --keep-global-symbol='jrn_*' $@

$(B)/lib/libjrn.so.$(VERSION): $(B)/obj/libjrn.o
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-soname,$(SONAME) $(LDFLAGS) -o $@ $< -lz

$(B)/bin/%: $(B)/obj/cmd/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(B)/unit/%: $(B)/obj/tests/unit/%.o $(B)/libunit.a $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(WRAP) -o $@ $^ -lcmocka $(LIBS)

# These run on the simulated disk of tests/unit/disk.c.
WRAPPED = malloc calloc realloc $(addprefix jrn_io_,open open_unique read_at \
	write_at write truncate sync sync_folder rename unlink mkdir)
$(B)/unit/test_journal_%: WRAP = -u disk $(WRAPPED:%=-Wl,--wrap=%)
$(B)/unit/test_binlog: WRAP = -Wl,--wrap=log_stream_next

# A fuzz target gets its main() from libFuzzer, or from replay.c.
FUZZ_PARTS = $(B)/obj/tests/fuzz/%.o $(B)/obj/tests/fuzz/fuzz.o \
	$(B)/libunit.a $(ARCHIVES)

$(B)/fuzz_%: $(FUZZ_PARTS)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $(WRAP) -o $@ $^ $(LIBS)

$(B)/unit/replay_%: $(B)/obj/tests/fuzz/replay.o $(FUZZ_PARTS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(WRAP) -o $@ $^ -lcmocka $(LIBS)

$(B)/fuzz_url $(B)/unit/replay_url: \
	WRAP = -Wl,--wrap=access,--wrap=PQconnectStartParams

clean:
	rm -rf $(B)

# Running

TESTS = $(wildcard tests/*.bats) $(UNIT_TESTS)
WITH_BUILD = BUILD='$(abspath $(B))' SANITIZED='$(if $(SANITIZE),yes)' \
	JOBS=$(JOBS)
# Only when it is linked statically does GCC's UBSan write to its log_path.
SANITIZERS = -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all -fno-omit-frame-pointer \
	-static-libasan -static-libubsan

demo: $(COMMANDS)
	@PATH='$(abspath $(B))/bin':"$$PATH" bash examples/demo.sh

test: all $(TESTS)
	@$(WITH_BUILD) bash tests/run $(TESTS)

test-sanitize:
	@$(MAKE) B=$(B)/sanitize CFLAGS='-O1 -g1' SANITIZE='$(SANITIZERS)' test

# Every unit test, and most commands and drivers, in a few minutes.
SHORT_TESTS = cases dump errors feed formats load model-columns model-where \
	modes mysql-log mysql-types prune seek verify

test-sanitize-short:
	@FIRST_ENGINE_ONLY=1 $(MAKE) test-sanitize \
		TESTS='$(SHORT_TESTS:%=tests/%.bats) $$(UNIT_TESTS)'

FUZZ_CC = clang
FUZZ_SECONDS = 600
FUZZ_SANITIZERS = -fsanitize=fuzzer-no-link $(filter -f%,$(SANITIZERS))

fuzz:
	@$(MAKE) $(parallel) B=$(B)/fuzz CC=$(FUZZ_CC) SANITIZE='$(FUZZ_SANITIZERS)' \
		CFLAGS='-O1 -gline-tables-only -DJRN_ARENA_BLOCK=0' \
		$(PARSERS:%=$(B)/fuzz/fuzz_%)
	@bash tests/fuzz/run $(B)/fuzz $(FUZZ_SECONDS) $(PARSERS)

KILLS = 1000

torture: all
	@$(WITH_BUILD) KILLS=$(KILLS) TEST_TIMEOUT=3600 FILE_TIMEOUT=14400 \
		bash tests/run $(filter tests/torture%,$(TESTS))

faults: all
	@$(WITH_BUILD) ALL_FAULTS=1 TEST_TIMEOUT=1800 FILE_TIMEOUT=7200 \
		bash tests/run $(wildcard tests/faults-*.bats)

cases: all
	@export EVERY_WAY=1 TEST_TIMEOUT=3600 FILE_TIMEOUT=7200; \
	$(WITH_BUILD) bash tests/run tests/cases.bats && \
	for mode in auto batch transactional; do \
		$(WITH_BUILD) MODE=$$mode bash tests/run \
			$$(grep -l '^load ways' tests/*.bats) || exit; \
	done

# What is SQL Server's own, every test that takes its targets from the shop, and
# then each recipe of recovery.
test-mssql: all
	@: $${JRN_TEST_MSSQL:?is to be the URL of a server: see jrn-mssql(7)}
	@export TEST_TIMEOUT=1800 FILE_TIMEOUT=7200; $(WITH_BUILD) TARGETS=mssql \
		bash tests/run $(wildcard tests/*mssql*.bats) tests/modes.bats \
		$$(grep -lE 'on_each_(target|pair)' tests/*.bats) && \
	$(WITH_BUILD) ONLY_TARGET=mssql bash tests/run tests/recovery.bats

bench: all
	@$(WITH_BUILD) tests/bench/run $(WORKLOADS)

limits: all
	@$(WITH_BUILD) tests/bench/limits $(WORKLOADS)

# Checking

C_FILES = $(shell find libjrn cmd tests examples -name '*.[ch]')
LINTED = $(wildcard $(C_FILES))
LINTED_SOURCES = $(filter $(ALL_SOURCES),$(LINTED))
SCRIPTS = $(shell find .ci cmd tests examples -type f \( -name '*.bash' -o \
	-name '*.bats' -o -name '*.sh' -o ! -name '*.*' \
	-exec grep -q '^.!.*sh$$' {} \; \) -print)
LINTS = lint-format lint-shell lint-man lint-warnings lint-cppcheck lint-tidy
parallel = $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))

lint:
	@$(MAKE) $(parallel) --keep-going --output-sync=target $(LINTS)

lint-format:
	@clang-format --dry-run --Werror $(LINTED)

lint-shell:
	@shellcheck $(SCRIPTS)

lint-man:
	@$(if $(MAN_PAGES),mandoc -Tlint -Wwarning $(MAN_PAGES),:)

LINT_BUILD = $(B)/lint

lint-warnings:
	@$(MAKE) -s B=$(LINT_BUILD) WERROR=-Werror \
		$(LINTED_SOURCES:%.c=$(LINT_BUILD)/obj/%.o)

lint-cppcheck:
	@cppcheck --quiet --error-exitcode=1 --std=c11 --library=posix \
		--enable=warning,style,performance,portability --inline-suppr \
		--suppress=variableScope --suppress=redundantContinue \
		$(OWN_CPPFLAGS) $(LINTED_SOURCES)

lint-tidy: $(addprefix lint-tidy/,\
	$(filter $(ALL_SOURCES) tests/%.c examples/%.c,$(LINTED)))

# How far the analyzer follows a function's paths.  Its own default is 225000.
ANALYZER_NODES = 40000

lint-tidy/%: FORCE
	@clang-tidy --quiet $* -- -std=c11 -fno-caret-diagnostics $(ALL_CPPFLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

format:
	@clang-format -i $(LINTED)

# Installing

man_path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))
INSTALLED = $(addprefix $(BINDIR)/,$(notdir $(COMMANDS))) \
	$(addprefix $(LIBDIR)/,$(notdir $(LIBRARIES)) $(SONAME) libjrn.so \
	pkgconfig/jrn.pc) $(INCLUDEDIR)/jrn.h \
	$(addprefix $(COMPLETIONDIR)/,jrn $(notdir $(COMMANDS))) \
	$(foreach page,$(MAN_PAGES),$(call man_path,$(page)))

install: all
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $(COMMANDS)
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(LIBRARIES)
	ln -sf libjrn.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libjrn.so'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' libjrn/jrn.h
	sed -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' libjrn/jrn.pc.in | install -D -m 644 \
		/dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/jrn.pc'
	$(foreach page,$(MAN_PAGES),install -D -m 644 $(page) \
		'$(DESTDIR)$(call man_path,$(page))' &&) :
	sed 's|@COMMANDS@|$(notdir $(COMMANDS))|' cmd/cli/completion.bash | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(COMPLETIONDIR)/jrn'
	$(foreach name,$(notdir $(COMMANDS)),\
		ln -sf jrn '$(DESTDIR)$(COMPLETIONDIR)/$(name)' &&) :

deb: all
	@rm -rf $(B)/deb
	@umask 022 && $(MAKE) -s install DESTDIR='$(abspath $(B))/deb/debian/jrn' \
		PREFIX=/usr LIBDIR=/usr/lib/$$($(CC) -print-multiarch)
	@bash .ci/pack-deb $(B)/deb $(VERSION) $(B)

uninstall:
	rm -f $(foreach file,$(INSTALLED),'$(DESTDIR)$(file)')

.PHONY: clean demo test test-sanitize test-sanitize-short test-mssql \
	cases faults fuzz torture bench limits lint $(LINTS) format install \
	deb uninstall FORCE
.SECONDARY: $(call objects,$(COMMAND_SOURCES) $(UNIT_SOURCES) \
	$(wildcard tests/fuzz/*.c))
.DELETE_ON_ERROR:
-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)

endif
