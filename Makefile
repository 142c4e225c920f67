# jrn.  Targets: all deps demo test lint format install clean

B ?= build
CFLAGS ?= -O2 -g

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wvla $(WERROR)
ALL_CPPFLAGS = -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64 -Ilibjrn -Icmd \
	$(DRIVER_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) $(SANITIZE) $(CFLAGS)

# A driver whose client library is missing is left out.
have = $(shell pkg-config --exists $(2) && echo $(1))
DRIVERS ?= $(call have,postgres,libpq) $(call have,sqlite,sqlite3)
PACKAGES_postgres = libpq
PACKAGES_sqlite = sqlite3
DRIVER_PACKAGES = $(foreach d,$(DRIVERS),$(PACKAGES_$(d)))
DRIVER_CPPFLAGS := $(foreach d,$(DRIVERS),-DWITH_$(d)) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(DRIVER_PACKAGES)))
DRIVER_LIBS := $(shell pkg-config --libs $(DRIVER_PACKAGES))

objects = $(patsubst %.c,$(B)/obj/%.o,$(wildcard $(1)))
LIBJRN_OBJECTS = $(call objects,libjrn/*.c)
SHARED_OBJECTS = $(call objects,$(filter-out cmd/db/%/,$(wildcard cmd/*/*.c)) \
	$(DRIVERS:%=cmd/db/%/*.c))
COMMANDS = $(patsubst cmd/%.c,$(B)/bin/%,$(wildcard cmd/jrn-*.c))
UNIT_TESTS = $(patsubst tests/unit/%.c,$(B)/unit/%,$(wildcard tests/unit/test_*.c))
ARCHIVES = $(B)/libcmd.a $(B)/libjrn.a
# --as-needed keeps the database clients out of commands that open no database.
LIBS = -Wl,--as-needed $(DRIVER_LIBS) -lz -lm

all: $(COMMANDS)

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(B)/libjrn.a: $(LIBJRN_OBJECTS)
$(B)/libcmd.a: $(SHARED_OBJECTS)
$(ARCHIVES):
	@rm -f $@
	$(AR) qcs $@ $^

$(B)/bin/%: $(B)/obj/cmd/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(B)/unit/%: $(B)/obj/tests/unit/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)

clean:
	rm -rf $(B)

.PHONY: all clean
.SECONDARY:
-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
