/* For libFuzzer: whatever the bytes, the plan's parser, the link and the microcode search stay in bounds. */
#include "efi/x86/microcode.h"
#include "runner/plan/delivery.h"
#include "runner/plan/plan.h"

static void sweep(const Plan *plan)
{
    Traits traits = {.smt = true};
    plan_name_cpu(plan, &(Identity){.vendor = "GenuineIntel", .family = 6, .model = 0x3d}, &traits);
    PlanReader reader = plan_reader(plan->text);
    for (PlanLine line; plan_next_line(&reader, &line);) {
        static Group group;
        if (!text_is(line.word, "group") || !plan_is_for(&line, &traits))
            continue;
        plan_unmet_need(&line, &traits);
        /* What passed the first reading must pass the second, whose result nobody looks at. */
        if (group_parse(&group, line.fields, plan->kernels).text || !group.points)
            __builtin_trap();
        group_point(&group, group.points - 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static _Alignas(64) uint8_t kernels[4096], updates[4096];
    static char buffer[64];
    static Line answer;
    static Plan plan;
    Text text = {(const char *)bytes, size};
    unsigned line;
    if (!plan_open(&plan, text, (Library){.bytes = kernels, .capacity = sizeof kernels},
                   (Library){.bytes = updates, .capacity = sizeof updates}, &line)
             .text)
        sweep(&plan);

    static Line sealed;
    line_clear(&sealed);
    line_add(&sealed, "#pvl %.*s", (int)MIN(size, 500U), text.start);
    delivery_seal(&sealed);
    Delivery delivery = {.buffer = buffer, .capacity = sizeof buffer};
    delivery_take(&delivery, (Text){sealed.text, sealed.length}, &answer);
    microcode_find(bytes, size, 0x306d4, 1);
    return 0;
}
