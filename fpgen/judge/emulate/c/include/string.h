/* All of the C library that generated code may use. */
#ifndef FPGEN_STRING_H
#define FPGEN_STRING_H

#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

#endif
