#include "linux/events.h"

#include "linux/threads.h"
#include "runner/lib/line.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RDPMC_FIXED   BIT(30)
#define RDPMC_SHARES  BIT(29)
#define IDLE_PERIOD   BIT(30)
#define RING_PAGES    64 /* holds MAX_OVERFLOWS samples, within the 512 KiB that any user may lock */
#define MAX_PLACINGS  64
#define LEFT_TO_LINUX (SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT | SELECT_ENABLE)

#define INTEL_PREC_DIST 0x100
#define INTEL_SLOTS     0x400
#define INTEL_BRANCHES  0xc4
#define AMD_BRANCHES    0xc2

/* OFFCORE_RSP_0 and 1, PEBS_LD_LAT_THRESHOLD and PEBS_FRONTEND: perf's config1. */
static const uint32_t second_msrs[] = {0x1a6, 0x1a7, 0x3f6, 0x3f7};

typedef struct {
    uint64_t config, config1;
    bool user, kernel, precise, sampling;
    bool ahead;    /* of the first slot in the group */
    bool is_share; /* Linux takes it only in a group that the slots lead */
} Wanted;

/* A group, but for its fillers and its period. */
typedef struct {
    const PerfPmu *pmu;
    unsigned count;
    bool batched; /* PEBS records gather in Linux's buffer, with no interrupt for each */
    Wanted slots[MAX_SLOTS];
} Request;

/* Where the first slot landed behind 0, 1, 2 ... fillers. */
typedef struct {
    Request request;
    uint8_t counters[MAX_FILLERS + 1];
    unsigned tried;
    int error; /* why one more filler is of no use; 0 until that is so */
} Placing;

static Placing placings[MAX_PLACINGS];

static EventGroup group;
static Request group_request;
static unsigned group_fillers;

int events_open_one(struct perf_event_attr *attr, int leader)
{
    attr->size = PERF_ATTR_SIZE_VER4;
    return (int)syscall(SYS_perf_event_open, attr, 0, -1, leader, 0);
}

unsigned event_counter(const Event *event)
{
    uint32_t index = event->page && event->page->cap_user_rdpmc ? event->page->index : 0;
    if (!index--)
        return NO_COUNTER;
    if (index & RDPMC_SHARES)
        return SLOTS_COUNTER;
    return index & RDPMC_FIXED ? FIRST_FIXED + (index & ~RDPMC_FIXED) : MIN(index, NO_COUNTER);
}

static void close_group(void)
{
    for (unsigned i = 0; i < group.slot_count; i++)
        if (group.slots[i].page)
            munmap((void *)group.slots[i].page, group.slots[i].size);
    while (group.count)
        close(group.fds[--group.count]);
    group = (EventGroup){0};
}

static struct perf_event_attr attr_for(const Request *request, const Wanted *wanted)
{
    struct perf_event_attr attr = {
        .type = request->pmu->type,
        .config = wanted->config,
        .config1 = wanted->config1,
        .exclude_user = !wanted->user,
        .exclude_kernel = !wanted->kernel,
        .read_format = request->slots[0].sampling ? 0 : PERF_FORMAT_GROUP,
    };
    if (!wanted->sampling)
        return attr;
    uint64_t registers = BIT(PERF_REG_X86_IP) | BIT(PERF_REG_X86_R15);
    attr.sample_period = IDLE_PERIOD;
    attr.sample_type = request->batched ? 0 : PERF_SAMPLE_READ;
    if (wanted->precise) {
        /* Only this type gets the record's own registers, and only level 1 its RIP (intel/ds.c). */
        attr.sample_type |= PERF_SAMPLE_REGS_INTR;
        attr.sample_regs_intr = registers;
        attr.precise_ip = 1;
    } else {
        /* The interrupt may come while Linux is serving another. */
        attr.sample_type |= PERF_SAMPLE_REGS_USER;
        attr.sample_regs_user = registers;
    }
    return attr;
}

/* The bits of an event's number in the transcript (docs/formats.md). */
enum { NOTED_USER = 1, NOTED_KERNEL = 2, NOTED_PRECISE = 4, NOTED_SAMPLING = 8, NOTED_MEASURED = 16 };

static void note_event(const struct perf_event_attr *attr, bool is_measured)
{
    if (!group.count)
        transcript_add(&group.opened, ACCESS_PERF_TYPE, 0, attr->type);
    unsigned bits = (attr->exclude_user ? 0 : NOTED_USER) | (attr->exclude_kernel ? 0 : NOTED_KERNEL) |
                    (attr->precise_ip ? NOTED_PRECISE : 0) | (attr->sample_period ? NOTED_SAMPLING : 0) |
                    (is_measured ? NOTED_MEASURED : 0);
    transcript_add(&group.opened, ACCESS_PERF_OPEN, bits, attr->config);
    if (attr->config1)
        transcript_add(&group.opened, ACCESS_PERF_CONFIG1, 0, attr->config1);
}

static bool add_event(struct perf_event_attr attr, bool is_measured)
{
    note_event(&attr, is_measured);
    attr.pinned = attr.disabled = !group.count;
    int fd = events_open_one(&attr, group.count ? group.fds[0] : -1);
    if (fd >= 0)
        group.fds[group.count++] = fd;
    return fd >= 0;
}

static bool add_slot(const Request *request, unsigned index, size_t ring_pages)
{
    if (!add_event(attr_for(request, &request->slots[index]), !index))
        return false;
    Event *event = &group.slots[index];
    *event = (Event){group.fds[group.count - 1], NULL, (1 + ring_pages) * PAGE_SIZE, group.count - 1};
    void *page = mmap(NULL, event->size, PROT_READ | PROT_WRITE, MAP_SHARED, event->fd, 0);
    event->page = page == MAP_FAILED ? NULL : page;
    return event->page;
}

static bool add_companions(const Request *request, bool ahead)
{
    for (unsigned i = 1; i < request->count; i++)
        if (request->slots[i].ahead == ahead && !add_slot(request, i, 0))
            return false;
    return true;
}

/* Returns errno. */
static int open_group(const Request *request, unsigned fillers, size_t ring_pages)
{
    static uint64_t opened_so_far;
    close_group();
    group.serial = ++opened_so_far;
    group.slot_count = request->count;
    group_request = *request;
    group_fillers = fillers;
    struct perf_event_attr filler = attr_for(request, &request->slots[0]);
    filler.exclude_user = filler.exclude_kernel = true;
    struct perf_event_attr slots = attr_for(request, &request->slots[0]);
    slots.config = INTEL_SLOTS;
    bool opened = (!request->slots[0].is_share || add_event(slots, false)) && add_companions(request, true);
    while (opened && fillers--)
        opened = add_event(filler, false);
    if (opened && add_slot(request, 0, ring_pages) && add_companions(request, false) &&
        !ioctl(group.fds[0], PERF_EVENT_IOC_ENABLE, 0))
        return 0;
    int error = errno;
    close_group();
    return error;
}

static bool is_same(const Request *a, const Request *b)
{
    bool same = a->pmu == b->pmu && a->count == b->count && a->batched == b->batched;
    for (unsigned i = 0; same && i < a->count; i++) {
        const Wanted *x = &a->slots[i], *y = &b->slots[i];
        same = x->config == y->config && x->config1 == y->config1 && x->user == y->user &&
               x->kernel == y->kernel && x->precise == y->precise && x->sampling == y->sampling &&
               x->ahead == y->ahead;
    }
    return same;
}

static Placing *placing_of(const Request *request)
{
    static unsigned oldest;
    for (Placing *placing = placings; placing < placings + MAX_PLACINGS; placing++)
        if (is_same(&placing->request, request))
            return placing;
    Placing *placing = &placings[oldest++ % MAX_PLACINGS];
    *placing = (Placing){.request = *request};
    return placing;
}

/* A group that is pinned and has found no counters reads as nothing. */
static bool group_is_on(void)
{
    uint64_t values[1 + MAX_EVENTS];
    return read(group.fds[0], values, sizeof values) > 0;
}

/* How many fillers put the first slot on the counter, or -1. */
static int fillers_for(Placing *placing, unsigned counter)
{
    for (unsigned fillers = 0; fillers <= MAX_FILLERS; fillers++) {
        if (fillers == placing->tried && !placing->error) {
            placing->error = open_group(&placing->request, fillers, 0);
            if (!placing->error && !group_is_on())
                placing->error = EBUSY;
            if (!placing->error)
                placing->counters[placing->tried++] = event_counter(&group.slots[0]);
            close_group();
        }
        if (fillers == placing->tried)
            break;
        if (counter == ANY_COUNTER || placing->counters[fillers] == counter)
            return (int)fillers;
    }
    return -1;
}

/* Linux's names for the fixed counters' events: FIXED_EVENT_CONSTRAINT in arch/x86/events/{intel,zhaoxin}. */
static uint64_t fixed_config(const PerfPmu *pmu, unsigned fixed, bool precise)
{
    static const uint16_t intel[] = {0xc0, 0x3c, 0x300, 0x400, 0x73, 0x19c, 0x2c2},
                          zhaoxin[] = {0xc0, 0x82, 0x83};
    if (pmu->identity.pmu == PMU_ZHAOXIN && fixed < LENGTH(zhaoxin))
        return zhaoxin[fixed];
    if (fixed == 0 && precise && pmu->prec_dist)
        return INTEL_PREC_DIST;
    return fixed < LENGTH(intel) ? intel[fixed] : (fixed + 1ULL) << 8;
}

static bool is_fixed(unsigned counter)
{
    return counter >= FIRST_FIXED && counter < ANY_COUNTER;
}

static void request_slots(Request *request, const PerfPmu *pmu, const Slot *slots, unsigned count)
{
    *request = (Request){.pmu = pmu, .count = count};
    for (unsigned i = 0; i < count; i++) {
        const Slot *slot = &slots[i];
        Wanted *wanted = &request->slots[i];
        wanted->is_share = slot_is_share(slot);
        wanted->config = is_fixed(slot->counter) && !wanted->is_share
                             ? fixed_config(pmu, slot->counter - FIRST_FIXED, slot->pebs) |
                                   (slot->event & SELECT_ANY_THREAD)
                             : slot->event & ~LEFT_TO_LINUX;
        wanted->user = slot->event & SELECT_USER;
        wanted->kernel = slot->event & SELECT_KERNEL;
        wanted->precise = slot->pebs;
        wanted->sampling = slot->period;
        wanted->ahead =
            i && !is_fixed(slots->counter) && (is_fixed(slot->counter) || slot->counter < slots->counter);
    }
}

bool events_can_take_steps(const Group *steps)
{
    for (size_t i = 0; i < LENGTH(second_msrs); i++)
        if (steps->step_count == 1 && steps->steps[0].msr == second_msrs[i] &&
            steps->steps[0].clear == UINT64_MAX)
            return true;
    return !steps->step_count;
}

static void request_window(Request *request, const Window *window)
{
    request_slots(request, window->own.cpu->pmu, window->own.slots, window->own.slot_count);
    /* Linux takes config1 only for the events that have a second MSR. */
    for (unsigned i = 0; i < request->count && window->group->step_count; i++)
        request->slots[i].config1 = window->group->steps[0].set;
}

/* Linux refuses a period below its limit for the chip (arch/x86/events/core.c, x86_pmu_check_period). */
static bool takes_period(const Request *request, unsigned index, uint64_t period)
{
    struct perf_event_attr attr = attr_for(request, &request->slots[index]);
    attr.disabled = true;
    int fd = events_open_one(&attr, -1);
    bool taken = fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_PERIOD, &period);
    if (fd >= 0)
        close(fd);
    return taken;
}

const char *events_objection(const Window *window)
{
    Request request;
    request_window(&request, window);
    for (unsigned i = 0; i < request.count; i++)
        if (request.slots[i].config & ~request.pmu->config_bits)
            return "stick";
    for (unsigned i = 0; i < request.count; i++)
        if (request.pmu->unknown & BIT(window->own.slots[i].counter))
            return "refused";
    threads_stay_on(window->core);
    Placing *placing = placing_of(&request);
    if (fillers_for(placing, window->own.slots[0].counter) < 0) {
        bool forbidden = !placing->tried && (placing->error == EACCES || placing->error == EPERM);
        /* AnyThread takes more privilege than counting in ring 0. */
        if (forbidden && thread_event_bits(&window->own) & SELECT_ANY_THREAD)
            return "stick";
        return forbidden && thread_event_bits(&window->own) & SELECT_KERNEL ? "paranoid" : "refused";
    }
    for (unsigned i = 0; i < request.count; i++)
        if (request.slots[i].sampling && !takes_period(&request, i, window->own.slots[i].period))
            return "refused";
    return NULL;
}

static bool is_on_counter(unsigned counter)
{
    return group.count &&
           (counter == ANY_COUNTER ? group_is_on() : event_counter(&group.slots[0]) == counter);
}

/*
 * Batching keeps PEBS clear of throttling, but Linux then hides the counter (arch/x86/events/core.c,
 * x86_pmu_event_init). So the group is opened without it to see its counters, and at once again with it.
 */
const EventGroup *events_open(const Window *window)
{
    const Slot *slot = &window->own.slots[0];
    Request request;
    request_window(&request, window);
    Placing *placing = placing_of(&request);
    int fillers = fillers_for(placing, slot->counter);
    bool reusable = !slot->period && fillers == (int)group_fillers && is_same(&request, &group_request);
    size_t ring_pages = !slot->period || slot->pebs ? 0 : window->handler == HANDLER_NOTE ? 1 : RING_PAGES;
    if (fillers >= 0 && !(reusable && is_on_counter(slot->counter)))
        open_group(&request, fillers, ring_pages);
    if (fillers < 0 || !is_on_counter(slot->counter)) {
        /* Some other user of the PMU has come or gone. */
        placing->tried = placing->error = 0;
        return NULL;
    }
    unsigned counters[MAX_SLOTS] = {0};
    for (unsigned i = 0; i < request.count; i++)
        counters[i] = event_counter(&group.slots[i]);
    request.batched = slot->pebs;
    if (request.batched && open_group(&request, fillers, RING_PAGES))
        return NULL;
    memcpy(group.counters, counters, sizeof counters);
    return &group;
}

static Slot branches_slot(const Identity *identity)
{
    return (Slot){.event = (identity->intel ? INTEL_BRANCHES : AMD_BRANCHES) | SELECT_USER};
}

const Event *events_open_sampler(const PerfPmu *pmu)
{
    Slot slot = branches_slot(&pmu->identity);
    Request request;
    slot.period = IDLE_PERIOD;
    request_slots(&request, pmu, &slot, 1);
    return open_group(&request, 0, 1) ? NULL : group.slots;
}

const char *events_survey(PerfPmu *perf, Pmu *pmu)
{
    static Line reason;
    const Identity *identity = &pmu->identity;
    Slot slot = branches_slot(identity);
    Request request;
    request_slots(&request, perf, &slot, 1);
    int error = open_group(&request, 0, 0);
    if (error || !group_is_on()) {
        line_clear(&reason);
        line_add(&reason, "Linux gives no counter (%s); stop whatever else is using them, or use the stick",
                 strerror(error ? error : EBUSY));
        return reason.text;
    }
    perf->rdpmc = event_counter(&group.slots[0]) != NO_COUNTER;
    /* It stays open and off: with its first event and its last, Linux patches itself and allocates buffers.
     */
    ioctl(group.fds[0], PERF_EVENT_IOC_DISABLE, 0);
    group = (EventGroup){0};

    pmu->counters = pmu_counters(identity);
    for (slot.counter = 0; perf->rdpmc && slot.counter < ANY_COUNTER; slot.counter++) {
        request_slots(&request, perf, &slot, 1);
        if (pmu->counters & BIT(slot.counter) &&
            (perf->unknown & BIT(slot.counter) || fillers_for(placing_of(&request), slot.counter) < 0))
            pmu->busy |= BIT(slot.counter);
    }
    return NULL;
}
