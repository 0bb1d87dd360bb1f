/* A game that uses most of the C API in each tick, from a parallel system and a serial one. */
#include "harbour_host.h"

#define TRY(call)                                \
    do {                                         \
        PrecastStatus status = (call);           \
        if (status != PRECAST_OK) return status; \
    } while (0)

enum { FLEET = 300 };

static PrecastStatus launch(const PrecastBatch *batch, void *user) {
    PrecastEntity boat;
    (void)user;
    for (int at = 0; at < FLEET; at++) {
        const HarbourPlace place = {{at % 20 * 3.0f, at / 20 * 3.0f}};
        TRY(precast_tick_spawn_with(batch->tick, HARBOUR_KIND_BOAT, &(PrecastValue){HARBOUR_COMPONENT_PLACE, &place}, 1, &boat));
    }
    return PRECAST_OK;
}

/* A boat drifts towards its nearest neighbour, and now and then is wrecked and replaced. */
static PrecastStatus drift(const PrecastBatch *batch, void *user) {
    HarbourPlace *places = batch->columns[0];
    (void)user;
    for (size_t at = 0; at < batch->count; at++) {
        const PrecastVec3 here = {places[at].position.x, places[at].position.y, 0};
        PrecastEntity boat, none;
        PrecastNeighbour near[2];
        PrecastRng rng;
        size_t count;
        uint32_t luck;
        TRY(precast_tick_entity(batch->tick, batch->kind, batch->first + at, &boat));
        TRY(precast_tick_nearest(batch->tick, 0, here, 9, NULL, NULL, near, 2, &count));
        if (count == 2) places[at].position.x += near[1].offset.x * batch->dt;
        TRY(precast_tick_fork_stream(batch->tick, "wind", boat.index, &rng));
        TRY(precast_random_below(&rng, 100, &luck));
        if (luck > 1) continue;
        const HarbourSplash splash = {(uint8_t)luck, boat};
        TRY(precast_tick_emit(batch->tick, HARBOUR_TYPE_SPLASH, &splash));
        TRY(luck ? precast_tick_morph(batch->tick, boat, HARBOUR_KIND_WRECK, NULL, 0) : precast_tick_despawn(batch->tick, boat));
        TRY(precast_tick_spawn_with(batch->tick, HARBOUR_KIND_BOAT, &(PrecastValue){HARBOUR_COMPONENT_PLACE, &places[at]}, 1, &none));
    }
    return PRECAST_OK;
}

static PrecastStatus salvage(const PrecastBatch *batch, void *user) {
    PrecastEntity wreck;
    (void)user;
    for (size_t row = 0; row < batch->count; row++) {
        TRY(precast_tick_entity(batch->tick, batch->kind, row, &wreck));
        if (--((HarbourWreck *)batch->columns[0])[row].depth <= 0) TRY(precast_tick_despawn(batch->tick, wreck));
    }
    return PRECAST_OK;
}

static PrecastStatus raise_tide(const PrecastOrder *order, void *tide) {
    ((HarbourTide *)tide)->phase += ((const HarbourSail *)order->value)->speed;
    return PRECAST_OK;
}

static PrecastStatus keep_log(const PrecastBatch *batch, void *user) {
    const PrecastTick tick = batch->tick;
    const HarbourBell bell = {1, 2};
    PrecastItems splashes;
    PrecastContacts contacts;
    PrecastControls controls;
    PrecastRng *wind;
    uint32_t gust;
    uint64_t id;
    void *tide, *depth;
    (void)user;
    TRY(precast_tick_stream(tick, "wind", &wind));
    TRY(precast_random_below(wind, 6, &gust));
    TRY(precast_tick_events(tick, HARBOUR_TYPE_SPLASH, &splashes));
    TRY(precast_tick_contacts(tick, &contacts));
    TRY(precast_tick_controls(tick, 0, &controls));
    TRY(precast_tick_resource(tick, HARBOUR_TYPE_TIDE, &tide));
    ((HarbourTide *)tide)->height = (int32_t)(splashes.count + contacts.count + controls.held);
    TRY(precast_tick_each_order(tick, HARBOUR_TYPE_SAIL, raise_tide, tide));
    TRY(precast_tick_buffer(tick, HARBOUR_TYPE_DEPTH, gust, 1, &depth));
    ((HarbourDepth *)depth)->fathoms = ((HarbourTide *)tide)->height;
    TRY(precast_tick_set_cell(tick, "sea", gust % 3, gust / 3, splashes.count % 2));
    return precast_tick_set_timer(tick, HARBOUR_TYPE_BELL, &bell, gust, 0, &id);
}

static inline void declare_regatta(void) {
    const uint32_t drifting[] = {HARBOUR_COMPONENT_PLACE, HARBOUR_COMPONENT_BOAT | PRECAST_READ_ONLY};
    const uint32_t wrecks = HARBOUR_COMPONENT_WRECK;
    uint32_t index;
    new_game();
    WORKS(precast_game_set(game, PRECAST_CHECKPOINTS, 2));
    WORKS(precast_game_set_headroom(game, HARBOUR_KIND_BOAT, 2 * FLEET));
    WORKS(precast_game_set_headroom(game, HARBOUR_KIND_WRECK, FLEET));
    WORKS(precast_game_set_buffer(game, HARBOUR_TYPE_DEPTH, 1, "sea"));
    WORKS(precast_game_add_stream(game, "wind"));
    WORKS(precast_game_add_live_grid(game, "sea", NULL));
    WORKS(precast_game_add_bodies(game, boats, 2, hull, NULL));
    WORKS(precast_game_add_neighbours(game, boats, 2, 2, point, NULL, &index));
    WORKS(precast_game_track_kind(game, HARBOUR_KIND_WRECK));
    WORKS(precast_game_add_populate(game, "launch", NULL, 0, launch, NULL));
    WORKS(precast_game_add_parallel_system(game, "drift", drifting, 2, 16, drift, NULL));
    WORKS(precast_game_add_system(game, "salvage", &wrecks, 1, salvage, NULL));
    WORKS(precast_game_add_collision(game));
    add("log", keep_log, NULL);
}
