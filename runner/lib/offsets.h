/* For a file that is compiled to assembly and never linked: the build turns these lines into nasm's defines.
 */
#pragma once

#include <stddef.h>

#define DEFINE(name, value)        __asm__ volatile("\n@define " name " %p0" : : "i"((long long)(value)))
#define VALUE(name)                DEFINE(#name, name)
#define OFFSET(name, type, member) DEFINE(#name, offsetof(type, member))
