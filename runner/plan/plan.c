#include "runner/plan/plan.h"

enum {
    NEED_SMT,
    NEED_NO_SMT,
    NEED_PEBS,
    NEED_ANY_THREAD,
    NEED_UMASK2,
    NEED_EQUAL,
    NEED_SMI_COUNT,
    NEED_STICK,
    NEED_LINUX
};

static const Name need_names[] = {
    {"smt", NEED_SMT},
    {"no-smt", NEED_NO_SMT},
    {"pebs", NEED_PEBS},
    {"anythread", NEED_ANY_THREAD},
    {"umask2", NEED_UMASK2},
    {"eq", NEED_EQUAL},
    {"smi-count", NEED_SMI_COUNT},
    {"stick", NEED_STICK},
    {"linux", NEED_LINUX},
    {0},
};
static const Name ending_names[] = {
    {"wait", END_WAIT}, {"poweroff", END_POWEROFF}, {"reboot", END_REBOOT}, {0}};
static const Domain needs = {need_names, 0, 0}, endings = {ending_names, 0, 0};
static const Name core_names[] = {{"all", ALL_CORES}, {0}};
static const Name scope_names[] = {{"core", false}, {"all", true}, {0}};
const Domain core_numbers = {core_names, 0, UINT16_MAX};
static const Domain scopes = {scope_names, 0, 0};
static const Domain bauds = {NULL, 1200, FASTEST_BAUD};
static const Domain formats = {NULL, 1, 1}, cpuid_values = {NULL, 0, 0xfff}, seconds = {NULL, 0, 1000000000};

/* The keys of the lines that measure nothing. A NULL domain takes any text. */
static const struct {
    const char *word, *key;
    const Domain *domain;
    bool list, required;
} keys[] = {
    {"plan", "format", &formats, .required = true},
    {"plan", "id", .domain = NULL},
    {"plan", "end", .domain = &endings},
    {"plan", "uart", .domain = NULL},
    {"plan", "baud", .domain = &bauds},
    {"plan", "listen", .domain = &seconds},
    {"plan", "hold", .domain = &seconds},
    {"plan", "cores", &core_numbers, .list = true},
    {"microcode", "hex", .required = true},
    {"cpu", "name", .required = true},
    {"cpu", "vendor", .domain = NULL},
    {"cpu", "family", &cpuid_values, .list = true},
    {"cpu", "models", &cpuid_values, .list = true},
    {"cpu", "steppings", &cpuid_values, .list = true},
    {"cpu", "core", &cpuid_values, .list = true},
    {"cpu", "native", &cpuid_values, .list = true},
    {"kernel", "hex", .required = true},
    {"check", "id", .required = true},
    {"check", "cpus", .domain = NULL},
    {"check", "needs", &needs, .list = true},
    {"check", "soak", .domain = &seconds},
    {"check", "on", .domain = &scopes},
};

static Mistake check_field(Text word, Text key, Text value)
{
    for (size_t i = 0; i < LENGTH(keys); i++) {
        if (!text_is(word, keys[i].word) || !text_is(key, keys[i].key))
            continue;
        uint64_t count = keys[i].domain ? list_length(keys[i].domain, value) : value.length > 0;
        return count == 1 || (count && keys[i].list) ? NO_MISTAKE : (Mistake){"bad value for", key};
    }
    return (Mistake){"unknown key:", key};
}

static Mistake check_keys(const PlanLine *line)
{
    bool known = false;
    for (size_t i = 0; i < LENGTH(keys); i++) {
        if (!text_is(line->word, keys[i].word))
            continue;
        known = true;
        if (keys[i].required && !plan_field(line->fields, keys[i].key).start)
            return (Mistake){"missing key:", text_of(keys[i].key)};
    }
    Mistake mistake = known ? NO_MISTAKE : (Mistake){"unknown kind of line:", line->word};
    Text fields = line->fields;
    for (Text key, value; !mistake.text && plan_next_field(&fields, &key, &value);)
        mistake = check_field(line->word, key, value);
    return mistake;
}

static Mistake check_line(Plan *plan, const PlanLine *line, bool first, bool in_check)
{
    if (line->length > PLAN_LINE_LIMIT)
        return (Mistake){"a line may have at most", text_of("3,500 characters")};
    if (first != text_is(line->word, "plan"))
        return (Mistake){"the first line, and no other, must be", text_of("plan format=1")};
    if (text_is(line->word, "kernel") && in_check)
        return (Mistake){"kernels must come before the first", text_of("check")};
    if (text_is(line->word, "kernel") && !library_append(&plan->kernels, plan_field(line->fields, "hex")))
        return (Mistake){"bad value, or more than 1 MiB of kernels, for", text_of("hex")};
    if (text_is(line->word, "microcode") && !library_append(&plan->updates, plan_field(line->fields, "hex")))
        return (Mistake){"bad value for", text_of("hex")};
    if (text_is(line->word, "check") && !in_check && !library_is_sound(plan->kernels))
        return (Mistake){"a kernel is damaged before this", text_of("check")};
    if (!text_lists(text_of("group,scan,event,about"), line->word))
        return check_keys(line);
    if (!in_check)
        return (Mistake){text_is(line->word, "group") ? "a group must follow a" : "this line must follow a",
                         text_of("check")};
    Text needed = plan_field(line->fields, "needs");
    if (needed.start && !list_length(&needs, needed))
        return (Mistake){"bad value for", text_of("needs")};
    if (text_is(line->word, "about"))
        return NO_MISTAKE;
    if (text_is(line->word, "scan"))
        return scan_parse(&(Scan){0}, line->fields, plan->kernels);
    if (text_is(line->word, "event"))
        return subject_parse(&(Subject){0}, line->fields, plan->kernels);
    Group group;
    return group_parse(&group, line->fields, plan->kernels);
}

static bool read_port(Text text, Port *port)
{
    Text kind = text_split(&text, ":");
    uint64_t n[3] = {0};
    unsigned count = 0;
    for (; text.length; count++)
        if (count == LENGTH(n) || !text_number(text_split(&text, ":"), &n[count]))
            return false;
    if (text_is(kind, "io") && count == 1 && n[0] && n[0] <= UINT16_MAX)
        *port = (Port){PORT_IO, n[0], 1, 0};
    else if (text_is(kind, "monitor") && count == 1 && n[0] && n[0] <= UINT16_MAX)
        *port = (Port){PORT_MONITOR, n[0], 1, 0};
    else if (text_is(kind, "mmio") && count == 2 && n[0] && (n[1] == 1 || n[1] == 2 || n[1] == 4))
        *port = (Port){PORT_MEMORY, n[0], n[1], 0};
    else if (text_is(kind, "pci") && count == 3 && n[0] < 256 && n[1] < 32 && n[2] < 8)
        *port = (Port){PORT_PCI, n[0] << 8 | n[1] << 3 | n[2], 1, 0};
    else if (text_is(kind, "none") && !count)
        port->kind = PORT_NONE;
    else
        return !count && (!kind.length || text_is(kind, "auto"));
    return true;
}

static bool read_settings(Plan *plan, Text fields)
{
    plan->id = plan_field(fields, "id");
    plan->ending = list_at(&endings, plan_field(fields, "end"), 0);
    plan->listen = list_at(&seconds, plan_field(fields, "listen"), 0);
    plan->hold = list_at(&seconds, plan_field(fields, "hold"), 0);
    plan->cores = plan_field(fields, "cores");
    bool understood = read_port(plan_field(fields, "uart"), &plan->uart);
    plan->uart.baud = list_at(&bauds, plan_field(fields, "baud"), 0);
    return understood;
}

Mistake plan_open(Plan *plan, Text text, Library kernels, Library updates, unsigned *line_number)
{
    *plan = (Plan){.text = text, .kernels = kernels, .updates = updates};
    PlanReader reader = plan_reader(text);
    bool first = true, in_check = false;
    *line_number = 1;
    for (PlanLine line; plan_next_line(&reader, &line); first = false) {
        *line_number = reader.number;
        Mistake mistake = check_line(plan, &line, first, in_check);
        if (mistake.text)
            return mistake;
        in_check |= text_is(line.word, "check");
        if (first)
            plan->judge = line.judge;
        if (first && !read_settings(plan, line.fields))
            return (Mistake){"bad value for", text_of("uart")};
    }
    return first ? (Mistake){"the plan is", text_of("empty")} : NO_MISTAKE;
}

static bool allows(Text fields, const char *key, uint64_t value)
{
    Text list = plan_field(fields, key);
    return !list.start || list_has(&cpuid_values, list, value);
}

void plan_name_cpu(const Plan *plan, const Identity *identity, Traits *traits)
{
    traits->name = text_of("unknown");
    traits->judge = (Text){0};
    traits->umask2 = identity->umask2;
    traits->equal = identity->equal;
    PlanReader reader = plan_reader(plan->text);
    for (PlanLine line; plan_next_line(&reader, &line);) {
        if (!text_is(line.word, "cpu"))
            continue;
        Text vendor = plan_field(line.fields, "vendor");
        if ((!vendor.start || text_equal(vendor, text_trim(text_of(identity->vendor)))) &&
            allows(line.fields, "family", identity->family) &&
            allows(line.fields, "models", identity->model) &&
            allows(line.fields, "steppings", identity->stepping) &&
            allows(line.fields, "core", identity->core_type) &&
            allows(line.fields, "native", identity->native_model)) {
            traits->name = plan_field(line.fields, "name");
            traits->judge = line.judge;
            return;
        }
    }
}

bool plan_is_for(const PlanLine *line, const Traits *traits)
{
    Text cpus = plan_field(line->fields, "cpus");
    return !cpus.start || text_lists(cpus, traits->name);
}

Text plan_unmet_need(const PlanLine *line, const Traits *traits)
{
    const bool met[] = {
        [NEED_SMT] = traits->smt,
        [NEED_NO_SMT] = traits->no_smt,
        [NEED_PEBS] = traits->pebs,
        [NEED_ANY_THREAD] = traits->any_thread,
        [NEED_UMASK2] = traits->umask2,
        [NEED_EQUAL] = traits->equal,
        [NEED_SMI_COUNT] = traits->smi_count,
        [NEED_STICK] = !traits->under_linux,
        [NEED_LINUX] = traits->under_linux,
    };
    for (Text list = plan_field(line->fields, "needs"); list.length;) {
        Text name = text_split(&list, ",");
        uint64_t need;
        if (!domain_parse(&needs, name, &need))
            return name;
        if (!met[need])
            return name;
    }
    return (Text){0};
}
