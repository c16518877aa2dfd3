#include "runner/plan/plan.h"
#include "tests/firmware/expect.h"

#include <string.h>

#define HEAD  "plan format=1\ncheck id=a\n"
#define GROUP HEAD "group kernel=k event=0xc0 "

static struct {
    Kernel header;
    uint16_t map[3];
    uint8_t code[64];
} blob = {{.magic = "PVK1",
           .size = sizeof blob,
           .name = "k",
           .turns = 7,
           .map = sizeof(Kernel),
           .steps = 3,
           .per_turn = {3, 1}},
          {300, 303, 306},
          {0}};
static const Library library = {(uint8_t *)&blob, sizeof blob, sizeof blob, sizeof blob};

static bool refused(const char *text, unsigned line, const char *culprit)
{
    Plan plan;
    unsigned number;
    Mistake mistake = plan_open(&plan, text_of(text), library, (Library){0}, &number);
    return mistake.text && number == line && text_is(mistake.where, culprit);
}

static void mistakes(void)
{
    EXPECT(refused("", 1, "empty"));
    EXPECT(refused("plan format=2", 1, "format"));
    EXPECT(refused("plan format=1 uart=mmio:0x1000:3", 1, "uart"));
    EXPECT(refused("check id=a", 1, "plan format=1"));
    EXPECT(refused("plan format=1\r\n\r\ngroup", 3, "check"));
    EXPECT(refused("plan format=1\nkernel hex=00", 2, "hex"));
    EXPECT(refused(HEAD "kernel hex=00", 3, "check"));
    EXPECT(refused(HEAD "grope", 3, "grope"));
    EXPECT(refused(HEAD "group kernel=nope", 3, "nope"));
    EXPECT(refused(HEAD "group kernel=k", 3, "event"));
    EXPECT(refused(GROUP "perod=5", 3, "perod"));
    EXPECT(refused(GROUP "period=0", 3, "period"));
    EXPECT(refused(GROUP "period=9..5", 3, "period"));
    EXPECT(refused(GROUP "period=1..5:0", 3, "period"));
    EXPECT(refused(GROUP "counter=32", 3, "counter"));
    EXPECT(refused(GROUP "needs=luck", 3, "needs"));
    EXPECT(refused(GROUP "measure=pebs", 3, "period"));
    EXPECT(refused(GROUP "measure=pebs period=5 sibling=part", 3, "measure=count"));
    EXPECT(refused(GROUP "steps=poke:1:2", 3, "steps"));
    EXPECT(refused(GROUP "also=self:1", 3, "also"));
    EXPECT(refused(GROUP "turns=1..100000 period=1..101", 3, "10,000,000 trials"));
    EXPECT(refused(GROUP "preload=0..0xffffffffffffffff", 3, "preload"));
}

static void sweeps(void)
{
    Group group;
    Text fields =
        text_of("kernel=k event=0xc0 counter=2..3,f1 period=128..256:64 steps=set:0x1d9:16,clear:5:3");
    EXPECT(!group_parse(&group, fields, library).text && group.points == 9);
    Point point = group_point(&group, 8);
    EXPECT(point.at[AXIS_COUNTER] == FIRST_FIXED + 1 && point.at[AXIS_PERIOD] == 256);
    EXPECT(point.at[AXIS_TURNS] == 7 && point.at[AXIS_MODE] == MODE_ANY);
    EXPECT(group.steps[0].msr == 0x1d9 && group.steps[0].set == 16);
    EXPECT(group.steps[1].clear == 3 && group.steps[1].set == 0);
}

static void processors(void)
{
    Plan plan;
    Traits traits = {.smt = true};
    unsigned number;
    Text text =
        text_of("\xef\xbb\xbf# saved on Windows\r\nplan\tformat=1  end=reboot \r\n"
                "cpu name=one vendor=V family=6 models=0x3d,0x47 -- label=One\rcpu name=any vendor=V\n");
    EXPECT(!plan_open(&plan, text, library, (Library){0}, &number).text && plan.ending == END_REBOOT);
    plan_name_cpu(&plan, &(Identity){.vendor = "V", .family = 6, .model = 0x48}, &traits);
    EXPECT(text_is(traits.name, "any"));
    plan_name_cpu(&plan, &(Identity){.vendor = "W", .family = 6, .model = 0x47}, &traits);
    EXPECT(text_is(traits.name, "unknown"));
    plan_name_cpu(&plan, &(Identity){.vendor = "V", .family = 6, .model = 0x47}, &traits);
    EXPECT(text_is(traits.name, "one") && text_is(traits.judge, "label=One"));
    EXPECT(plan_is_for(&(PlanLine){.fields = text_of("cpus=two,one")}, &traits));
    EXPECT(!plan_is_for(&(PlanLine){.fields = text_of("cpus=on,ones")}, &traits));
    EXPECT(text_is(plan_unmet_need(&(PlanLine){.fields = text_of("needs=smt,pebs")}, &traits), "pebs"));
}

static void kinds_of_core(void)
{
    Plan plan;
    Traits traits = {0};
    unsigned number;
    Text text = text_of("plan format=1\ncpu name=late steppings=5..7\ncpu name=small core=0x20 native=2\n"
                        "cpu name=big core=0x40 native=2,3\ncpu name=spaced vendor=Shanghai\n");
    const PlanLine wide = {.fields = text_of("needs=umask2,eq")};
    EXPECT(!plan_open(&plan, text, library, (Library){0}, &number).text);
    plan_name_cpu(&plan, &(Identity){.stepping = 7}, &traits);
    EXPECT(text_is(traits.name, "late") && text_is(plan_unmet_need(&wide, &traits), "umask2"));
    plan_name_cpu(&plan, &(Identity){.core_type = 0x20, .native_model = 2, .umask2 = true}, &traits);
    EXPECT(text_is(traits.name, "small") && text_is(plan_unmet_need(&wide, &traits), "eq"));
    plan_name_cpu(&plan, &(Identity){.core_type = 0x20, .native_model = 3, .umask2 = true, .equal = true},
                  &traits);
    EXPECT(text_is(traits.name, "unknown") && !plan_unmet_need(&wide, &traits).length);
    plan_name_cpu(&plan, &(Identity){.core_type = 0x40, .native_model = 3}, &traits);
    EXPECT(text_is(traits.name, "big"));
    plan_name_cpu(&plan, &(Identity){.vendor = "  Shanghai  "}, &traits);
    EXPECT(text_is(traits.name, "spaced"));
}

/* The turn is an instruction, the decrement and the branch. */
static void positions(void)
{
    uint64_t base = (uintptr_t)&blob;
    EXPECT(kernel_position(&blob.header, COUNTS_INSTRUCTIONS, 10, base + 300, 8) == 6);
    EXPECT(kernel_position(&blob.header, COUNTS_INSTRUCTIONS, 10, base + 303, 8) == 7);
    EXPECT(kernel_position(&blob.header, COUNTS_INSTRUCTIONS, 10, base + 306, 7) == 8);
    EXPECT(kernel_position(&blob.header, 1, 10, base + 306, 7) == 2);
    EXPECT(kernel_position(&blob.header, COUNTS_INSTRUCTIONS, 10, base + 308, 0) == 30);
}

static void libraries(void)
{
    _Alignas(Kernel) uint8_t bytes[2 * sizeof blob];
    memcpy(bytes, &blob, sizeof blob);
    Library whole = {bytes, sizeof blob - 2, sizeof bytes, 0};
    EXPECT(!library_is_sound(whole) && !kernel_find(whole, text_of("k")));
    EXPECT(!library_append(&whole, text_of("0")) && !library_append(&whole, text_of("0g")));
    EXPECT(library_append(&whole, text_of("c3Ff")) && bytes[sizeof blob - 1] == 0xff);
    EXPECT(library_is_sound(whole) && library_came_with_plan(whole, kernel_find(whole, text_of("k"))));
    ((Kernel *)bytes)->steps = 1000;
    EXPECT(!library_is_sound(whole));
}

int main(void)
{
    mistakes();
    sweeps();
    processors();
    kinds_of_core();
    positions();
    libraries();
}
