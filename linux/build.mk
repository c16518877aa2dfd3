# The runner as a static Linux program, on perf_event_open.

LINUX_SOURCES := $(RUNNER_SOURCES) $(filter-out linux/offsets.c,$(wildcard linux/*.c)) linux/call.asm
LINUX_FLAGS   := -D_GNU_SOURCE -pthread

PRODUCTS += $(BUILT)/pmuvet-linux

$(OBJ)/linux/%.o: %.c linux/build.mk | $(PACKAGES)
	$(COMPILE) $(LINUX_FLAGS) -O2

$(OBJ)/linux/linux/offsets.inc: linux/offsets.c | $(PACKAGES)
	$(OFFSETS)

$(OBJ)/linux/linux/call.o: linux/call.asm runner/lib/macros.inc $(OBJ)/linux/linux/offsets.inc
	$(ASSEMBLE)

$(OBJ)/linux/runner.a: $(sort $(patsubst %,$(OBJ)/linux/%.o,$(basename $(LINUX_SOURCES)))) $(BUILTIN)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILT)/pmuvet-linux: $(OBJ)/linux/runner.a
	@mkdir -p $(@D)
	$(CC) -static -s -pthread -Wl,--fatal-warnings -o $@.new $^
	mv $@.new $@

RUNNER_TESTS  := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/runner/*.c))
TEST_PROGRAMS += $(RUNNER_TESTS)

$(OBJ)/tsan/%.o: %.c linux/build.mk | $(PACKAGES)
	$(COMPILE) $(LINUX_FLAGS) -g -O1 -fsanitize=thread

$(BUILD)/tests/runner/refuse: $(OBJ)/linux/tests/runner/refuse.o
$(BUILD)/tests/runner/run_kernels: $(OBJ)/linux/tests/runner/run_kernels.o $(OBJ)/linux/runner.a
$(BUILD)/tests/runner/unit_linux: private SANITIZERS = $(SANITIZE)
$(BUILD)/tests/runner/unit_linux: $(OBJ)/native/tests/runner/unit_linux.o \
	$(patsubst %,$(OBJ)/native/linux/%.o,access kinds readings sysfs throttle) $(OBJ)/linux/runner.a
$(BUILD)/tests/runner/two_threads: private SANITIZERS = -fsanitize=thread
$(BUILD)/tests/runner/two_threads: $(BUILTIN) \
	$(patsubst %.c,$(OBJ)/tsan/%.o,tests/runner/two_threads.c linux/threads.c linux/console.c $(RUNNER_SOURCES))

$(RUNNER_TESTS):
	@mkdir -p $(@D)
	$(CC) -pthread $(SANITIZERS) -o $@ $^

$(BUILD)/tidy/linux/%: TIDY_FLAGS = $(LINUX_FLAGS)
$(BUILD)/tidy/tests/runner/%: TIDY_FLAGS = $(LINUX_FLAGS)
