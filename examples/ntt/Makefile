# `make run` checks a number-theoretic transform on lanes against a plain one, and prints the time of each.
CFLAGS ?= -O2
BUILD ?= build

$(BUILD)/ntt: ntt.c $(BUILD)/fr/fr.h
	$(CC) $(CFLAGS) -Wall -Wextra -I$(BUILD)/fr ntt.c $(BUILD)/fr/fr.c $(BUILD)/fr/fr_asm.S -o $@

$(BUILD)/fr/fr.h: fr.yaml
	fpgen bundle $< --out $(BUILD)

run: $(BUILD)/ntt
	$<

.PHONY: run
