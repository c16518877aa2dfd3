#include "model/chip/config.h"

#include "model/chip/errata.h"
#include "model/chip/profile.h"
#include "model/state/faults.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool reject(const char *argument, const char *reason)
{
    (void)fprintf(stderr, "pmusim: %s: %s\n", argument, reason);
    return false;
}

/* What follows `key` and `separator` at the start of `text`, or NULL. */
static const char *after(const char *text, const char *key, char separator)
{
    size_t length = strlen(key);
    return strncmp(text, key, length) == 0 && text[length] == separator ? text + length + 1 : NULL;
}

static bool choose_cpu(struct config *config, const char *name)
{
    for (const struct profile *profile = profiles; profile->name; profile++)
        if (strcmp(profile->name, name) == 0) {
            config->profile = profile;
            return true;
        }
    return reject(name, "no such processor");
}

static bool mend(struct config *config, const char *name)
{
    bool all = strcmp(name, "all") == 0, found = all;

    for (const struct erratum *row = errata; row->id; row++)
        if (erratum_lists(row->profiles, config->profile->name) &&
            (all || strcasecmp(row->id, name) == 0 || erratum_lists(row->aliases, name)))
            found = config->mended[row - errata] = true;
    return found || reject(name, "this processor has no such erratum");
}

static bool inject(struct config *config, const char *text)
{
    for (unsigned fault = 0; fault < FAULTS; fault++) {
        const struct fault_kind *kind = &fault_kinds[fault];
        const char *number = after(text, kind->name, ':');
        if (!number)
            continue;
        char *end;
        unsigned long long n = strtoull(number, &end, 10);
        if (!isdigit((unsigned char)*number) || *end || n < kind->min || n > kind->max) {
            (void)fprintf(stderr, "pmusim: %s: N must be from %u to %u\n", text, kind->min, kind->max);
            return false;
        }
        config->injected[fault] = true;
        config->fault[fault] = n;
        if (fault == FAULT_DEAD_COUNTER)
            config->dead_counters |= BIT(n);
        return true;
    }
    return reject(text, "no such fault; the form is inject=NAME:N");
}

static bool apply(struct config *config, const char *argument)
{
    const char *smt = after(argument, "smt", '=');
    const char *erratum = after(argument, "without", '=');
    const char *fault = after(argument, "inject", '=');
    const char *unmodelled = after(argument, "unmodelled", '=');
    const char *big_cores = after(argument, "big-cores", '=');

    if (big_cores) {
        config->big_cores = strtoul(big_cores, NULL, 10);
        return config->big_cores || reject(argument, "must be a number above 0");
    }
    if (smt) {
        config->smt = strcmp(smt, "on") == 0;
        return config->smt || strcmp(smt, "off") == 0 || reject(argument, "must be on or off");
    }
    if (unmodelled) {
        bool warns = strcmp(unmodelled, "warn") == 0;
        config->unmodelled = warns ? UNMODELLED_WARNS : UNMODELLED_STOPS;
        return warns || strcmp(unmodelled, "stop") == 0 || reject(argument, "must be warn or stop");
    }
    if (strcmp(argument, "trace=total") == 0)
        return config->totals = true;
    if (strcmp(argument, "trace=handlers") == 0)
        return config->traces = true;
    if (erratum)
        return mend(config, erratum);
    if (fault)
        return inject(config, fault);
    return after(argument, "cpu", '=') || reject(argument, "unknown argument");
}

struct config config_of_sound_cores(const struct config *config)
{
    struct config sound = *config;

    sound.dead_counters = 0;
    for (unsigned fault = 0; fault < FAULTS; fault++)
        if (!fault_kinds[fault].is_shared)
            sound.fault[fault] = sound.injected[fault] = 0;
    return sound;
}

bool config_parse(struct config *config, int argc, char *const *argv)
{
    *config = (struct config){.smt = true};
    for (int i = 0; i < argc; i++) {
        const char *name = after(argv[i], "cpu", '=');
        if (name && !choose_cpu(config, name))
            return false;
    }
    if (!config->profile)
        return reject("cpu=NAME", "this argument is required");
    for (int i = 0; i < argc; i++)
        if (!apply(config, argv[i]))
            return false;
    config->smt &= config->profile->core->has_smt;
    return true;
}
