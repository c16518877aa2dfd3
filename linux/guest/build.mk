# What `--boot linux` and `--hypervisor` need: our own programs, which are shipped, and Debian's Linux and Xen,
# which are not. Those are unpacked here, not installed, so the machine's own boot is left alone.

INIT_SOURCES := $(wildcard linux/guest/*.c)
VMM_SOURCES  := $(wildcard linux/guest/vmm/*.c) linux/guest/require.c
VMLINUZ      := $(BUILD)/linux/vmlinuz
HYPERVISORS  := $(BUILD)/hypervisors/kvm $(BUILD)/hypervisors/xen

PRODUCTS += $(BUILT)/guest-init $(BUILT)/guest-vmm $(BUILT)/pvh.bin

all: $(VMLINUZ) $(HYPERVISORS)

$(BUILT)/guest-init: $(INIT_SOURCES:%.c=$(OBJ)/linux/%.o)
$(BUILT)/guest-vmm: $(VMM_SOURCES:%.c=$(OBJ)/linux/%.o)
$(BUILT)/guest-init $(BUILT)/guest-vmm:
	@mkdir -p $(@D)
	$(CC) -static -pthread -s -o $@ $^

$(BUILT)/pvh.bin: linux/guest/pvh.asm | $(PACKAGES)
	@mkdir -p $(@D)
	nasm -f bin -Werror -o $@ $<

$(VMLINUZ): | $(PACKAGES)
	rm -rf $@.package
	scripts/unpack-package $@.package linux-image-cloud-amd64
	cp "$$(find $@.package -type f -name 'vmlinuz*')" $@
	rm -r $@.package

# The newest that this Debian has, which may be newer than its default.
$(BUILD)/hypervisors/kvm: | $(PACKAGES)
	scripts/unpack-package $@ 'linux-image-[0-9][^-]*(-[0-9]+)?-cloud-amd64'

$(BUILD)/hypervisors/xen: | $(PACKAGES)
	scripts/unpack-package $@ 'xen-hypervisor-[0-9.]+-amd64'
