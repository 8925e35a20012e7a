// What the files of this port share.

#pragma once

#include "py/mphal.h"
#include "py/runtime.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

// A module's table entry, and the definition of a module from its table.
#define ENTRY(name, object) { MP_ROM_QSTR(name), MP_ROM_PTR(&object) }
#define MODULE(module, table) \
    static MP_DEFINE_CONST_DICT(module##_globals, table); \
    const mp_obj_module_t module = {{&mp_type_module}, (mp_obj_dict_t *)&module##_globals}

// QEMU writes this at the top of RAM.
extern const struct {
    uint8_t unique_id[8];
    uint32_t heap_bytes;
} board_setup;

// Semihosting: calls that QEMU serves on the host.
enum {
    HOST_OPEN = 0x01,
    HOST_CLOSE = 0x02,
    HOST_WRITE = 0x05,
    HOST_READ = 0x06,
    HOST_SEEK = 0x0a,
    HOST_LENGTH = 0x0c,
    HOST_ELAPSED = 0x30,
    HOST_EXIT = 0x20,
};
enum { MODE_READ = 1, MODE_UPDATE = 3, MODE_WRITE = 5, MODE_CREATE = 7, MODE_APPEND = 9 };
int host_call(int operation, void *arguments);
#define HOST(operation, ...) host_call(operation, (uintptr_t[]) {__VA_ARGS__})
int host_open(const char *name, int mode);
size_t host_read(int handle, void *buffer, size_t size);
size_t host_write(int handle, const void *data, size_t size);
NORETURN void host_exit(int status);

void clock_start(void);
void clock_idle(mp_uint_t at_most_ms);

#define SERIAL_IRQ (IS_CORTEX_M4 ? 0 : 2)
void serial_start(void);
void serial_interrupt(void);
bool serial_wait(mp_int_t timeout_ms);

void store_mount(void);
int store_open(const char *path, int mode);
