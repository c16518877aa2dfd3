/* The plan's lines, fields and lists (docs/formats.md). Nothing is copied: everything points into the plan.
 */
#pragma once

#include "runner/lib/text.h"

#define PLAN_LINE_LIMIT 3500

typedef struct {
    Text rest;
    unsigned number; /* of the line last read */
} PlanReader;

typedef struct {
    Text word, fields;
    Text judge; /* what follows " -- " */
    size_t length;
} PlanLine;

/* Why a plan is refused; `text` is NULL if it is not. */
typedef struct {
    const char *text;
    Text where;
} Mistake;

#define NO_MISTAKE ((Mistake){0})

/* A word that stands for a number. Tables of them end with a NULL name. */
typedef struct {
    const char *name;
    uint64_t value;
} Name;

/* What a value may be: one of `names`, or a number from `least` to `most` unless those are both 0. */
typedef struct {
    const Name *names;
    uint64_t least, most;
} Domain;

PlanReader plan_reader(Text plan);
/* Skips blank lines and comments. False at the end. */
bool plan_next_line(PlanReader *reader, PlanLine *line);

/* Takes the next key=value off `fields`. False if there is none. */
bool plan_next_field(Text *fields, Text *key, Text *value);
/* The value of one key; its `start` is NULL if the key is absent. */
Text plan_field(Text fields, const char *key);

bool domain_parse(const Domain *domain, Text text, uint64_t *value);
/* The value's name, or NULL. */
const char *domain_name(const Domain *domain, uint64_t value);

/* The number of values in a list such as "1,5,16..99:4", or 0 if any part of it is wrong. */
uint64_t list_length(const Domain *domain, Text list);
uint64_t list_at(const Domain *domain, Text list, uint64_t index);
bool list_has(const Domain *domain, Text list, uint64_t value);
