# MicroPython for QEMU's CPU=cortex-m0 or cortex-m4. Expects to be two folders below MicroPython's root.

CROSS_COMPILE = arm-none-eabi-
include ../../py/mkenv.mk
QSTR_DEFS = qstrdefsport.h
include $(TOP)/py/py.mk

# The Cortex-M4 has an FPU, so that it loads the same native code as an RP2350.
FPU_cortex-m4 = -mfpu=fpv4-sp-d16 -mfloat-abi=softfp
MACHINE = -mcpu=$(CPU) -mthumb $(FPU_$(CPU))
CFLAGS += $(MACHINE) -std=gnu99 -Os -DNDEBUG -Wall -ffunction-sections -fdata-sections
CFLAGS += -I. -I$(TOP) -I$(BUILD)

# The optimisation levels of the rp2 port, so that instruction counts carry over.
CSUPEROPT =
$(addprefix $(PY_BUILD)/,map.o mpz.o vm.o): CFLAGS += -O2

SRC_C = $(wildcard *.c) \
	shared/libc/printf.c \
	shared/readline/readline.c \
	$(addprefix shared/runtime/,gchelper_generic.c interrupt_char.c pyexec.c) \
	$(addprefix shared/runtime/,stdout_helpers.c sys_stdio_mphal.c)
SRC_QSTR += $(SRC_C)
OBJ = $(PY_CORE_O) $(addprefix $(BUILD)/,$(SRC_C:.c=.o))

all: $(BUILD)/firmware.elf

$(BUILD)/firmware.elf: $(OBJ) memory.ld
	$(Q)$(CC) $(MACHINE) -nostartfiles -T memory.ld -Wl,--gc-sections -o $@ $(OBJ) -lm

include $(TOP)/py/mkrules.mk
