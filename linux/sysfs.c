#include "linux/sysfs.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *sysfs_read(const char *path, ...)
{
    static char text[32768];
    char name[PATH_MAX];
    va_list arguments;
    va_start(arguments, path);
    (void)vsnprintf(name, sizeof name, path, arguments);
    va_end(arguments);
    FILE *file = fopen(name, "r");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = 0;
    if (file)
        (void)fclose(file);
    return text;
}

int64_t sysfs_number(const char *text, int64_t fallback)
{
    char *end;
    int64_t number = strtoll(text, &end, 0);
    return end == text ? fallback : number;
}

const char *sysfs_field(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++) {
        const char *colon = at + strlen(key) + strspn(at + strlen(key), " \t");
        if ((at == text || at[-1] == '\n') && *colon == ':')
            return colon + 1;
    }
    return "";
}

CpuSet sysfs_list(const char *text)
{
    CpuSet set = {0};
    for (char *end; *text >= '0' && *text <= '9'; text = end + (*end == ',')) {
        unsigned long first = strtoul(text, &end, 10),
                      last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
            CPU_SET_S(cpu, sizeof set, set.parts);
    }
    return set;
}
