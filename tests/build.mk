# A Linux guest for the simulator: Debian's kernel, and an initramfs that holds one program.

LINUX := $(VMLINUZ) $(BUILD)/linux/initramfs

# Debian's default kernel is older than the recent processors.
RECENT_VMLINUZ := $(VMLINUZ)-6.12

TEST_PROGRAMS += $(LINUX)

$(BUILD)/linux/initramfs: tests/linux/init.c | $(DEV_PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O2 -static -s -o $(@D)/init $<
	cd $(@D) && echo init | cpio --quiet -o -H newc >$(@F)

$(RECENT_VMLINUZ): | $(VMLINUZ) $(BUILD)/hypervisors/kvm
	cp "$$(find $(BUILD)/hypervisors/kvm -type f -name 'vmlinuz*')" $@

# Its group files are tables of metrics.
TEST_PROGRAMS += $(BUILD)/likwid

$(BUILD)/likwid: | $(DEV_PACKAGES)
	scripts/unpack-package $@ likwid

.PHONY: linux bench matrix soak programs
linux: dev $(LINUX) $(RECENT_VMLINUZ) ## Boot Linux on one simulated processor for each driver, and with the runner
	$(PYTEST) tests/linux -m 'slow or not slow'

bench: dev $(LINUX) ## Measure each figure of docs/speed.md beside its baseline
	PYTHONPATH=tests $(VENV)/bin/python -m bench

matrix: dev $(LINUX) $(BUILD)/hypervisors/kvm ## Run each command on each mended processor under each runner (MATRIX=options)
	PYTHONPATH=tests $(VENV)/bin/python -m matrix $(MATRIX)

soak: dev $(LINUX) $(BUILD)/hypervisors/kvm ## Run 800 drawn machines, and count false verdicts and missed faults (SOAK=options)
	PYTHONPATH=tests $(VENV)/bin/python -m soak $(SOAK)

programs: dev ## Run generated programs on each mended processor, and against each fault (PROGRAMS=options)
	PYTHONPATH=tests $(VENV)/bin/python -m campaign $(PROGRAMS)

# Firmware unlike OVMF (tests/boards).
LAUNCHER_FLAGS := -std=gnu11 -isystem /usr/include/efi -DGNU_EFI_USE_MS_ABI -fshort-wchar -ffreestanding
TEST_PROGRAMS  += $(patsubst %,$(BUILD)/tests/boards/%.efi,NO_LOW_MEMORY PRINTS TAKES_PROCESSORS)

$(BUILD)/tests/boards/%.efi: tests/boards/launcher.c | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(LAUNCHER_FLAGS) $(WARNINGS) -DQUIRK=$* -O1 -fpic -mno-red-zone -fno-stack-protector -c -o $@.o $<
	$(LD) -shared -Bsymbolic --no-warn-rwx-segments -z noexecstack -z nocombreloc -o $@.so \
		-T $(GNU_EFI)elf_x86_64_efi.lds $(GNU_EFI)crt0-efi-x86_64.o $@.o -L$(GNU_EFI) -lefi -lgnuefi
	objcopy $(EFI_SECTIONS) --target efi-app-x86_64 $@.so $@

NEWER_QEMU := $(BUILD)/qemu-10/qemu

$(NEWER_QEMU): | $(DEV_PACKAGES)
	scripts/unpack-qemu $(@D)

$(BUILD)/tidy/tests/boards/%: TIDY_FLAGS = $(LAUNCHER_FLAGS) -DQUIRK=PRINTS

.PHONY: bochs u-boot qemu-10
bochs: dev ## Boot the stick on Bochs, an emulator with a BIOS of its own
	$(VENV)/bin/pytest tests/boards/test_independent.py -k bochs

u-boot: dev ## Boot the stick on U-Boot, a UEFI that shares no code with OVMF
	$(VENV)/bin/pytest tests/boards/test_independent.py -k u_boot

qemu-10: dev $(TEST_PROGRAMS) $(NEWER_QEMU) ## Run the tests that boot on the QEMU of Debian 12's backports
	PMUVET_QEMU=$(abspath $(NEWER_QEMU)) $(PYTEST) -m 'boots and not slow'

.PHONY: labgrid-up labgrid-down slurm-up slurm-down
FLEETS = PYTHONPATH=tests $(VENV)/bin/python -m fleets $(subst -, ,$@) $(BUILD)/$(firstword $(subst -, ,$@))

labgrid-up: dev ## Start a labgrid coordinator and exporter on loopback, with simulated machines
	@$(FLEETS)

labgrid-down: dev ## Stop them
	@$(FLEETS)

slurm-up: dev ## Start slurmctld and five nodes on loopback
	@$(FLEETS)

slurm-down: dev ## Stop them
	@$(FLEETS)
