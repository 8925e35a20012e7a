// MicroPython's options. Those that bear on speed or on the object model are the RP2040's.

#include <alloca.h>
#include <stdint.h>

// QEMU's Cortex-M4 is on an MPS2 board, and its Cortex-M0 in an nRF51.
#ifdef __thumb2__
#define IS_CORTEX_M4 (1)
#define MICROPY_HW_MCU_NAME "Cortex-M4"
#else
#define IS_CORTEX_M4 (0)
#define MICROPY_HW_MCU_NAME "Cortex-M0"
#endif

// This level brings the map lookup cache, the attribute fast path and the scheduler.
#define MICROPY_CONFIG_ROM_LEVEL (MICROPY_CONFIG_ROM_LEVEL_EXTRA_FEATURES)
#define MICROPY_OPT_COMPUTED_GOTO (1)
#define MICROPY_LONGINT_IMPL (MICROPY_LONGINT_IMPL_MPZ)
#define MICROPY_FLOAT_IMPL (MICROPY_FLOAT_IMPL_FLOAT)
#define MICROPY_QSTR_BYTES_IN_HASH (1)
#define MICROPY_ENABLE_GC (1)
#define MICROPY_ENABLE_EMERGENCY_EXCEPTION_BUF (1)
#define MICROPY_USE_INTERNAL_ERRNO (1)
#define MICROPY_ALLOC_PATH_MAX (128)

#define MICROPY_PERSISTENT_CODE_LOAD (1)
#define MICROPY_EMIT_THUMB (1)
#define MICROPY_EMIT_THUMB_ARMV7M (IS_CORTEX_M4)
#define MICROPY_EMIT_INLINE_THUMB (1)
#define MICROPY_EMIT_INLINE_THUMB_FLOAT (0)
#define MICROPY_MAKE_POINTER_CALLABLE(p) ((void *)((mp_uint_t)(p) | 1))

#define MICROPY_HAS_FILE_READER (1)
#define MICROPY_PY_UCTYPES (0)
#define MICROPY_PY_SYS_PLATFORM "qemu"
#define MICROPY_HW_BOARD_NAME "emulated board"

#define MP_STATE_PORT MP_STATE_VM
#define MP_SSIZE_MAX (0x7fffffff)
typedef intptr_t mp_int_t;
typedef uintptr_t mp_uint_t;
typedef intptr_t mp_off_t;
