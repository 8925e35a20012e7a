// The REPL's serial line, and a `select` module that can wait for it.

#include "board.h"
#include "py/objtuple.h"
#include "py/ringbuf.h"
#include "py/stream.h"

#if IS_CORTEX_M4
#define UART_RX_DATA REGISTER(0x40004000)
#define UART_RX_READY (REGISTER(0x40004004) & 2)
#define UART_ACKNOWLEDGE() (REGISTER(0x4000400c) = 2)

static void uart_start(void) {
    REGISTER(0x40004008) = 2 | 8; // Receive, with an interrupt.
}
#else
#define UART_RX_DATA REGISTER(0x40002518)
#define UART_RX_READY REGISTER(0x40002108)
#define UART_ACKNOWLEDGE() (UART_RX_READY = 0)

static void uart_start(void) {
    REGISTER(0x40002500) = 4; // Enable,
    REGISTER(0x40002000) = 1; // receive,
    REGISTER(0x40002304) = 4; // with an interrupt.
}
#endif

#define NVIC_ENABLE REGISTER(0xe000e100)
#define NVIC_DISABLE REGISTER(0xe000e180)
#define NVIC_UART (1 << SERIAL_IRQ)

static uint8_t received_bytes[512];
static ringbuf_t received = {received_bytes, sizeof received_bytes};
static int output;

void serial_start(void) {
    output = host_open(":tt", MODE_WRITE);
    uart_start();
    NVIC_ENABLE = NVIC_UART;
}

// As with a board's native USB, a full ring stalls the sender and Ctrl-C empties it.
void serial_interrupt(void) {
    while (UART_RX_READY) {
        if (ringbuf_free(&received) == 0) {
            NVIC_DISABLE = NVIC_UART;
            return;
        }
        UART_ACKNOWLEDGE();
        int byte = UART_RX_DATA;
        if (byte == mp_interrupt_char) {
            received.iget = received.iput;
            mp_sched_keyboard_interrupt();
        } else {
            ringbuf_put(&received, byte);
        }
    }
}

static bool has_input(void) {
    return ringbuf_peek(&received) >= 0;
}

// Whether input arrived in time. A negative timeout never ends.
bool serial_wait(mp_int_t timeout_ms) {
    mp_handle_pending(true);
    if (has_input() || timeout_ms == 0) {
        return has_input();
    }
    mp_uint_t start = mp_hal_ticks_ms();
    for (mp_uint_t elapsed = 0; elapsed < (mp_uint_t)timeout_ms && !has_input();) {
        // Masked, so that no byte slips in between the look and the sleep.
        mp_uint_t mask = mask_interrupts();
        if (!has_input() && !MP_STATE_THREAD(mp_pending_exception)) {
            clock_idle(timeout_ms - elapsed);
        }
        restore_interrupts(mask);
        mp_handle_pending(true);
        elapsed = mp_hal_ticks_ms() - start;
    }
    return has_input();
}

int mp_hal_stdin_rx_chr(void) {
    int byte = -1;
    while (byte < 0) {
        serial_wait(-1);
        NVIC_DISABLE = NVIC_UART;
        if (!MP_STATE_THREAD(mp_pending_exception)) { // What follows a Ctrl-C is for the REPL.
            byte = ringbuf_get(&received);
        }
        NVIC_ENABLE = NVIC_UART;
    }
    return byte;
}

// Through the host, in one piece: the UART would cost a system call for each byte.
mp_uint_t mp_hal_stdout_tx_strn(const char *data, size_t size) {
    size_t sent = host_write(output, data, size);
    while (sent < size) {
        clock_idle(1);
        sent += host_write(output, data + sent, size - sent);
    }
    return size;
}

uintptr_t mp_hal_stdio_poll(uintptr_t flags) {
    return flags & (MP_STREAM_POLL_WR | (has_input() ? MP_STREAM_POLL_RD : 0));
}

typedef struct {
    mp_obj_base_t base;
    mp_obj_t event; // The one stream and its event, once they are registered.
    bool is_output, ready;
} poll_t;

static mp_obj_t poll_register(mp_obj_t self_in, mp_obj_t stream, mp_obj_t events) {
    poll_t *self = MP_OBJ_TO_PTR(self_in);
    extern struct _mp_dummy_t mp_sys_stdin_obj;
    extern struct _mp_dummy_t mp_sys_stdout_obj;
    self->is_output = stream == MP_OBJ_FROM_PTR(&mp_sys_stdout_obj);
    bool is_known = self->is_output || stream == MP_OBJ_FROM_PTR(&mp_sys_stdin_obj);
    int wanted = self->is_output ? MP_STREAM_POLL_WR : MP_STREAM_POLL_RD;
    if (!is_known || mp_obj_get_int(events) != wanted) {
        mp_raise_NotImplementedError(MP_ERROR_TEXT("only sys.stdin and sys.stdout can be polled"));
    }
    self->event = mp_obj_new_tuple(2, (mp_obj_t[]) {stream, events});
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_3(poll_register_obj, poll_register);

static mp_obj_t poll_ipoll(size_t count, const mp_obj_t *arguments) {
    poll_t *self = MP_OBJ_TO_PTR(arguments[0]);
    mp_int_t timeout_ms = count > 1 ? mp_obj_get_int(arguments[1]) : -1;
    self->ready = (self->is_output || serial_wait(timeout_ms)) && self->event != MP_OBJ_NULL;
    return arguments[0];
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(poll_ipoll_obj, 1, 2, poll_ipoll);

static mp_obj_t poll_next(mp_obj_t self_in) {
    poll_t *self = MP_OBJ_TO_PTR(self_in);
    mp_obj_t next = self->ready ? self->event : MP_OBJ_STOP_ITERATION;
    self->ready = false;
    return next;
}

static const mp_rom_map_elem_t poll_table[] = {
    ENTRY(MP_QSTR_register, poll_register_obj),
    ENTRY(MP_QSTR_ipoll, poll_ipoll_obj),
};
static MP_DEFINE_CONST_DICT(poll_methods, poll_table);
static MP_DEFINE_CONST_OBJ_TYPE(poll_type, MP_QSTR_poll, MP_TYPE_FLAG_ITER_IS_ITERNEXT,
    iter, poll_next, locals_dict, &poll_methods);

static mp_obj_t select_poll(void) {
    poll_t *self = mp_obj_malloc(poll_t, &poll_type);
    self->event = MP_OBJ_NULL;
    self->is_output = self->ready = false;
    return MP_OBJ_FROM_PTR(self);
}
static MP_DEFINE_CONST_FUN_OBJ_0(select_poll_obj, select_poll);

static const mp_rom_map_elem_t select_table[] = {
    ENTRY(MP_QSTR_poll, select_poll_obj),
    { MP_ROM_QSTR(MP_QSTR_POLLIN), MP_ROM_INT(MP_STREAM_POLL_RD) },
    { MP_ROM_QSTR(MP_QSTR_POLLOUT), MP_ROM_INT(MP_STREAM_POLL_WR) },
};
MODULE(select_module, select_table);
MP_REGISTER_MODULE(MP_QSTR_select, select_module);
