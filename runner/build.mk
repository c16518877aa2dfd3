# What the bare machine and Linux share: the runner, the kernels that it carries, and how both are compiled.

RUNNER_SOURCES  := $(wildcard runner/*/*.c)
BUILTIN         := $(OBJ)/builtin.o
KERNELS         := $(patsubst kernels/%.asm,$(BUILT)/kernels/%.bin,$(sort $(wildcard kernels/*.asm)))
SPECIAL_KERNELS := $(patsubst kernels/%.asm,$(BUILT)/kernels/%.bin,$(wildcard kernels/special/*.asm))
BUILD_ID_INPUTS := $(sort $(wildcard runner/*.* runner/*/* efi/*.* efi/*/* asm/* kernels/*.* linux/*.*))
BUILD_ID        := $(shell cat $(BUILD_ID_INPUTS) | sha256sum | cut -c 1-12)

PRODUCTS += $(BUILT)/build-id $(KERNELS) $(SPECIAL_KERNELS) $(BUILT)/kernels/kernel.inc

# Each set of flags has its own folder in $(OBJ).
COMPILE  = mkdir -p $(@D) && $(CC) $(C_DIALECT) $(WARNINGS) $(NAME_BUILD) -MMD -MP -c -o $@ $<
ASSEMBLE = mkdir -p $(@D) && nasm -f elf64 -Werror -I $(@D)/ -o $@ $<

%/runner/run/run.o: private NAME_BUILD = -DBUILD_ID='"$(BUILD_ID)"'
$(OBJ)/firmware/runner/run/run.o $(OBJ)/linux/runner/run/run.o: $(BUILT)/build-id

$(BUILT)/build-id: $(BUILD_ID_INPUTS)
	@mkdir -p $(@D)
	echo $(BUILD_ID) >$@

$(BUILT)/kernels/%.bin: kernels/%.asm $(wildcard kernels/*.inc) | $(PACKAGES)
	@mkdir -p $(@D)
	nasm -f bin -Werror -I kernels/ -o $@ $<

$(BUILT)/kernels/kernel.inc: kernels/kernel.inc
	install -D -m 644 $< $@

$(OBJ)/kernels.inc: $(KERNELS)
	@mkdir -p $(@D)
	printf 'incbin "%s"\nalign 64\n' $^ >$@

$(BUILTIN): runner/run/builtin.asm runner/run/builtin.plan runner/lib/macros.inc $(OBJ)/kernels.inc
	$(ASSEMBLE)

# What a machine's nasm needs to know of C (runner/lib/offsets.h).
OFFSETS = mkdir -p $(@D) && $(CC) $(C_DIALECT) -MMD -MP -MT $@ -S -o $@.s $< && sed -n 's/^@define/%define/p' $@.s >$@

# For native tests, under the sanitizers. The drivers get their MSRs from the test.
NATIVE_FLAGS := -D_GNU_SOURCE -DMSRS_ARE_EXTERNAL

$(OBJ)/native/%.o: %.c runner/build.mk | $(PACKAGES)
	$(COMPILE) $(NATIVE_FLAGS) $(SANITIZE) -ffunction-sections

TEST_PROGRAMS += $(BUILD)/tests/kernels/step

$(BUILD)/tests/kernels/step: tests/kernels/step.c | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O1 -o $@ $<

$(BUILD)/tidy/runner/%: TIDY_FLAGS = -ffreestanding -DBUILD_ID='""'
