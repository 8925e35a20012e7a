// The little that MicroPython's core asks of a port's header.

#include "shared/runtime/interrupt_char.h"

// There are no pins. Naming their type keeps the core from looking for extmod's.
#define mp_hal_pin_obj_t mp_obj_t

static inline mp_uint_t mask_interrupts(void) {
    mp_uint_t previous;
    __asm__ volatile ("mrs %0, primask\n cpsid i" : "=r" (previous) : : "memory");
    return previous;
}

static inline void restore_interrupts(mp_uint_t previous) {
    __asm__ volatile ("msr primask, %0" : : "r" (previous) : "memory");
}

#define MICROPY_BEGIN_ATOMIC_SECTION() mask_interrupts()
#define MICROPY_END_ATOMIC_SECTION(state) restore_interrupts(state)
