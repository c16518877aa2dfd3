# The runner as a static Linux program: the firmware's portable part, on perf_event_open.

LINUX_SOURCES  := $(filter-out linux/offsets.c,$(sort $(wildcard linux/*.c)))
LINUX_HEADERS  := $(wildcard linux/*.h efi/*/*.h)
LINUX_LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Iefi -iquote linux -pthread
LINUX_ASM      := $(BUILD)/runner/call.o $(BUILD)/asm/embedded.o

PRODUCTS += $(BUILT)/pmuvet-linux

$(BUILD)/runner/%.o: %.c $(LINUX_HEADERS) linux/build.mk | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(LINUX_LANGUAGE) $(WARNINGS) -O2 $(NAME_BUILD) -c -o $@ $<

$(BUILD)/runner/efi/run/run.o: NAME_BUILD = -DBUILD_ID='"$(BUILD_ID)"'
$(BUILD)/runner/efi/run/run.o: $(EFI_INPUTS)

$(BUILD)/runner/offsets.inc: linux/offsets.c $(LINUX_HEADERS) | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(LINUX_LANGUAGE) -S -o $@.s $<
	sed -n 's/^@define/%define/p' $@.s >$@

$(BUILD)/runner/call.o: linux/call.asm asm/common.inc $(BUILD)/runner/offsets.inc
	nasm -f elf64 -Werror -I asm/ -I $(BUILD)/runner/ -o $@ $<

$(BUILD)/runner/linux.a: $(patsubst %.c,$(BUILD)/runner/%.o,$(PORTABLE) $(LINUX_SOURCES)) $(LINUX_ASM)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILT)/pmuvet-linux: $(BUILD)/runner/linux.a
	@mkdir -p $(@D)
	$(CC) -static -s -pthread -Wl,--fatal-warnings -o $@.new $^
	mv $@.new $@

RUNNER_TESTS  := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/runner/*.c))
TEST_PROGRAMS += $(RUNNER_TESTS)
RUNNER_CHECKS  = $(SANITIZE)

$(BUILD)/tests/runner/unit_linux: linux/readings.c linux/kinds.c linux/sysfs.c linux/access.c linux/throttle.c $(BUILD)/runner/linux.a
$(BUILD)/tests/runner/run_kernels: $(BUILD)/runner/linux.a
$(BUILD)/tests/runner/run_kernels: RUNNER_CHECKS = -O1
$(BUILD)/tests/runner/two_threads: $(PORTABLE) linux/threads.c linux/console.c $(BUILD)/asm/embedded.o
$(BUILD)/tests/runner/two_threads: RUNNER_CHECKS = -g -O1 -fsanitize=thread

$(RUNNER_TESTS): $(BUILD)/%: %.c $(LINUX_HEADERS) | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(LINUX_LANGUAGE) $(WARNINGS) $(RUNNER_CHECKS) -DBUILD_ID='"test"' -o $@ $(filter-out %.h,$^)

TIDY += tidy-runner
.PHONY: tidy-runner
tidy-runner: | $(DEV_PACKAGES)
	@for file in $(wildcard linux/*.c tests/runner/*.c); do clang-tidy --quiet $$file -- $(LINUX_LANGUAGE) || exit; done
