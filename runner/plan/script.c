#include "runner/plan/script.h"

#define STACK_SIZE     32
#define MOST_ARGUMENTS 3

static const struct {
    const char *word;
    uint8_t takes, gives;
} opcodes[OPCODES] = {
    [OP_NUMBER] = {"", 0, 1},
    [OP_GET] = {"v", 0, 1},
    [OP_SET] = {"s", 1, 0},
    [OP_LINE] = {"l", 0, 0},
    [OP_SKIP_IF_ZERO] = {"z", 1, 0},
    [OP_SKIP] = {"j", 0, 0},
    [OP_ADD] = {"add", 2, 1},
    [OP_SUBTRACT] = {"sub", 2, 1},
    [OP_MULTIPLY] = {"mul", 2, 1},
    [OP_DIVIDE] = {"div", 2, 1},
    [OP_AND] = {"and", 2, 1},
    [OP_OR] = {"or", 2, 1},
    [OP_XOR] = {"xor", 2, 1},
    [OP_SHIFT_LEFT] = {"shl", 2, 1},
    [OP_SHIFT_RIGHT] = {"shr", 2, 1},
    [OP_EQUAL] = {"eq", 2, 1},
    [OP_UNEQUAL] = {"ne", 2, 1},
    [OP_LESS] = {"lt", 2, 1},
    [OP_AT_MOST] = {"le", 2, 1},
    [OP_MORE] = {"gt", 2, 1},
    [OP_AT_LEAST] = {"ge", 2, 1},
    [OP_EXPECT] = {"expect", 1, 0},
    [OP_CATCH] = {"catch", 0, 0},
    [OP_CAUGHT] = {"caught", 0, 1},
    [OP_RDMSR] = {"rd", 1, 1},
    [OP_WRMSR] = {"wr", 2, 0},
    [OP_RDPMC] = {"rdpmc", 1, 1},
    [OP_CPUID] = {"cpuid", 3, 1},
    [OP_LOAD] = {"ld", 1, 1},
    [OP_STORE] = {"st", 2, 0},
    [OP_TSC] = {"tsc", 0, 1},
    [OP_RUN] = {"run", 3, 0},
    [OP_STEP] = {"step", 1, 1},
    [OP_INTERRUPTS] = {"interrupts", 1, 1},
    [OP_CLEAR_BRANCHES] = {"clear", 0, 0},
    [OP_BRANCHES] = {"branches", 0, 1},
    [OP_BRANCH_FROM] = {"from", 1, 1},
    [OP_BRANCH_TO] = {"to", 1, 1},
    [OP_RECORDED] = {"recorded", 2, 1},
    [OP_READ_LVT] = {"rdlvt", 0, 1},
    [OP_WRITE_LVT] = {"wrlvt", 1, 0},
    [OP_READ_CR4] = {"rdcr4", 0, 1},
    [OP_WRITE_CR4] = {"wrcr4", 1, 0},
};

static bool parse(Text word, Operation *operation)
{
    for (Opcode code = OP_ADD; code < OPCODES; code++) {
        if (text_is(word, opcodes[code].word)) {
            operation->code = code;
            return true;
        }
    }
    operation->code = OP_NUMBER;
    for (Opcode code = OP_GET; code < OP_ADD && word.length; code++)
        if (word.start[0] == opcodes[code].word[0])
            operation->code = code;
    bool is_variable = operation->code == OP_GET || operation->code == OP_SET;
    return text_number(text_skip(word, operation->code != OP_NUMBER), &operation->number) &&
           !(is_variable && operation->number >= SCRIPT_VARIABLES);
}

bool script_is_sound(Text script)
{
    Operation operation;
    bool sound = script.length;
    while (sound && script.length)
        sound = parse(text_split(&script, ","), &operation);
    return sound;
}

static uint64_t calculate(Opcode code, uint64_t a, uint64_t b)
{
    int64_t x = (int64_t)a, y = (int64_t)b;
    const uint64_t results[OP_EXPECT] = {
        [OP_ADD] = a + b,
        [OP_SUBTRACT] = a - b,
        [OP_MULTIPLY] = a * b,
        [OP_DIVIDE] = b ? a / b : 0,
        [OP_AND] = a & b,
        [OP_OR] = a | b,
        [OP_XOR] = a ^ b,
        [OP_SHIFT_LEFT] = b < 64 ? a << b : 0,
        [OP_SHIFT_RIGHT] = b < 64 ? a >> b : 0,
        [OP_EQUAL] = x == y,
        [OP_UNEQUAL] = x != y,
        [OP_LESS] = x<y, [OP_AT_MOST] = x <= y, [OP_MORE] = x> y,
        [OP_AT_LEAST] = x >= y,
    };
    return results[code];
}

ScriptResult script_run(Text script, uint64_t *variables, bool to_the_end, ScriptMachine machine,
                        void *context)
{
    uint64_t stack[STACK_SIZE] = {0}, skipping = 0;
    unsigned top = 0, caught = 0;
    bool catching = false;
    ScriptResult last = {0}; /* the line, and the operands of its latest arithmetic */
    for (Operation operation; script.length;) {
        Text word = text_split(&script, ",");
        if (skipping) {
            skipping--;
            continue;
        }
        parse(word, &operation);
        Opcode code = operation.code;
        uint64_t arguments[MOST_ARGUMENTS] = {0}, result = 0;
        for (unsigned i = opcodes[code].takes; i--;)
            arguments[i] = stack[--top % STACK_SIZE];
        if (code == OP_NUMBER || code == OP_GET) {
            result = code == OP_GET ? variables[operation.number] : operation.number;
        } else if (code == OP_SET) {
            variables[operation.number] = arguments[0];
        } else if (code == OP_LINE) {
            last.line = (int64_t)(operation.number & INT32_MAX);
        } else if (code == OP_SKIP || code == OP_SKIP_IF_ZERO) {
            skipping = arguments[0] ? 0 : operation.number;
        } else if (code < OP_EXPECT) {
            result = calculate(code, arguments[0], arguments[1]);
            last = (ScriptResult){last.line, (int64_t)arguments[0], (int64_t)arguments[1]};
        } else if (code == OP_EXPECT) {
            if (!arguments[0] && !to_the_end)
                return (ScriptResult){MAX(last.line, 1), last.observed, last.expected};
        } else if (code == OP_CATCH || code == OP_CAUGHT) {
            result = caught ? caught - 1ULL : UINT64_MAX;
            catching = code == OP_CATCH;
            caught = 0;
        } else if (!caught) {
            caught = machine(context, code, arguments, &result);
            if (caught && !catching && !to_the_end)
                return (ScriptResult){-MAX(last.line, 1), caught - 1, 0};
            caught = catching ? caught : 0;
        }
        if (opcodes[code].gives)
            stack[top++ % STACK_SIZE] = result;
    }
    return (ScriptResult){0};
}
