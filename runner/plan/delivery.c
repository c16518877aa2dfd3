#include "runner/plan/delivery.h"

#include "runner/lib/crc32.h"
#include "runner/plan/syntax.h"

#define MARKER "#pvl "

bool attempt_skips(const Attempt *attempt, uint64_t trial)
{
    for (unsigned i = 0; i < attempt->skip_count; i++)
        if (attempt->skip[i] == trial)
            return true;
    return false;
}

bool attempt_add_skip(Attempt *attempt, uint64_t trial)
{
    if (!attempt_skips(attempt, trial) && attempt->skip_count < MAX_SKIPS)
        attempt->skip[attempt->skip_count++] = trial;
    return attempt_skips(attempt, trial);
}

void delivery_seal(Line *message)
{
    line_add(message, " ;%08x\r\n", crc32_of((Text){message->text, message->length}));
}

static bool is_checksum_of(Text digits, Text text)
{
    uint32_t crc = crc32_of(text);
    for (size_t i = 0; i < digits.length && i < 8; i++)
        if (text_hex_digit(digits.start[i]) != (int)(crc >> (28 - 4 * i) & 15))
            return false;
    return digits.length == 8;
}

static void take_data(Delivery *delivery, Text fields)
{
    Text text = plan_field(fields, "text");
    uint64_t at;
    if (!text_number(plan_field(fields, "at"), &at) || at != delivery->size)
        return;
    for (size_t i = 0; i < text.length && delivery->size < delivery->capacity; i++) {
        int byte = text.start[i] == '+' ? ' ' : text.start[i];
        if (byte == '%' && i + 2 < text.length) {
            byte = text_hex_digit(text.start[i + 1]) * 16 + text_hex_digit(text.start[i + 2]);
            i += 2;
        }
        delivery->buffer[delivery->size++] = (char)byte;
    }
}

static void copy_word(char *to, size_t size, Text word)
{
    for (size_t i = 0; i < size; i++)
        to[i] = (char)(i < word.length && i < size - 1 ? word.start[i] : 0);
}

static bool take_start(Delivery *delivery, Text fields)
{
    static const Domain trials = {NULL, 1, UINT32_MAX};
    Text crc = plan_field(fields, "plan"), sent = {delivery->buffer, delivery->size};
    if (sent.length && is_checksum_of(crc, sent))
        delivery->plan = sent;
    else if (!is_checksum_of(crc, delivery->plan))
        return false;
    Attempt *attempt = &delivery->attempt;
    copy_word(attempt->run, sizeof attempt->run, plan_field(fields, "run"));
    copy_word(attempt->resumes, sizeof attempt->resumes, plan_field(fields, "resumes"));
    Text skip = plan_field(fields, "skip");
    for (uint64_t i = 0; i < MIN(list_length(&trials, skip), (uint64_t)MAX_SKIPS); i++)
        attempt_add_skip(attempt, list_at(&trials, skip, i));
    return true;
}

bool delivery_take(Delivery *delivery, Text line, Line *answer)
{
    Text rest = line;
    line = text_skip(line, text_split(&rest, MARKER).length);
    Text body = text_split(&line, " ;");
    line_clear(answer);
    if (!is_checksum_of(text_trim(line), body))
        return false;
    Text fields = text_skip(body, sizeof MARKER - 1), word = text_split(&fields, " ");
    if (text_is(word, "data")) {
        take_data(delivery, fields);
        line_add(answer, MARKER "have bytes=%lu", delivery->size);
    } else if (!text_is(word, "start")) {
        return false; /* its own words, echoed */
    } else if (take_start(delivery, fields)) {
        delivery->started = true;
        return true;
    } else {
        line_add(answer, MARKER "refused bytes=%lu", delivery->size);
        delivery->size = 0;
    }
    delivery_seal(answer);
    return true;
}
