# Bare-metal Cortex-M with no C library: `make run` boots it on QEMU's MPS2 board.
# For the FPU: make run CPU=cortex-m4f FLOAT="-mfpu=fpv4-sp-d16 -mfloat-abi=hard"
# For the micro:bit's Cortex-M0: make run CPU=cortex-m0
CPU ?= cortex-m4
FLOAT ?= -mfloat-abi=soft
CFLAGS ?= -O2
BUILD ?= build/$(CPU)

ifneq ($(filter cortex-m0 cortex-m0plus,$(CPU)),)
TARGET = arm-thumb1
BOARD = microbit
else
TARGET = arm-thumb2
BOARD = mps2-an386
endif

FIELD = $(BUILD)/p25519/$(TARGET)
EXCHANGE = $(BUILD)/x25519
SOURCES = startup.c main.c $(FIELD)/p25519.S $(FIELD)/p25519.c $(FIELD)/p25519_selftest.c \
	$(EXCHANGE)/x25519.c $(EXCHANGE)/x25519_fp.c $(EXCHANGE)/x25519_fp.S

$(BUILD)/firmware.elf: startup.c main.c board.h board.ld $(FIELD)/p25519.S $(EXCHANGE)/x25519.c
	arm-none-eabi-gcc -mthumb -mcpu=$(CPU:%f=%) $(FLOAT) $(CFLAGS) -Wall -Wextra -ffreestanding -nostdlib \
		-ffunction-sections -fdata-sections -Wl,--gc-sections -T board.ld -I$(FIELD) -I$(EXCHANGE) $(SOURCES) -o $@

$(FIELD)/p25519.S:
	fpgen build p25519 --target $(TARGET) --cpu $(CPU) --selftest --out $(BUILD)

$(EXCHANGE)/x25519.c:
	fpgen protocol x25519 --target $(TARGET) --cpu $(CPU) --out $(EXCHANGE)

run: $(BUILD)/firmware.elf
	qemu-system-arm -machine $(BOARD) -display none -serial null -monitor none -nic none -semihosting -kernel $<

.PHONY: run
