/* The memory map. The MPS2 has this much, and QEMU is told to give the nRF51 the same. */

MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 1M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

ENTRY(reset_handler)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    /* Lowest in RAM, so that an overflow faults instead of overwriting something. */
    .stack (NOLOAD) : { stack_bottom = .; . += 16K; stack_top = .; } > RAM

    /* QEMU loads .data in place and starts with zeroed RAM; every hard reset is a new QEMU. */
    .data : { *(.data*) } > RAM
    .bss (NOLOAD) : { *(.bss*) *(COMMON) . = ALIGN(16); heap_start = .; } > RAM
}

board_setup = ORIGIN(RAM) + LENGTH(RAM) - 16;
