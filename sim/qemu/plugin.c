/* The entry point that QEMU loads. */
#include "adapter.h"
#include "emulate.h"
#include "model/chip/config.h"
#include "model/state/faults.h"
#include "tracker.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int qemu_plugin_version;

/* QEMU reads the version after loading the plugin and before installing it. */
__attribute__((constructor)) static void choose_version(void)
{
    qemu_plugin_version = adapter_interface_version();
}

static void on_translate(uint64_t id, struct plugin_tb *tb)
{
    const struct config *config = &tracker_cpu(0)->machine->config;
    struct block *block = block_translate(tb, config->profile);

    (void)id;
    qemu_plugin_register_vcpu_tb_exec_cb(tb, tracker_enter, PLUGIN_CB_RW_REGS, block);
    for (unsigned i = 0; i < block->count; i++) {
        struct plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
        if (block->instructions[i].special)
            qemu_plugin_register_vcpu_insn_exec_cb(insn, emulate_instruction, PLUGIN_CB_RW_REGS,
                                                   &block->instructions[i]);
        if (block->instructions[i].has_plain_access && config->injected[FAULT_ALL_EVENTS])
            qemu_plugin_register_vcpu_mem_cb(insn, tracker_access, PLUGIN_CB_NO_REGS, PLUGIN_MEM_RW, NULL);
    }
}

static void on_flush(uint64_t id)
{
    (void)id;
    tracker_forget_blocks();
    block_free_all();
}

static void on_reset(void *unused)
{
    (void)unused;
    tracker_reset();
}

static void print_total(uint64_t id, void *unused)
{
    (void)id;
    (void)unused;
    (void)fprintf(stderr, "pmusim: total: %" PRIu64 " instructions\n", tracker_retired());
}

static const char *objection(const struct plugin_info *info, const struct config *config)
{
    if (!info->system_emulation || strcmp(info->target_name, "x86_64") != 0)
        return "it runs in qemu-system-x86_64 only";
    /* A hybrid chip's last core may leave half of a pair of APIC IDs unused. */
    if (info->max_vcpus > MAX_CPUS || info->max_vcpus - info->smp_vcpus > (config->big_cores > 0))
        return "-smp must give at most 254 processors, all present from the start";
    if (config->smt && info->max_vcpus % MAX_THREADS)
        return "smt=on needs -smp with threads=2";
    if (config->fault[FAULT_DEAF_CPU] >= (unsigned)info->smp_vcpus)
        return "deaf-cpu names a processor that -smp does not give";
    return NULL;
}

int qemu_plugin_install(uint64_t id, const struct plugin_info *info, int argc, char **argv)
{
    struct config config;

    if (!config_parse(&config, argc, argv))
        return 1;
    const char *problem = objection(info, &config);
    if (problem) {
        (void)fprintf(stderr, "pmusim: %s\n", problem);
        return 1;
    }
    if (!adapter_load())
        return 1;
    tracker_init(&config, info->smp_vcpus);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
    adapter_on_reset(on_reset);
    qemu_plugin_register_flush_cb(id, on_flush);
    if (config.totals)
        qemu_plugin_register_atexit_cb(id, print_total, NULL);
    return 0;
}
