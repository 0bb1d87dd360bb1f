/* A host in C, which is C++ too. docs/c.md says how to build it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "fountain.h"

#define TRY(call)                               \
    do {                                        \
        PrecastStatus status = (call);          \
        if (status != PRECAST_OK) return status; \
    } while (0)

static const uint32_t spouts[] = {FOUNTAIN_COMPONENT_PLACE, FOUNTAIN_COMPONENT_SPOUT};
static const uint32_t drops[] = {FOUNTAIN_COMPONENT_PLACE, FOUNTAIN_COMPONENT_FLIGHT};

static PrecastStatus spray(const PrecastBatch *batch, void *user) {
    const FountainLiquid *liquids = (const FountainLiquid *)((PrecastBytes *)user)->data;
    const FountainPlace *places = (const FountainPlace *)batch->columns[0];
    const FountainSpout *settings = (const FountainSpout *)batch->columns[1];
    for (size_t row = 0; row < batch->count; row++) {
        PrecastEntity drop;
        void *place, *flight;
        TRY(precast_tick_spawn(batch->tick, FOUNTAIN_KIND_DROP, &drop));
        TRY(precast_tick_get(batch->tick, drop, FOUNTAIN_COMPONENT_PLACE, &place));
        TRY(precast_tick_get(batch->tick, drop, FOUNTAIN_COMPONENT_FLIGHT, &flight));
        *(FountainPlace *)place = places[row];
        ((FountainFlight *)flight)->velocity = settings[row].jet;
        ((FountainFlight *)flight)->ticks_left = liquids[settings[row].liquid].lifetime;
    }
    return PRECAST_OK;
}

static PrecastStatus fall(const PrecastBatch *batch, void *user) {
    FountainPlace *places = (FountainPlace *)batch->columns[0];
    FountainFlight *flights = (FountainFlight *)batch->columns[1];
    (void)user;
    for (size_t row = 0; row < batch->count; row++) {
        flights[row].velocity.y -= 9.8f * batch->dt;
        places[row].position.x += flights[row].velocity.x * batch->dt;
        places[row].position.y += flights[row].velocity.y * batch->dt;
        if (--flights[row].ticks_left == 0) {
            PrecastEntity drop;
            TRY(precast_tick_entity(batch->tick, batch->kind, row, &drop));
            TRY(precast_tick_despawn(batch->tick, drop));
        }
    }
    return PRECAST_OK;
}

static PrecastStatus show(const PrecastBatch *batch, void *user) {
    const FountainPlace *places = (const FountainPlace *)batch->columns[0];
    float furthest = places[0].position.x;
    for (size_t row = 1; row < batch->count; row++) {
        if (places[row].position.x > furthest) furthest = places[row].position.x;
    }
    printf("%s: %zu drops, up to x = %.2f\n", (const char *)user, batch->count, furthest);
    return PRECAST_OK;
}

static PrecastStatus describe(PrecastContent content, const FountainLiquid *liquids) {
    uint32_t water;
    PrecastBytes title, sound;
    TRY(precast_content_find_definition(content, FOUNTAIN_TABLE_LIQUID, "water", &water));
    TRY(precast_content_items(content, liquids[water].title, &title));
    TRY(precast_content_asset(content, liquids[water].sound, &sound));
    printf("%.*s goes %.*s", (int)title.size, (const char *)title.data, (int)sound.size, (const char *)sound.data);
    return PRECAST_OK;
}

/* Each frame is run twice, as a rollback netcode would. */
static PrecastStatus play(PrecastEngine engine, const char *level, long frames) {
    while (frames-- > 0) {
        PrecastCheckpoint before;
        PrecastFrame frame;
        uint64_t first, second;
        TRY(precast_engine_maintain(engine));
        TRY(precast_engine_capture(engine, &before));
        TRY(precast_engine_step(engine, &frame));
        if (frame.swapped) continue;
        TRY(precast_engine_hash(engine, &first));
        TRY(precast_engine_roll_back(engine, before));
        TRY(precast_engine_step(engine, &frame));
        TRY(precast_engine_hash(engine, &second));
        if (first != second) printf("desync: %" PRIx64 " and %" PRIx64 "\n", first, second);
    }
    return precast_engine_each(engine, drops, 2, show, (void *)level);
}

static PrecastStatus run(const char *pack, long frames) {
    PrecastGame game;
    PrecastContent content;
    PrecastEngine engine;
    PrecastBytes liquids;
    TRY(precast_game_create(FOUNTAIN_SCHEMA, sizeof FOUNTAIN_SCHEMA - 1, &game));
    TRY(precast_game_set_headroom(game, FOUNTAIN_KIND_DROP, 128));
    TRY(precast_game_set(game, PRECAST_CHECKPOINTS, 2));
    TRY(precast_game_add_system(game, "spray", spouts, 2, spray, &liquids));
    TRY(precast_game_add_system(game, "fall", drops, 2, fall, NULL));

    TRY(precast_content_open(game, pack, &content));
    TRY(precast_content_definitions(content, FOUNTAIN_TABLE_LIQUID, &liquids));
    TRY(describe(content, (const FountainLiquid *)liquids.data));

    TRY(precast_engine_create(game, content, "", &engine));
    TRY(play(engine, "square", frames));
    TRY(precast_engine_load(engine, content, "garden"));
    TRY(play(engine, "garden", frames));

    TRY(precast_engine_destroy(engine));
    TRY(precast_content_close(content));
    return precast_game_destroy(game);
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: %s PACK FRAMES\n", arguments[0]);
        return 2;
    }
    if (run(arguments[1], atol(arguments[2])) == PRECAST_OK) return 0;
    fprintf(stderr, "error: %s\n", precast_message());
    return 1;
}
