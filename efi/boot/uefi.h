/* Shared by the two halves of the UEFI platform. */
#pragma once

#include <efi.h>
#include <stdbool.h>

/* Opens the volume that pmuvet was loaded from: the first file system found may be an internal disk. */
void uefi_files_start(EFI_BOOT_SERVICES *services, EFI_HANDLE device);
/* Whether there was a log to close. */
bool uefi_files_stop(void);
