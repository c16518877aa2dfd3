#include "efi/bare/embedded.h"

/* The host finds this by its mark, and fills in the rest (host/pmuvet/image/embed.py). */
static volatile struct {
    char mark[16];
    uint32_t offset, size; /* from the image's start */
} locator = {"pmuvet-plan-at:", 0, 0};

Text embedded_plan(uintptr_t image)
{
    return (Text){(const char *)image + locator.offset, locator.size};
}
