#include "linux/guest/modules.h"

#include "linux/guest/require.h"
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_COMMAND_LINE = 4096 };

static char *words[LONGEST_COMMAND_LINE / 2];

static bool read_text(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY);
    ssize_t length = file < 0 ? -1 : read(file, text, size - 1);

    close(file);
    text[length < 0 ? 0 : length] = '\0';
    return length >= 0;
}

/* To Linux a hyphen in a name is an underscore. */
static void read_words(void)
{
    static char line[LONGEST_COMMAND_LINE];
    char **word = words, *rest;

    require(read_text("/proc/cmdline", line, sizeof line), "/proc/cmdline");
    for (*word = strtok_r(line, " \n", &rest); *word; *++word = strtok_r(NULL, " \n", &rest))
        for (char *at = *word; *at && *at != '='; at++)
            if (*at == '-')
                *at = '_';
}

static void load(const char *path)
{
    const char *name = strchr(path, '-') + 1;
    size_t length = strcspn(name, ".") + 1;
    char parameters[LONGEST_COMMAND_LINE] = "", *end = parameters;

    for (char **word = words; *word; word++)
        if (strncmp(*word, name, length) == 0)
            end = stpcpy(stpcpy(end, *word + length), " ");
    int file = open(path, O_RDONLY);
    require(file >= 0, name);
    if (syscall(SYS_finit_module, file, parameters, 0) != 0)
        give_up("this kernel will not load %s: %s", name, strerror(errno));
    close(file);
}

static bool is_off(const char *value)
{
    return strchr("Nn", value[0]) || strncmp(value, "off", 3) == 0 || strspn(value, "0\n") == strlen(value);
}

/* Linux ignores an unknown parameter, and KVM turns off what it cannot do. Either would mislabel the run. */
static void verify(const char *word)
{
    const char *dot = strchr(word, '.'), *equals = strchrnul(word, '=');
    char path[PATH_MAX], value[64];

    if (strncmp(word, "kvm", 3) != 0 || !dot || dot > equals)
        return;
    (void)snprintf(path, sizeof path, "/sys/module/%.*s/parameters/%.*s", (int)(dot - word), word,
                   (int)(equals - dot - 1), dot + 1);
    if (!read_text(path, value, sizeof value))
        give_up("this kernel has no parameter %.*s", (int)(equals - word), word);
    if (is_off(value) && !(*equals && is_off(equals + 1)))
        give_up("this kernel has turned %.*s off again", (int)(equals - word), word);
}

void modules_load(void)
{
    glob_t found;

    read_words();
    if (glob("/modules/*.ko", 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            load(found.gl_pathv[i]);
    globfree(&found);
    for (char **word = words; *word; word++)
        verify(*word);
}
