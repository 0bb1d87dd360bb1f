/* A spawned entity has the schema's defaults, as one of the level has. */
#include "camp.h"
#include "expect.h"

static PrecastContent content;
static bool is_own_content = true;

static void expect_items(PrecastTick tick, PrecastSpan span, const void *items, size_t size) {
    PrecastBytes bytes;
    WORKS(is_own_content ? precast_content_items(content, span, &bytes) : precast_tick_items(tick, span, &bytes));
    HOLDS(bytes.size == size && memcmp(bytes.data, items, size) == 0);
}

static void expect_defaults(PrecastTick tick, PrecastEntity entity) {
    const int32_t rolls[] = {4, 6};
    PrecastEntity ann;
    uint32_t saw;
    const void *value;
    WORKS(precast_tick_find(tick, "ann", &ann));
    WORKS(precast_content_find_definition(content, CAMP_TABLE_TOOL, "saw", &saw));
    WORKS(precast_tick_read(tick, ann, CAMP_COMPONENT_ORC, &value));
    const PrecastFarLink chief = ((const CampOrc *)value)->leader;
    WORKS(precast_tick_read(tick, entity, CAMP_COMPONENT_ORC, &value));
    const CampOrc *orc = value;
    HOLDS(orc->health == 30 && orc->facing.y == -1 && orc->mood == CAMP_ORC_MOOD_CROSS);
    HOLDS(orc->tool == saw && memcmp(&orc->leader, &chief, sizeof chief) == 0);
    expect_items(tick, orc->name, "Grub", 4);
    expect_items(tick, orc->rolls, rolls, sizeof rolls);
    WORKS(precast_tick_read(tick, entity, CAMP_COMPONENT_BREATH, &value));
    HOLDS(((const CampBreath *)value)->left == 9);
}

static PrecastStatus spawn(const PrecastBatch *batch, void *ran) {
    PrecastEntity entity;
    WORKS(precast_tick_find(batch->tick, "ann", &entity));
    expect_defaults(batch->tick, entity);
    WORKS(precast_tick_spawn(batch->tick, CAMP_KIND_ORC, &entity));
    expect_defaults(batch->tick, entity);

    /* The table of curses is empty. */
    HOLDS(precast_tick_spawn(batch->tick, CAMP_KIND_GHOST, &entity) == PRECAST_NOT_FOUND);
    HOLDS(strstr(precast_message(), "`ghost.curse` has no value") != NULL);
    *(bool *)ran = true;
    return PRECAST_OK;
}

static PrecastStatus check_last(const PrecastBatch *batch, void *count) {
    PrecastEntity entity;
    WORKS(precast_tick_entity(batch->tick, batch->kind, batch->count - 1, &entity));
    expect_defaults(batch->tick, entity);
    *(size_t *)count = batch->count;
    return PRECAST_OK;
}

/* No pack holds the text and the list of a default, and a save must still keep them. */
static void check_save(PrecastGame game, PrecastEngine engine) {
    const uint32_t orc = CAMP_COMPONENT_ORC;
    PrecastFile save, copy;
    PrecastBytes bytes;
    PrecastEngine resumed;
    uint64_t before, after;
    size_t count = 0, resumed_count = 0;
    WORKS(precast_engine_save(engine, &save));
    WORKS(precast_file_bytes(save, &bytes));
    WORKS(precast_file_from_bytes(bytes.data, bytes.size, &copy));
    WORKS(precast_engine_resume(game, content, copy, &resumed));
    WORKS(precast_engine_hash(engine, &before));
    WORKS(precast_engine_hash(resumed, &after));
    is_own_content = false;
    WORKS(precast_engine_read(engine, &orc, 1, check_last, &count));
    WORKS(precast_engine_read(resumed, &orc, 1, check_last, &resumed_count));
    HOLDS(before == after && count > 0 && count == resumed_count);
}

int main(int argc, char **argv) {
    const uint32_t orc = CAMP_COMPONENT_ORC;
    PrecastGame game;
    PrecastEngine engine;
    bool ran = false;
    HOLDS(argc == 2);
    WORKS(precast_game_create(CAMP_SCHEMA, sizeof CAMP_SCHEMA - 1, &game));
    WORKS(precast_game_set_headroom(game, CAMP_KIND_ORC, 1));
    WORKS(precast_game_set_headroom(game, CAMP_KIND_GHOST, 1));
    WORKS(precast_content_open(game, argv[1], &content));
    WORKS(precast_engine_create(game, content, "", &engine));
    WORKS(precast_engine_each(engine, &orc, 1, spawn, &ran));
    HOLDS(ran);
    check_save(game, engine);
    return 0;
}
