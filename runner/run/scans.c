#include "runner/run/scans.h"

#include "runner/log/describe_machine.h"
#include "runner/log/echo.h"
#include "runner/log/log.h"
#include "runner/machine.h"
#include "runner/measure/trial.h"
#include "runner/run/batch.h"
#include "runner/run/capacity.h"

#define MAX_SCANS   32
#define MAX_WAITING 1024

typedef struct {
    Subject subject;
    PlanLine line;
    bool done;
} Waiting;

/* Some scans, and the events that follow them. */
static struct {
    const Plan *plan;
    Core core; /* without the counters that cannot count beside all the others */
    Text id;
    Scan scans[MAX_SCANS];
    Waiting events[MAX_WAITING];
    unsigned number, scan_count, event_count;
    uint64_t trials, logged, total;
} block;

static void print_results(const Results *results, Line *record)
{
    line_add(record, " n=%lu counter=", results->batch);
    describe_counter(record, results->counter);
    line_add(record, "%s", results->cells.text);
    if (results->moved_by.length) {
        line_add(record, " moved_by=");
        line_add_printable(record, results->moved_by);
    }
    trial_print_reasons(results->redone, record, "redone");
    trial_print_reasons(results->invalid, record, "invalid");
    if (results->blind)
        line_add(record, " blind=%lu", results->blind);
}

static void log_event(Waiting *event, const Results *results, Text skip)
{
    Line *record = log_begin("event");
    line_add(record, " b=%u event=0x%lx", block.number, event->subject.event);
    if (results)
        print_results(results, record);
    echo_end(record, &event->line, skip);
    event->done = true;
    screen_progress(block.id, ++block.logged, block.total);
}

/* Takes the events that fit, in their order. One that fits no empty batch is logged with the reason. */
static unsigned fill(Batch *batch, Waiting **taken)
{
    unsigned count = 0;
    for (Waiting *event = block.events; event < block.events + block.event_count; event++) {
        const char *objection;
        if (event->done)
            continue;
        if (batch_add(batch, block.scans, &event->subject, &objection))
            taken[count++] = event;
        else if (!count)
            log_event(event, NULL, text_of(objection ? objection : "counter"));
    }
    return count;
}

static void run_batch(const Batch *batch, Waiting **taken, unsigned count)
{
    static Results results[MAX_BATCH];
    const char *skips[MAX_BATCH] = {0};
    bool is_lost = !machine_begin_trial(batch->number);
    Batch accepted = *batch;
    accepted.count = 0;
    for (unsigned i = 0; i < count; i++) {
        __builtin_memset(&results[i], 0, sizeof results[i]);
        results[i].batch = batch->number;
        results[i].counter = batch->members[i].counter;
        skips[i] = is_lost ? "reset" : batch_is_accepted(batch, block.scans, i) ? "" : "msr";
        if (!skips[i][0]) {
            accepted.members[accepted.count] = batch->members[i];
            accepted.members[accepted.count++].results = &results[i];
        }
    }
    for (unsigned scan = 0; scan < block.scan_count; scan++) {
        for (unsigned i = 0; i < accepted.count; i++)
            line_add(&accepted.members[i].results->cells, " s%u=", scan + 1);
        batch_count(&accepted, &block.scans[scan]);
    }
    for (unsigned i = 0; i < count; i++)
        log_event(taken[i], &results[i], text_of(skips[i]));
}

static void run_waiting(void)
{
    for (;; block.trials++) {
        Batch batch = {.plan = block.plan, .core = &block.core};
        Waiting *taken[MAX_BATCH];
        unsigned count = fill(&batch, taken);
        if (!count)
            break;
        batch.number = trial_next_number();
        run_batch(&batch, taken, count);
    }
    block.event_count = 0;
}

static void add_scan(const PlanLine *line)
{
    if (block.scan_count == MAX_SCANS) {
        log_say("error", "at most %d scans may stand before an event", MAX_SCANS);
        return;
    }
    scan_parse(&block.scans[block.scan_count++], line->fields, block.plan->kernels);
    Line *record = log_begin("scan");
    line_add(record, " b=%u s=%u of=%lu", block.number, block.scan_count, block.total);
    echo_fields(record, line, "cpus");
    echo_end(record, line, (Text){0});
}

static void add_event(const PlanLine *line)
{
    Waiting *event = &block.events[block.event_count++];
    *event = (Waiting){.line = *line};
    subject_parse(&event->subject, line->fields, block.plan->kernels);
    Text need = block.scan_count ? plan_unmet_need(line, &block.core.traits) : text_of("scan");
    if (need.length)
        log_event(event, NULL, need);
    if (block.event_count == MAX_WAITING)
        run_waiting();
}

static bool next_line(PlanReader *reader, PlanLine *line)
{
    while (plan_next_line(reader, line) && !text_is(line->word, "check"))
        if (!text_is(line->word, "group") && plan_is_for(line, &block.core.traits))
            return true;
    return false;
}

uint64_t scans_run(const Plan *plan, const Core *core, Text id, PlanReader reader)
{
    PlanLine line;
    block.plan = plan, block.core = *core, block.id = id;
    block.number = 1;
    block.trials = block.logged = block.total = block.scan_count = 0;
    for (PlanReader ahead = reader; next_line(&ahead, &line);)
        block.total += text_is(line.word, "event");
    if (block.total)
        block.core.pmu.busy |= capacity_starved(plan, core);
    for (bool after_event = false; next_line(&reader, &line); after_event = text_is(line.word, "event")) {
        if (text_is(line.word, "scan") && after_event) {
            run_waiting();
            block.scan_count = 0;
            block.number++;
        }
        if (text_is(line.word, "scan"))
            add_scan(&line);
        else if (text_is(line.word, "event"))
            add_event(&line);
        else if (text_is(line.word, "about"))
            echo_about(&line);
    }
    run_waiting();
    return block.trials;
}
