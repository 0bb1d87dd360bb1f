/* Seeded random writes through every pointer that C is given. Checkpoints and hashes must see them all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fountain.h"

static void expect(bool holds, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: message \"%s\"\n", line, precast_message());
    exit(1);
}

#define HOLDS(condition) expect(condition, __LINE__)
#define WORKS(call) HOLDS((call) == PRECAST_OK)

enum { DROPS = 3000, KEPT = 4, STEPS = 300 };

static const uint32_t drops[] = {FOUNTAIN_COMPONENT_PLACE, FOUNTAIN_COMPONENT_FLIGHT};

typedef struct Drop {
    PrecastEntity entity;
    FountainPlace place;
    FountainFlight flight;
    uint32_t is_frozen;
    uint64_t since;
} Drop;

typedef struct Copy {
    size_t count;
    Drop drops[DROPS];
} Copy;

static uint32_t below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 33) % bound;
}

static PrecastStatus copy_all(const PrecastBatch *batch, void *user) {
    Copy *copy = user;
    copy->count = batch->count;
    for (size_t row = 0; row < batch->count; row++) {
        Drop *drop = &copy->drops[row];
        void *frozen;
        WORKS(precast_tick_entity(batch->tick, batch->kind, row, &drop->entity));
        drop->place = ((FountainPlace *)batch->columns[0])[row];
        drop->flight = ((FountainFlight *)batch->columns[1])[row];
        drop->is_frozen = precast_tick_get(batch->tick, drop->entity, FOUNTAIN_COMPONENT_FROZEN, &frozen) == PRECAST_OK;
        drop->since = drop->is_frozen ? ((FountainFrozen *)frozen)->since : 0;
    }
    return PRECAST_OK;
}

static PrecastStatus write_columns(const PrecastBatch *batch, void *seed) {
    ((FountainPlace *)batch->columns[0])[below(seed, (uint32_t)batch->count)].position.x += 1;
    return PRECAST_OK;
}

/* It asks for no column, so only what it reaches by handle counts as written. */
static PrecastStatus write_by_handle(const PrecastBatch *batch, void *seed) {
    for (int turn = 0; turn < 12; turn++) {
        const FountainFrozen frozen = {below(seed, 1000)};
        const uint32_t way = below(seed, 6);
        PrecastEntity entity;
        void *value;
        if (way == 0 || precast_tick_entity(batch->tick, FOUNTAIN_KIND_DROP, below(seed, 40) * 50, &entity) != PRECAST_OK) {
            WORKS(precast_tick_spawn(batch->tick, FOUNTAIN_KIND_DROP, &entity));
        }
        if (way == 1) WORKS(precast_tick_despawn(batch->tick, entity));
        if (way == 2) WORKS(precast_tick_add(batch->tick, entity, FOUNTAIN_COMPONENT_FROZEN, &frozen));
        if (way == 3) WORKS(precast_tick_remove(batch->tick, entity, FOUNTAIN_COMPONENT_FROZEN));
        if (way == 4 && precast_tick_get(batch->tick, entity, FOUNTAIN_COMPONENT_FROZEN, &value) == PRECAST_OK) {
            ((FountainFrozen *)value)->since++;
        } else {
            WORKS(precast_tick_get(batch->tick, entity, FOUNTAIN_COMPONENT_FLIGHT, &value));
            ((FountainFlight *)value)->ticks_left++;
        }
    }
    return PRECAST_OK;
}

static PrecastStatus fill(const PrecastBatch *batch, void *user) {
    PrecastEntity entity;
    (void)user;
    for (int count = 0; count < 2000; count++) WORKS(precast_tick_spawn(batch->tick, FOUNTAIN_KIND_DROP, &entity));
    return PRECAST_OK;
}

static void write_step(PrecastEngine engine, uint64_t seed) {
    if (below(&seed, 4) == 0) {
        WORKS(precast_engine_each(engine, drops, 2, write_columns, &seed));
    } else {
        WORKS(precast_engine_each(engine, NULL, 0, write_by_handle, &seed));
    }
}

static uint64_t hash_of(PrecastEngine engine) {
    uint64_t hash;
    WORKS(precast_engine_hash(engine, &hash));
    return hash;
}

static PrecastGame game;
static PrecastContent content;

/* A new engine that has made these steps, and has never been captured or hashed. */
static PrecastEngine replay(const uint64_t *steps, size_t count) {
    PrecastEngine engine;
    WORKS(precast_engine_create(game, content, "", &engine));
    WORKS(precast_engine_each(engine, NULL, 0, fill, NULL));
    for (size_t step = 0; step < count; step++) write_step(engine, steps[step]);
    return engine;
}

static void expect_same(PrecastEngine engine, const uint64_t *steps, size_t count) {
    static Copy copies[2];
    const PrecastEngine fresh = replay(steps, count);
    HOLDS(hash_of(engine) == hash_of(fresh));
    memset(copies, 0, sizeof copies);
    WORKS(precast_engine_each(engine, drops, 2, copy_all, &copies[0]));
    WORKS(precast_engine_each(fresh, drops, 2, copy_all, &copies[1]));
    HOLDS(copies[0].count > 1000 && memcmp(&copies[0], &copies[1], sizeof copies[0]) == 0);
    WORKS(precast_engine_destroy(fresh));
}

int main(int argc, char **argv) {
    static uint64_t steps[STEPS];
    PrecastCheckpoint checkpoints[STEPS];
    uint64_t seed = 1;
    size_t count = 0, since_rollback = 0;
    HOLDS(argc == 2);
    WORKS(precast_game_create(FOUNTAIN_SCHEMA, sizeof FOUNTAIN_SCHEMA - 1, &game));
    WORKS(precast_game_set_headroom(game, FOUNTAIN_KIND_DROP, DROPS));
    WORKS(precast_game_set(game, PRECAST_CHECKPOINTS, KEPT));
    WORKS(precast_content_open(game, argv[1], &content));
    const PrecastEngine engine = replay(steps, 0);
    for (int turn = 0; turn < STEPS; turn++) {
        WORKS(precast_engine_capture(engine, &checkpoints[count]));
        steps[count] = below(&seed, UINT32_MAX);
        write_step(engine, steps[count++]);
        hash_of(engine);
        /* Copying marks every column, so it is rare, and the last such mark has left the checkpoints by then. */
        if (++since_rollback > KEPT && below(&seed, 5) == 0) {
            count -= 1 + below(&seed, KEPT);
            WORKS(precast_engine_roll_back(engine, checkpoints[count]));
            expect_same(engine, steps, count);
            since_rollback = 0;
        }
    }
    expect_same(engine, steps, count);
    return 0;
}
