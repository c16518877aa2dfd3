#include "linux/guest/vmm/board.h"

#include "linux/guest/require.h"
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/io.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MEMORY_SIZE (256 << 20) /* as linux/guest/pvh.asm tells the firmware */
#define TABLES      "/sys/firmware/acpi/tables/"

/* Where things lie in the guest's memory, */
enum {
    START_INFO = 0xd0000,
    RSDP = 0xd0100,
    RSDT = 0xd0200,
    FADT = 0xd1000,
    MADT = 0xd9000,
    TABLE_ROOM = 0x8000
};
/* and within them: Xen's start_info.h, and ACPI 6.5, section 5.2. */
enum { START_INFO_RSDP = 32, RSDP_RSDT = 16, TABLE_LENGTH = 4, TABLE_HEADER = 36, FADT_TIMER_PORT = 76 };
enum { COM1 = 0x3f8, LINE_STATUS = COM1 + 5, CAN_SEND = 0x20, RTC = 0x70, RTC_PORTS = 2, NO_DEVICE = 0xff };
/* The plan's `uart=monitor:PORT`. An exit for each byte of the log would take most of a run's time. */
enum { LOG_PORT = 0x500 };

static uint8_t *memory;
static uint32_t timer_port;

static void put(uint32_t address, uint32_t value)
{
    memcpy(memory + address, &value, sizeof value);
}

static void copy_table(const char *path, uint32_t address)
{
    int file = open(path, O_RDONLY);
    ssize_t size = 0, part;

    while ((part = read(file, memory + address + size, TABLE_ROOM - size)) > 0)
        size += part;
    require(part == 0, path);
    close(file);
}

/* The firmware checks no checksum. */
static void describe(void)
{
    put(START_INFO + START_INFO_RSDP, RSDP);
    put(RSDP + RSDP_RSDT, RSDT);
    put(RSDT + TABLE_LENGTH, TABLE_HEADER + 2 * sizeof(uint32_t));
    put(RSDT + TABLE_HEADER, FADT);
    put(RSDT + TABLE_HEADER + sizeof(uint32_t), MADT);
    copy_table(TABLES "FACP", FADT);
    copy_table(TABLES "APIC", MADT);
    memcpy(&timer_port, memory + FADT + FADT_TIMER_PORT, sizeof timer_port);
}

static uint32_t load(const char *path)
{
    int file = open(path, O_RDONLY);
    Elf64_Ehdr header;

    require(read(file, &header, sizeof header) == sizeof header, path);
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr part;
        require(pread(file, &part, sizeof part, (off_t)(header.e_phoff + i * sizeof part)) == sizeof part,
                path);
        if (part.p_type == PT_LOAD)
            require(pread(file, memory + part.p_paddr, part.p_filesz, (off_t)part.p_offset) >= 0, path);
    }
    close(file);
    return header.e_entry;
}

struct entry board_make(int guest, const char *kernel)
{

    memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "the guest's memory");
    madvise(memory, MEMORY_SIZE, MADV_HUGEPAGE);
    struct kvm_userspace_memory_region region = {.memory_size = MEMORY_SIZE,
                                                 .userspace_addr = (uintptr_t)memory};
    require(ioctl(guest, KVM_SET_USER_MEMORY_REGION, &region) == 0, "KVM_SET_USER_MEMORY_REGION");
    require(ioctl(guest, KVM_CREATE_IRQCHIP, 0) == 0, "KVM_CREATE_IRQCHIP");
    require(ioctl(guest, KVM_CREATE_PIT2, &(struct kvm_pit_config){.flags = KVM_PIT_SPEAKER_DUMMY}) == 0,
            "KVM_CREATE_PIT2");
    require(iopl(3) == 0, "iopl");
    describe();
    return (struct entry){load(kernel), START_INFO};
}

/* The text is given by the address of two words: its start and its length. */
static void send(uint32_t address)
{
    uint64_t text[2] = {MEMORY_SIZE, 0};

    if (address <= MEMORY_SIZE - sizeof text)
        memcpy(text, memory + address, sizeof text);
    for (uint64_t at = text[0]; at < MEMORY_SIZE && at - text[0] < text[1]; at++) {
        while (!(inb(LINE_STATUS) & CAN_SEND))
            ;
        outb(memory[at], COM1);
    }
}

void board_access_port(struct kvm_run *run)
{
    unsigned port = run->io.port;
    bool is_lent = run->io.size == 1 && port - RTC < RTC_PORTS;
    uint8_t *data = (uint8_t *)run + run->io.data_offset;

    for (unsigned i = 0; i < run->io.count; i++, data += run->io.size) {
        if (run->io.direction == KVM_EXIT_IO_OUT) {
            if (is_lent)
                outb(*data, port);
            else if (port == LOG_PORT)
                send(*(uint32_t *)data);
        } else if (port == timer_port) {
            memcpy(data, &(uint32_t){inl(port)}, run->io.size);
        } else {
            memset(data, is_lent ? inb(port) : NO_DEVICE, run->io.size);
        }
    }
}
