#include "linux/kernels.h"

#include "runner/machine.h"
#include "runner/measure/chase.h"

#include <string.h>
#include <sys/mman.h>

#define OPCODE_INT    0xcd
#define CPUID_OSXSAVE BIT(27)
/* The furthest that an address's displacement reaches. */
#define GUARD_SIZE BIT(31)

/* How kernels/kernel.inc ends a window, and what takes its place. Each line is one instruction. */
#define LOAD_EAX "\x44\x89\xe0" /* mov eax, r12d */
#define LOAD_EDX "\x44\x89\xea" /* mov edx, r13d */
#define LOAD_ECX "\x44\x89\xd9" /* mov ecx, r11d */
#define WRMSR    "\x0f\x30"
#define LFENCE   "\x0f\xae\xe8"
#define RDPMC    "\x0f\x33"
#define NOP2     "\x66\x90"

IN_ASSEMBLY extern const uint8_t call_lead[], call_lead_end[];

typedef struct {
    uint8_t scratch[2][SCRATCH_SIZE];
    uint8_t shared[SHARED_SIZE];
    uint8_t counted[MAX_KERNELS_SIZE];
} Memory;
static Memory *memory;
static const Kernel *original; /* of `counted` */

/* For call.asm. */
bool xsave_is_on;

/* Populated, so that no window meets a page fault. */
void *machine_allocate(size_t size)
{
    int populate = size <= 2 * MAX_KERNELS_SIZE ? MAP_POPULATE : 0;
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | populate, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* Returns the start of so many addresses, with `guard` more on each side. Touching any of them faults. */
static char *reserve(size_t size, size_t guard)
{
    char *all = mmap(NULL, size + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return all == MAP_FAILED ? NULL : all + guard;
}

/* A page that has never been written is the one page of zeros that all processes share. */
uintptr_t machine_map_small_pages(size_t size)
{
    char *pages = reserve(size, GUARD_SIZE);
    if (!pages) /* as under `ulimit -v` */
        pages = reserve(size, PAGE_SIZE);
    if (!pages || mprotect(pages, size, PROT_READ | PROT_WRITE))
        return 0;
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += PAGE_SIZE)
        ((volatile char *)pages)[at] = 0;
    return (uintptr_t)pages;
}

bool kernels_start(void)
{
    xsave_is_on = cpuid(1, 0).ecx & CPUID_OSXSAVE;
    memory = machine_allocate(sizeof *memory);
    return memory;
}

static bool has_bytes(const Kernel *kernel, uint32_t offset, const char *bytes)
{
    return offset < kernel->size && strlen(bytes) <= kernel->size - offset &&
           memcmp(kernel_at(kernel, offset), bytes, strlen(bytes)) == 0;
}

/* Under Linux vector 0x80 is a system call. The same two bytes inside another instruction count too. */
bool kernel_can_run(const Kernel *kernel)
{
    const uint8_t *code = kernel_at(kernel, 0);
    for (uint32_t at = kernel->setup; at + 1 < chase_code_end(kernel); at++)
        if (code[at] == OPCODE_INT && (code[at + 1] == VECTOR_EMPTY_HANDLER || code[at + 1] == VECTOR_SHUT))
            return false;
    const char *loads = kernel->flags & KERNEL_KEEPS_RCX ? LOAD_EAX LOAD_EDX : LOAD_EAX LOAD_EDX LOAD_ECX;
    return has_bytes(kernel, kernel->close - strlen(loads), loads) &&
           (has_bytes(kernel, kernel->close, WRMSR) || has_bytes(kernel, kernel->close, NOP2));
}

void kernel_load(const Kernel *kernel)
{
    if (has_bytes(kernel, kernel->close, WRMSR))
        memcpy((void *)kernel_at(kernel, kernel->close), NOP2, sizeof NOP2 - 1);
}

/* RDPMC does not wait for earlier instructions (SDM, RDPMC), so a fence comes first. The length stays. */
static const Kernel *counted_copy(const Kernel *kernel)
{
    static const char ending[] = LOAD_ECX LFENCE RDPMC;
    uint32_t end = kernel->close - (sizeof ending - sizeof RDPMC);
    /* A scan puts one snippet after another at the same address. */
    if (kernel != original ||
        (kernel->setup < end && memcmp(memory->counted + kernel->setup, kernel_at(kernel, kernel->setup),
                                       end - kernel->setup) != 0)) {
        original = kernel;
        memcpy(memory->counted, kernel, kernel->size);
        memcpy(memory->counted + end, ending, sizeof ending - 1);
    }
    return (const Kernel *)memory->counted;
}

KernelCall kernel_prepare(const Thread *thread, const Kernel *kernel, uint64_t turns, bool counted)
{
    const Kernel *code = counted ? counted_copy(kernel) : kernel;
    return (KernelCall){
        .setup = kernel_at(code, kernel->setup),
        .body = kernel_at(code, kernel->body),
        .turns = turns,
        .scratch = memory->scratch[thread == &thread->window->other],
        .shared = memory->shared,
    };
}

uint64_t kernel_original_address(uint64_t rip)
{
    uint64_t offset = rip - (uintptr_t)memory->counted;
    return original && offset < original->size ? (uintptr_t)original + offset : rip;
}

bool kernel_is_ahead(uint64_t rip)
{
    return rip >= (uintptr_t)call_lead && rip < (uintptr_t)call_lead_end;
}

/* What call.asm adds. The two RDPMCs or system calls themselves are left out, as the two writes are. */
Overhead kernels_overhead(bool rdpmc)
{
    int32_t returns = !rdpmc;
    return (Overhead){
        .count = {[COUNTS_INSTRUCTIONS] = rdpmc ? 4 : 10,
                  [COUNTS_BRANCHES] = 1 + returns,
                  [COUNTS_TAKEN] = 1 + returns,
                  [COUNTS_RETURNS] = returns,
                  [COUNTS_LOADS] = 6 * returns},
        .lead = 3,
        .most = 24,
    };
}
