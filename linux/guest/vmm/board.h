/* The guest's memory and ports. Its ACPI tables, serial port and clocks are those of the machine beneath. */
#pragma once

#include <linux/kvm.h>
#include <stdint.h>

struct entry {
    uint32_t address, start_info;
};

/* Gives the guest its memory, with a PVH kernel loaded. */
struct entry board_make(int guest, const char *kernel);

/* Carries out the access that `run` describes. */
void board_access_port(struct kvm_run *run);
