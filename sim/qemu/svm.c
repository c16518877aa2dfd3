#include "svm.h"

#include "adapter.h"

enum {
    VMCB_TSC_OFFSET = 0x50,
    VMCB_EXIT_CODE = 0x70,
    VMCB_NESTED_PAGING = 0x90,
    VMCB_NESTED_CR3 = 0xb0,
    VMCB_CPL = 0x4cb,
    VMCB_EFER = 0x4d0,
    VMCB_CR4 = 0x548,
    VMCB_CR3 = 0x550,
    VMCB_RFLAGS = 0x570,
    VMCB_RIP = 0x578,
    VMCB_RSP = 0x5d8,
};

enum {
    EXIT_DEBUG = 0x41,
    EXIT_INTR = 0x60, /* then NMI, SMI and INIT */
    EXIT_VINTR = 0x64,
    EXIT_RDTSC = 0x6e,
    EXIT_RDPMC = 0x6f,
    EXIT_CPUID = 0x72,
    EXIT_HLT = 0x78,
    EXIT_MSR = 0x7c,
    EXIT_VMRUN = 0x80,
    EXIT_RDTSCP = 0x87,
    EXIT_MWAIT = 0x8b,
};

enum { OPCODE_HLT = 0xf4, PAGE_SHIFT = 12, LEVEL_BITS = 9 };

#define EFER_LONG_MODE  BIT(10)
#define EFER_SVM        BIT(12)
#define CR4_FIVE_LEVELS BIT(12)
#define ENTRY_PRESENT   BIT(0)
#define ENTRY_LARGE     BIT(7)
#define ENTRY_ADDRESS   BITS(51, 12)

struct page_tables {
    uint64_t root; /* 0 for none */
    unsigned levels;
};

/* What the last VMRUN loaded. */
static struct {
    uint64_t vmcb, tsc_offset;
    struct page_tables nested;
} guests[MAX_CPUS];

static uint64_t load(uint64_t physical)
{
    uint64_t value;
    adapter_read_physical(physical, &value, sizeof value);
    return value;
}

static uint64_t saved(unsigned cpu, unsigned offset)
{
    return load(guests[cpu].vmcb + offset);
}

static struct page_tables tables_of(uint64_t cr3, uint64_t cr4)
{
    return (struct page_tables){cr3, cr4 & CR4_FIVE_LEVELS ? 5 : 4};
}

bool svm_is_on(unsigned cpu)
{
    return adapter_get(cpu, REG_EFER) & EFER_SVM;
}

bool svm_note_vmrun(unsigned cpu)
{
    uint64_t vmcb = adapter_get(cpu, REG_RAX);

    if (!svm_is_on(cpu) || vmcb & ~ENTRY_ADDRESS)
        return false;
    guests[cpu].vmcb = vmcb;
    guests[cpu].tsc_offset = saved(cpu, VMCB_TSC_OFFSET);
    /* Nested tables have the host's format. */
    guests[cpu].nested = tables_of(saved(cpu, VMCB_NESTED_PAGING) & 1 ? saved(cpu, VMCB_NESTED_CR3) : 0,
                                   adapter_get(cpu, REG_CR4));
    return true;
}

bool svm_has_run(void)
{
    return guests[0].vmcb;
}

bool svm_enters_user_mode(unsigned cpu)
{
    return (uint8_t)saved(cpu, VMCB_CPL);
}

struct svm_exit svm_last_exit(unsigned cpu)
{
    uint64_t code = saved(cpu, VMCB_EXIT_CODE);
    return (struct svm_exit){saved(cpu, VMCB_RIP), saved(cpu, VMCB_RSP), saved(cpu, VMCB_RFLAGS),
                             code == EXIT_DEBUG || (code >= EXIT_INTR && code <= EXIT_VINTR)};
}

static unsigned shift_of(unsigned level)
{
    return PAGE_SHIFT + LEVEL_BITS * (level - 1);
}

static uint64_t entry_address(uint64_t table, unsigned level, uint64_t address)
{
    return (table & ENTRY_ADDRESS) + (address >> shift_of(level) & LOW_BITS(LEVEL_BITS)) * sizeof table;
}

/* If the entry is a page, translates the address. */
static bool is_page(uint64_t entry, unsigned level, uint64_t *address)
{
    uint64_t offset = LOW_BITS(shift_of(level));

    if (level > 1 && !(entry & ENTRY_LARGE))
        return false;
    *address = (entry & ENTRY_ADDRESS & ~offset) | (*address & offset);
    return true;
}

static bool to_host_physical(unsigned cpu, uint64_t *address)
{
    uint64_t entry = guests[cpu].nested.root;

    for (unsigned level = guests[cpu].nested.levels; entry; level--) {
        entry = load(entry_address(entry, level, *address));
        if (!(entry & ENTRY_PRESENT))
            return false;
        if (is_page(entry, level, address))
            break;
    }
    return true;
}

static bool translate(unsigned cpu, struct page_tables tables, uint64_t *address)
{
    uint64_t entry = tables.root;

    for (unsigned level = tables.levels;; level--) {
        uint64_t at = entry_address(entry, level, *address);
        entry = to_host_physical(cpu, &at) ? load(at) : 0;
        if (!(entry & ENTRY_PRESENT))
            return false;
        if (is_page(entry, level, address))
            return to_host_physical(cpu, address);
    }
}

bool svm_read_guest(unsigned cpu, uint64_t address, void *bytes, size_t size)
{
    bool runs = adapter_in_guest(cpu);
    struct page_tables tables = runs ? tables_of(adapter_get(cpu, REG_CR3), adapter_get(cpu, REG_CR4))
                                     : tables_of(saved(cpu, VMCB_CR3), saved(cpu, VMCB_CR4));

    if (!((runs ? adapter_get(cpu, REG_EFER) : saved(cpu, VMCB_EFER)) & EFER_LONG_MODE))
        return false;
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t at = address + done;
        part = smaller(size - done, BIT(PAGE_SHIFT) - (at & LOW_BITS(PAGE_SHIFT)));
        if (!translate(cpu, tables, &at))
            return false;
        adapter_read_physical(at, (char *)bytes + done, part);
    }
    return true;
}

void svm_offer(unsigned cpu, const struct instruction *instruction, uintptr_t host_pc)
{
    static const uint8_t exits[SPECIALS] = {
        [SPECIAL_HALT] = EXIT_HLT,      [SPECIAL_CPUID] = EXIT_CPUID, [SPECIAL_RDMSR] = EXIT_MSR,
        [SPECIAL_WRMSR] = EXIT_MSR,     [SPECIAL_RDPMC] = EXIT_RDPMC, [SPECIAL_RDTSC] = EXIT_RDTSC,
        [SPECIAL_RDTSCP] = EXIT_RDTSCP, [SPECIAL_VMRUN] = EXIT_VMRUN,
    };
    enum special special = instruction->special;
    unsigned exit =
        special == SPECIAL_HALT && instruction->opcode != OPCODE_HLT ? EXIT_MWAIT : exits[special];

    if (exit)
        adapter_intercept(cpu, exit, special == SPECIAL_WRMSR, host_pc);
}

uint64_t svm_tsc_offset(unsigned cpu)
{
    return adapter_in_guest(cpu) ? guests[cpu].tsc_offset : 0;
}
