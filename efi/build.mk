# The firmware, the kernels that it carries, and the native tests of its logic.

EFI_SOURCES := $(filter-out efi/x86/offsets.c,$(sort $(wildcard efi/*/*.c)))
EFI_HEADERS := $(wildcard efi/*/*.h)
ASM_SOURCES := $(sort $(wildcard asm/*.asm))
KERNELS     := $(patsubst kernels/%.asm,$(BUILT)/kernels/%.bin,$(sort $(wildcard kernels/*.asm)))
SPECIAL_KERNELS := $(patsubst kernels/%.asm,$(BUILT)/kernels/%.bin,$(wildcard kernels/special/*.asm))
EFI_INPUTS  := $(sort $(wildcard efi/*/* efi/build.mk asm/* kernels/*.* linux/*))
EFI_OBJECTS := $(EFI_SOURCES:%.c=$(BUILD)/%.o) $(ASM_SOURCES:%.asm=$(BUILD)/%.o)
UEFI_ONLY   := $(filter $(BUILD)/efi/boot/uefi%,$(EFI_OBJECTS))
BIOS_ONLY   := $(filter $(BUILD)/efi/boot/bios% %/multiboot.o,$(EFI_OBJECTS))
GNU_EFI     = $(dir $(firstword $(wildcard $(addsuffix /crt0-efi-x86_64.o,/usr/lib /usr/lib/gnuefi /usr/lib64/gnuefi))))
BUILD_ID    := $(shell cat $(EFI_INPUTS) | sha256sum | cut -c 1-12)

EFI_SECTIONS := -j .text -j .rodata -j .data -j .dynamic -j .dynsym -j '.rela*' -j .reloc

# The runner less its machine (efi/run/machine.h).
PORTABLE := $(filter-out efi/lib/memory.c,$(wildcard efi/lib/*.c efi/plan/*.c efi/run/*.c efi/measure/*.c)) \
	efi/pmu/counter.c efi/x86/identity.c efi/x86/tsc.c

EFI_LANGUAGE := -std=gnu11 -Iefi -isystem /usr/include/efi -DGNU_EFI_USE_MS_ABI -fshort-wchar
# No red zone and no SSE: interrupts use the stack, and kernels own the vector registers.
EFI_CFLAGS := $(EFI_LANGUAGE) $(WARNINGS) -O2 -ffreestanding -fpie -fvisibility=hidden -mno-red-zone \
	-mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables \
	-fno-tree-loop-distribute-patterns -fno-delete-null-pointer-checks

PRODUCTS += $(BUILT)/pmuvet.efi $(BUILT)/pmuvet.elf $(BUILT)/build-id $(KERNELS) $(SPECIAL_KERNELS) $(BUILT)/kernels/kernel.inc

$(BUILT)/kernels/%.bin: kernels/%.asm $(wildcard kernels/*.inc) | $(PACKAGES)
	@mkdir -p $(@D)
	nasm -f bin -Werror -I kernels/ -o $@ $<

$(BUILT)/kernels/kernel.inc: kernels/kernel.inc
	install -D -m 644 $< $@

$(BUILD)/efi/%.o: efi/%.c $(EFI_HEADERS) efi/build.mk | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(EFI_CFLAGS) -c -o $@ $<

$(BUILD)/efi/run/run.o: EFI_CFLAGS += -DBUILD_ID='"$(BUILD_ID)"'
$(BUILD)/efi/run/run.o: $(EFI_INPUTS)

$(BUILD)/asm/offsets.inc: efi/x86/offsets.c $(EFI_HEADERS) | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(EFI_CFLAGS) -S -o $@.s $<
	sed -n 's/^@define/%define/p' $@.s >$@

$(BUILD)/asm/kernels.inc: $(KERNELS)
	@mkdir -p $(@D)
	printf 'incbin "%s"\nalign 64\n' $^ >$@

$(BUILD)/asm/embedded.o: $(BUILD)/asm/kernels.inc efi/run/builtin.plan

$(BUILD)/asm/%.o: asm/%.asm asm/common.inc $(BUILD)/asm/offsets.inc
	nasm -f elf64 -Werror -I asm/ -I $(BUILD)/asm/ -o $@ $<

$(BUILT)/build-id: $(EFI_INPUTS)
	@mkdir -p $(@D)
	echo $(BUILD_ID) >$@

$(BUILT)/pmuvet.elf: efi/boot/bios.ld $(filter-out $(UEFI_ONLY),$(EFI_OBJECTS))
	@mkdir -p $(@D)
	$(LD) --fatal-warnings -static --strip-all -z noexecstack -z max-page-size=4096 -T $^ -o $@.new
	mv $@.new $@

# GNU-EFI's start-up code calls efi_main in older versions, and its library's _entry in newer ones.
$(BUILD)/pmuvet.so: $(filter-out $(BIOS_ONLY),$(EFI_OBJECTS))
	$(LD) --fatal-warnings --no-undefined --no-warn-rwx-segments -shared -Bsymbolic -z noexecstack -z nocombreloc \
		--defsym=_entry=efi_main \
		-T $(GNU_EFI)elf_x86_64_efi.lds $(GNU_EFI)crt0-efi-x86_64.o $^ -L$(GNU_EFI) -lgnuefi -o $@

# objcopy has no option for NX_COMPAT, which is bit 8 of DllCharacteristics, 94 bytes into the PE header.
$(BUILT)/pmuvet.efi: $(BUILD)/pmuvet.so
	@mkdir -p $(@D)
	SOURCE_DATE_EPOCH=0 objcopy $(EFI_SECTIONS) --strip-all --target efi-app-x86_64 $< $@.new
	printf '\001' | dd of=$@.new bs=1 seek=$$(($$(od -An -t u4 -j 60 -N 4 $@.new) + 95)) conv=notrunc status=none
	mv $@.new $@

# What needs no hardware; the drivers get their MSRs from the test.
EFI_NATIVE := $(sort $(PORTABLE) $(wildcard efi/pmu/*.c) efi/x86/acpi.c efi/x86/apic.c efi/x86/microcode.c \
	efi/x86/pci_uarts.c efi/x86/smbios.c efi/boot/bios_power.c)
EFI_NATIVE_OBJECTS := $(EFI_NATIVE:%.c=$(BUILD)/native/%.o)
EFI_NATIVE_FLAGS   := $(EFI_LANGUAGE) -DMSRS_ARE_EXTERNAL -DBUILD_ID='""'
# The parser leads to the measures, and they need a machine: Linux's is the one that links here.
NATIVE_LIBRARIES   := $(BUILD)/native/firmware.a $(BUILD)/runner/linux.a
LINK_NATIVE        := -Wl,--start-group $(NATIVE_LIBRARIES) -Wl,--end-group
EFI_TESTS          := $(wildcard tests/firmware/*.c)

TEST_PROGRAMS += $(EFI_TESTS:%.c=$(BUILD)/%) $(BUILD)/tests/kernels/step

$(BUILD)/tests/kernels/step: tests/kernels/step.c | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O1 -o $@ $<

$(BUILD)/native/%.o: %.c $(EFI_HEADERS) | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(EFI_NATIVE_FLAGS) $(WARNINGS) $(SANITIZE) -c -o $@ $<

$(BUILD)/native/firmware.a: $(EFI_NATIVE_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tests/firmware/%: tests/firmware/%.c $(wildcard tests/firmware/*.h) $(NATIVE_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(EFI_NATIVE_FLAGS) $(WARNINGS) $(SANITIZE) -o $@ $< $(LINK_NATIVE)

TEST_PROGRAMS += $(BUILD)/tests/fuzz/plan

$(BUILD)/tests/fuzz/plan: tests/fuzz/plan.c $(wildcard efi/plan/* efi/lib/*) efi/x86/microcode.c $(NATIVE_LIBRARIES) \
		| $(DEV_PACKAGES)
	@mkdir -p $(@D)
	clang $(EFI_NATIVE_FLAGS) $(SANITIZE) -fsanitize=fuzzer -o $@ $(filter-out %.h %.a %/memory.c,$^) $(LINK_NATIVE)

# One file a run: clang-tidy 14 loses track of va_start in every file but the first.
TIDY += tidy-efi
.PHONY: tidy-efi
tidy-efi: | $(DEV_PACKAGES)
	@for file in $(wildcard efi/*/*.c); do \
		clang-tidy --quiet $$file -- $(EFI_LANGUAGE) -ffreestanding -DBUILD_ID='""' || exit; done
	@for file in $(EFI_TESTS) tests/kernels/step.c tests/fuzz/plan.c; do clang-tidy --quiet $$file -- $(EFI_NATIVE_FLAGS) || exit; done
