/* What the tests of the harbour game share. */
#include "expect.h"
#include "harbour.h"

static const char *pack;
static PrecastGame game;
static PrecastContent content;

static inline void new_game(void) {
    WORKS(precast_game_create(HARBOUR_SCHEMA, sizeof HARBOUR_SCHEMA - 1, &game));
    WORKS(precast_content_open(game, pack, &content));
}

static inline void add(const char *name, PrecastSystem system, void *user) {
    WORKS(precast_game_add_system(game, name, NULL, 0, system, user));
}

static inline PrecastEngine start(void) {
    PrecastEngine engine;
    WORKS(precast_engine_create(game, content, "", &engine));
    return engine;
}

static inline void step(PrecastEngine engine, int ticks) {
    PrecastFrame frame;
    while (ticks-- > 0) {
        WORKS(precast_engine_maintain(engine));
        WORKS(precast_engine_step(engine, &frame));
    }
}

static inline uint64_t hash_of(PrecastEngine engine) {
    uint64_t hash;
    WORKS(precast_engine_hash(engine, &hash));
    return hash;
}

static inline void end_game(PrecastEngine engine) {
    WORKS(precast_engine_destroy(engine));
    WORKS(precast_content_close(content));
    WORKS(precast_game_destroy(game));
}

static inline PrecastEntity find(PrecastTick tick, const char *id) {
    PrecastEntity entity;
    WORKS(precast_tick_find(tick, id, &entity));
    return entity;
}

static inline void *get(PrecastTick tick, PrecastEntity entity, uint32_t component) {
    void *value;
    WORKS(precast_tick_get(tick, entity, component, &value));
    return value;
}

static inline bool same(PrecastEntity a, PrecastEntity b) {
    return a.index == b.index && a.generation == b.generation;
}

static inline PrecastStatus count_entity(const PrecastEntity *entity, void *count) {
    (void)entity;
    ++*(int *)count;
    return PRECAST_OK;
}

static inline PrecastCollider hull(const void *const *values, void *user) {
    (void)user;
    return precast_circle(((const HarbourPlace *)values[0])->position, 1);
}

static inline PrecastVec3 point(const void *const *values, void *user) {
    const PrecastVec2 at = ((const HarbourPlace *)values[0])->position;
    (void)user;
    return (PrecastVec3){at.x, at.y, at.y};
}

static const uint32_t boats[] = {HARBOUR_COMPONENT_PLACE, HARBOUR_COMPONENT_BOAT};
