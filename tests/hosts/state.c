/* State outside the columns, from C: resources, buffers, events, timers, orders, streams, lists, links and reactions. */
#include "harbour_host.h"

static int ran;

static PrecastStatus dredge(const PrecastBatch *batch, void *user) {
    void *value;
    (void)user;
    WORKS(precast_tick_buffer(batch->tick, HARBOUR_TYPE_DEPTH, 10, 2, &value));
    ((HarbourDepth *)value)[1].fathoms = 4;
    FAILS(precast_tick_resource(batch->tick, HARBOUR_TYPE_PURSE, &value), PRECAST_NOT_ALLOWED, "instance state");
    return PRECAST_OK;
}

static PrecastStatus use_values(const PrecastBatch *batch, void *user) {
    const PrecastTick tick = batch->tick;
    PrecastItems depths;
    void *value;
    (void)user;
    WORKS(precast_tick_resource(tick, HARBOUR_TYPE_TIDE, &value));
    HarbourTide *tide = value;
    HOLDS(tide->phase == 2 && tide->height == 40 + (int)batch->number && memcmp(tide->motto.text, "ebb", 3) == 0);
    tide->height++;
    WORKS(precast_tick_resource(tick, HARBOUR_TYPE_PURSE, &value));
    HOLDS(((HarbourPurse *)value)->coins++ == 5 + ran++);
    WORKS(precast_tick_read_buffer(tick, HARBOUR_TYPE_DEPTH, &depths));
    const HarbourDepth *depth = depths.data;
    HOLDS(depths.count == 12 && depth[10].fathoms == 9 && depth[11].fathoms == 4);
    FAILS(precast_tick_buffer(tick, HARBOUR_TYPE_DEPTH, 11, 2, &value), PRECAST_INVALID_ARGUMENT, "has 12 items");
    FAILS(precast_tick_buffer(tick, HARBOUR_TYPE_DEPTH, 1, SIZE_MAX, &value), PRECAST_INVALID_ARGUMENT, "has 12 items");
    FAILS(precast_tick_resource(tick, HARBOUR_TYPE_BELL, &value), PRECAST_INVALID_ARGUMENT, "`bell` is no resource");
    return PRECAST_OK;
}

static PrecastStatus only_read(const PrecastBatch *batch, void *coins) {
    const void *purse;
    void *value;
    WORKS(precast_tick_read_resource(batch->tick, HARBOUR_TYPE_PURSE, &purse));
    *(int *)coins = ((const HarbourPurse *)purse)->coins;
    FAILS(precast_tick_resource(batch->tick, HARBOUR_TYPE_TIDE, &value), PRECAST_NOT_ALLOWED, "only read");
    return PRECAST_OK;
}

/* A new world has its resources afresh, and the instance state goes on. */
static void resources_and_buffers(void) {
    int coins = 0;
    new_game();
    WORKS(precast_game_set_buffer(game, HARBOUR_TYPE_DEPTH, 2, "sea"));
    WORKS(precast_game_add_populate(game, "dredge", NULL, 0, dredge, NULL));
    add("use", use_values, NULL);
    const PrecastEngine engine = start();
    step(engine, 3);
    WORKS(precast_engine_load(engine, content, "bay"));
    step(engine, 4);
    WORKS(precast_engine_read(engine, NULL, 0, only_read, &coins));
    HOLDS(ran > 4 && coins == 5 + ran);
    end_game(engine);
}

static uint64_t repeating;

static PrecastStatus ring(const PrecastBatch *batch, void *heard) {
    const PrecastTick tick = batch->tick;
    const HarbourBell once = {1, 10}, again = {2, 20};
    const HarbourSplash splash = {(uint8_t)batch->number, {0, 0}};
    const HarbourGull gull = {1};
    PrecastItems items;
    uint64_t id;
    uint32_t left;
    if (batch->number == 0) {
        WORKS(precast_tick_set_timer(tick, HARBOUR_TYPE_BELL, &once, 3, 0, &id));
        WORKS(precast_tick_set_timer(tick, HARBOUR_TYPE_BELL, &again, 1, 4, &repeating));
        FAILS(precast_tick_set_timer(tick, HARBOUR_TYPE_BELL, &once, 1, 0, &id), PRECAST_FULL, "`bell` timers is full at 2");
        WORKS(precast_tick_timer_remaining(tick, HARBOUR_TYPE_BELL, id, &left));
        HOLDS(left == 3);
    } else if (batch->number == 6) {
        WORKS(precast_tick_cancel_timer(tick, HARBOUR_TYPE_BELL, repeating));
        WORKS(precast_tick_timer_remaining(tick, HARBOUR_TYPE_BELL, repeating, &left));
        HOLDS(left == 0);
    }
    WORKS(precast_tick_events(tick, HARBOUR_TYPE_BELL, &items));
    ((char *)heard)[batch->number] = items.count ? '0' + ((const HarbourBell *)items.data)->note : '.';

    WORKS(precast_tick_last_events(tick, HARBOUR_TYPE_SPLASH, &items));
    HOLDS(batch->number == 0 ? items.count == 0 : ((const HarbourSplash *)items.data)->size == batch->number - 1);
    WORKS(precast_tick_emit(tick, HARBOUR_TYPE_SPLASH, &splash));
    FAILS(precast_tick_emit(tick, HARBOUR_TYPE_SPLASH, &splash), PRECAST_FULL, "precast_game_set_capacity");
    FAILS(precast_tick_emit(tick, HARBOUR_TYPE_TIDE, &splash), PRECAST_INVALID_ARGUMENT, "`tide` is no event");
    for (int count = 0; count < 3; count++) WORKS(precast_tick_emit(tick, HARBOUR_TYPE_GULL, &gull));
    return PRECAST_OK;
}

static PrecastStatus count_event(const PrecastEvent *event, void *counts) {
    find(event->tick, "ada");
    ((int *)counts)[event->is_repeat]++;
    return PRECAST_OK;
}

static void events_and_timers(void) {
    char heard[12] = "";
    int counts[2] = {0, 0};
    PrecastCheckpoint before;
    new_game();
    WORKS(precast_game_set(game, PRECAST_CHECKPOINTS, 1));
    WORKS(precast_game_set_capacity(game, HARBOUR_TYPE_BELL, 2));
    WORKS(precast_game_set_capacity(game, HARBOUR_TYPE_SPLASH, 1));
    WORKS(precast_game_add_cosmetic_event(game, HARBOUR_TYPE_GULL, 2));
    add("ring", ring, heard);
    const PrecastEngine engine = start();
    step(engine, 10);
    WORKS(precast_engine_capture(engine, &before));
    step(engine, 1);
    HOLDS(strcmp(heard, ".2.1.2.....") == 0);
    WORKS(precast_engine_each_event(engine, HARBOUR_TYPE_GULL, count_event, counts));
    WORKS(precast_engine_roll_back(engine, before));
    step(engine, 1);
    WORKS(precast_engine_each_event(engine, HARBOUR_TYPE_SPLASH, count_event, counts));
    HOLDS(counts[0] == 2 && counts[1] == 1);
    end_game(engine);
}

static PrecastEntity ada;

static PrecastStatus note_order(const PrecastOrder *order, void *log) {
    const HarbourSail *sail = order->value;
    HOLDS(order->count == 1 && same(order->entities[0], ada) && sail->to.y == 8);
    *(int *)log = *(int *)log * 100 + order->player * 10 + sail->speed;
    return PRECAST_OK;
}

static PrecastStatus obey(const PrecastBatch *batch, void *log) {
    PrecastControls controls;
    ada = find(batch->tick, "ada");
    WORKS(precast_tick_controls(batch->tick, 1, &controls));
    HOLDS(controls.held == (batch->number == 0 ? 0 : 4));
    return precast_tick_each_order(batch->tick, HARBOUR_TYPE_SAIL, note_order, log);
}

static void orders(void) {
    const HarbourSail slow = {3, {7, 8}}, fast = {9, {7, 8}}, too_fast = {10, {7, 8}};
    const PrecastInput input = {{0}, 4};
    PrecastBytes packet;
    int log = 0;
    new_game();
    WORKS(precast_game_set_capacity(game, HARBOUR_TYPE_SAIL, 1));
    add("obey", obey, &log);
    const PrecastEngine engine = start();
    step(engine, 1);
    const PrecastEntity selection[] = {ada, {77, 1}};
    WORKS(precast_engine_send(engine, 2, HARBOUR_TYPE_SAIL, &slow, selection, 2));
    FAILS(precast_engine_send(engine, 2, HARBOUR_TYPE_SAIL, &slow, selection, 2), PRECAST_FULL, "`sail` orders");
    FAILS(precast_engine_send(engine, 3, HARBOUR_TYPE_SAIL, &too_fast, NULL, 0), PRECAST_INVALID_ARGUMENT, "not allowed");
    WORKS(precast_engine_pack_order(engine, HARBOUR_TYPE_SAIL, &fast, selection, 1));
    WORKS(precast_engine_finish_packet(engine, &input, &packet));
    FAILS(precast_engine_receive(engine, 1, packet.data, packet.size - 1), PRECAST_REFUSED, "damaged");
    WORKS(precast_engine_receive(engine, 1, packet.data, packet.size));
    step(engine, 2);
    HOLDS(log == 1923);
    end_game(engine);
}

static PrecastStatus draw(const PrecastBatch *batch, void *rolls) {
    PrecastRng *rng, first, second;
    FAILS(precast_tick_stream(batch->tick, "rain", &rng), PRECAST_INVALID_ARGUMENT, "no stream `rain`");
    WORKS(precast_tick_fork_stream(batch->tick, "wind", 1, &first));
    WORKS(precast_tick_fork_stream(batch->tick, "wind", 2, &second));
    HOLDS(first.state != second.state);
    WORKS(precast_tick_stream(batch->tick, "wind", &rng));
    return precast_random_below(rng, 1000000, (uint32_t *)rolls + batch->number);
}

static void streams(void) {
    uint32_t rolls[2], second;
    PrecastCheckpoint before;
    new_game();
    WORKS(precast_game_set(game, PRECAST_CHECKPOINTS, 1));
    WORKS(precast_game_add_stream(game, "wind"));
    add("draw", draw, rolls);
    const PrecastEngine engine = start();
    step(engine, 1);
    WORKS(precast_engine_capture(engine, &before));
    step(engine, 1);
    second = rolls[1];
    WORKS(precast_engine_roll_back(engine, before));
    step(engine, 1);
    HOLDS(rolls[0] != second && rolls[1] == second);
    end_game(engine);
}

static void expect_cargo(PrecastTick tick, PrecastEntity boat, const char *digits) {
    PrecastItems items;
    WORKS(precast_tick_list(tick, boat, HARBOUR_COMPONENT_CARGO, &items));
    HOLDS(items.count == strlen(digits));
    for (size_t at = 0; at < items.count; at++) HOLDS(((const int32_t *)items.data)[at] == digits[at] - '0');
}

static PrecastStatus stow(const PrecastBatch *batch, void *user) {
    const PrecastTick tick = batch->tick;
    const PrecastEntity boat = find(tick, "ada");
    const int32_t more[99] = {7, 8, 9};
    PrecastItems own;
    (void)user;
    expect_cargo(tick, boat, "123");
    WORKS(precast_tick_splice(tick, boat, HARBOUR_COMPONENT_CARGO, 1, 0, more, 3));
    expect_cargo(tick, boat, "178923");
    WORKS(precast_tick_splice(tick, boat, HARBOUR_COMPONENT_CARGO, 0, 3, more + 2, 1));
    FAILS(precast_tick_splice(tick, boat, HARBOUR_COMPONENT_CARGO, 4, 0, more, 99), PRECAST_FULL, "`cargo` items is full");
    FAILS(precast_tick_splice(tick, boat, HARBOUR_COMPONENT_CARGO, 4, 1, NULL, 0), PRECAST_INVALID_ARGUMENT, "has 4 items");
    WORKS(precast_tick_list(tick, boat, HARBOUR_COMPONENT_CARGO, &own));
    FAILS(precast_tick_splice(tick, boat, HARBOUR_COMPONENT_CARGO, 0, 0, own.data, 2), PRECAST_INVALID_ARGUMENT, "copy them");
    FAILS(precast_tick_list(tick, boat, HARBOUR_COMPONENT_BOAT, &own), PRECAST_INVALID_ARGUMENT, "not a list");
    expect_cargo(tick, boat, "9923");
    return PRECAST_OK;
}

static void lists(void) {
    PrecastCheckpoint before;
    new_game();
    WORKS(precast_game_set(game, PRECAST_CHECKPOINTS, 1));
    WORKS(precast_game_set_list_headroom(game, HARBOUR_COMPONENT_CARGO, 16));
    add("stow", stow, NULL);
    const PrecastEngine engine = start();
    const uint64_t first = hash_of(engine);
    WORKS(precast_engine_capture(engine, &before));
    step(engine, 1);
    const uint64_t second = hash_of(engine);
    WORKS(precast_engine_roll_back(engine, before));
    HOLDS(hash_of(engine) == first);
    step(engine, 1);
    HOLDS(hash_of(engine) == second);
    end_game(engine);
}

static PrecastStatus keep_reaction(const PrecastReaction *reaction, void *kept) {
    *(PrecastReaction *)kept = *reaction;
    return -7;
}

static PrecastStatus sink(const PrecastBatch *batch, void *user) {
    const PrecastTick tick = batch->tick;
    const PrecastEntity boat = find(tick, "bea"), post = find(tick, "post");
    const HarbourWreck deep = {50};
    const PrecastValue value = {HARBOUR_COMPONENT_WRECK, &deep};
    PrecastReaction seen;
    int moored = 0;
    uint32_t kind;
    (void)user;
    WORKS(precast_tick_each_link_to(tick, HARBOUR_COMPONENT_MOORING, post, count_entity, &moored));
    WORKS(precast_tick_kind(tick, boat, &kind));
    if (batch->number == 0) {
        HOLDS(moored == 2 && kind == HARBOUR_KIND_BOAT);
        FAILS(precast_tick_morph(tick, boat, HARBOUR_KIND_POST, &value, 1), PRECAST_INVALID_ARGUMENT, "`post` has no `wreck`");
        WORKS(precast_tick_morph(tick, boat, HARBOUR_KIND_WRECK, &value, 1));
        ((HarbourPlace *)get(tick, boat, HARBOUR_COMPONENT_PLACE))->position.y = 6;
        FAILS(precast_tick_morph(tick, post, HARBOUR_KIND_WRECK, NULL, 0), PRECAST_FULL, "`wreck` is full");
        return PRECAST_OK;
    }
    HOLDS(moored == 1 && kind == HARBOUR_KIND_WRECK);
    HOLDS(((HarbourWreck *)get(tick, boat, HARBOUR_COMPONENT_WRECK))->depth == 50);
    HOLDS(((HarbourPlace *)get(tick, boat, HARBOUR_COMPONENT_PLACE))->position.y == 6);
    FAILS(precast_tick_each_reaction(tick, HARBOUR_COMPONENT_PLACE, PRECAST_CHANGED, keep_reaction, &seen), -7, "");
    HOLDS(same(seen.entity, boat) && ((const HarbourPlace *)seen.before)->position.y == 0);
    HOLDS(((const HarbourPlace *)seen.after)->position.y == 6);
    FAILS(precast_tick_each_kind_reaction(tick, HARBOUR_KIND_BOAT, PRECAST_REMOVED, keep_reaction, &seen), -7, "");
    HOLDS(same(seen.entity, boat) && !seen.after);
    WORKS(precast_tick_each_kind_reaction(tick, HARBOUR_KIND_BOAT, PRECAST_ADDED, keep_reaction, &seen));
    FAILS(precast_tick_each_reaction(tick, HARBOUR_COMPONENT_BOAT, 0, keep_reaction, &seen), PRECAST_INVALID_ARGUMENT, "not tracked");
    FAILS(precast_tick_each_link_to(tick, HARBOUR_COMPONENT_BOAT, post, count_entity, &moored), PRECAST_INVALID_ARGUMENT, "indexed");
    return PRECAST_OK;
}

static void morphs_links_and_reactions(void) {
    new_game();
    WORKS(precast_game_set_headroom(game, HARBOUR_KIND_WRECK, 1));
    WORKS(precast_game_track(game, HARBOUR_COMPONENT_PLACE));
    WORKS(precast_game_track_kind(game, HARBOUR_KIND_BOAT));
    add("sink", sink, NULL);
    const PrecastEngine engine = start();
    step(engine, 2);
    end_game(engine);
}

/* Sets the fields of a struct whose other bytes are `junk`, as those on the stack may be. */
#define DIRTY(type, name) type name; memset(&name, *(int *)junk, sizeof name)

static PrecastStatus litter(const PrecastBatch *batch, void *junk) {
    HarbourBoat *column = batch->columns[1];
    const PrecastTick tick = batch->tick;
    const PrecastEntity boat = find(tick, "ada");
    PrecastEntity spawned;
    void *value;
    DIRTY(HarbourBoat, dirty);
    dirty.crew = 1, dirty.velocity = (PrecastVec2){0, 0}, dirty.name = column[0].name, dirty.berth.present = false;
    memcpy(&column[1], &dirty, sizeof dirty);
    WORKS(precast_tick_spawn_with(tick, HARBOUR_KIND_BOAT, &(PrecastValue){HARBOUR_COMPONENT_BOAT, &dirty}, 1, &spawned));
    WORKS(precast_tick_spawn(tick, HARBOUR_KIND_BOAT, &spawned));
    memcpy(get(tick, spawned, HARBOUR_COMPONENT_BOAT), &dirty, sizeof dirty);
    WORKS(precast_tick_morph(tick, spawned, HARBOUR_KIND_BOAT, NULL, 0));
    /* More than are remembered one by one. */
    for (int count = 0; count < 2000; count++) get(tick, boat, HARBOUR_COMPONENT_BOAT);
    WORKS(precast_tick_spawn(tick, HARBOUR_KIND_BOAT, &spawned));
    memcpy(get(tick, spawned, HARBOUR_COMPONENT_BOAT), &dirty, sizeof dirty);
    DIRTY(HarbourTide, tide);
    tide.phase = 1, tide.height = 2, tide.motto.length = 1, tide.motto.text[0] = 'a';
    WORKS(precast_tick_resource(tick, HARBOUR_TYPE_TIDE, &value));
    memcpy(value, &tide, sizeof tide);
    DIRTY(HarbourFlag, flag);
    flag.colour = 1, flag.height = 2;
    WORKS(precast_tick_add(tick, boat, HARBOUR_COMPONENT_FLAG, &flag));
    DIRTY(HarbourSplash, splash);
    splash.size = 1, splash.by = boat;
    WORKS(precast_tick_emit(tick, HARBOUR_TYPE_SPLASH, &splash));
    DIRTY(HarbourBell, bell);
    bell.note = 1, bell.peals = 2;
    return precast_tick_set_timer(tick, HARBOUR_TYPE_BELL, &bell, 9, 0, NULL);
}

static uint64_t hash_with_padding_of(int junk) {
    new_game();
    WORKS(precast_game_set_headroom(game, HARBOUR_KIND_BOAT, 4));
    WORKS(precast_game_add_system(game, "litter", boats, 2, litter, &junk));
    const PrecastEngine engine = start();
    step(engine, 1);
    const uint64_t hash = hash_of(engine);
    end_game(engine);
    return hash;
}

static PrecastStatus scrawl(const PrecastBatch *batch, void *length) {
    void *tide;
    WORKS(precast_tick_resource(batch->tick, HARBOUR_TYPE_TIDE, &tide));
    ((HarbourTide *)tide)->motto.length = *(int *)length;
    return PRECAST_OK;
}

static void a_save_that_would_not_load_is_refused(void) {
    PrecastFile save;
    new_game();
    const PrecastEngine engine = start();
    WORKS(precast_engine_each(engine, NULL, 0, scrawl, &(int){7}));
    FAILS(precast_engine_save(engine, &save), PRECAST_INVALID_ARGUMENT, "`tide.motto` holds no value");
    WORKS(precast_engine_each(engine, NULL, 0, scrawl, &(int){2}));
    WORKS(precast_engine_save(engine, &save));
    WORKS(precast_file_close(save));
    end_game(engine);
}

int main(int count, char **arguments) {
    HOLDS(count == 2);
    pack = arguments[1];
    resources_and_buffers();
    events_and_timers();
    orders();
    streams();
    lists();
    morphs_links_and_reactions();
    HOLDS(hash_with_padding_of(0) == hash_with_padding_of(0xab));
    a_save_that_would_not_load_is_refused();
    return 0;
}
