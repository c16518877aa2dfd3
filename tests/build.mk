# A Linux guest for the simulator: Debian's kernel, and an initramfs that holds one program.

LINUX := $(VMLINUZ) $(BUILD)/linux/initramfs

# Debian's default kernel is older than the recent processors.
RECENT_VMLINUZ := $(VMLINUZ)-6.12

TEST_PROGRAMS += $(LINUX)
TIDY          += tidy-perf-guest

$(BUILD)/linux/initramfs: tests/linux/init.c | $(DEV_PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O2 -static -s -o $(@D)/init $<
	cd $(@D) && echo init | cpio --quiet -o -H newc >$(@F)

$(RECENT_VMLINUZ): | $(PACKAGES)
	@mkdir -p $(@D)
	scripts/unpack-kernel $@ linux-image-6.12-cloud-amd64

.PHONY: tidy-perf-guest linux bench soak
tidy-perf-guest: | $(DEV_PACKAGES)
	clang-tidy --quiet tests/linux/init.c -- -std=gnu11

linux: dev $(LINUX) $(RECENT_VMLINUZ) ## Boot Linux on one simulated processor for each driver, and with the runner
	$(VENV)/bin/pytest -n 2 tests/linux -m 'slow or not slow'

bench: dev $(LINUX) ## Measure each figure of docs/speed.md beside its baseline
	PYTHONPATH=tests $(VENV)/bin/python -m bench

soak: dev $(LINUX) ## Run 400 drawn machines, and count false verdicts and missed faults (SOAK=options)
	PYTHONPATH=tests $(VENV)/bin/python -m soak $(SOAK)
