/* The platform on UEFI: the plan and the log on the stick. */
#include "efi/boot/uefi.h"
#include "efi/platform.h"
#include "runner/lib/line.h"

#define READ       EFI_FILE_MODE_READ
#define CREATE     (EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE | EFI_FILE_MODE_CREATE)
#define AT_THE_END UINT64_MAX
#define LAST_LOG   9999

static EFI_FILE *volume, *log_file, *marker_file;

void uefi_files_start(EFI_BOOT_SERVICES *services, EFI_HANDLE device)
{
    EFI_GUID protocol = SIMPLE_FILE_SYSTEM_PROTOCOL;
    EFI_FILE_IO_INTERFACE *files;
    if (EFI_ERROR(services->HandleProtocol(device, &protocol, (void **)&files)) ||
        EFI_ERROR(files->OpenVolume(files, &volume)))
        volume = NULL;
}

bool uefi_files_stop(void)
{
    bool had_log = log_file;
    if (log_file)
        log_file->Close(log_file);
    if (marker_file)
        marker_file->Close(marker_file);
    log_file = marker_file = NULL;
    return had_log;
}

static EFI_FILE *open_file(const char *path, UINT64 mode, UINT64 attributes)
{
    CHAR16 wide[32] = {0};
    EFI_FILE *file;
    for (size_t i = 0; path[i] && i < LENGTH(wide) - 1; i++)
        wide[i] = (uint8_t)path[i];
    return volume && !EFI_ERROR(volume->Open(volume, &file, wide, mode, attributes)) ? file : NULL;
}

bool platform_read_plan(Text *plan)
{
    EFI_FILE *file = open_file("\\PMUVET\\PLAN.TXT", READ, 0);
    if (!file)
        return false;
    UINT64 size = 0;
    *plan = (Text){0};
    if (!EFI_ERROR(file->SetPosition(file, AT_THE_END)) && !EFI_ERROR(file->GetPosition(file, &size)) &&
        !EFI_ERROR(file->SetPosition(file, 0))) {
        char *text = platform_allocate(size + 1);
        UINTN read = size;
        if (text && !EFI_ERROR(file->Read(file, &read, text)) && read == size)
            *plan = (Text){text, size};
    }
    file->Close(file);
    return true;
}

const char *platform_open_log(void)
{
    static Line name;
    EFI_FILE *folder = open_file("\\PMUVET", CREATE, EFI_FILE_DIRECTORY);
    if (!folder)
        return NULL;
    folder->Close(folder);
    /* Creating a file that exists would write over its start. */
    for (unsigned number = 1; number <= LAST_LOG; number++) {
        line_clear(&name);
        line_add(&name, "\\PMUVET\\LOG%04u.TXT", number);
        EFI_FILE *earlier = open_file(name.text, READ, 0);
        if (!earlier) {
            log_file = open_file(name.text, CREATE, 0);
            break;
        }
        earlier->Close(earlier);
    }
    return log_file ? name.text : NULL;
}

bool platform_write_log(Text text)
{
    UINTN written = text.length;
    return log_file && !EFI_ERROR(log_file->Write(log_file, &written, (void *)text.start)) &&
           written == text.length && !EFI_ERROR(log_file->Flush(log_file));
}

bool platform_read_marker(void *marker, size_t size)
{
    UINTN read = size;
    marker_file = open_file("\\PMUVET\\MARKER.BIN", CREATE, 0);
    return marker_file && !EFI_ERROR(marker_file->Read(marker_file, &read, marker)) && read == size;
}

void platform_write_marker(const void *marker, size_t size)
{
    UINTN written = size;
    if (marker_file && (EFI_ERROR(marker_file->SetPosition(marker_file, 0)) ||
                        EFI_ERROR(marker_file->Write(marker_file, &written, (void *)marker)) ||
                        EFI_ERROR(marker_file->Flush(marker_file))))
        marker_file = NULL;
}
