#include "cpuid.h"

#include "machine.h"
#include "microcode.h"
#include <string.h>

enum { LEAF_PMU = 0xa, LEAF_HYPERVISOR = 0x40000000, LAST_HYPERVISOR_LEAF = 0x400000ff };
enum { ARCHITECTURAL_EVENTS = 7 };

#define ECX_DTES64     BIT(2)
#define ECX_PDCM       BIT(15)
#define ECX_X2APIC     BIT(21)
#define ECX_HYPERVISOR BIT(31)
#define EDX_DS         BIT(21)

void cpuid_patch(struct cpu *cpu, uint32_t leaf, struct cpuid *answer)
{
    const struct core_type *type = cpu->type;

    if (leaf == LEAF_FEATURES) {
        answer->ecx |= ECX_DTES64 | ECX_HYPERVISOR | (type->version ? ECX_PDCM : 0);
        answer->ecx |= cpu->machine->config.injected[FAULT_X2APIC] ? ECX_X2APIC : 0;
        answer->edx |= EDX_DS;
        /* This leaf is what loads the revision into BIOS_SIGN_ID (SDM 9.11). */
        microcode_show_revision(cpu);
    } else if (leaf == LEAF_PMU && type->version) {
        *answer = (struct cpuid){
            .eax = type->version | cpu->intel.general << 8 | type->width << 16 | ARCHITECTURAL_EVENTS << 24,
            .edx = type->fixed | type->width << 5,
        };
    } else if (leaf == LEAF_HYPERVISOR) {
        static const char signature[12] = "pmuvet-sim";
        uint32_t words[3];
        memcpy(words, signature, sizeof words);
        *answer = (struct cpuid){LEAF_HYPERVISOR, words[0], words[1], words[2]};
    } else if (leaf > LEAF_HYPERVISOR && leaf <= LAST_HYPERVISOR_LEAF) {
        *answer = (struct cpuid){0};
    }
}
