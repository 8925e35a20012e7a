// From reset to the REPL, faults, and the `machine` module.

#include "board.h"
#include "py/gc.h"
#include "py/stackctrl.h"
#include "shared/readline/readline.h"
#include "shared/runtime/gchelper.h"
#include "shared/runtime/pyexec.h"

#define STACK_MARGIN_BYTES 1024
#define COPROCESSOR_ACCESS REGISTER(0xe000ed88)
#define FPU_ENABLED (15 << 20)

// The bridge starts a new QEMU after either.
enum { EXIT_RESET, EXIT_FAULT };

extern char stack_bottom[], stack_top[], heap_start[];

// Ctrl-C is armed throughout, so that one which arrives while a script compiles still stops it.
static int run_startup_scripts(const char *banner) {
    mp_hal_set_interrupt_char(CHAR_CTRL_C);
    mp_hal_stdout_tx_str(banner);
    int outcome = pyexec_file_if_exists("boot.py");
    if (outcome == 1 && pyexec_mode_kind == PYEXEC_MODE_FRIENDLY_REPL) {
        mp_hal_set_interrupt_char(CHAR_CTRL_C);
        outcome = pyexec_file_if_exists("main.py");
    }
    mp_hal_set_interrupt_char(-1);
    mp_handle_pending(false);
    return outcome;
}

static void run_until_soft_reset(const char *banner) {
    gc_init(heap_start, heap_start + board_setup.heap_bytes);
    mp_init();
    mp_obj_list_append(mp_sys_path, MP_OBJ_NEW_QSTR(MP_QSTR__slash_lib));
    readline_init0();
    bool finished = run_startup_scripts(banner) & PYEXEC_FORCED_EXIT;
    while (!finished) {
        bool raw = pyexec_mode_kind == PYEXEC_MODE_RAW_REPL;
        finished = raw ? pyexec_raw_repl() : pyexec_friendly_repl();
    }
    gc_sweep_all();
    mp_deinit();
}

NORETURN void reset_handler(void) {
    if (IS_CORTEX_M4) {
        COPROCESSOR_ACCESS = FPU_ENABLED;
    }
    mp_stack_set_top(stack_top);
    mp_stack_set_limit(stack_top - stack_bottom - STACK_MARGIN_BYTES);
    serial_start();
    clock_start();
    store_mount();
    run_until_soft_reset("MPY: hard reset\r\n");
    for (;;) {
        run_until_soft_reset("MPY: soft reboot\r\n");
    }
}

void gc_collect(void) {
    gc_collect_start();
    gc_helper_collect_regs_and_stack();
    gc_collect_end();
}

void nlr_jump_fail(void *exception) {
    mp_printf(&mp_plat_print, "\nFAULT: uncaught exception in the REPL (is the heap locked?)\n");
    host_exit(EXIT_FAULT);
}

__attribute__((used)) static void report_fault(const uint32_t *stacked_registers) {
    mp_printf(&mp_plat_print,
        "\nFAULT: HardFault at pc=0x%08x (an unaligned access, or a bad address or instruction)\n",
        (unsigned)stacked_registers[6]);
    host_exit(EXIT_FAULT);
}

__attribute__((naked)) static void fault_handler(void) {
    __asm__ ("mov r0, sp\n bl report_fault");
}

static void wake_only(void) {
}

__attribute__((section(".vectors"), used)) static const void *const vectors[] = {
    [0] = stack_top,
    [1] = reset_handler,
    [3] = fault_handler,
    [15] = wake_only, // SysTick
    [16 + SERIAL_IRQ] = serial_interrupt,
};

static mp_obj_t machine_reset(void) {
    host_exit(EXIT_RESET);
}
static MP_DEFINE_CONST_FUN_OBJ_0(machine_reset_obj, machine_reset);

static mp_obj_t machine_soft_reset(void) {
    pyexec_system_exit = PYEXEC_FORCED_EXIT;
    mp_raise_type(&mp_type_SystemExit);
}
static MP_DEFINE_CONST_FUN_OBJ_0(machine_soft_reset_obj, machine_soft_reset);

static mp_obj_t machine_unique_id(void) {
    return mp_obj_new_bytes(board_setup.unique_id, sizeof board_setup.unique_id);
}
static MP_DEFINE_CONST_FUN_OBJ_0(machine_unique_id_obj, machine_unique_id);

static const mp_rom_map_elem_t machine_table[] = {
    ENTRY(MP_QSTR_reset, machine_reset_obj),
    ENTRY(MP_QSTR_soft_reset, machine_soft_reset_obj),
    ENTRY(MP_QSTR_unique_id, machine_unique_id_obj),
};
MODULE(machine_module, machine_table);
MP_REGISTER_MODULE(MP_QSTR_machine, machine_module);
