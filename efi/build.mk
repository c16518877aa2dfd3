# The runner on the bare machine, for UEFI and for a BIOS, and the native tests of its logic.

EFI_SOURCES := $(RUNNER_SOURCES) $(filter-out efi/x86/offsets.c,$(wildcard efi/*/*.c)) $(wildcard asm/*.asm)
EFI_OBJECTS := $(sort $(patsubst %,$(OBJ)/firmware/%.o,$(basename $(EFI_SOURCES)))) $(BUILTIN)
UEFI_ONLY   := $(filter $(OBJ)/firmware/efi/boot/uefi%,$(EFI_OBJECTS))
BIOS_ONLY   := $(filter $(OBJ)/firmware/efi/boot/bios% %/multiboot.o,$(EFI_OBJECTS))
GNU_EFI     = $(dir $(firstword $(wildcard $(addsuffix /crt0-efi-x86_64.o,/usr/lib /usr/lib/gnuefi /usr/lib64/gnuefi))))

EFI_SECTIONS := -j .text -j .rodata -j .data -j .dynamic -j .dynsym -j '.rela*' -j .reloc

EFI_LANGUAGE := -ffreestanding -isystem /usr/include/efi -DGNU_EFI_USE_MS_ABI -fshort-wchar
# No red zone and no SSE: interrupts use the stack, and kernels own the vector registers.
EFI_CFLAGS := $(EFI_LANGUAGE) -O2 -fpie -fvisibility=hidden -mno-red-zone \
	-mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables \
	-fno-tree-loop-distribute-patterns -fno-delete-null-pointer-checks

PRODUCTS += $(BUILT)/pmuvet.efi $(BUILT)/pmuvet.elf

$(OBJ)/firmware/%.o: %.c efi/build.mk | $(PACKAGES)
	$(COMPILE) $(EFI_CFLAGS)

$(OBJ)/firmware/asm/offsets.inc: efi/x86/offsets.c | $(PACKAGES)
	$(OFFSETS)

$(OBJ)/firmware/asm/%.o: asm/%.asm runner/lib/macros.inc $(OBJ)/firmware/asm/offsets.inc
	$(ASSEMBLE)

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

# What needs no hardware. The linker drops the few functions in it that would need a machine.
EFI_NATIVE := $(wildcard $(addsuffix /*.c,runner/lib runner/cpu runner/plan runner/window efi/pmu)) \
	runner/measure/chase.c runner/measure/spacing.c efi/boot/bios_power.c \
	$(patsubst %,efi/x86/%.c,acpi amd_microcode apic clock_source microcode pci_uarts smbios)
EFI_TESTS  := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/firmware/*.c))

TEST_PROGRAMS += $(EFI_TESTS) $(BUILD)/tests/fuzz/plan

$(OBJ)/native/firmware.a: $(EFI_NATIVE:%.c=$(OBJ)/native/%.o)
	rm -f $@ && $(AR) qcs $@ $^

$(EFI_TESTS): $(BUILD)/%: $(OBJ)/native/%.o $(OBJ)/native/firmware.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -Wl,--gc-sections -o $@ $^

FUZZED := tests/fuzz/fuzz_plan.c efi/x86/microcode.c $(wildcard runner/lib/*.c runner/plan/*.c)

$(OBJ)/fuzz/%.o: private override CC = clang
$(OBJ)/fuzz/%.o: %.c efi/build.mk | $(DEV_PACKAGES)
	$(COMPILE) $(SANITIZE) -fsanitize=fuzzer-no-link

$(BUILD)/tests/fuzz/plan: $(FUZZED:%.c=$(OBJ)/fuzz/%.o)
	@mkdir -p $(@D)
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^

$(BUILD)/tidy/efi/%: TIDY_FLAGS = $(EFI_LANGUAGE)
$(BUILD)/tidy/tests/firmware/%: TIDY_FLAGS = $(NATIVE_FLAGS)
