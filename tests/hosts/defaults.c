/* A spawned entity has the schema's defaults, as one of the level has. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "camp.h"

static void expect(bool holds, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: message \"%s\"\n", line, precast_message());
    exit(1);
}

#define HOLDS(condition) expect(condition, __LINE__)
#define WORKS(call) HOLDS((call) == PRECAST_OK)

static PrecastContent content;

static void expect_items(PrecastSpan span, const void *items, size_t size) {
    PrecastBytes bytes;
    WORKS(precast_content_items(content, span, &bytes));
    HOLDS(bytes.size == size && memcmp(bytes.data, items, size) == 0);
}

static void expect_defaults(PrecastTick tick, PrecastEntity entity) {
    const int32_t rolls[] = {4, 6};
    PrecastEntity ann;
    uint32_t saw;
    void *value;
    WORKS(precast_tick_find(tick, "ann", &ann));
    WORKS(precast_content_find_definition(content, CAMP_TABLE_TOOL, "saw", &saw));
    WORKS(precast_tick_get(tick, ann, CAMP_COMPONENT_ORC, &value));
    const PrecastFarLink chief = ((const CampOrc *)value)->leader;
    WORKS(precast_tick_get(tick, entity, CAMP_COMPONENT_ORC, &value));
    const CampOrc *orc = value;
    HOLDS(orc->health == 30 && orc->facing.y == -1 && orc->mood == CAMP_ORC_MOOD_CROSS);
    HOLDS(orc->tool == saw && memcmp(&orc->leader, &chief, sizeof chief) == 0);
    expect_items(orc->name, "Grub", 4);
    expect_items(orc->rolls, rolls, sizeof rolls);
    WORKS(precast_tick_get(tick, entity, CAMP_COMPONENT_BREATH, &value));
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
    return 0;
}
