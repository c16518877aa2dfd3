#include "efi/bare/marker.h"

#include "efi/platform.h"
#include "efi/x86/uart.h"
#include "runner/machine.h"

typedef struct {
    char build[16];
    uint32_t plan, boot;
    bool unfinished;
    uint64_t trial; /* 0 if it is not known */
    Attempt attempt;
} Marker;

static Marker marker;
static bool marks_trials, is_searching;

bool marker_start(Attempt *attempt, const char *build, uint32_t plan, uint32_t boot)
{
    static Marker earlier;
    static Line name;
    bool fits = true;
    marker = (Marker){.plan = plan, .boot = boot, .unfinished = true};
    __builtin_memcpy(marker.build, build, MIN(text_of(build).length, sizeof marker.build));
    marks_trials = platform_read_marker(&earlier, sizeof earlier) && earlier.unfinished &&
                   earlier.plan == plan &&
                   __builtin_memcmp(earlier.build, marker.build, sizeof marker.build) == 0 &&
                   __builtin_memcmp(earlier.attempt.run, attempt->run, sizeof attempt->run) == 0;
    /* The host can only guess from the last record that reached it, but that is better than no mark. */
    if (marks_trials && (earlier.trial || !attempt->resumes[0])) {
        is_searching = !earlier.trial;
        *attempt = earlier.attempt;
        attempt->skip_count = MIN(attempt->skip_count, (uint32_t)MAX_SKIPS);
        fits = is_searching || attempt_add_skip(attempt, earlier.trial);
        line_add(&name, "%06x", earlier.boot);
        __builtin_memcpy(attempt->resumes, name.text, sizeof attempt->resumes - 1);
        attempt->resumes[sizeof attempt->resumes - 1] = 0;
    }
    marker.attempt = *attempt;
    platform_write_marker(&marker, sizeof marker);
    return fits;
}

bool marker_is_searching(void)
{
    return is_searching;
}

bool machine_begin_trial(uint64_t trial)
{
    if (attempt_skips(&marker.attempt, trial))
        return false;
    if (marks_trials) {
        marker.trial = trial;
        platform_write_marker(&marker, sizeof marker);
        machine_flush_log();
    }
    /* The host works out the trial from the last record. */
    uart_drain();
    return true;
}

void marker_finish(void)
{
    marker.unfinished = false;
    platform_write_marker(&marker, sizeof marker);
}
