/* The instructions that the simulator runs in QEMU's place, or has to know of: see enum special. */
#pragma once

/* QEMU's callback before such an instruction; `data` is its struct instruction. */
void emulate_instruction(unsigned unreliable_index, void *data);
