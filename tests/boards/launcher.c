/* Makes OVMF behave as other firmware does, in the one way that QUIRK names, and then starts \PMUVET.EFI. */
#include <efi.h>
#include <efilib.h>

typedef enum { NO_LOW_MEMORY, PRINTS, TAKES_PROCESSORS } Quirk;

/* The start of EFI_MP_SERVICES_PROTOCOL (UEFI Platform Initialization, volume 2). */
typedef struct MpServices MpServices;
struct MpServices {
    void *get_number_of_processors, *get_processor_info;
    EFI_STATUS(EFIAPI *startup_all_aps)
    (MpServices *self, void(EFIAPI *procedure)(void *), BOOLEAN one_by_one, EFI_EVENT done, UINTN timeout,
     void *argument, UINTN **failed);
};

enum { LAST_LOW_BYTE = 0xfffff, TICKS_TO_A_MILLISECOND = 10000, PMUVET_TASK = 0x28, TICKS_BEFORE_TAKING = 5 };

static void use_up_low_memory(void)
{
    EFI_PHYSICAL_ADDRESS page;
    do
        page = LAST_LOW_BYTE;
    while (BS->AllocatePages(AllocateMaxAddress, EfiBootServicesData, 1, &page) == EFI_SUCCESS);
}

static void EFIAPI print(EFI_EVENT event, void *context)
{
    (void)event;
    (void)context;
    Print(L"launcher: a message\n");
}

static void EFIAPI idle(void *argument)
{
    (void)argument;
}

/* pmuvet's task register is loaded once its trials have begun. */
static void EFIAPI take_processors(EFI_EVENT event, void *context)
{
    static unsigned ticks;
    EFI_GUID guid = {0x3fdda605, 0xa76e, 0x4f46, {0xad, 0x29, 0x12, 0xf4, 0x53, 0x1b, 0x3d, 0x08}};
    MpServices *services;
    UINT16 task;

    (void)event;
    (void)context;
    __asm__ volatile("str %0" : "=r"(task));
    if (task != PMUVET_TASK || ++ticks != TICKS_BEFORE_TAKING)
        return;
    if (BS->LocateProtocol(&guid, NULL, (void **)&services) == EFI_SUCCESS &&
        services->startup_all_aps(services, idle, FALSE, NULL, 0, NULL, NULL) == EFI_SUCCESS)
        Print(L"launcher: took the processors\n");
}

static void every_10_ms(EFI_EVENT_NOTIFY action)
{
    EFI_EVENT timer;
    BS->CreateEvent(EVT_TIMER | EVT_NOTIFY_SIGNAL, TPL_CALLBACK, action, NULL, &timer);
    BS->SetTimer(timer, TimerPeriodic, 10UL * TICKS_TO_A_MILLISECOND);
}

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *system)
{
    EFI_LOADED_IMAGE *loaded;
    EFI_HANDLE pmuvet;
    Quirk quirk = QUIRK;

    InitializeLib(self, system);
    BS->HandleProtocol(self, &LoadedImageProtocol, (void **)&loaded);
    BS->LoadImage(FALSE, self, FileDevicePath(loaded->DeviceHandle, L"\\PMUVET.EFI"), NULL, 0, &pmuvet);
    if (quirk == NO_LOW_MEMORY)
        use_up_low_memory();
    else
        every_10_ms(quirk == PRINTS ? print : take_processors);
    return BS->StartImage(pmuvet, NULL, NULL);
}
