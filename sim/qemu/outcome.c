#include "outcome.h"

#include "adapter.h"
#include "svm.h"

struct frame {
    uint64_t rip, cs, rflags, rsp;
};

/* A handler may itself be interrupted before its first instruction, by an NMI for one. */
enum { MAX_NESTING = 3, FRAME_ALIGNMENT = 16, PAGE_SIZE = 4096 };

static uint64_t end_of(const struct run *run)
{
    return run->start + run->block->size;
}

static bool is_inside(const struct run *run, uint64_t rip)
{
    return rip - run->start < run->block->size;
}

static bool is_successor(const struct run *run, uint64_t rip)
{
    const struct instruction *last = block_last(run->block);

    if (last->flow == FLOW_REPEAT && rip == end_of(run) - last->length)
        return true;
    return rip == end_of(run) || rip == end_of(run) + last->displacement;
}

static bool has_exited(const struct run *run)
{
    return run->in_guest && !adapter_in_guest(run->cpu);
}

/* Where the block was left for the handler that is about to start; `rip` if no frame leads back to it. */
static uint64_t interrupted_at(const struct run *run, uint64_t rip)
{
    struct frame frame = {.rsp =
                              has_exited(run) ? svm_last_exit(run->cpu).rsp : adapter_get(run->cpu, REG_RSP)};

    for (unsigned depth = 0; depth < MAX_NESTING; depth++) {
        /* Long mode aligns the stack and pushes five words; an error code aligns it again. */
        uint64_t address = frame.rsp + (frame.rsp % FRAME_ALIGNMENT ? 0 : sizeof(uint64_t));
        if (!(run->in_guest ? svm_read_guest : adapter_read)(run->cpu, address, &frame, sizeof frame))
            break;
        if (is_inside(run, frame.rip) || is_successor(run, frame.rip))
            return frame.rip;
    }
    return rip;
}

/* QEMU leaves an instruction that crosses a page to the next block, but lists the bytes that it had read. */
static bool may_be_cut_off(const struct run *run)
{
    return run->block->count > 1 && -end_of(run) % PAGE_SIZE < sizeof(uint64_t);
}

static bool was_taken(const struct run *run, uint64_t next)
{
    const struct instruction *last = block_last(run->block);

    if (last->displacement)
        return next == end_of(run) + last->displacement;
    /* Both ways lead to the next instruction. */
    uint64_t rflags = has_exited(run) ? svm_last_exit(run->cpu).rflags : adapter_get(run->cpu, REG_RFLAGS);
    return decode_was_taken(last, rflags, adapter_get(run->cpu, REG_RCX));
}

bool outcome_add(const struct run *run, uint64_t rip, bool raised, struct activity *sum, uint64_t *target)
{
    bool exited = has_exited(run);
    if (exited) {
        struct svm_exit exit = svm_last_exit(run->cpu);
        rip = exit.rip;
        if (!exit.is_trap && is_inside(run, rip)) {
            block_add_prefix(run->block, rip - run->start, sum);
            return false;
        }
    }

    const struct instruction *last = block_last(run->block);
    bool anywhere = last->flow == FLOW_INDIRECT;
    bool as_decoded = !raised && !anywhere && is_successor(run, rip);
    uint64_t next = rip;

    if (anywhere && may_be_cut_off(run)) {
        uint64_t last_start = end_of(run) - last->length;
        anywhere = rip != last_start && interrupted_at(run, rip) != last_start;
    }
    if (raised || !(as_decoded || anywhere || is_inside(run, rip)))
        next = interrupted_at(run, rip);
    sum->of[SIGNAL_NOT_TAKEN] += run->counts_interrupts && !raised && next != rip;

    /* It stops short at a fault, at a REP with more to do, and where QEMU restarts an instruction. */
    bool branched = !raised && last->flow != FLOW_REPEAT && (anywhere || is_successor(run, next));
    if (is_inside(run, next) && !branched) {
        block_add_prefix(run->block, next - run->start, sum);
        /* QEMU's own restarts leave RIP where it was; a fault goes to a handler, which takes a tick. */
        sum->of[SIGNAL_FAULTS] += raised && next != rip;
        sum->of[SIGNAL_TICKS] += raised && next != rip;
    } else {
        bool taken = last->flow == FLOW_CONDITIONAL && was_taken(run, next);
        block_note_runs(run->block, taken, 1);
        sum->of[SIGNAL_MISPREDICTS] += block_mispredicts(run->block, taken, next);
        if (taken || last->branch)
            *target = next;
    }
    return as_decoded && !exited;
}
