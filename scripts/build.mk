# Each job installs what it lacks, then builds in a second make, which sees the new packages.

.PHONY: run test fuzz bench lint install uninstall deb
BUILD_QUICKLY = $(MAKE) -s --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

run:
	@scripts/setup.sh run
	@echo "Building in $(BUILD)/" >&2
	+@$(BUILD_QUICKLY) all
	@$(BUILD)/heapmark run $(ARGS)

# ONLY=word picks the tests or benchmarks that have that word in their path.
chosen = $(foreach program,$(1),$(if $(findstring $(ONLY),$(program))$(if $(ONLY),,all),$(program)))

test:
	@scripts/setup.sh test
	+@$(BUILD_QUICKLY) test-products
	@scripts/test.sh $(call chosen,$(TEST_PROGRAMS))

# The fuzzer finds the plug-ins of the plain build, in the folder above its own.
SECONDS := 600
SANITIZED_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined

fuzz:
	@scripts/setup.sh fuzz
	+@$(BUILD_QUICKLY) all
	+@$(BUILD_QUICKLY) BUILD=$(BUILD)/fuzz CC=clang WERROR= \
		CFLAGS='$(SANITIZED_FLAGS),fuzzer-no-link' $(BUILD)/fuzz/tests/fuzz/fuzzer
	@scripts/fuzz.sh $(BUILD)/fuzz $(SECONDS) $(ONLY)

bench:
	@scripts/setup.sh bench
	+@$(BUILD_QUICKLY) bench-products
	@status=0; for program in $(call chosen,$(BENCH_PROGRAMS)); do $$program || status=1; done; \
	exit $$status

lint:
	@scripts/setup.sh lint
	@scripts/lint.sh $(ONLY)

# The driver finds the rest beside its own real path, so bin/ gets a link and the tree can be moved.
PREFIX ?= /usr/local
INSTALLED = $(DESTDIR)$(PREFIX)

install: all
	@scripts/install.sh "$(INSTALLED)" "$(PREFIX)" $(BUILD) $(filter $(BUILD)/%,$(PRODUCTS))

uninstall:
	cd "$(INSTALLED)" && rm -rf lib/heapmark include/heapmark share/doc/heapmark bin/heapmark \
		lib/pkgconfig/heapmark.pc share/man/man1/heapmark.1 share/bash-completion/completions/heapmark

deb:
	@scripts/setup.sh build
	@rm -rf $(BUILD)/deb
	+@$(BUILD_QUICKLY) install DESTDIR=$(BUILD)/deb/debian/heapmark PREFIX=/usr
	@scripts/deb.sh $(BUILD)/deb $(VERSION)
