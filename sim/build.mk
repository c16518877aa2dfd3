SIM_MODEL   := $(wildcard sim/model/*/*.c)
SIM_QEMU    := $(wildcard sim/qemu/*.c)
SIM_HEADERS := $(wildcard sim/*/*.h sim/model/*/*.h sim/model/*/*.def)
SIM_CFLAGS  := -std=gnu11 -Isim $(WARNINGS)

PRODUCTS      += $(BUILT)/pmusim.so $(BUILT)/pmusim.json
TEST_PROGRAMS += $(BUILD)/sim/drive

# Products are moved into place, because a running QEMU may have the old one mapped.
$(BUILT)/pmusim.so: $(SIM_MODEL) $(SIM_QEMU) $(SIM_HEADERS) | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) -O2 -flto=auto -fPIC -fvisibility=hidden -shared -o $@.$$$$ $(filter %.c,$^) -lm && mv $@.$$$$ $@

$(BUILT)/pmusim.json: $(BUILD)/sim/describe
	@mkdir -p $(@D)
	$< > $@.$$$$ && mv $@.$$$$ $@

$(BUILD)/sim/describe: sim/describe.c $(SIM_MODEL) $(SIM_HEADERS) | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) -o $@ $(filter %.c,$^) -lm

$(BUILD)/sim/drive: tests/sim/drive.c $(SIM_MODEL) $(SIM_HEADERS) | $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) $(SANITIZE) -o $@ $(filter %.c,$^) -lm

$(BUILD)/tidy/sim/%: TIDY_FLAGS = -Isim
$(BUILD)/tidy/tests/sim/%: TIDY_FLAGS = -Isim
