#include "efi/x86/microcode.h"
#include "tests/firmware/expect.h"

enum { WORDS = 256, BROADWELL = 0x306d4, OTHER = 0x40671 };

static void balance(uint32_t *words, size_t count, size_t checksum)
{
    for (size_t i = 0; i < count; i++)
        words[checksum] -= i == checksum ? 0 : words[i];
}

static void update(uint32_t *words, uint32_t revision, uint32_t data_size)
{
    const uint32_t header[] = {1, revision, 0, BROADWELL, 0, 1, 0x02, data_size, 1024};
    __builtin_memcpy(words, header, sizeof header);
    balance(words, (48 + data_size) / 4, 4);
}

int main(void)
{
    static uint32_t words[2][WORDS];
    const uint8_t *bytes = (const uint8_t *)words;
    update(words[0], 0x30, 976);
    update(words[1], 0x31, 944);
    uint32_t *table = words[1] + WORDS - 8;
    table[0] = 1;
    table[5] = OTHER;
    table[6] = 0x20;
    balance(table, 8, 1);

    Microcode found = microcode_find(bytes, sizeof words, BROADWELL, 1);
    EXPECT(found.revision == 0x31 && found.data == bytes + 1024 + 48);
    EXPECT(microcode_find(bytes, sizeof words, OTHER, 5).data);
    EXPECT(!microcode_find(bytes, sizeof words, OTHER, 1).data);
    EXPECT(!microcode_find(bytes, sizeof words, BROADWELL, 0).data);
    EXPECT(microcode_find(bytes, sizeof words - 1, BROADWELL, 1).revision == 0x30);
    words[1][100]++;
    EXPECT(microcode_find(bytes, sizeof words, BROADWELL, 1).revision == 0x30);
}
