# `make run` signs on QEMU's Cortex-M4, and has OpenSSL verify that. The board's files are those of ../firmware.
MESSAGE ?= signed on a Cortex-M4
CFLAGS ?= -O2
BUILD ?= build

CURVE = $(BUILD)/secp256r1/arm-thumb2
BOARD = ../firmware

$(BUILD)/signer.elf: main.c $(CURVE)/secp256r1.S
	arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 $(CFLAGS) -Wall -Wextra -ffreestanding -nostdlib -ffunction-sections \
		-fdata-sections -Wl,--gc-sections -T $(BOARD)/board.ld -I$(BOARD) -I$(CURVE) -DMESSAGE='"$(MESSAGE)"' \
		-DSECRET=$$(openssl rand -hex 32 | sed 's/../0x&,/g') main.c $(BOARD)/startup.c $(CURVE)/secp256r1.[cS] -o $@

$(CURVE)/secp256r1.S:
	fpgen build secp256r1 --target arm-thumb2 --out $(BUILD)

run: $(BUILD)/signer.elf
	qemu-system-arm -machine mps2-an386 -display none -serial null -monitor none -nic none -semihosting -kernel $< \
		2> $(BUILD)/printed
	for part in key signature; do sed -n "s/^$$part //p" $(BUILD)/printed | basenc --base16 -d > $(BUILD)/$$part.der; done
	printf %s '$(MESSAGE)' | openssl dgst -sha256 -verify $(BUILD)/key.der -keyform DER -signature $(BUILD)/signature.der

.PHONY: run
