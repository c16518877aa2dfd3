/*
 * The least of a virtual machine monitor, for `--hypervisor kvm`: one virtual processor pinned to each real
 * one, with all that KVM offers of it. The ioctls are those of Linux's Documentation/virt/kvm/api.rst.
 */
#include "linux/guest/require.h"
#include "linux/guest/vmm/board.h"
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define KERNEL         "/firmware.elf"
#define ECX_HYPERVISOR (1U << 31)

enum { MOST_LEAVES = 256, MSR_PATCH_LEVEL = 0x8b, CR0_PROTECTED = 1, CODE = 0xb, DATA = 0x3 };

static int kvm, guest;
static struct entry entry;
static pthread_barrier_t all_made;

#define CALL(file, request, argument) require(ioctl(file, request, argument) >= 0, #request)

static struct kvm_cpuid_entry2 own_leaf(uint32_t leaf, uint32_t subleaf)
{
    struct kvm_cpuid_entry2 own = {.function = leaf, .index = subleaf};
    __cpuid_count(leaf, subleaf, own.eax, own.ebx, own.ecx, own.edx);
    return own;
}

/* KVM leaves the brand and the topology to the monitor. They are those of the processor that runs this. */
static void complete(struct kvm_cpuid_entry2 *leaf)
{
    enum { EDX_THREADS = 1 << 28 };
    struct kvm_cpuid_entry2 own = own_leaf(leaf->function, leaf->index);

    switch (leaf->function) {
    case 1:
        leaf->ebx = own.ebx;
        leaf->ecx |= ECX_HYPERVISOR;
        leaf->edx |= own.edx & EDX_THREADS;
        break;
    case 0x80000008:
        leaf->ecx = own.ecx;
        break;
    case 0xb:
    case 0x80000002 ... 0x80000004:
    case 0x8000001e:
        own.flags = leaf->flags;
        *leaf = own;
        break;
    default:
        break;
    }
}

static void identify(int processor)
{
    struct kvm_cpuid2 *leaves = calloc(1, sizeof *leaves + MOST_LEAVES * sizeof leaves->entries[0]);
    struct kvm_msrs *msrs = calloc(1, sizeof *msrs + sizeof msrs->entries[0]);

    require(leaves && msrs, "calloc");
    leaves->nent = MOST_LEAVES;
    CALL(kvm, KVM_GET_SUPPORTED_CPUID, leaves);
    for (unsigned i = 0; i < leaves->nent; i++)
        complete(&leaves->entries[i]);
    CALL(processor, KVM_SET_CPUID2, leaves);

    msrs->nmsrs = 1;
    msrs->entries[0].index = MSR_PATCH_LEVEL;
    if (ioctl(kvm, KVM_GET_MSRS, msrs) == 1)
        CALL(processor, KVM_SET_MSRS, msrs);
    free(leaves);
    free(msrs);
}

static struct kvm_segment flat(uint8_t type)
{
    return (struct kvm_segment){.limit = UINT32_MAX, .type = type, .present = 1, .db = 1, .s = 1, .g = 1};
}

static void prepare_to_boot(int processor)
{
    struct kvm_sregs system;

    CALL(processor, KVM_GET_SREGS, &system);
    system.cs = flat(CODE);
    system.ds = system.es = system.ss = flat(DATA);
    system.cr0 = CR0_PROTECTED;
    CALL(processor, KVM_SET_SREGS, &system);
    CALL(processor, KVM_SET_REGS,
         (&(struct kvm_regs){.rip = entry.address, .rbx = entry.start_info, .rflags = 2}));
}

static void *run_processor(void *unused)
{
    unsigned long apic_id = own_leaf(1, 0).ebx >> 24;
    int processor = ioctl(guest, KVM_CREATE_VCPU, apic_id);

    (void)unused;
    require(processor >= 0, "KVM_CREATE_VCPU");
    struct kvm_run *run =
        mmap(NULL, ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), PROT_READ | PROT_WRITE, MAP_SHARED, processor, 0);
    require(run != MAP_FAILED, "mmap");
    identify(processor);
    if (apic_id == 0)
        prepare_to_boot(processor);
    pthread_barrier_wait(&all_made);
    for (;;) {
        if (ioctl(processor, KVM_RUN, 0) < 0)
            require(errno == EINTR || errno == EAGAIN, "KVM_RUN");
        else if (run->exit_reason == KVM_EXIT_IO)
            board_access_port(run);
        else if (run->exit_reason == KVM_EXIT_MMIO)
            memset(run->mmio.data, 0, sizeof run->mmio.data);
        else if (run->exit_reason == KVM_EXIT_SHUTDOWN)
            give_up("the guest has shut down, as after a triple fault");
        else
            give_up("KVM has stopped the guest, with exit reason %u", run->exit_reason);
    }
}

static void start_pinned(int cpu)
{
    pthread_attr_t attributes;
    pthread_t thread;
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
    errno = pthread_create(&thread, &attributes, run_processor, NULL);
    require(errno == 0, "pthread_create");
}

int main(void)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);

    kvm = open("/dev/kvm", O_RDWR);
    require(kvm >= 0, "KVM for AMD has not started: /dev/kvm");
    guest = ioctl(kvm, KVM_CREATE_VM, 0);
    require(guest >= 0, "KVM_CREATE_VM");
    entry = board_make(guest, KERNEL);
    pthread_barrier_init(&all_made, NULL, cpus);
    for (int cpu = 0; cpu < cpus; cpu++)
        start_pinned(cpu);
    for (;;)
        pause();
}
