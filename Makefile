BUILD := build
OBJ   := $(BUILD)/obj
# What the Python package ships: the two runners and the simulator.
BUILT := host/pmuvet/built
VENV  := .venv
SIM   ?= broadwell
PYTEST := $(VENV)/bin/pytest -n 2 --dist worksteal

C_DIALECT := -std=gnu11 -iquote .
WARNINGS  := -Wall -Wextra -Wshadow -Wstrict-prototypes -Werror
SANITIZE  := -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
PACKAGES  := $(BUILD)/packages.stamp
PYTHON    := $(VENV)/installed.stamp
# What only the tests and the linters need.
DEV_PACKAGES := $(BUILD)/packages-dev.stamp
DEV_PYTHON   := $(VENV)/dev.stamp

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all dev products dist results add-result hypervisors kvm run test check lint tidy docs format clean help

# Each part adds to PRODUCTS (shipped) and TEST_PROGRAMS (run by pytest), and sets its files' TIDY_FLAGS.
include $(wildcard $(addsuffix /build.mk,runner efi linux linux/guest sim tests))
# The headers that each file included when it was last compiled or checked.
-include $(shell find $(OBJ) $(BUILD)/tidy -name '*.d' 2>/dev/null)

all: $(PRODUCTS) $(PYTHON) ## Install what running needs, and build everything

dev: all $(DEV_PACKAGES) $(DEV_PYTHON) ## Also install what the tests and the linters need

products: $(PRODUCTS) ## Build only the runners and the simulator

dist: all $(DEV_PYTHON) ## Leave a wheel and a ready USB image in dist/
	$(VENV)/bin/python -m build --wheel --outdir dist
	$(VENV)/bin/pmuvet image -o dist/pmuvet.img

results: dev ## Remake results/simulated and the README's picture
	$(VENV)/bin/python scripts/make_results.py
	$(VENV)/bin/python scripts/fill_manual.py

add-result: all ## Add a bundle to results/hardware (BUNDLE=file NAME=name, and for a lab's MACHINE=name)
	@$(VENV)/bin/python scripts/add_result.py --machine="$$MACHINE" -- "$$BUNDLE" "$$NAME"
	$(VENV)/bin/python scripts/fill_manual.py

hypervisors: all ## Run under each of Debian's KVMs and Xens, and remake results/hypervisors and the manual's table
	$(VENV)/bin/python scripts/make_hypervisors.py $(VERSIONS)
	$(VENV)/bin/python scripts/fill_manual.py

kvm: all ## Print the verdicts on Debian's KVM, running on a simulated Zen 4
	$(VENV)/bin/pmuvet run --sim zen4 --hypervisor kvm --expect kvm -o out/kvm

run: $(PRODUCTS) $(PYTHON) ## Boot the stick on a simulated processor (SIM=name) and print the verdicts
	$(VENV)/bin/pmuvet run --sim $(SIM) -o out/$(SIM)

test: dev $(TEST_PROGRAMS) ## Run every test
	$(PYTEST)

check: lint $(TEST_PROGRAMS) ## Run lint, every test that boots nothing, and one boot
	$(PYTEST) -m '(not boots or smoke) and not slow'

C_FILES := $(shell find $(wildcard runner efi linux sim tests) -name '*.[ch]')

tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
	@:

$(BUILD)/tidy/%.ok: %.c .clang-tidy | $(DEV_PACKAGES)
	@mkdir -p $(@D)
	@$(CC) $(C_DIALECT) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	clang-tidy --quiet $< -- $(C_DIALECT) $(TIDY_FLAGS) -fno-caret-diagnostics
	@touch $@

lint: dev ## Run clang-tidy on what changed, and clang-format, ruff and mypy
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) tidy
	clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

docs: all ## Remake each check's standing from results/, and the manual's tables
	$(VENV)/bin/python scripts/fill_manual.py

format: $(DEV_PACKAGES) $(DEV_PYTHON) ## Reformat all code
	clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format .

clean: ## Remove what was built
	rm -rf $(BUILD) $(BUILT) dist

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 12

$(PACKAGES): packages.txt
	scripts/install-packages $<
	@mkdir -p $(@D) && touch $@

# One after the other, because apt takes a lock.
$(DEV_PACKAGES): packages-dev.txt | $(PACKAGES) $(VMLINUZ)
	scripts/install-packages $<
	@touch $@

$(PYTHON): pyproject.toml | $(PACKAGES)
	/usr/bin/python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable .
	@touch $@

$(DEV_PYTHON): $(PYTHON)
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	@touch $@
