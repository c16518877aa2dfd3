/* The platform on UEFI: entry, memory, console and reset. Boot services stay up to the end. */
#include "efi/boot/uefi.h"

#include "efi/platform.h"
#include "runner/cpu/tsc.h"

#define BELOW_4_GIB 0xffffffffULL
#define BELOW_EBDA  0x9efffULL
/* The memory map grows by the allocation that is to hold it. */
#define MAP_GROWTH 1024

/* A stick says that it has written what is still in its cache. */
#define STICK_CACHE_TIME SECOND

static EFI_SYSTEM_TABLE *system_table;

static void *allocate(size_t size, EFI_MEMORY_TYPE type, EFI_PHYSICAL_ADDRESS address)
{
    size_t pages = (size + PAGE_SIZE - 1) / PAGE_SIZE;
    if (EFI_ERROR(system_table->BootServices->AllocatePages(AllocateMaxAddress, type, pages, &address)))
        return NULL;
    return __builtin_memset((void *)address, 0, pages * PAGE_SIZE);
}

void *platform_allocate(size_t size)
{
    return allocate(size, EfiLoaderData, BELOW_4_GIB);
}

/* Some firmware gives all of it to boot services (Linux's arch/x86/platform/efi/quirks.c). */
static void *low_page_in_use(void)
{
    UINTN size = 0, key, step;
    UINT32 version;
    system_table->BootServices->GetMemoryMap(&size, NULL, &key, &step, &version);
    uint8_t *map = platform_allocate(size += MAP_GROWTH);
    if (!map ||
        EFI_ERROR(system_table->BootServices->GetMemoryMap(&size, (void *)map, &key, &step, &version)))
        return NULL;
    for (size_t at = 0; at + step <= size; at += step) {
        const EFI_MEMORY_DESCRIPTOR *entry = (const void *)(map + at);
        uint64_t page = MAX(entry->PhysicalStart, PAGE_SIZE);
        if (entry->Type >= EfiLoaderCode && entry->Type <= EfiBootServicesData && page < BELOW_EBDA &&
            page < entry->PhysicalStart + entry->NumberOfPages * PAGE_SIZE)
            return (void *)page;
    }
    return NULL;
}

void *platform_low_page(void)
{
    /* Not code to the firmware, which might map that read-only: only pmuvet's own page tables run it. */
    void *page = allocate(PAGE_SIZE, EfiLoaderData, BELOW_EBDA);
    return page ? page : low_page_in_use();
}

Date platform_date(void)
{
    EFI_TIME now;
    if (EFI_ERROR(system_table->RuntimeServices->GetTime(&now, NULL)))
        return (Date){0};
    return (Date){now.Year, now.Month, now.Day, now.Hour, now.Minute, now.Second};
}

bool platform_key_pressed(void)
{
    EFI_INPUT_KEY key;
    return system_table->ConIn && !EFI_ERROR(system_table->ConIn->ReadKeyStroke(system_table->ConIn, &key));
}

void platform_delay_us(unsigned microseconds)
{
    system_table->BootServices->Stall(microseconds);
}

void platform_print(const char *line)
{
    CHAR16 wide[160];
    size_t length = 0;
    for (; line[length] && length < LENGTH(wide) - 3; length++)
        wide[length] = (uint8_t)line[length];
    wide[length++] = '\r';
    wide[length++] = '\n';
    wide[length] = 0;
    if (system_table->ConOut)
        system_table->ConOut->OutputString(system_table->ConOut, wide);
}

void platform_end(Ending ending)
{
    if (uefi_files_stop() && ending != END_WAIT)
        tsc_delay(STICK_CACHE_TIME);
    if (ending != END_WAIT)
        system_table->RuntimeServices->ResetSystem(ending == END_REBOOT ? EfiResetCold : EfiResetShutdown,
                                                   EFI_SUCCESS, 0, NULL);
    /* There is no way back to the boot manager: it would miss the processors that pmuvet took. */
    for (;;)
        __asm__ volatile("hlt");
}

static const void *find_table(EFI_GUID guid)
{
    for (UINTN i = 0; i < system_table->NumberOfTableEntries; i++) {
        const EFI_CONFIGURATION_TABLE *entry = &system_table->ConfigurationTable[i];
        if (__builtin_memcmp(&entry->VendorGuid, &guid, sizeof guid) == 0)
            return entry->VendorTable;
    }
    return NULL;
}

/* GNU-EFI's start-up code calls this with the System V convention. */
EFI_STATUS efi_main(EFI_HANDLE handle, EFI_SYSTEM_TABLE *table)
{
    static Platform platform = {.name = "uefi"};
    EFI_GUID image_protocol = LOADED_IMAGE_PROTOCOL;
    EFI_LOADED_IMAGE *image;

    system_table = table;
    /* The boot manager armed a five-minute reset. */
    table->BootServices->SetWatchdogTimer(0, 0, 0, NULL);
    EFI_STATUS status = table->BootServices->HandleProtocol(handle, &image_protocol, (void **)&image);
    if (EFI_ERROR(status))
        return status;
    platform.image = (uintptr_t)image->ImageBase;
    platform.image_size = image->ImageSize;
    platform.acpi_root = find_table((EFI_GUID)ACPI_20_TABLE_GUID);
    if (!platform.acpi_root)
        platform.acpi_root = find_table((EFI_GUID)ACPI_TABLE_GUID);
    platform.smbios = find_table((EFI_GUID)SMBIOS3_TABLE_GUID);
    if (!platform.smbios)
        platform.smbios = find_table((EFI_GUID)SMBIOS_TABLE_GUID);
    const CHAR16 *vendor = table->FirmwareVendor;
    for (size_t i = 0; vendor && vendor[i] && i < sizeof platform.firmware - 1; i++)
        platform.firmware[i] = (char)(vendor[i] <= '~' ? vendor[i] : '?');
    uefi_files_start(table->BootServices, image->DeviceHandle);
    pmuvet_main(&platform);
}
