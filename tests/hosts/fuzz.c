/* Random sequences of calls, with handles, numbers and pointers that are often wrong. Built with AddressSanitizer, it shows
 * that each gives a status. Usage: fuzz PACK FIRST_SEED ROUNDS */
#include <math.h>
#include <stdatomic.h>

#include "regatta.h"

static _Thread_local uint64_t seed;
static _Thread_local int depth;
/* How often the call on each line has been made, and has succeeded. */
static atomic_uint tried[400], worked[400];

static uint32_t below(uint32_t bound) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> 33) % bound;
}

static bool rarely(void) { return below(12) == 0; }
static uint32_t number(uint32_t bound) { return rarely() ? UINT32_MAX >> below(32) : below(bound); }
static size_t size(uint32_t bound) { return rarely() ? SIZE_MAX >> below(20) : below(bound); }
static float real(void) { return rarely() ? (float[]){NAN, INFINITY, -INFINITY, 3e38f, 1e-40f}[below(5)] : below(60) - 20.0f; }
static PrecastVec2 vec2(void) { return (PrecastVec2){real(), real()}; }
static PrecastVec3 vec3(void) { return (PrecastVec3){real(), real(), real()}; }
static PrecastEntity entity(void) { return (PrecastEntity){number(8), below(2) ? 1 : number(4)}; }
static uint32_t component(void) { return number(7); }
static uint32_t type(void) { return number(7); }

static const char *name(void) {
    static const char *const names[] = {"", "bay", "jetty", "sea", "wind", "ada", "end", "\xff", NULL};
    return names[below(9)];
}

/* Zeros are a value of every type, and this is as large as any. */
static const alignas(16) char zeros[256];

#define OR_NULL(pointer) (rarely() ? NULL : (pointer))
#define OUT(type) OR_NULL(&(type){0})

static bool note(PrecastStatus status, int line) {
    tried[line]++;
    worked[line] += status == PRECAST_OK;
    if (status == PRECAST_PANICKED) FAILS(status, PRECAST_OK, "");
    return status == PRECAST_OK;
}

#define CALL(call) note(call, __LINE__)
/* One of the lines between `ANY {` and `}` is run. */
#define ANY for (int chosen = below(64), at = 0, once = 1; once; once = 0)
#define OR if (at++ == chosen)

static void touch(const void *data, size_t bytes) {
    for (volatile char sum = 0; bytes > 0; bytes--) sum += ((const char *)data)[bytes - 1];
}

static void in_system(PrecastTick tick);
static void in_host(void);

#define VISITOR(name, Item)                                   \
    static PrecastStatus name(const Item *item, void *tick) { \
        touch(item, sizeof *item);                            \
        if (tick && rarely()) in_system(*(PrecastTick *)tick); \
        return rarely() ? -1 : PRECAST_OK;                    \
    }
VISITOR(on_entity, PrecastEntity)
VISITOR(on_order, PrecastOrder)
VISITOR(on_event, PrecastEvent)
VISITOR(on_reaction, PrecastReaction)
VISITOR(on_obstacle, PrecastObstacle)
VISITOR(on_neighbour, PrecastNeighbour)

static bool accepts(PrecastEntity other, void *tick) {
    if (rarely()) in_system(*(PrecastTick *)tick);
    return other.index % 2;
}

static void in_system(PrecastTick tick) {
    const PrecastCollider shape = {vec2(), vec2(), below(2) ? 0 : real(), number(4), number(4), below(4)};
    const PrecastValue values[] = {{HARBOUR_COMPONENT_PLACE, OR_NULL(zeros)}, {component(), zeros}};
    const uint32_t count = below(3);
    PrecastNeighbour room[4];
    PrecastContacts contacts;
    PrecastOrigin origin;
    PrecastItems items;
    PrecastBytes bytes;
    PrecastGrid grid;
    PrecastRng *rng;
    const void *read;
    void *value;
    if (depth++ < 3) ANY {
        OR CALL(precast_tick_entity(tick, number(3), size(4), OUT(PrecastEntity)));
        OR CALL(precast_tick_kind(tick, entity(), OUT(uint32_t)));
        OR CALL(precast_tick_find(tick, name(), OUT(PrecastEntity)));
        OR if (CALL(precast_tick_get(tick, entity(), HARBOUR_COMPONENT_PLACE, &value))) *(HarbourPlace *)value = (HarbourPlace){vec2()};
        OR if (CALL(precast_tick_get(tick, entity(), HARBOUR_COMPONENT_MOORING, &value))) *(HarbourMooring *)value = (HarbourMooring){{entity(), true}};
        OR CALL(precast_tick_get(tick, entity(), component(), OUT(void *)));
        OR CALL(precast_tick_read(tick, entity(), component(), OUT(const void *)));
        OR if (CALL(precast_tick_read(tick, entity(), HARBOUR_COMPONENT_BOAT, &read)) && CALL(precast_tick_items(tick, ((const HarbourBoat *)read)->name, &bytes))) touch(bytes.data, bytes.size);
        OR if (CALL(precast_tick_keys(tick, (PrecastSpan){{number(9), number(9)}, number(3)}, &bytes))) touch(bytes.data, bytes.size);
        OR CALL(precast_tick_spawn(tick, number(3), OUT(PrecastEntity)));
        OR CALL(precast_tick_spawn_with(tick, number(3), OR_NULL(values), count, OUT(PrecastEntity)));
        OR CALL(precast_tick_defaults(tick, component(), OR_NULL((char[sizeof zeros]){0})));
        OR CALL(precast_tick_morph(tick, entity(), number(3), OR_NULL(values), count));
        OR CALL(precast_tick_despawn(tick, entity()));
        OR CALL(precast_tick_add(tick, entity(), component(), OR_NULL(zeros)));
        OR CALL(precast_tick_remove(tick, entity(), component()));
        OR CALL(precast_tick_each_link_to(tick, component(), entity(), OR_NULL(on_entity), &tick));
        OR if (CALL(precast_tick_list(tick, entity(), component(), &items))) touch(items.data, 4 * items.count);
        OR CALL(precast_tick_splice(tick, entity(), component(), size(2), size(2), OR_NULL(zeros), below(9)));
        OR CALL(precast_tick_splice(tick, entity(), HARBOUR_COMPONENT_CARGO, size(3), size(3), zeros, below(60)));
        OR CALL(precast_tick_resource(tick, type(), OUT(void *)));
        OR if (CALL(precast_tick_read_resource(tick, type(), &read))) touch(read, 4);
        OR if (CALL(precast_tick_buffer(tick, type(), size(7), count, &value))) memset(value, 7, 4 * count);
        OR if (CALL(precast_tick_read_buffer(tick, type(), &items))) touch(items.data, 4 * items.count);
        OR CALL(precast_tick_controls(tick, number(8), OUT(PrecastControls)));
        OR if (rarely()) CALL(precast_tick_travel(tick, number(2)));
        OR CALL(precast_tick_emit(tick, type(), OR_NULL(zeros)));
        OR if (CALL(precast_tick_events(tick, type(), &items))) touch(items.data, 4 * items.count);
        OR if (CALL(precast_tick_last_events(tick, type(), &items))) touch(items.data, 4 * items.count);
        OR CALL(precast_tick_set_timer(tick, type(), OR_NULL(zeros), number(5), number(3), OUT(uint64_t)));
        OR CALL(precast_tick_cancel_timer(tick, type(), size(30)));
        OR CALL(precast_tick_timer_remaining(tick, type(), size(30), OUT(uint32_t)));
        OR CALL(precast_tick_each_reaction(tick, component(), number(3), OR_NULL(on_reaction), &tick));
        OR CALL(precast_tick_each_kind_reaction(tick, number(3), number(3), OR_NULL(on_reaction), &tick));
        OR CALL(precast_tick_each_order(tick, type(), OR_NULL(on_order), &tick));
        OR if (CALL(precast_tick_stream(tick, name(), &rng))) CALL(precast_random_between(OR_NULL(rng), real(), real(), OUT(float)));
        OR CALL(precast_tick_fork_stream(tick, name(), size(9), OUT(PrecastRng)));
        OR if (CALL(precast_tick_contacts(tick, &contacts))) touch(contacts.all, contacts.count * sizeof *contacts.all);
        OR CALL(precast_tick_each_overlapping(tick, OR_NULL(&shape), OR_NULL(on_obstacle), &tick));
        OR CALL(precast_tick_ray(tick, vec2(), vec2(), number(4), OUT(PrecastHit)));
        OR CALL(precast_tick_cast(tick, OR_NULL(&shape), vec2(), entity(), OUT(PrecastHit)));
        OR CALL(precast_tick_slide(tick, OR_NULL(&shape), vec2(), entity(), OUT(PrecastSlide)));
        OR if (CALL(precast_tick_grid(tick, name(), &grid)) && grid.cells) touch(grid.cells, 4 * grid.width * grid.height);
        OR CALL(precast_tick_cell(tick, name(), number(4), number(3), OUT(uint32_t)));
        OR CALL(precast_tick_set_cell(tick, name(), number(4), number(3), number(3)));
        OR CALL(precast_tick_nearest(tick, number(2), vec3(), real(), below(2) ? accepts : NULL, &tick, OR_NULL(room), below(5), OUT(size_t)));
        OR CALL(precast_tick_each_within(tick, number(2), vec3(), real(), OR_NULL(on_neighbour), &tick));
        OR CALL(precast_tick_each_in_box(tick, number(2), vec3(), vec3(), OR_NULL(on_entity), &tick));
        OR CALL(precast_tick_prepare(tick, number(2), OUT(bool)));
        OR CALL(precast_tick_release(tick, number(2)));
        OR CALL(precast_tick_place(tick, number(2), size(4), vec3()));
        OR CALL(precast_tick_remove_instance(tick, size(4)));
        OR CALL(precast_tick_find_in(tick, size(4), name(), OUT(PrecastEntity)));
        OR CALL(precast_tick_follow(tick, (PrecastFarLink){number(2), number(3)}, OUT(PrecastEntity)));
        OR CALL(precast_tick_relink(tick, size(4), entity(), OUT(PrecastEntity)));
        OR if (CALL(precast_tick_origin(tick, entity(), &origin))) touch(origin.id.data, origin.id.size);
        OR if (rarely()) in_system((PrecastTick){tick.id - below(3)});
    }
    depth--;
}

static PrecastStatus at_random(const PrecastBatch *batch, void *is_parallel) {
    for (int calls = 0; calls < 24; calls++) in_system(batch->tick);
    if (!is_parallel && rarely()) in_host();
    return below(400) == 0 ? -1 : PRECAST_OK;
}

static PrecastEngine engines[3];
static PrecastFile files[3];
static PrecastCheckpoint checkpoints[3];
static PrecastHandle kept;

static PrecastEngine engine(void) { return rarely() ? (PrecastEngine){files[0].id} : engines[below(3)]; }
static PrecastFile file(void) { return rarely() ? (PrecastFile){game.id} : files[below(3)]; }

/* Takes a new handle in place of an old one, unless that is in use. */
static void take_engine(PrecastEngine new_one) {
    PrecastEngine *place = &engines[below(3)];
    if (precast_engine_destroy(*place) == PRECAST_BUSY) WORKS(precast_engine_destroy(new_one));
    else *place = new_one;
}

static void take_file(PrecastFile new_one) {
    PrecastFile *place = &files[below(3)];
    precast_file_close(*place);
    *place = new_one;
}

/* What has been saved must load. */
static void save(PrecastEngine from) {
    PrecastFile fresh, copy;
    PrecastBytes bytes;
    if (!CALL(precast_engine_save(from, &fresh))) return;
    WORKS(precast_file_bytes(fresh, &bytes));
    WORKS(precast_file_from_bytes(bytes.data, bytes.size, &copy));
    const PrecastStatus loaded = precast_engine_load_save(from, copy);
    HOLDS(loaded == PRECAST_OK || loaded == PRECAST_NOT_ALLOWED);
    WORKS(precast_file_close(copy));
    take_file(fresh);
}

static void in_host(void) {
    const uint32_t asked[] = {component() | below(2) << 31, HARBOUR_COMPONENT_PLACE};
    const PrecastEntity selection[] = {entity(), entity()};
    const PrecastInput input = {{real(), real()}, size(9)};
    const uint8_t packet[] = {below(2), below(2), below(2), below(256), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    const uint32_t count = below(3);
    const char *text;
    PrecastUsage usage;
    PrecastEngine new_engine;
    PrecastFile new_file;
    PrecastBytes bytes;
    if (depth++ < 2) ANY {
        OR CALL(precast_game_add_system(game, name(), OR_NULL(asked), count, OR_NULL(at_random), NULL));
        OR CALL(precast_game_set_headroom(game, number(3), rarely() ? SIZE_MAX : 600 + below(9)));
        OR CALL(precast_game_set_list_headroom(game, component(), size(300)));
        OR CALL(precast_game_set_capacity(game, type(), size(400)));
        OR CALL(precast_game_set_buffer(game, type(), size(9), name()));
        OR CALL(precast_game_set(game, below(12), below(4)));
        OR CALL(precast_game_set(game, PRECAST_THREADS + below(6), 257));
        OR CALL(precast_game_track(game, component()));
        OR CALL(precast_game_track_kind(game, number(3)));
        OR CALL(precast_game_add_cosmetic_event(game, type(), size(4)));
        OR CALL(precast_game_add_bodies(game, OR_NULL(boats), count, OR_NULL(hull), NULL));
        OR CALL(precast_game_add_tiles(game, name(), OR_NULL((const PrecastSurface *)zeros), count));
        OR CALL(precast_game_add_neighbours(game, OR_NULL(boats), count, number(4), OR_NULL(point), NULL, OUT(uint32_t)));
        OR CALL(precast_game_add_live_grid(game, name(), OR_NULL((&(PrecastGrid){vec2(), {1, 1}, 1 + below(4), 1 + below(4), NULL}))));
        OR CALL(precast_game_add_prefab(game, name()));
        OR if (CALL(precast_engine_create(game, content, name(), &new_engine))) take_engine(new_engine);
        OR if (CALL(precast_engine_resume(game, content, file(), &new_engine))) take_engine(new_engine);
        OR if (CALL(precast_engine_play_back(game, content, file(), &new_engine))) take_engine(new_engine);
        OR if (rarely()) CALL(precast_engine_destroy(engine()));
        OR CALL(precast_engine_load(engine(), content, name()));
        OR CALL(precast_engine_reload(engine(), content));
        OR if (CALL(precast_engine_usage(engine(), number(9), &usage))) touch(usage.name, strlen(usage.name));
        OR if (CALL(precast_file_cut_short(file(), &text))) touch(text, strlen(text));
        OR CALL(precast_engine_set_input(engine(), number(8), OR_NULL(&input)));
        OR CALL(precast_engine_frame(engine(), size(40000000), OUT(PrecastFrame)));
        OR CALL(precast_engine_set_paused(engine(), rarely()));
        OR CALL(precast_engine_each(engine(), OR_NULL(asked), count, OR_NULL(at_random), NULL));
        OR CALL(precast_engine_read(engine(), OR_NULL(asked), count, OR_NULL(at_random), NULL));
        OR CALL(precast_engine_hash(engine(), OUT(uint64_t)));
        OR CALL(precast_engine_keep(engine(), entity(), &kept));
        OR CALL(precast_engine_resolve(engine(), kept, OUT(PrecastEntity)));
        OR CALL(precast_engine_capture(engine(), &checkpoints[count]));
        OR CALL(precast_engine_roll_back(engine(), checkpoints[count]));
        OR CALL(precast_engine_confirm(engine(), checkpoints[count]));
        OR if (rarely()) checkpoints[count].opaque[below(4)] = size(9), kept.opaque[below(4)] = size(9);
        OR CALL(precast_engine_each_event(engine(), type(), OR_NULL(on_event), NULL));
        OR CALL(precast_engine_send(engine(), number(8), type(), OR_NULL(zeros), OR_NULL(selection), count));
        OR CALL(precast_engine_pack_order(engine(), type(), OR_NULL(zeros), OR_NULL(selection), count));
        OR if (CALL(precast_engine_finish_packet(engine(), OR_NULL(&input), &bytes))) CALL(precast_engine_receive(engine(), number(8), bytes.data, bytes.size));
        OR CALL(precast_engine_receive(engine(), number(8), OR_NULL(packet), below(2) ? 3 : below(sizeof packet)));
        OR CALL(precast_engine_place(engine(), below(2) ? "jetty" : name(), size(9), vec3()));
        OR CALL(precast_engine_remove_instance(engine(), size(4)));
        OR save(engine());
        OR CALL(precast_engine_load_save(engine(), file()));
        OR if (CALL(precast_engine_migrations(engine(), &text))) touch(text, strlen(text));
        OR CALL(precast_engine_start_recording(engine(), number(9)));
        OR if (CALL(precast_engine_finish_recording(engine(), &new_file))) take_file(new_file);
        OR CALL(precast_engine_advance(engine(), OUT(bool)));
        OR if (CALL(precast_file_bytes(file(), &bytes)) && CALL(precast_file_from_bytes(bytes.data, bytes.size - bytes.size / (1 + below(9)), &new_file))) take_file(new_file);
        if (chosen >= at) CALL(below(2) ? precast_engine_maintain(engine()) : precast_engine_step(engine(), OUT(PrecastFrame)));
    }
    depth--;
}

static void play_round(void) {
    if (below(8) == 0) {
        declare_regatta();
    } else {
        new_game();
        for (uint32_t kind = 0; kind < 3; kind++) WORKS(precast_game_set_headroom(game, kind, below(12)));
        WORKS(precast_game_set(game, PRECAST_CHECKPOINTS, below(3)));
        WORKS(precast_game_add_stream(game, "wind"));
        WORKS(precast_game_add_bodies(game, boats, 1, hull, NULL));
        WORKS(precast_game_add_collision(game));
    }
    WORKS(precast_game_set(game, PRECAST_INSTANCES, 1 + below(3)));
    WORKS(precast_game_set_list_headroom(game, HARBOUR_COMPONENT_CARGO, below(200)));
    WORKS(precast_game_track(game, below(2) ? HARBOUR_COMPONENT_PLACE : HARBOUR_COMPONENT_FLAG));
    WORKS(precast_game_add_prefab(game, "jetty"));
    add("serial", at_random, NULL);
    if (below(2)) WORKS(precast_game_add_parallel_system(game, "parallel", boats + 1, 1, 128, at_random, &game));
    for (int at = 0; at < 3; at++) engines[at] = start();
    PrecastFile replay;
    PrecastEngine played;
    CALL(precast_engine_start_recording(engines[0], 50));
    for (int ticks = 0; ticks < 3; ticks++) CALL(precast_engine_step(engines[0], &(PrecastFrame){0}));
    if (CALL(precast_engine_finish_recording(engines[0], &replay))) {
        if (below(3) == 0 && CALL(precast_engine_play_back(game, content, replay, &played))) take_engine(played);
        take_file(replay);
    }
    CALL(precast_engine_place(engines[1], "jetty", 1, (PrecastVec3){0, 0, 0}));
    for (int calls = 0; calls < 400; calls++) in_host();
    for (int at = 0; at < 3; at++) precast_engine_destroy(engines[at]), precast_file_close(files[at]);
    WORKS(precast_content_close(content));
    WORKS(precast_game_destroy(game));
}

int main(int count, char **arguments) {
    HOLDS(count == 4);
    pack = arguments[1];
    for (int round = 0; round < atoi(arguments[3]); round++) {
        seed = atoi(arguments[2]) + round;
        play_round();
    }
    /* A call that always fails tests nothing past its first check. */
    int unreached = 0;
    for (int line = 0; line < 400; line++) {
        if (tried[line] && !worked[line]) unreached += fprintf(stderr, "the call on line %d never succeeded\n", line);
    }
    return unreached != 0;
}
