/* One run from C has one hash: on any threads, after a rollback, from a save and from a replay. */
#include <pthread.h>

#include "regatta.h"

static int ticks;

static void play(PrecastEngine engine, int count) {
    const HarbourSail sail = {2, {1, 1}};
    uint64_t now;
    while (count-- > 0) {
        WORKS(precast_engine_ticks(engine, &now));
        WORKS(precast_engine_set_input(engine, 0, &(PrecastInput){{0}, now % 3}));
        if (now % 4 == 1) WORKS(precast_engine_send(engine, 1, HARBOUR_TYPE_SAIL, &sail, NULL, 0));
        step(engine, 1);
    }
}

static uint64_t final_hash(void) {
    const PrecastEngine engine = start();
    play(engine, ticks);
    const uint64_t hash = hash_of(engine);
    WORKS(precast_engine_destroy(engine));
    return hash;
}

typedef struct Share {
    PrecastJob job;
    void *data;
} Share;

static void *work(void *share) {
    ((Share *)share)->job(((Share *)share)->data);
    return NULL;
}

static void on_own_threads(PrecastJob job, void *data, void *calls) {
    Share share = {job, data};
    pthread_t threads[3];
    for (int at = 0; at < 3; at++) HOLDS(pthread_create(&threads[at], NULL, work, &share) == 0);
    for (int at = 0; at < 3; at++) HOLDS(pthread_join(threads[at], NULL) == 0);
    ++*(int *)calls;
}

static void rolls_back(uint64_t expected) {
    const PrecastEngine engine = start();
    PrecastCheckpoint before;
    for (int tick = 0; tick < ticks; tick++) {
        WORKS(precast_engine_capture(engine, &before));
        step(engine, 2);
        WORKS(precast_engine_roll_back(engine, before));
        play(engine, 1);
    }
    HOLDS(hash_of(engine) == expected);
    WORKS(precast_engine_destroy(engine));
}

static void saves(uint64_t expected, const char *path) {
    PrecastEngine engine = start(), resumed;
    PrecastFrame frame = {0};
    PrecastFile save;
    const char *migrations;
    play(engine, ticks / 2);
    WORKS(precast_engine_save(engine, &save));
    FAILS(precast_file_write(save, "."), PRECAST_IO, "cannot write .");
    WORKS(precast_file_write(save, path));
    WORKS(precast_file_close(save));
    WORKS(precast_file_read(path, &save));
    FAILS(precast_engine_play_back(game, content, save, &resumed), PRECAST_REFUSED, "replay");
    WORKS(precast_engine_resume(game, content, save, &resumed));
    WORKS(precast_engine_migrations(resumed, &migrations));
    play(resumed, ticks - ticks / 2);
    HOLDS(hash_of(resumed) == expected && *migrations == 0);

    WORKS(precast_engine_load_save(resumed, save));
    WORKS(precast_file_close(save));
    while (!frame.swapped) {
        WORKS(precast_engine_maintain(resumed));
        WORKS(precast_engine_step(resumed, &frame));
    }
    HOLDS(hash_of(resumed) == hash_of(engine));
    WORKS(precast_engine_destroy(engine));
    WORKS(precast_engine_destroy(resumed));
}

static PrecastStatus cheat(const PrecastBatch *batch, void *user) {
    void *purse;
    (void)user;
    WORKS(precast_tick_resource(batch->tick, HARBOUR_TYPE_PURSE, &purse));
    ((HarbourPurse *)purse)->coins += batch->number == 3;
    return PRECAST_OK;
}

static void replays(uint64_t expected) {
    PrecastEngine engine = start();
    PrecastFile replay;
    PrecastFrame frame;
    PrecastStatus status;
    bool has_run = true;
    FAILS(precast_engine_finish_recording(engine, &replay), PRECAST_NOT_FOUND, "not recording");
    WORKS(precast_engine_start_recording(engine, 1));
    play(engine, ticks);
    FAILS(precast_engine_advance(engine, &has_run), PRECAST_NOT_ALLOWED, "no replay");
    WORKS(precast_engine_finish_recording(engine, &replay));
    WORKS(precast_engine_destroy(engine));

    WORKS(precast_engine_play_back(game, content, replay, &engine));
    FAILS(precast_engine_step(engine, &frame), PRECAST_NOT_ALLOWED, "a replay drives");
    while (has_run) WORKS(precast_engine_advance(engine, &has_run));
    HOLDS(hash_of(engine) == expected);
    WORKS(precast_engine_destroy(engine));

    add("cheat", cheat, NULL);
    WORKS(precast_engine_play_back(game, content, replay, &engine));
    do status = precast_engine_advance(engine, &has_run);
    while (status == PRECAST_OK && has_run);
    FAILS(status, PRECAST_DIVERGED, "after 3 ticks, and not after 4");
    WORKS(precast_file_close(replay));
    end_game(engine);
}

static PrecastStatus overreach(const PrecastBatch *batch, void *user) {
    PrecastEntity boat;
    const void *read;
    void *value;
    (void)user;
    WORKS(precast_tick_entity(batch->tick, batch->kind, 0, &boat));
    WORKS(precast_tick_read(batch->tick, boat, HARBOUR_COMPONENT_MOORING, &read));
    FAILS(precast_tick_read(batch->tick, boat, HARBOUR_COMPONENT_BOAT, &read), PRECAST_NOT_ALLOWED, "writes `boat`");
    FAILS(precast_tick_get(batch->tick, boat, HARBOUR_COMPONENT_MOORING, &value), PRECAST_NOT_ALLOWED, "parallel");
    return batch->first >= 40 ? -(PrecastStatus)batch->first : PRECAST_OK;
}

static PrecastStatus overfill(const PrecastBatch *batch, void *user) {
    PrecastEntity none;
    (void)user;
    return precast_tick_spawn_with(batch->tick, HARBOUR_KIND_POST, NULL, 0, &none);
}

static void fails_in_parallel(PrecastSystem system, const char *words) {
    PrecastFrame frame;
    declare_regatta();
    WORKS(precast_game_add_parallel_system(game, "last", boats, 2, 8, system, NULL));
    const PrecastEngine engine = start();
    FAILS(precast_engine_step(engine, &frame), PRECAST_FAULTED, words);
    end_game(engine);
}

/* With no file to save to it only plays and rolls back, so that the heap calls of two lengths can be compared. */
int main(int count, char **arguments) {
    int calls = 0;
    HOLDS(count >= 3);
    pack = arguments[1];
    ticks = atoi(arguments[2]);
    declare_regatta();
    WORKS(precast_game_set(game, PRECAST_THREADS, 1));
    const uint64_t expected = final_hash();
    rolls_back(expected);
    if (count == 3) {
        end_game(start());
        return 0;
    }
    WORKS(precast_game_set_executor(game, on_own_threads, &calls));
    HOLDS(final_hash() == expected && calls >= ticks);
    WORKS(precast_game_set(game, PRECAST_THREADS, 3));
    HOLDS(final_hash() == expected);
    saves(expected, arguments[3]);
    replays(expected);
    fails_in_parallel(overreach, "`last` returned -40 in tick 0");
    fails_in_parallel(overfill, "the pool of `post` is full");
    return 0;
}
