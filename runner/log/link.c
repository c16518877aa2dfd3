#include "runner/log/link.h"

#include "runner/cpu/tsc.h"
#include "runner/lib/crc32.h"
#include "runner/machine.h"

#define OFFER_INTERVAL (SECOND / 2)
#define SILENCE        (15 * SECOND)

static Line heard, answer;

static void offer(const char *build, uint32_t plan)
{
    line_clear(&answer);
    line_add(&answer, "#pvl ready build=%s plan=%08x", build, plan);
    delivery_seal(&answer);
    machine_send((Text){answer.text, answer.length});
}

/* True once a good message has been dealt with. */
static bool poll(Delivery *delivery)
{
    for (int byte, count = 0; count < LINE_LIMIT && (byte = machine_receive()) >= 0; count++) {
        if (byte != '\r' && byte != '\n') {
            line_add(&heard, "%c", byte);
            continue;
        }
        bool good = delivery_take(delivery, (Text){heard.text, heard.length}, &answer);
        line_clear(&heard);
        machine_send((Text){answer.text, answer.length});
        return good;
    }
    return false;
}

void link_listen(uint64_t seconds, const char *build, Text *plan, Attempt *attempt)
{
    Delivery delivery = {.plan = *plan, .buffer = machine_allocate(MAX_DELIVERY_SIZE)};
    delivery.capacity = delivery.buffer ? MAX_DELIVERY_SIZE : 0;
    uint32_t own = crc32_of(*plan);
    uint64_t deadline = machine_wall_us() + seconds * SECOND, next_offer = 0;

    machine_listen(true);
    for (uint64_t now; !delivery.started && (now = machine_wall_us()) < deadline;) {
        if (poll(&delivery)) {
            deadline = now + SILENCE;
            next_offer = UINT64_MAX;
        } else if (now >= next_offer) {
            offer(build, own);
            next_offer = now + OFFER_INTERVAL;
        }
    }
    machine_listen(false);
    *plan = delivery.plan;
    *attempt = delivery.attempt;
}
