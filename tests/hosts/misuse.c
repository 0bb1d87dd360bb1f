/* Each way of misusing the C API gives its status and a message, and harms nothing. */
#include "expect.h"
#include "fountain.h"

/* A header of format version 255, with its checksum. */
static const unsigned char NEWER[64] = {'P', 'R', 'E', 'C', 'A', 'S', 'T', 0x1a, 255, [56] = 170, 104, 113, 23, 53, 43, 52, 34};

static PrecastEngine engine;
static PrecastTick old_tick;
static PrecastEntity spout, drop;
static PrecastControls controls;

static PrecastStatus overflow(const PrecastBatch *batch, void *user) {
    PrecastFrame frame;
    PrecastEntity none = {0, 0};
    FountainFrozen frozen = {batch->number};
    void *value;
    (void)user;
    old_tick = batch->tick;
    FAILS(precast_engine_step(engine, &frame), PRECAST_BUSY, "in use");
    FAILS(precast_engine_destroy(engine), PRECAST_BUSY, "in use");
    FAILS(precast_tick_find(batch->tick, "nobody", &spout), PRECAST_NOT_FOUND, "");
    WORKS(precast_tick_find(batch->tick, "spout", &spout));
    FAILS(precast_tick_get(batch->tick, none, FOUNTAIN_COMPONENT_PLACE, &value), PRECAST_STALE, "");
    FAILS(precast_tick_get(batch->tick, spout, FOUNTAIN_COMPONENT_FLIGHT, &value), PRECAST_NOT_FOUND, "has no `flight`");
    FAILS(precast_tick_get(batch->tick, spout, 99, &value), PRECAST_INVALID_ARGUMENT, "no component 99");
    FAILS(precast_tick_entity(batch->tick, FOUNTAIN_KIND_SPOUT, 1, &none), PRECAST_INVALID_ARGUMENT, "no row 1");
    FAILS(precast_tick_add(batch->tick, spout, FOUNTAIN_COMPONENT_PLACE, &frozen), PRECAST_INVALID_ARGUMENT, "not sparse");
    FAILS(precast_tick_add(batch->tick, spout, FOUNTAIN_COMPONENT_FROZEN, NULL), PRECAST_INVALID_ARGUMENT, "`value` is null");
    FAILS(precast_tick_travel(batch->tick, 9), PRECAST_NOT_FOUND, "level");
    HOLDS((precast_tick_get(batch->tick, spout, FOUNTAIN_COMPONENT_FROZEN, &value) == PRECAST_OK) == (batch->number == 1));
    WORKS(batch->number == 0 ? precast_tick_add(batch->tick, spout, FOUNTAIN_COMPONENT_FROZEN, &frozen)
                             : precast_tick_remove(batch->tick, spout, FOUNTAIN_COMPONENT_FROZEN));
    WORKS(precast_tick_controls(batch->tick, 0, &controls));
    return precast_tick_spawn(batch->tick, FOUNTAIN_KIND_DROP, &drop);
}

static PrecastStatus stop(const PrecastBatch *batch, void *user) {
    (void)user;
    WORKS(precast_tick_despawn(batch->tick, spout));
    return -77;
}

int main(int count, char **arguments) {
    const char *pack = arguments[1], *other_pack = arguments[2];
    const uint32_t frozen = FOUNTAIN_COMPONENT_FROZEN;
    PrecastGame game, none = {0};
    PrecastContent content;
    PrecastCheckpoint start;
    PrecastHandle kept;
    PrecastFrame frame;
    PrecastBytes bytes;
    PrecastInput input = {{0.5f}, 4};
    PrecastSpan forged = {{0, 9999}, 3};
    uint32_t number;
    HOLDS(count == 3 && precast_api_version() == PRECAST_API_VERSION);

    FAILS(precast_game_create(NULL, 3, &game), PRECAST_INVALID_ARGUMENT, "`schema` is null");
    FAILS(precast_game_create(FOUNTAIN_SCHEMA, 40, &game), PRECAST_INVALID_ARGUMENT, "c-header");
    FAILS(precast_game_create(FOUNTAIN_SCHEMA, sizeof FOUNTAIN_SCHEMA - 1, NULL), PRECAST_INVALID_ARGUMENT, "`out` is null");
    WORKS(precast_game_create(FOUNTAIN_SCHEMA, sizeof FOUNTAIN_SCHEMA - 1, &game));
    FAILS(precast_game_set(none, PRECAST_CHECKPOINTS, 1), PRECAST_STALE, "no game");
    FAILS(precast_game_set(game, 99, 1), PRECAST_INVALID_ARGUMENT, "no setting");
    FAILS(precast_game_add_system(game, "s", NULL, 0, NULL, NULL), PRECAST_INVALID_ARGUMENT, "`system` is null");
    FAILS(precast_game_add_system(game, "s", &frozen, 1, stop, NULL), PRECAST_INVALID_ARGUMENT, "sparse");
    WORKS(precast_game_add_system(game, "overflow", NULL, 0, overflow, NULL));
    WORKS(precast_game_set_headroom(game, FOUNTAIN_KIND_DROP, 2));
    WORKS(precast_game_set(game, PRECAST_CHECKPOINTS, 1));

    FAILS(precast_content_open(game, "no-such.pack", &content), PRECAST_IO, "no-such.pack");
    FAILS(precast_content_open(game, "\xff", &content), PRECAST_INVALID_ARGUMENT, "UTF-8");
    FAILS(precast_content_open(game, other_pack, &content), PRECAST_REFUSED, "schema");
    FAILS(precast_content_from_bytes(game, "junk", 4, &content), PRECAST_REFUSED, "pack");
    FAILS(precast_content_from_bytes(game, NEWER, sizeof NEWER, &content), PRECAST_UNSUPPORTED_VERSION, "version 255");
    WORKS(precast_content_open(game, pack, &content));
    FAILS(precast_content_mount(content, pack, &content), PRECAST_REFUSED, "not a layer");
    FAILS(precast_content_items(content, forged, &bytes), PRECAST_STALE, "span");
    FAILS(precast_content_asset(content, 5, &bytes), PRECAST_NOT_FOUND, "asset 5");
    FAILS(precast_content_find_definition(content, FOUNTAIN_TABLE_LIQUID, "wine", &number), PRECAST_NOT_FOUND, "no liquid `wine`");

    FAILS(precast_engine_create(game, content, "moon", &engine), PRECAST_NOT_FOUND, "moon");
    WORKS(precast_engine_create(game, content, "square", &engine));
    WORKS(precast_engine_capture(engine, &start));
    FAILS(precast_engine_set_input(engine, 8, &input), PRECAST_INVALID_ARGUMENT, "no player 8");
    WORKS(precast_engine_set_input(engine, 0, &input));
    WORKS(precast_engine_step(engine, &frame));
    HOLDS(controls.axes[0] == 0.5f && controls.held == 4 && controls.pressed == 4);
    FAILS(precast_tick_despawn(old_tick, drop), PRECAST_STALE, "no system");
    WORKS(precast_engine_keep(engine, drop, &kept));
    HOLDS(precast_engine_each(engine, NULL, 0, stop, NULL) == -77);
    FAILS(precast_engine_frame(engine, 60000000, &frame), PRECAST_FAULTED, "system `overflow` returned 4 in tick 2. the pool of `drop` is full");
    FAILS(precast_engine_step(engine, &frame), PRECAST_FAULTED, "has stopped");
    WORKS(precast_engine_roll_back(engine, start));
    WORKS(precast_engine_step(engine, &frame));
    FAILS(precast_engine_resolve(engine, kept, &drop), PRECAST_STALE, "");

    WORKS(precast_engine_keep(engine, spout, &kept));
    WORKS(precast_engine_load(engine, content, "garden"));
    WORKS(precast_content_close(content));
    WORKS(precast_engine_maintain(engine));
    WORKS(precast_engine_step(engine, &frame));
    HOLDS(frame.swapped);
    FAILS(precast_engine_resolve(engine, kept, &spout), PRECAST_STALE, "world");
    FAILS(precast_engine_roll_back(engine, start), PRECAST_STALE, "another world");
    FAILS(precast_content_close(content), PRECAST_STALE, "no content");
    WORKS(precast_engine_destroy(engine));
    FAILS(precast_engine_step(engine, &frame), PRECAST_STALE, "no engine");
    WORKS(precast_game_destroy(game));
    return 0;
}
