// Semihosting, which gives the board its files, its wall clock and its serial output.

#include <string.h>

#include "board.h"

#define APPLICATION_EXIT 0x20026

int host_call(int operation, void *arguments) {
    register int r0 __asm__ ("r0") = operation;
    register void *r1 __asm__ ("r1") = arguments;
    __asm__ volatile ("bkpt 0xab" : "+r" (r0) : "r" (r1) : "memory");
    return r0;
}

int host_open(const char *name, int mode) {
    return HOST(HOST_OPEN, (uintptr_t)name, mode, strlen(name));
}

// The host answers reads and writes with the number of bytes that it did not move.
size_t host_read(int handle, void *buffer, size_t size) {
    return size - HOST(HOST_READ, handle, (uintptr_t)buffer, size);
}

size_t host_write(int handle, const void *data, size_t size) {
    return size - HOST(HOST_WRITE, handle, (uintptr_t)data, size);
}

void host_exit(int status) {
    for (;;) {
        HOST(HOST_EXIT, APPLICATION_EXIT, status);
    }
}
