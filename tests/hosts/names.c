/* A generated header compiles after a host's own macros, and leaves them as they were. */
#ifndef __cplusplus
#include <stdnoreturn.h>
#endif

#define GAME_3D_GAME_H
#define small char
#define interface struct
#define slots 3

#include "awkward.h"

static_assert(slots == 3 && sizeof(small) == 1, "the host's macros are back");

bool is_any_set(const Game3dGameInt_ *value) {
    return value->noreturn_ || value->small_ || value->interface_ || value->defined;
}
