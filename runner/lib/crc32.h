/* CRC-32 as in zlib. */
#pragma once

#include "runner/lib/text.h"

uint32_t crc32_of(Text text);
