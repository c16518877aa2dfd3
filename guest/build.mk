# What `--boot linux` needs beside the runner: an init, which is shipped, and a Linux kernel, which is not.

GUEST_SOURCES := $(wildcard guest/*.c)
VMLINUZ       := $(BUILD)/linux/vmlinuz

PRODUCTS += $(BUILT)/guest-init
TIDY     += tidy-guest

all: $(VMLINUZ)

$(BUILT)/guest-init: $(GUEST_SOURCES) $(wildcard guest/*.h) | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) -O2 -static -s -o $@ $(GUEST_SOURCES)

# The package is unpacked here, not installed, so the machine's own boot is left alone.
$(VMLINUZ): | $(PACKAGES)
	@mkdir -p $(@D)
	scripts/unpack-kernel $@

.PHONY: tidy-guest
tidy-guest: | $(DEV_PACKAGES)
	clang-tidy --quiet $(GUEST_SOURCES) -- -std=gnu11
