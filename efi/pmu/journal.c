#include "efi/pmu/journal.h"

#include "efi/x86/instructions.h"

void journal_put(Journal *journal, uint32_t msr, uint64_t value)
{
    wrmsr(msr, value);
    transcript_add(&journal->transcript, ACCESS_WRMSR, msr, value);
}

void journal_change(Journal *journal, uint32_t msr, uint64_t clear, uint64_t set)
{
    if (journal->count == MAX_JOURNAL_ENTRIES)
        __builtin_trap();
    uint64_t old = rdmsr(msr);
    journal_put(journal, msr, (old & ~clear) | set);
    journal->old[journal->count++] = (Register){msr, old};
}

void journal_write(Journal *journal, uint32_t msr, uint64_t value)
{
    journal_change(journal, msr, UINT64_MAX, value);
}

void journal_undo_to(Journal *journal, unsigned count)
{
    while (journal->count > count) {
        Register old = journal->old[--journal->count];
        journal_put(journal, old.msr, old.value);
    }
}

void journal_undo(Journal *journal)
{
    journal_undo_to(journal, 0);
}
