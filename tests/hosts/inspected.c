/* Prints the inspector's address, and plays until the page pauses the game. */
#include <threads.h>

#include "regatta.h"

int main(int count, char **arguments) {
    PrecastFrame frame = {.ticks = 1};
    const char *url;
    HOLDS(count == 2);
    pack = arguments[1];
    declare_regatta();
    const PrecastEngine engine = start();
    WORKS(precast_engine_inspect(engine, 0, &url));
    step(engine, 10);
    printf("%s\n", url);
    fflush(stdout);
    while (frame.ticks > 0) {
        thrd_sleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
        WORKS(precast_engine_maintain(engine));
        WORKS(precast_engine_step(engine, &frame));
    }
    end_game(engine);
    return 0;
}
