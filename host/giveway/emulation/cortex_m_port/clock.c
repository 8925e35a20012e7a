// Sleeping, the `time` module, and the Cortex-M0's `counter` module.
//
// `time` follows the host's clock, so that both ends of the link agree on a timeout. The chip's
// own timers follow QEMU's, which advances 128 ns an instruction.

#include "board.h"
#include "py/smallint.h"

#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define SYSTICK_RUN 5
#define SYSTICK_INTERRUPT 2
#define SYSTICK_PER_MS (IS_CORTEX_M4 ? 25000 : 16000)
#define LONGEST_IDLE_MS 250

#define TIMER_START REGISTER(0x40008000)
#define TIMER_CAPTURE REGISTER(0x40008040)
#define TIMER_BIT_MODE REGISTER(0x40008508)
#define TIMER_PRESCALER REGISTER(0x40008510)
#define TIMER_CAPTURED REGISTER(0x40008540)
#define TIMER_32_BITS 3

#define WRAPPED(count) MP_OBJ_NEW_SMALL_INT((count) & MP_SMALL_INT_POSITIVE_MASK)

static uint32_t instructions;

static void run_systick(mp_uint_t period_ms, uint32_t options) {
    SYSTICK_RELOAD = period_ms * SYSTICK_PER_MS;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = SYSTICK_RUN | options;
}

void clock_start(void) {
    if (!IS_CORTEX_M4) {
        TIMER_BIT_MODE = TIMER_32_BITS;
        TIMER_PRESCALER = 0;
        TIMER_START = 1;
    }
    // QEMU starts to deliver serial input only once some timer has woken its main loop.
    run_systick(LONGEST_IDLE_MS, 0);
}

// The timer ticks 256 times in 125 instructions, so rounding gives the exact number.
static uint32_t instructions_since_last_call(void) {
    static uint32_t previous;
    if (IS_CORTEX_M4) {
        return 0;
    }
    TIMER_CAPTURE = 1;
    uint32_t ticks = TIMER_CAPTURED - previous;
    previous += ticks;
    return (ticks >> 8) * 125 + (((ticks & 255) * 125 + 128) >> 8);
}

// Returns early on an interrupt, even a masked one. SysTick interrupts nowhere but here, and
// the time asleep is not counted, which keeps instruction counts repeatable.
void clock_idle(mp_uint_t at_most_ms) {
    instructions += instructions_since_last_call();
    mp_uint_t mask = mask_interrupts();
    run_systick(MIN(at_most_ms, LONGEST_IDLE_MS), SYSTICK_INTERRUPT);
    __asm__ volatile ("wfi");
    SYSTICK_CONTROL = 0;
    restore_interrupts(mask);
    instructions_since_last_call();
}

static uint64_t host_nanoseconds(void) {
    uint64_t elapsed;
    host_call(HOST_ELAPSED, &elapsed);
    return elapsed;
}

// Multiplying is within 20 ppm of dividing, which would cost hundreds of instructions.
mp_uint_t mp_hal_ticks_ms(void) {
    return (host_nanoseconds() >> 16) * 4295 >> 16;
}

mp_uint_t mp_hal_ticks_us(void) {
    return (host_nanoseconds() >> 8) * 16777 >> 16;
}

void mp_hal_delay_ms(mp_uint_t duration) {
    mp_uint_t start = mp_hal_ticks_ms();
    for (mp_uint_t elapsed = 0; elapsed <= duration; elapsed = mp_hal_ticks_ms() - start) {
        mp_handle_pending(true);
        clock_idle(MAX(duration - elapsed, 1));
    }
}

static mp_obj_t time_sleep_ms(mp_obj_t duration) {
    if (mp_obj_get_int(duration) > 0) {
        mp_hal_delay_ms(mp_obj_get_int(duration));
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(time_sleep_ms_obj, time_sleep_ms);

static mp_obj_t time_sleep(mp_obj_t seconds) {
    return time_sleep_ms(mp_obj_new_int(mp_obj_get_float(seconds) * 1000));
}
static MP_DEFINE_CONST_FUN_OBJ_1(time_sleep_obj, time_sleep);

static mp_obj_t time_ticks_ms(void) {
    return WRAPPED(mp_hal_ticks_ms());
}
static MP_DEFINE_CONST_FUN_OBJ_0(time_ticks_ms_obj, time_ticks_ms);

static mp_obj_t time_ticks_us(void) {
    return WRAPPED(mp_hal_ticks_us());
}
static MP_DEFINE_CONST_FUN_OBJ_0(time_ticks_us_obj, time_ticks_us);

static mp_obj_t time_ticks_add(mp_obj_t ticks, mp_obj_t delta) {
    return WRAPPED(mp_obj_get_int(ticks) + mp_obj_get_int(delta));
}
static MP_DEFINE_CONST_FUN_OBJ_2(time_ticks_add_obj, time_ticks_add);

static mp_obj_t time_ticks_diff(mp_obj_t end, mp_obj_t start) {
    mp_uint_t difference = mp_obj_get_int(end) - mp_obj_get_int(start);
    return MP_OBJ_NEW_SMALL_INT((mp_int_t)(difference << 2) >> 2); // Signed, in 30 bits.
}
static MP_DEFINE_CONST_FUN_OBJ_2(time_ticks_diff_obj, time_ticks_diff);

static const mp_rom_map_elem_t time_table[] = {
    ENTRY(MP_QSTR_sleep, time_sleep_obj),
    ENTRY(MP_QSTR_sleep_ms, time_sleep_ms_obj),
    ENTRY(MP_QSTR_ticks_add, time_ticks_add_obj),
    ENTRY(MP_QSTR_ticks_diff, time_ticks_diff_obj),
    ENTRY(MP_QSTR_ticks_ms, time_ticks_ms_obj),
    ENTRY(MP_QSTR_ticks_us, time_ticks_us_obj),
};
MODULE(time_module, time_table);
MP_REGISTER_MODULE(MP_QSTR_time, time_module);

#if !IS_CORTEX_M4
static mp_obj_t counter_instructions(void) {
    instructions += instructions_since_last_call();
    return WRAPPED(instructions);
}
static MP_DEFINE_CONST_FUN_OBJ_0(counter_instructions_obj, counter_instructions);

static const mp_rom_map_elem_t counter_table[] = {
    ENTRY(MP_QSTR_instructions, counter_instructions_obj),
};
MODULE(counter_module, counter_table);
MP_REGISTER_MODULE(MP_QSTR_counter, counter_module);
#endif
