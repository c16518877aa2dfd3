/* CRC-32 as in zlib. */
#pragma once

#include "lib/text.h"

uint32_t crc32_of(Text text);
