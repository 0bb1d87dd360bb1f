/* Places, from C: collision, grids, neighbours and placed levels. */
#include "harbour_host.h"

static const PrecastEntity nobody = {0, 0};

static PrecastStatus count_obstacle(const PrecastObstacle *obstacle, void *counts) {
    ((int *)counts)[obstacle->sort]++;
    return PRECAST_OK;
}

static PrecastStatus collide(const PrecastBatch *batch, void *user) {
    const PrecastTick tick = batch->tick;
    const PrecastEntity ada = find(tick, "ada"), bea = find(tick, "bea");
    const PrecastCollider all = precast_box((PrecastVec2){0, 0}, (PrecastVec2){50, 50});
    const PrecastCollider own = precast_circle((PrecastVec2){0, 0}, 1);
    PrecastContacts contacts;
    PrecastGrid grid;
    PrecastHit hit;
    PrecastSlide slide;
    int counts[4] = {0};
    uint32_t cell;
    (void)user;
    WORKS(precast_tick_contacts(tick, &contacts));
    if (batch->number == 1) {
        HOLDS(contacts.count == 0 && contacts.ended_count == 1 && same(contacts.ended->second, bea));
        return PRECAST_OK;
    }
    HOLDS(contacts.count == 1 && contacts.began_count == 1 && same(contacts.all->first, ada));
    ((HarbourPlace *)get(tick, bea, HARBOUR_COMPONENT_PLACE))->position.y = -9;
    WORKS(precast_tick_each_overlapping(tick, &all, count_obstacle, counts));
    HOLDS(counts[PRECAST_BODY] == 2 && counts[PRECAST_BOX] == 1 && counts[PRECAST_TILE] == 1);
    WORKS(precast_tick_cast(tick, &own, (PrecastVec2){-16, 0}, ada, &hit));
    HOLDS(hit.obstacle.sort != PRECAST_NOTHING);
    WORKS(precast_tick_slide(tick, &own, (PrecastVec2){-16, 0}, ada, &slide));
    HOLDS(slide.center.x == -8 && slide.blocked_x.sort == PRECAST_BOX && slide.blocked_y.sort == PRECAST_NOTHING);

    /* The tile of value 2 is on channel 4, and one of value 1 is on channel 2. */
    const PrecastVec2 from = {8, 0.5f}, to = {16, 0.5f};
    WORKS(precast_tick_ray(tick, from, to, 2, &hit));
    HOLDS(hit.obstacle.sort == PRECAST_NOTHING && same(hit.obstacle.entity, nobody));
    WORKS(precast_tick_ray(tick, from, to, 4, &hit));
    HOLDS(hit.obstacle.sort == PRECAST_TILE && hit.obstacle.x == 2 && hit.fraction == 0.5f && hit.normal.x == -1);
    WORKS(precast_tick_grid(tick, "sea", &grid));
    WORKS(precast_tick_set_cell(tick, "sea", 1, 0, 1));
    WORKS(precast_tick_ray(tick, from, to, 2, &hit));
    WORKS(precast_tick_cell(tick, "sea", 2, 0, &cell));
    HOLDS(hit.point.x == 11 && grid.width == 3 && grid.cells[1] == 1 && cell == 2);
    WORKS(precast_tick_set_cell(tick, "fog", 4, 4, 1));
    FAILS(precast_tick_set_cell(tick, "sea", 3, 0, 1), PRECAST_NOT_FOUND, "`sea` is 3 by 2");
    FAILS(precast_tick_grid(tick, "sky", &grid), PRECAST_NOT_FOUND, "no grid `sky`");
    return PRECAST_OK;
}

static void collision_and_grids(void) {
    const PrecastSurface surfaces[] = {{0, 0}, {2, 0}, {4, 0}};
    const PrecastGrid fog = {{0, 0}, {1, 1}, 5, 5, NULL};
    PrecastEngine engine;
    new_game();
    WORKS(precast_game_add_bodies(game, boats, 2, hull, NULL));
    FAILS(precast_engine_create(game, content, "", &engine), PRECAST_INVALID_ARGUMENT, "precast_game_add_collision");
    WORKS(precast_game_add_collision(game));
    WORKS(precast_game_add_tiles(game, "sea", surfaces, 3));
    WORKS(precast_game_add_live_grid(game, "sea", NULL));
    WORKS(precast_game_add_live_grid(game, "fog", &fog));
    add("collide", collide, NULL);
    engine = start();
    step(engine, 2);
    end_game(engine);
}

static bool is_not(PrecastEntity entity, void *other) {
    return !same(entity, *(PrecastEntity *)other);
}

static PrecastStatus add_distance(const PrecastNeighbour *neighbour, void *sum) {
    *(float *)sum += neighbour->distance;
    return PRECAST_OK;
}

static PrecastStatus look_around(const PrecastBatch *batch, void *indexes) {
    const PrecastTick tick = batch->tick;
    const uint32_t flat = ((uint32_t *)indexes)[0], deep = ((uint32_t *)indexes)[1];
    const PrecastVec3 origin = {0, 0, 0};
    PrecastEntity ada = find(tick, "ada");
    PrecastNeighbour found[4];
    PrecastContacts contacts;
    size_t count;
    float sum = 0;
    int inside = 0;
    WORKS(precast_tick_nearest(tick, flat, origin, 9, is_not, &ada, found, 1, &count));
    HOLDS(count == 1 && same(found[0].entity, find(tick, "bea")) && found[0].offset.x == 1.5f);
    WORKS(precast_tick_nearest(tick, deep, origin, 9, NULL, NULL, found, 4, &count));
    HOLDS(count == 3 && same(found[0].entity, ada) && found[2].offset.z == 5);
    WORKS(precast_tick_each_within(tick, flat, origin, 6, add_distance, &sum));
    WORKS(precast_tick_each_within(tick, deep, origin, 6, add_distance, &sum));
    WORKS(precast_tick_each_in_box(tick, flat, (PrecastVec3){1, 9, 0}, (PrecastVec3){-1, -1, 0}, count_entity, &inside));
    HOLDS(sum == 8 && inside == 2);
    FAILS(precast_tick_nearest(tick, 2, origin, 9, NULL, NULL, found, 4, &count), PRECAST_INVALID_ARGUMENT, "no index 2");
    FAILS(precast_tick_contacts(tick, &contacts), PRECAST_INVALID_ARGUMENT, "no collision");
    return PRECAST_OK;
}

static void neighbours(void) {
    uint32_t indexes[2];
    new_game();
    WORKS(precast_game_add_neighbours(game, boats, 1, 2, point, NULL, &indexes[0]));
    WORKS(precast_game_add_neighbours(game, boats, 1, 3, point, NULL, &indexes[1]));
    add("look", look_around, indexes);
    const PrecastEngine engine = start();
    WORKS(precast_engine_read(engine, NULL, 0, look_around, indexes));
    step(engine, 1);
    end_game(engine);
}

static uint32_t jetty;

static PrecastStatus build(const PrecastBatch *batch, void *is_placed) {
    bool is_ready;
    WORKS(precast_tick_prepare(batch->tick, jetty, &is_ready));
    if (!is_ready) {
        FAILS(precast_tick_place(batch->tick, jetty, 7, (PrecastVec3){0, 0, 0}), PRECAST_NOT_FOUND, "precast_tick_prepare");
    } else if (!*(bool *)is_placed) {
        WORKS(precast_tick_place(batch->tick, jetty, 7, (PrecastVec3){20, 0, 0}));
        *(bool *)is_placed = true;
    }
    return PRECAST_OK;
}

static PrecastStatus check_copies(const PrecastBatch *batch, void *user) {
    const PrecastTick tick = batch->tick;
    PrecastEntity skiff, end, followed;
    PrecastOrigin origin;
    (void)user;
    WORKS(precast_tick_find_in(tick, 8, "skiff", &skiff));
    WORKS(precast_tick_find_in(tick, 8, "end", &end));
    HOLDS(((HarbourPlace *)get(tick, skiff, HARBOUR_COMPONENT_PLACE))->position.x == 42);
    HOLDS(same(((HarbourMooring *)get(tick, skiff, HARBOUR_COMPONENT_MOORING))->post.value, end));
    WORKS(precast_tick_follow(tick, ((HarbourBoat *)get(tick, find(tick, "ada"), HARBOUR_COMPONENT_BOAT))->berth.value, &followed));
    WORKS(precast_tick_origin(tick, followed, &origin));
    HOLDS(origin.instance == 7 && origin.level == jetty && memcmp(origin.id.data, "end", 3) == 0);
    FAILS(precast_tick_find_in(tick, 9, "end", &end), PRECAST_NOT_FOUND, "not placed");
    return precast_tick_remove_instance(tick, 7);
}

static void placing(void) {
    const PrecastVec3 offset = {40, 0, 0};
    bool is_placed = false;
    new_game();
    WORKS(precast_content_find_level(content, "jetty", &jetty));
    WORKS(precast_game_set(game, PRECAST_INSTANCES, 2));
    WORKS(precast_game_set_headroom(game, HARBOUR_KIND_BOAT, 2));
    WORKS(precast_game_set_headroom(game, HARBOUR_KIND_POST, 2));
    add("build", build, &is_placed);
    const PrecastEngine engine = start();
    step(engine, 5);
    FAILS(precast_engine_place(engine, "jetty", 7, offset), PRECAST_REFUSED, "in use");
    WORKS(precast_engine_place(engine, "jetty", 8, offset));
    FAILS(precast_engine_place(engine, "jetty", 9, offset), PRECAST_FULL, "PRECAST_INSTANCES");
    WORKS(precast_engine_each(engine, NULL, 0, check_copies, NULL));
    FAILS(precast_engine_remove_instance(engine, 7), PRECAST_NOT_FOUND, "placed as 7");
    WORKS(precast_engine_remove_instance(engine, 8));
    end_game(engine);
}

int main(int count, char **arguments) {
    HOLDS(count == 2);
    pack = arguments[1];
    collision_and_grids();
    neighbours();
    placing();
    return 0;
}
