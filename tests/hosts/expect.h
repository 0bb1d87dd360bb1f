/* How the C tests check a call. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "precast.h"

static inline void expect(PrecastStatus found, PrecastStatus wanted, const char *words, const char *file, int line) {
    if (found == wanted && strstr(precast_message(), words)) return;
    fprintf(stderr, "%s:%d: status %d, message \"%s\"\n", file, line, found, precast_message());
    exit(1);
}

#define FAILS(call, status, words) expect(call, status, words, __FILE__, __LINE__)
#define WORKS(call) FAILS(call, PRECAST_OK, "")
#define HOLDS(condition) WORKS(!(condition))
