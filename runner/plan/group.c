#include "runner/plan/group.h"

#define LONGEST_PERIOD INT32_MAX /* all that a sign-extending write can load */
#define NAMES(...)     ((const Name[]){__VA_ARGS__, {0}})
/* clang-format off */
#define WORDS(...)           {NAMES(__VA_ARGS__), 0, 0}
#define NUMBERS(least, most) {NULL, least, most}
/* clang-format on */

#define SYNTAX(name, ...) {#name, __VA_ARGS__},
const MeasureSyntax measure_syntaxes[] = {MEASURES(SYNTAX)};

const MeasureSyntax *measure_find(Text name)
{
    for (size_t i = 0; i < LENGTH(measure_syntaxes); i++)
        if (text_is(name, measure_syntaxes[i].name))
            return &measure_syntaxes[i];
    return NULL;
}

static const Name counter_names[] = {
    {"f0", FIRST_FIXED},     {"f1", FIRST_FIXED + 1}, {"f2", FIRST_FIXED + 2},
    {"f3", FIRST_FIXED + 3}, {"f4", FIRST_FIXED + 4}, {"f5", FIRST_FIXED + 5},
    {"f6", FIRST_FIXED + 6}, {"any", ANY_COUNTER},    {0},
};

const Axis axes[AXES] = {
    [AXIS_MODE] = {"mode", "any",
                   WORDS({"none", MODE_NONE}, {"single", MODE_SINGLE}, {"both", MODE_BOTH},
                         {"any", MODE_ANY})},
    [AXIS_FILTER] = {"filter", "event", {NAMES({"event", OWN_FILTER}), 0, OWN_FILTER - 1}},
    [AXIS_COUNTER] = {"counter", "0", {counter_names, 0, FIRST_FIXED - 1}},
    [AXIS_SHARE] = {"share", "50", NUMBERS(0, 100)},
    [AXIS_PRELOAD] = {"preload", "0", NUMBERS(0, UINT64_MAX)},
    [AXIS_TURNS] = {"turns", "", NUMBERS(1, UINT32_MAX)},
    [AXIS_PERIOD] = {"period", "", NUMBERS(1, LONGEST_PERIOD)},
    [AXIS_SIBLING] = {"sibling", "halt",
                      WORDS({"halt", SIBLING_HALT}, {"spin", SIBLING_SPIN}, {"kernel", SIBLING_KERNEL},
                            {"paired", SIBLING_PAIRED}, {"part", SIBLING_PART})},
    [AXIS_THREAD] = {"thread", "0", NUMBERS(0, 1)},
};

/* The keys that hold one number or word. */
static const struct {
    const char *key;
    size_t offset;
    Domain domain;
} scalars[] = {
    {"ring", offsetof(Group, ring), WORDS({"0", 0}, {"3", 3})},
    {"event", offsetof(Group, event), NUMBERS(0, UINT64_MAX)},
    {"counts", offsetof(Group, counts), {quantity_names, 0, 0}},
    {"repeats", offsetof(Group, repeats), NUMBERS(1, UINT32_MAX)},
    {"passes", offsetof(Group, passes), NUMBERS(1, MAX_POINTS)},
    {"sibling_turns", offsetof(Group, sibling_turns), NUMBERS(1, UINT32_MAX)},
    {"gate", offsetof(Group, local_gate), WORDS({"global", false}, {"local", true})},
    {"write", offsetof(Group, plain_write), WORDS({"safe", false}, {"plain", true})},
    {"reload", offsetof(Group, reload),
     WORDS({"auto", RELOAD_AUTO}, {"linux", RELOAD_LINUX}, {"handler", RELOAD_HANDLER})},
    {"pmi", offsetof(Group, pmi), WORDS({"self", SELF}, {"sibling", SIBLING})},
    {"unmask", offsetof(Group, early_unmask), WORDS({"late", false}, {"early", true})},
    {"learn", offsetof(Group, learn), NUMBERS(1, 1000000)},
    {"series", offsetof(Group, series), NUMBERS(0, MAX_SERIES)},
    {"histogram", offsetof(Group, histogram), NUMBERS(0, 1)},
    {"transcript", offsetof(Group, transcript), NUMBERS(0, 1)},
    {"witness", offsetof(Group, witness), NUMBERS(0, 1)},
    {"tsc", offsetof(Group, tsc), NUMBERS(0, 1)},
};

static const Domain periods = NUMBERS(1, LONGEST_PERIOD);

static bool parse_also(Group *group, Text list)
{
    static const Name owner_names[] = {{"self", SELF}, {"sibling", SIBLING}, {0}};
    for (group->also_count = 0; list.length; group->also_count++) {
        Text item = text_split(&list, ",");
        Text owner = text_split(&item, ":"), counter = text_split(&item, ":"), event = text_split(&item, ":");
        Companion also = {.counter = SAME_COUNTER};
        uint64_t who;
        if (group->also_count == MAX_COMPANIONS || !domain_parse(&(Domain){owner_names, 0, 0}, owner, &who) ||
            !(text_is(counter, "same") || domain_parse(&axes[AXIS_COUNTER].domain, counter, &also.counter)) ||
            !text_number(event, &also.event) ||
            (item.length && (who != SELF || !domain_parse(&periods, item, &also.pebs_period))))
            return false;
        also.owner = (Who)who;
        group->also[group->also_count] = also;
    }
    return true;
}

static bool parse_steps(Group *group, Text list)
{
    for (group->step_count = 0; list.length; group->step_count++) {
        Text item = text_split(&list, ",");
        Text action = text_split(&item, ":");
        bool write = text_is(action, "write"), clear = text_is(action, "clear");
        uint64_t msr, value;
        if (group->step_count == MAX_STEPS || !(write || clear || text_is(action, "set")) ||
            !text_number(text_split(&item, ":"), &msr) || msr > UINT32_MAX || !text_number(item, &value))
            return false;
        group->steps[group->step_count] = (Step){msr, write ? UINT64_MAX : value, clear ? 0 : value};
    }
    return true;
}

static bool parse_primers(Group *group, Text list)
{
    for (group->primer_count = 0; list.length; group->primer_count++)
        if (group->primer_count == MAX_PRIMERS ||
            !text_number(text_split(&list, ","), &group->primers[group->primer_count]))
            return false;
    return true;
}

static bool parse_spare(Group *group, Text list)
{
    static const Domain general = NUMBERS(0, FIRST_FIXED - 1);
    uint64_t length = list_length(&general, list);
    for (uint64_t i = 0; i < length; i++)
        group->spare |= BIT(list_at(&general, list, i));
    return length;
}

static Mistake unless(bool fine, const char *text, Text where)
{
    return fine ? NO_MISTAKE : (Mistake){text, where};
}

static Mistake parse_field(Group *group, Text key, Text value, Library library)
{
    const char *bad = "bad value for";
    for (size_t i = 0; i < AXES; i++) {
        if (text_is(key, axes[i].key)) {
            group->lists[i] = value;
            return unless(list_length(&axes[i].domain, value), bad, key);
        }
    }
    for (size_t i = 0; i < LENGTH(scalars); i++)
        if (text_is(key, scalars[i].key))
            return unless(
                domain_parse(&scalars[i].domain, value, (uint64_t *)((char *)group + scalars[i].offset)), bad,
                key);
    if (text_is(key, "kernel") || text_is(key, "sibling_kernel")) {
        const Kernel *kernel = kernel_find(library, value);
        *(text_is(key, "kernel") ? &group->kernel : &group->sibling_kernel) = kernel;
        return unless(kernel, "no such kernel:", value);
    }
    if (text_is(key, "measure")) {
        group->measure = measure_find(value);
        return unless(group->measure, bad, key);
    }
    if (text_is(key, "script") || text_is(key, "when")) {
        *(text_is(key, "when") ? &group->when : &group->script) = value;
        return unless(script_is_sound(value), bad, key);
    }
    if (text_is(key, "also"))
        return unless(parse_also(group, value), bad, key);
    if (text_is(key, "spare"))
        return unless(parse_spare(group, value), bad, key);
    if (text_is(key, "steps"))
        return unless(parse_steps(group, value), bad, key);
    if (text_is(key, "prime"))
        return unless(parse_primers(group, value), bad, key);
    if (text_is(key, "limit"))
        return unless(text_number(text_split(&value, ":"), &group->limit_minimum) &&
                          group->limit_minimum <= LONGEST_PERIOD &&
                          domain_parse(&periods, value, &group->limit_alignment),
                      bad, key);
    return unless(text_is(key, "cpus") || text_is(key, "needs"), "unknown key:", key);
}

static Mistake check_siblings(const Group *group)
{
    for (uint64_t i = 0; i < group->lengths[AXIS_SIBLING]; i++) {
        uint64_t state = list_at(&axes[AXIS_SIBLING].domain, group->lists[AXIS_SIBLING], i);
        if (sibling_needs_wide_window(state) && !group->measure->allows_wide_window)
            return (Mistake){"a wide window needs", text_of("measure=count")};
        if (group->pmi == SIBLING && state != SIBLING_SPIN)
            return (Mistake){"pmi=sibling needs", text_of("sibling=spin")};
    }
    return NO_MISTAKE;
}

static Mistake complete(Group *group, bool has_event, Library library)
{
    if (!group->kernel || !has_event)
        return (Mistake){"missing key:", text_of(group->kernel ? "event" : "kernel")};
    if (group->measure->needs_period && !group->lists[AXIS_PERIOD].length)
        return (Mistake){"missing key:", text_of("period")};
    if (group->measure->needs_script != (group->script.length > 0))
        return (Mistake){"a script and its measure go together:", text_of("script")};
    if (!group->sibling_kernel)
        group->sibling_kernel = group->kernel;
    uint32_t flags = group->kernel->flags | group->sibling_kernel->flags;
    if (flags & KERNEL_MICROCODED && (group->counts == COUNTS_LOADS || group->counts == COUNTS_STORES))
        group->counts = COUNTS_UNKNOWN;
    if (group->measure->needs_counts && group->counts == COUNTS_UNKNOWN)
        return (Mistake){"this measure needs", text_of("counts")};
    if (!group->sibling_turns)
        group->sibling_turns = group->sibling_kernel->turns;
    if (flags & (group->ring ? KERNEL_PRIVILEGED : KERNEL_USER_ONLY))
        return (Mistake){"its kernel needs", text_of(group->ring ? "ring=0" : "ring=3")};
    group->own_kernel = library_came_with_plan(library, group->kernel) ||
                        library_came_with_plan(library, group->sibling_kernel);

    group->points = 1;
    for (size_t i = 0; i < AXES; i++) {
        if (!group->lists[i].length)
            group->lists[i] = text_of(axes[i].fallback);
        uint64_t length = list_length(&axes[i].domain, group->lists[i]);
        group->lengths[i] = MAX(length, 1ULL);
        group->points *= group->lengths[i];
        if (length > MAX_POINTS || group->points > MAX_POINTS / group->passes)
            return (Mistake){"a group may have at most", text_of("10,000,000 trials")};
    }
    return check_siblings(group);
}

Mistake group_parse_for(Group *group, const Kernel *kernel, Text fields, const char *own_keys,
                        Library library)
{
    *group = (Group){
        .kernel = kernel,
        .measure = measure_find(text_of("count")),
        .counts = COUNTS_UNKNOWN,
        .repeats = 3,
        .passes = 1,
        .pmi = SELF,
        .learn = 4096,
        .witness = true,
        .limit_alignment = 1,
    };
    Text rest = fields;
    for (Text key, value; plan_next_field(&rest, &key, &value);) {
        bool is_own = own_keys && text_lists(text_of(own_keys), key);
        Mistake mistake = is_own ? NO_MISTAKE : parse_field(group, key, value, library);
        if (mistake.text)
            return mistake;
    }
    return complete(group, kernel || plan_field(fields, "event").start, library);
}

Mistake group_parse(Group *group, Text fields, Library library)
{
    return group_parse_for(group, NULL, fields, NULL, library);
}

void group_set_list(Group *group, unsigned axis, Text list)
{
    group->points /= group->lengths[axis];
    group->lists[axis] = list;
    group->lengths[axis] = list_length(&axes[axis].domain, list);
    group->points *= group->lengths[axis];
}

Point group_point(const Group *group, uint64_t index)
{
    Point point;
    for (size_t i = 0; i < AXES; i++) {
        point.at[i] = list_at(&axes[i].domain, group->lists[i], index % group->lengths[i]);
        index /= group->lengths[i];
    }
    if (!point.at[AXIS_TURNS])
        point.at[AXIS_TURNS] = group->kernel->turns;
    return point;
}
