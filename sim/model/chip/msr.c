#include "model/chip/msr.h"

#include "model/board/disturbance.h"
#include "model/board/firmware.h"
#include "model/chip/microcode.h"
#include "model/chip/x2apic.h"
#include "model/core/counter_faults.h"
#include "model/core/masks.h"
#include "model/core/quirks.h"
#include "model/core/window.h"
#include "model/counters/amd.h"
#include "model/counters/intel.h"
#include "model/counters/irperf.h"
#include "model/counters/netburst.h"
#include "model/counters/pebs_enable.h"
#include "model/records/arch_pebs.h"
#include "model/records/ibs.h"
#include "model/records/lbr.h"
#include "model/records/pebs_record.h"

enum {
    PLATFORM_ID = 0x17,
    SMI_COUNT = 0x34,
    BIOS_UPDT_TRIG = 0x79,
    BIOS_SIGN_ID = 0x8b,
    TSX_FORCE_ABORT = 0x10f,
    MISC_ENABLE = 0x1a0,
    DEBUGCTL = 0x1d9,
    PEBS_ENABLE = 0x3f1,
    PEBS_DATA_CFG = 0x3f2,
    DS_AREA = 0x600,
};

#define PATCH_LOADER 0xc0010020U
#define LS_CFG       0xc0011020U

#define MISC_PMU_AVAILABLE    BIT(7)
#define MISC_BTS_UNAVAILABLE  BIT(11)
#define MISC_PEBS_UNAVAILABLE BIT(12)
#define MISC_READ_ONLY        (MISC_PMU_AVAILABLE | MISC_BTS_UNAVAILABLE | MISC_PEBS_UNAVAILABLE)

#define RTM_FORCE_ABORT BIT(0)

#define PLATFORM_ID_SHIFT 50

#define ADDRESS_SIGN BITS(63, 47)

static const struct pmu_ops *const families[] = {&intel_ops, &netburst_ops, &amd_ops};

enum msr_owner msr_owner(const struct cpu *cpu, uint32_t msr)
{
    bool intels = msr == MISC_ENABLE || msr == PLATFORM_ID || msr == BIOS_UPDT_TRIG;
    bool amds = msr == LS_CFG || msr == PATCH_LOADER || irperf_claims(cpu, msr);

    if (msr == DEBUGCTL || msr == TSX_FORCE_ABORT || lbr_claims(msr) || ibs_claims(msr) ||
        masks_is_filter(msr))
        return MSR_OF_PMU;
    if (msr == SMI_COUNT || msr == BIOS_SIGN_ID || (cpu_is_amd(cpu) ? amds : intels) ||
        x2apic_claims(cpu, msr))
        return MSR_OF_PLATFORM;
    for (size_t i = 0; i < LENGTH(families); i++)
        if (families[i]->claims(msr))
            return MSR_OF_PMU;
    bool of_pebs = msr == PEBS_ENABLE || msr == PEBS_DATA_CFG || msr == PEBS_BASE || msr == PEBS_INDEX;
    return of_pebs || msr == DS_AREA ? MSR_OF_PMU : MSR_OF_QEMU;
}

void msr_reset(struct cpu *cpu)
{
    cpu->misc_enable = MISC_FAST_STRINGS | MISC_PMU_AVAILABLE | MISC_BTS_UNAVAILABLE;
    if (!cpu->type->pebs_counters)
        cpu->misc_enable |= MISC_PEBS_UNAVAILABLE;
    cpu->revision = cpu->machine->config.profile->microcode;
    microcode_show_revision(cpu);
    lbr_reset(cpu);
    cpu->type->pmu->reset(cpu);
}

/* Architectural PEBS does without it and PEBS_DATA_CFG, as in Intel's patches for KVM's pmu_intel.c. */
static bool has_pebs_enable(const struct cpu *cpu)
{
    return !cpu_is_amd(cpu) && !pebs_is_architectural(cpu->type);
}

static bool read_soundly(const struct cpu *cpu, uint32_t msr, uint64_t *value)
{
    const uint64_t *inert = masks_inert(cpu, msr);

    if (inert) {
        *value = *inert;
        return true;
    }
    if (lbr_claims(msr))
        return lbr_read(cpu, msr, value);
    if (ibs_claims(msr))
        return ibs_read(cpu, msr, value);
    if (irperf_claims(cpu, msr)) {
        *value = irperf_read(cpu, msr);
        return true;
    }
    if (x2apic_claims(cpu, msr))
        return x2apic_read(cpu, msr, value);
    switch (msr) {
    case PLATFORM_ID:
        *value = (uint64_t)MICROCODE_PLATFORM_ID << PLATFORM_ID_SHIFT;
        return true;
    case BIOS_UPDT_TRIG:
    case PATCH_LOADER:
        return false;
    case SMI_COUNT:
        *value = cpu->machine->smi_count;
        return cpu->type->has_smi_count;
    case BIOS_SIGN_ID:
        *value = cpu->sign_id;
        return true;
    case MISC_ENABLE:
        *value = cpu->misc_enable;
        return true;
    case TSX_FORCE_ABORT:
        *value = cpu->force_abort;
        return cpu->type->has_force_abort;
    case DEBUGCTL:
        *value = cpu->debugctl;
        return true;
    case PEBS_ENABLE:
        *value = cpu->pebs_enable;
        return has_pebs_enable(cpu);
    case PEBS_BASE:
    case PEBS_INDEX:
        *value = msr == PEBS_BASE ? cpu->pebs_base : cpu->pebs_index;
        return pebs_is_architectural(cpu->type);
    case PEBS_DATA_CFG:
        *value = cpu->pebs_data_cfg;
        return has_pebs_enable(cpu) && pebs_has_baseline(cpu);
    case DS_AREA:
        *value = cpu->ds_area;
        return !cpu_is_amd(cpu);
    case LS_CFG:
        *value = cpu->ls_cfg;
        return true;
    default:
        return cpu->type->pmu->read(cpu, msr, value);
    }
}

bool msr_read(const struct cpu *cpu, uint32_t msr, uint64_t *value)
{
    if (!read_soundly(cpu, msr, value))
        return false;
    *value = quirks_read(cpu, msr, *value);
    return true;
}

bool msr_rdpmc(const struct cpu *cpu, uint32_t index, uint64_t *value)
{
    *value = 0;
    bool exists = cpu->type->pmu->rdpmc(cpu, index, value);
    if (cpu->config->injected[FAULT_SHORT_RDPMC])
        *value &= UINT32_MAX;
    return exists || cpu->config->injected[FAULT_LAX_REGISTERS];
}

static uint64_t debugctl_bits(const struct core_type *type)
{
    return (type->version || type->lbr ? DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBR | DEBUGCTL_FREEZE_ON_PMI : 0) |
           (type->has_smm_freeze ? DEBUGCTL_FREEZE_IN_SMM : 0);
}

bool msr_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    if (value & quirks_refused(cpu, msr))
        return false;
    value = masks_kept(cpu, msr, value) & ~quirks_tolerated(cpu, msr);
    if (!masks_allow(cpu, msr, value, UINT64_MAX))
        return false;
    if (masks_inert(cpu, msr) || irperf_claims(cpu, msr))
        return true;
    if (lbr_claims(msr))
        return lbr_accepts(cpu, msr, value);
    if (ibs_claims(msr))
        return ibs_accepts(cpu, msr);
    if (x2apic_claims(cpu, msr))
        return x2apic_accepts(cpu, msr, value);
    switch (msr) {
    case PLATFORM_ID:
    case SMI_COUNT:
        return false;
    case BIOS_UPDT_TRIG:
        return value % MICROCODE_ALIGNMENT == 0;
    case BIOS_SIGN_ID:
    case MISC_ENABLE:
    case PATCH_LOADER:
    case LS_CFG:
        return true;
    case TSX_FORCE_ABORT:
        return cpu->type->has_force_abort && !(value & ~RTM_FORCE_ABORT);
    case DEBUGCTL:
        return masks_allow(cpu, msr, value, debugctl_bits(cpu->type));
    case PEBS_ENABLE:
        return has_pebs_enable(cpu) && masks_allow(cpu, msr, value, cpu->type->pebs_counters);
    case PEBS_BASE:
    case PEBS_INDEX:
        return arch_pebs_accepts(cpu, msr, value);
    case PEBS_DATA_CFG:
        return has_pebs_enable(cpu) && pebs_has_baseline(cpu) &&
               !(value & ~(PEBS_GROUPS | PEBS_BRANCH_COUNT));
    case DS_AREA:
        return !cpu_is_amd(cpu) && (!(value & ADDRESS_SIGN) || (value & ADDRESS_SIGN) == ADDRESS_SIGN);
    default:
        return cpu->type->pmu->accepts(cpu, msr, value);
    }
}

static void write_pmu(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    bool was_open = window_is_open(cpu);

    if (counter_faults_lose_write(cpu, msr, value))
        return;
    /* Before as well, since this write may undo a freeze that had stopped them. */
    firmware_check_counters(cpu, msr);
    cpu->type->pmu->write(cpu, msr, value);
    firmware_check_counters(cpu, msr);
    if (!was_open && window_is_open(cpu))
        disturb_window(cpu);
}

void msr_write(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    uint64_t *inert = masks_inert(cpu, msr);

    value = masks_kept(cpu, msr, quirks_written(cpu, msr, value));
    if (inert) {
        *inert = value;
        return;
    }
    switch (msr) {
    case BIOS_UPDT_TRIG:
        microcode_load(cpu, value);
        break;
    case PATCH_LOADER:
        microcode_load_patch(cpu, value);
        break;
    case BIOS_SIGN_ID:
        cpu->sign_id = value;
        break;
    case MISC_ENABLE:
        cpu->misc_enable = (value & ~MISC_READ_ONLY) | (cpu->misc_enable & MISC_READ_ONLY);
        break;
    case TSX_FORCE_ABORT:
        cpu->force_abort = value;
        break;
    case DEBUGCTL:
        cpu->debugctl = value;
        break;
    case PEBS_ENABLE:
        pebs_set_enable(cpu, value);
        break;
    case PEBS_BASE:
        cpu->pebs_base = value;
        break;
    case PEBS_INDEX:
        cpu->pebs_index = value;
        break;
    case DS_AREA:
        cpu->ds_area = value;
        break;
    case PEBS_DATA_CFG:
        cpu->pebs_data_cfg = value;
        break;
    case LS_CFG:
        cpu->ls_cfg = value;
        break;
    default:
        if (lbr_claims(msr))
            lbr_write(cpu, msr, value);
        else if (ibs_claims(msr))
            ibs_write(cpu, msr, value);
        else if (irperf_claims(cpu, msr))
            irperf_write(cpu, msr, value);
        else if (x2apic_claims(cpu, msr))
            x2apic_write(cpu, msr, value);
        else
            write_pmu(cpu, msr, value);
    }
}
