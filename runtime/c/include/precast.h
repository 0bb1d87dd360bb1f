/* Precast for C and C++. docs/c.md explains it. */

#ifndef PRECAST_H
#define PRECAST_H

/* This is what `cargo run -p precast-c --features header --example header` prints. Do not edit it. */

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Values that the structs of `precast c-header` hold.
typedef struct PrecastVec2 { float x, y; } PrecastVec2;
typedef struct PrecastVec3 { float x, y, z; } PrecastVec3;
typedef struct PrecastVec4 { alignas(16) float x; float y, z, w; } PrecastVec4;
typedef struct PrecastFarLink { uint32_t level, ordinal; } PrecastFarLink;

// Rises with each release that adds to this header.
#define PRECAST_API_VERSION 2

// Ticks a second. The default is 60.
#define PRECAST_TICK_RATE 0

// How many checkpoints are kept. The default is none.
#define PRECAST_CHECKPOINTS 1

// How many of each sparse component one tick may add. The default is 4096.
#define PRECAST_ADDITIONS 2

// How much of a load one `precast_engine_maintain` does, as the bytes that could be copied. The default is 2 MiB.
#define PRECAST_LOAD_SLICE 3

// How many threads an engine uses, the caller's included, up to 256. The default is one, or if the game has a parallel
// system, one for each core.
#define PRECAST_THREADS 4

// How many copies of levels can be placed at once. The default is none.
#define PRECAST_INSTANCES 5

// How many pairs of bodies can overlap at once. The default is 4 for each body, and enough for 256 on one spot.
#define PRECAST_CONTACTS 6

// How many entities one tick may give another kind. The default is 4096.
#define PRECAST_MORPHS 7

// The bytes in which one parallel system's spawns and events wait. The default is 1 MiB.
#define PRECAST_STAGING 8

// How many entities one player's waiting orders can list between them. The default is 4096.
#define PRECAST_ORDER_ENTITIES 9

// With 1, `precast_engine_reload` carries the game's state over to the new content. The default is to start the level again.
#define PRECAST_KEEP_STATE_ON_RELOAD 10

// An entity has gained the component, or become one of the kind.
#define PRECAST_ADDED 0

// It has lost the component, or is no longer of the kind. A despawn and a morph both count.
#define PRECAST_REMOVED 1

// Its component has other bytes.
#define PRECAST_CHANGED 2

// The most that `precast_tick_nearest` finds at once.
#define PRECAST_MOST_NEAREST 64

// The most bytes in an event, a timer or an order.
#define PRECAST_MOST_BYTES 4096

// A flag of a collider or a surface: it stops only slides and rays that come down on it from above.
#define PRECAST_ONE_WAY 1

// A flag of a collider: queries find it, but it is in no contact.
#define PRECAST_QUERY_ONLY 2

// The sorts of obstacle.
#define PRECAST_NOTHING 0

#define PRECAST_BODY 1

#define PRECAST_BOX 2

#define PRECAST_TILE 3

// Added to a component with `|`, it promises that a system only reads the column. Checkpoints and hashes then pass it over.
#define PRECAST_READ_ONLY 2147483648

// What a call returns. Later releases may add more, but never a negative one, so a system can return those for its own ends.
typedef int32_t PrecastStatus;

// A schema, its systems and its capacities.
typedef struct PrecastGame {
  uint64_t id;
} PrecastGame;

// A share of a parallel loop, which takes chunks until none is left.
typedef void (*PrecastJob)(void *data);

// Calls `job(data)` on any number of threads at once, and returns when those calls have. No number changes a result.
typedef void (*PrecastExecutor)(PrecastJob job, void *data, void *user);

// A system's way into the world. It lasts until the system returns, on the system's thread.
typedef struct PrecastTick {
  uint64_t id;
} PrecastTick;

// The entities of one kind, for a system. Later releases may add members at the end.
typedef struct PrecastBatch {
  struct PrecastTick tick;
  // For each component that the system asked for, an array of `count` values.
  void *const *columns;
  size_t count;
  uint32_t kind;
  // The length of a tick in seconds, or 0 between ticks.
  float dt;
  // How many ticks of this world came before.
  uint64_t number;
  // The row of the first value. It is 0 unless the system is parallel.
  size_t first;
} PrecastBatch;

// Returns `PRECAST_OK`, or anything else to stop. It must neither throw nor jump out.
typedef PrecastStatus (*PrecastSystem)(const struct PrecastBatch *batch, void *user);

// A pack and its layers, which never change. Any number of threads and engines can share it.
typedef struct PrecastContent {
  uint64_t id;
} PrecastContent;

// Some bytes. Those of content last until it is closed. Text is UTF-8, and does not end with a zero.
typedef struct PrecastBytes {
  const void *data;
  size_t size;
} PrecastBytes;

// Text, a list, a map or a boxed record, in the content.
typedef struct PrecastSpan {
  uint32_t opaque[2];
  // How many bytes or items it has.
  uint32_t count;
} PrecastSpan;

// One running world. Use it from one thread at a time.
typedef struct PrecastEngine {
  uint64_t id;
} PrecastEngine;

// What a player does.
typedef struct PrecastInput {
  // Each axis, such as a stick's or a pointer's. One that is not finite counts as 0.
  float axes[8];
  // A bit for each button that is down.
  uint64_t buttons;
} PrecastInput;

// What a frame did.
typedef struct PrecastFrame {
  uint32_t ticks;
  // How far time has got towards the next tick, from 0 to 1.
  float alpha;
  // Whether a new world was published.
  bool swapped;
  // Whether a new world is loading.
  bool loading;
  // Zeros, for later releases to use.
  uint8_t reserved[22];
} PrecastFrame;

// How full a pool has been.
typedef struct PrecastUsage {
  // It lasts until the engine next gives text.
  const char *name;
  // The most that it has held.
  size_t high_water;
  size_t capacity;
} PrecastUsage;

// An entity of the world that it came from. All zeros is none.
typedef struct PrecastEntity {
  uint32_t index;
  uint32_t generation;
} PrecastEntity;

// An entity for the host to keep, which goes stale when its world is replaced or its spawn is rolled back.
typedef struct PrecastHandle {
  uint64_t opaque[4];
} PrecastHandle;

// One component of an entity that is to be made.
typedef struct PrecastValue {
  uint32_t component;
  const void *value;
} PrecastValue;

// A visitor returns `PRECAST_OK`, or anything else to stop. The call that it was given to then returns that.
typedef PrecastStatus (*PrecastEntityVisitor)(const struct PrecastEntity *entity, void *user);

// An array.
typedef struct PrecastItems {
  const void *data;
  size_t count;
} PrecastItems;

// A player's input, as a tick sees it.
typedef struct PrecastControls {
  float axes[8];
  // The buttons that are down, a bit for each.
  uint64_t held;
  // The buttons that have gone down since the last tick.
  uint64_t pressed;
  // The buttons that have come up since the last tick.
  uint64_t released;
} PrecastControls;

// An event of the last frame.
typedef struct PrecastEvent {
  const void *value;
  // Reads the world that the event comes from, which the frame may have replaced.
  struct PrecastTick tick;
  // Whether its tick had been run before, and was rolled back.
  bool is_repeat;
} PrecastEvent;

typedef PrecastStatus (*PrecastEventVisitor)(const struct PrecastEvent *event, void *user);

// What has become of one entity since the last tick began.
typedef struct PrecastReaction {
  struct PrecastEntity entity;
  // The component when the last tick began. It is null for one that was added, and for a kind.
  const void *before;
  // The component when this tick began, or when it went. It is null for a kind.
  const void *after;
} PrecastReaction;

typedef PrecastStatus (*PrecastReactionVisitor)(const struct PrecastReaction *reaction, void *user);

// A player's command.
typedef struct PrecastOrder {
  const void *value;
  // The entities that it was sent with, less those that have died.
  const struct PrecastEntity *entities;
  size_t count;
  uint32_t player;
} PrecastOrder;

typedef PrecastStatus (*PrecastOrderVisitor)(const struct PrecastOrder *order, void *user);

// A generator of random numbers, which are the same on every platform. Any state will do.
typedef struct PrecastRng {
  uint64_t state;
} PrecastRng;

// A circle if it has a radius, and else a box. Start from `precast_circle` or `precast_box`.
typedef struct PrecastCollider {
  PrecastVec2 center;
  PrecastVec2 half_extent;
  float radius;
  // A bit for each channel that it is on.
  uint32_t channels;
  // A bit for each channel that it meets. Two bodies overlap if either meets the other.
  uint32_t mask;
  uint32_t flags;
} PrecastCollider;

// Makes an entity's body from `values`, which has a pointer to each component that was asked for. It must depend on
// those alone. It is called only for entities that may have changed, on any of the engine's threads.
typedef struct PrecastCollider (*PrecastBodyOf)(const void *const *values, void *user);

// Which channels a tile or a static box is on.
typedef struct PrecastSurface {
  uint32_t channels;
  uint32_t flags;
} PrecastSurface;

// Two entities whose bodies overlap.
typedef struct PrecastContact {
  struct PrecastEntity first;
  struct PrecastEntity second;
} PrecastContact;

// The pairs of bodies that overlap as of the last pass, and those that began or ceased to in this tick's.
typedef struct PrecastContacts {
  const struct PrecastContact *all;
  size_t count;
  const struct PrecastContact *began;
  size_t began_count;
  const struct PrecastContact *ended;
  size_t ended_count;
} PrecastContacts;

// What a query met.
typedef struct PrecastObstacle {
  // `PRECAST_NOTHING`, `PRECAST_BODY`, `PRECAST_BOX` or `PRECAST_TILE`.
  uint32_t sort;
  // A body's entity, which may have been despawned since the last pass.
  struct PrecastEntity entity;
  // Which of its level's boxes or grids it is.
  uint32_t index;
  // The copy of the level that has the box or the tile.
  uint64_t instance;
  // A tile's column.
  uint32_t x;
  // A tile's row.
  uint32_t y;
} PrecastObstacle;

typedef PrecastStatus (*PrecastObstacleVisitor)(const struct PrecastObstacle *obstacle, void *user);

// Where a ray or a cast stopped. If it met nothing, it is all zeros.
typedef struct PrecastHit {
  struct PrecastObstacle obstacle;
  // How much of the way it got, from 0 to 1.
  float fraction;
  PrecastVec2 point;
  PrecastVec2 normal;
} PrecastHit;

// Where a slide ended, and what stopped it along each axis.
typedef struct PrecastSlide {
  PrecastVec2 center;
  struct PrecastObstacle blocked_x;
  struct PrecastObstacle blocked_y;
} PrecastSlide;

// A rectangle of cells.
typedef struct PrecastGrid {
  // Its lower left corner.
  PrecastVec2 origin;
  PrecastVec2 cell_size;
  uint32_t width;
  uint32_t height;
  // A row at a time from the bottom. It is null for a large, nearly empty grid that is not live.
  const uint32_t *cells;
} PrecastGrid;

// As `PrecastBodyOf`, for an entity's point.
typedef PrecastVec3 (*PrecastPointOf)(const void *const *values, void *user);

// Says whether an entity counts. It may be asked twice.
typedef bool (*PrecastFilter)(struct PrecastEntity entity, void *user);

// An entity that is near a place.
typedef struct PrecastNeighbour {
  struct PrecastEntity entity;
  // From the place to the entity's point.
  PrecastVec3 offset;
  float distance;
} PrecastNeighbour;

typedef PrecastStatus (*PrecastNeighbourVisitor)(const struct PrecastNeighbour *neighbour, void *user);

// Where an entity was placed from.
typedef struct PrecastOrigin {
  // The copy of the level. The world's own level is 0.
  uint64_t instance;
  uint32_t level;
  // Its id in that level.
  struct PrecastBytes id;
} PrecastOrigin;

// Names a copy of all state, which the engine keeps.
typedef struct PrecastCheckpoint {
  uint64_t opaque[4];
} PrecastCheckpoint;

// A save or a replay. Any number of threads can share it.
typedef struct PrecastFile {
  uint64_t id;
} PrecastFile;

// The call succeeded.
#define PRECAST_OK 0

// An argument is null, out of range or not UTF-8.
#define PRECAST_INVALID_ARGUMENT 1

// A handle, an entity or a checkpoint names nothing any more.
#define PRECAST_STALE 2

// There is no such level, key, id or component.
#define PRECAST_NOT_FOUND 3

// A pool is full.
#define PRECAST_FULL 4

// A file could not be read or written.
#define PRECAST_IO 5

// A pack, save, replay or packet is damaged or is for another game, or a level could not be loaded or placed.
#define PRECAST_REFUSED 6

// A system failed. The world ticks no more until it is replaced or rolled back.
#define PRECAST_FAULTED 7

// The object is in use by another thread, or by the call that is running this system.
#define PRECAST_BUSY 8

// Precast has a bug, or a component holds bytes that are no value of its type.
#define PRECAST_PANICKED 9

// A file is from a newer release.
#define PRECAST_UNSUPPORTED_VERSION 10

// The system refused memory.
#define PRECAST_OUT_OF_MEMORY 11

// The call cannot be made from here: a write in a parallel system or a read, or a change to a replay.
#define PRECAST_NOT_ALLOWED 12

// A replay no longer gives the hashes that it was recorded with.
#define PRECAST_DIVERGED 13

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's `PRECAST_API_VERSION`. A host that loads it at run time needs it to be at least the header's.
uint32_t precast_api_version(void);

// Makes a game with no systems. `schema` and `size` are from the header that `precast c-header` writes.
PrecastStatus precast_game_create(const char *schema, size_t size, struct PrecastGame *out);

// Reserves space for this many entities of a kind beyond those that a level places. The default is none.
PrecastStatus precast_game_set_headroom(struct PrecastGame game, uint32_t kind, size_t entities);

// Reserves space for this many items of a `list` component beyond those that a level gives. The default is none.
PrecastStatus precast_game_set_list_headroom(struct PrecastGame game, uint32_t component, size_t items);

// Sets how many events of a type one tick may emit, how many timers can wait, or how many orders each player can have
// waiting. The defaults are 256, 256 and 16.
PrecastStatus precast_game_set_capacity(struct PrecastGame game, uint32_t type, size_t capacity);

// Gives a buffer `count` items, or unless `grid` is `""`, that many for each cell of the level's grid with that id. The
// default is none.
PrecastStatus precast_game_set_buffer(struct PrecastGame game, uint32_t type, size_t count, const char *grid);

// Changes a setting, such as `PRECAST_TICK_RATE`.
PrecastStatus precast_game_set(struct PrecastGame game, uint32_t setting, uint32_t value);

// Has parallel work run on the host's job system, so that an engine starts no thread. It replaces `PRECAST_THREADS`.
PrecastStatus precast_game_set_executor(struct PrecastGame game, PrecastExecutor executor, void *user);

// Frees a game. Content and engines that were made from it stay valid.
PrecastStatus precast_game_destroy(struct PrecastGame game);

// Adds a system, after those so far. Each tick calls it for each kind that has entities and all of these components,
// of which there are at most 16 and none is sparse. With no components, it is called once.
PrecastStatus precast_game_add_system(struct PrecastGame game,
                                      const char *name,
                                      const uint32_t *components,
                                      size_t count,
                                      PrecastSystem system,
                                      void *user);

// As `precast_game_add_system`, but each kind is cut into chunks of `rows`, or with 0 of 4096, and several threads
// call it at once. It may write only its own rows. Its spawns, morphs and events land as one thread would have made them.
PrecastStatus precast_game_add_parallel_system(struct PrecastGame game,
                                               const char *name,
                                               const uint32_t *components,
                                               size_t count,
                                               size_t rows,
                                               PrecastSystem system,
                                               void *user);

// Adds a system that runs once for each new world, before its first tick: to spawn, or to fill buffers and grids. If it
// fails, so does the load.
PrecastStatus precast_game_add_populate(struct PrecastGame game,
                                        const char *name,
                                        const uint32_t *components,
                                        size_t count,
                                        PrecastSystem system,
                                        void *user);

// Tells each tick which entities have gained a component, lost it or had it changed.
PrecastStatus precast_game_track(struct PrecastGame game, uint32_t component);

// Tells each tick which entities have become a kind, or ceased to be it.
PrecastStatus precast_game_track_kind(struct PrecastGame game, uint32_t kind);

// Maps a pack. Nothing may write to the file while it is open; replacing it by rename, as the compiler does, is fine.
PrecastStatus precast_content_open(struct PrecastGame game, const char *path, struct PrecastContent *out);

// Opens a copy of a pack's bytes.
PrecastStatus precast_content_from_bytes(struct PrecastGame game,
                                         const void *bytes,
                                         size_t size,
                                         struct PrecastContent *out);

// Maps a layer, and gives new content, which is `content` with the layer on top.
PrecastStatus precast_content_mount(struct PrecastContent content, const char *path, struct PrecastContent *out);

// Makes the handle stale. An engine whose world is from this content keeps the content until that world is replaced.
PrecastStatus precast_content_close(struct PrecastContent content);

// The number of the definition with this key. An integer key is written in decimal.
PrecastStatus precast_content_find_definition(struct PrecastContent content,
                                              uint32_t table,
                                              const char *key,
                                              uint32_t *out);

// A table, as an array that a definition's number indexes. A record that a layer has removed keeps its place.
PrecastStatus precast_content_definitions(struct PrecastContent content, uint32_t table, struct PrecastBytes *out);

// The bytes of text, the items of a list, the values of a map, or a boxed record.
PrecastStatus precast_content_items(struct PrecastContent content, struct PrecastSpan span, struct PrecastBytes *out);

// The keys of a map, in order, as an array of spans.
PrecastStatus precast_content_keys(struct PrecastContent content, struct PrecastSpan map, struct PrecastBytes *out);

// The number of the level with this id.
PrecastStatus precast_content_find_level(struct PrecastContent content, const char *id, uint32_t *out);

// The number of the asset with this key.
PrecastStatus precast_content_find_asset(struct PrecastContent content, const char *key, uint32_t *out);

// An asset's file. The first call checks its checksum.
PrecastStatus precast_content_asset(struct PrecastContent content, uint32_t asset, struct PrecastBytes *out);

// As `precast_content_definitions`, for the content of the world that a system is running in.
PrecastStatus precast_tick_definitions(struct PrecastTick tick, uint32_t table, struct PrecastBytes *out);

// As `precast_content_items`, for that content. It has too what a loaded save has kept of older content.
PrecastStatus precast_tick_items(struct PrecastTick tick, struct PrecastSpan span, struct PrecastBytes *out);

// As `precast_content_keys`, for that content.
PrecastStatus precast_tick_keys(struct PrecastTick tick, struct PrecastSpan map, struct PrecastBytes *out);

// Loads a level, or with `""` the start level, and waits for that. The engine has the game's systems and settings as they are now.
PrecastStatus precast_engine_create(struct PrecastGame game,
                                    struct PrecastContent content,
                                    const char *level,
                                    struct PrecastEngine *out);

// Frees an engine and its world.
PrecastStatus precast_engine_destroy(struct PrecastEngine engine);

// Asks for a fresh world of a level, or with `""` of the start level, from this or other content. It is built by
// `precast_engine_maintain`, and published by the next frame after that. A request takes the place of any that is pending.
PrecastStatus precast_engine_load(struct PrecastEngine engine,
                                  struct PrecastContent content,
                                  const char *level);

// As `precast_engine_load`, for the level that is playing. With rebuilt content, this is a hot reload. See also
// `PRECAST_KEEP_STATE_ON_RELOAD`.
PrecastStatus precast_engine_reload(struct PrecastEngine engine, struct PrecastContent content);

// Does all that allocates or frees: drops old worlds, takes a load one slice further, makes room for a recording and
// answers the inspector. Call it once a frame. If the load fails, the old world plays on.
PrecastStatus precast_engine_maintain(struct PrecastEngine engine);

// Sets what one of 8 players does, until it is set again.
PrecastStatus precast_engine_set_input(struct PrecastEngine engine, uint32_t player, const struct PrecastInput *input);

// Runs the ticks that are due after this much more time. It makes no heap call.
PrecastStatus precast_engine_frame(struct PrecastEngine engine, uint64_t nanoseconds, struct PrecastFrame *out);

// Runs a frame in which exactly one tick is due, or none while the inspector has paused the game.
PrecastStatus precast_engine_step(struct PrecastEngine engine, struct PrecastFrame *out);

// Stops or resumes the systems and timers. The next world starts unpaused.
PrecastStatus precast_engine_set_paused(struct PrecastEngine engine, bool is_paused);

// Calls a system now, between ticks, to change the world. Its spawns and despawns land if it returns `PRECAST_OK`. Any
// other status is passed on, and the world plays on. A change ends a recording.
PrecastStatus precast_engine_each(struct PrecastEngine engine,
                                  const uint32_t *components,
                                  size_t count,
                                  PrecastSystem system,
                                  void *user);

// As `precast_engine_each`, for a system that writes nothing, such as one that draws. It marks nothing as written, so it
// is the cheaper of the two, and it can read a replay.
PrecastStatus precast_engine_read(struct PrecastEngine engine,
                                  const uint32_t *components,
                                  size_t count,
                                  PrecastSystem system,
                                  void *user);

// The number of the level that is playing.
PrecastStatus precast_engine_level(struct PrecastEngine engine, uint32_t *out);

// How many ticks the engine has run, in all its worlds.
PrecastStatus precast_engine_ticks(struct PrecastEngine engine, uint64_t *out);

// How full one of the engine's pools has been, counting from 0. Past the last, it returns `PRECAST_NOT_FOUND`.
PrecastStatus precast_engine_usage(struct PrecastEngine engine, uint32_t pool, struct PrecastUsage *out);

// A handle to a living entity.
PrecastStatus precast_engine_keep(struct PrecastEngine engine, struct PrecastEntity entity, struct PrecastHandle *out);

// The entity that a handle names.
PrecastStatus precast_engine_resolve(struct PrecastEngine engine,
                                     struct PrecastHandle handle,
                                     struct PrecastEntity *out);

// The entity in a row of a kind. That of a batch's value `i` is in the row `first + i`.
PrecastStatus precast_tick_entity(struct PrecastTick tick, uint32_t kind, size_t row, struct PrecastEntity *out);

// The kind of an entity that is alive or has just been spawned.
PrecastStatus precast_tick_kind(struct PrecastTick tick, struct PrecastEntity entity, uint32_t *out);

// The living entity that the level placed with this id.
PrecastStatus precast_tick_find(struct PrecastTick tick, const char *id, struct PrecastEntity *out);

// A component of an entity that is alive or has just been spawned, to write. The pointer lasts until the system returns.
PrecastStatus precast_tick_get(struct PrecastTick tick,
                               struct PrecastEntity entity,
                               uint32_t component,
                               void **out);

// The same, to read. A parallel system cannot read a column that it writes, since other threads are writing it.
PrecastStatus precast_tick_read(struct PrecastTick tick,
                                struct PrecastEntity entity,
                                uint32_t component,
                                const void **out);

// Spawns an entity with the schema's defaults. A field that has none is zeros, to be filled through `precast_tick_get`.
// Batches have the entity from the next tick.
PrecastStatus precast_tick_spawn(struct PrecastTick tick, uint32_t kind, struct PrecastEntity *out);

// The same, with copies of these components, and `out` may be null. A parallel system gets no entity, and a full pool
// fails it when it ends.
PrecastStatus precast_tick_spawn_with(struct PrecastTick tick,
                                      uint32_t kind,
                                      const struct PrecastValue *values,
                                      size_t count,
                                      struct PrecastEntity *out);

// Fills a component's struct with its defaults. A value that is given to a spawn is taken whole, so start it from this.
PrecastStatus precast_tick_defaults(struct PrecastTick tick, uint32_t component, void *out);

// Gives an entity another kind when the tick ends. It keeps its handle, links, lists and sparse components. The components that
// both kinds have carry on, and the others start with their defaults. `values` are set at once, or in parallel when the system ends.
PrecastStatus precast_tick_morph(struct PrecastTick tick,
                                 struct PrecastEntity entity,
                                 uint32_t kind,
                                 const struct PrecastValue *values,
                                 size_t count);

// Despawns an entity when the tick ends.
PrecastStatus precast_tick_despawn(struct PrecastTick tick, struct PrecastEntity entity);

// Gives an entity a copy of a sparse component's value when the tick ends.
PrecastStatus precast_tick_add(struct PrecastTick tick,
                               struct PrecastEntity entity,
                               uint32_t component,
                               const void *value);

// Takes a sparse component from an entity when the tick ends.
PrecastStatus precast_tick_remove(struct PrecastTick tick, struct PrecastEntity entity, uint32_t component);

// Visits the entities whose `indexed` link in a component led to `target` when the tick began.
PrecastStatus precast_tick_each_link_to(struct PrecastTick tick,
                                        uint32_t component,
                                        struct PrecastEntity target,
                                        PrecastEntityVisitor visitor,
                                        void *user);

// The items of an entity's list. They last until the system returns, or changes that list.
PrecastStatus precast_tick_list(struct PrecastTick tick,
                                struct PrecastEntity entity,
                                uint32_t component,
                                struct PrecastItems *out);

// Replaces `removed` items of a list, from the index `at`, with copies of `count` others. That pushes, inserts, sets,
// removes or clears, at once. If the pool is full, nothing changes.
PrecastStatus precast_tick_splice(struct PrecastTick tick,
                                  struct PrecastEntity entity,
                                  uint32_t component,
                                  size_t at,
                                  size_t removed,
                                  const void *items,
                                  size_t count);

// A resource, or a value of the instance state, to write. The pointer lasts until the system returns.
PrecastStatus precast_tick_resource(struct PrecastTick tick, uint32_t type, void **out);

// The same, to read.
PrecastStatus precast_tick_read_resource(struct PrecastTick tick, uint32_t type, const void **out);

// `count` items of a buffer from the index `first`, to write. A checkpoint and a hash then take in just those. The
// pointer lasts until the system returns.
PrecastStatus precast_tick_buffer(struct PrecastTick tick, uint32_t type, size_t first, size_t count, void **out);

// All the items of a buffer, to read.
PrecastStatus precast_tick_read_buffer(struct PrecastTick tick, uint32_t type, struct PrecastItems *out);

// A player's controls. Between ticks, and for a player with no input, they are zeros.
PrecastStatus precast_tick_controls(struct PrecastTick tick, uint32_t player, struct PrecastControls *out);

// Asks for another level, by its number in the content. The rest of the tick still runs.
PrecastStatus precast_tick_travel(struct PrecastTick tick, uint32_t level);

// Sets the thread's message, and gives back the status. A system can return this, to say why it has failed.
PrecastStatus precast_fail(PrecastStatus status, const char *why);

// Makes a type that has no `state` an event that may be lost, such as a sound. A full queue drops it, and the next tick
// cannot read it.
PrecastStatus precast_game_add_cosmetic_event(struct PrecastGame game, uint32_t type, size_t capacity);

// Emits a copy of an event, for later systems, the next tick and the host.
PrecastStatus precast_tick_emit(struct PrecastTick tick, uint32_t type, const void *value);

// The events of a type so far in this tick, or the timers of a type that are due in it. They last until the system returns.
PrecastStatus precast_tick_events(struct PrecastTick tick,
                                  uint32_t type,
                                  struct PrecastItems *out);

// The events of a type that the tick before emitted.
PrecastStatus precast_tick_last_events(struct PrecastTick tick, uint32_t type, struct PrecastItems *out);

// Visits the last frame's events or due timers of a type, in order.
PrecastStatus precast_engine_each_event(struct PrecastEngine engine,
                                        uint32_t type,
                                        PrecastEventVisitor visitor,
                                        void *user);

// Has a copy of a value come as an event `ticks` ticks from now, and at the soonest in the next. Unless `period` is 0, it
// comes again every so many ticks until it is cancelled. Unless `out` is null it gives an id, which is never 0 and never reused.
PrecastStatus precast_tick_set_timer(struct PrecastTick tick,
                                     uint32_t type,
                                     const void *value,
                                     uint32_t ticks,
                                     uint32_t period,
                                     uint64_t *out);

// Stops a timer, if it is waiting.
PrecastStatus precast_tick_cancel_timer(struct PrecastTick tick, uint32_t type, uint64_t timer);

// In how many ticks a timer comes, or 0 if it is not waiting.
PrecastStatus precast_tick_timer_remaining(struct PrecastTick tick, uint32_t type, uint64_t timer, uint32_t *out);

// Visits the entities whose tracked component was `PRECAST_ADDED`, `PRECAST_REMOVED` or `PRECAST_CHANGED` since the last
// tick began. Each list gives the net result, and is the same for every system of a tick.
PrecastStatus precast_tick_each_reaction(struct PrecastTick tick,
                                         uint32_t component,
                                         uint32_t change,
                                         PrecastReactionVisitor visitor,
                                         void *user);

// The same for a tracked kind.
PrecastStatus precast_tick_each_kind_reaction(struct PrecastTick tick,
                                              uint32_t kind,
                                              uint32_t change,
                                              PrecastReactionVisitor visitor,
                                              void *user);

// The sine of an angle in radians. This and the five that follow give the same bits on every platform.
float precast_sin(float angle);

// The cosine of an angle in radians.
float precast_cos(float angle);

// The angle of the point `(x, y)`.
float precast_atan2(float y, float x);

// `e` to a power.
float precast_exp(float power);

// The natural logarithm.
float precast_log(float x);

// A number to a power.
float precast_pow(float base, float power);

// Gives the next tick an order from a player, with a list of entities such as a selection. It makes no heap call.
PrecastStatus precast_engine_send(struct PrecastEngine engine,
                                  uint32_t player,
                                  uint32_t type,
                                  const void *value,
                                  const struct PrecastEntity *entities,
                                  size_t count);

// Adds an order to the packet that this engine is writing for its peers. It does not give the order.
PrecastStatus precast_engine_pack_order(struct PrecastEngine engine,
                                        uint32_t type,
                                        const void *value,
                                        const struct PrecastEntity *entities,
                                        size_t count);

// Ends that packet with the player's input, and gives its bytes. They last until the next packet is begun.
PrecastStatus precast_engine_finish_packet(struct PrecastEngine engine,
                                           const struct PrecastInput *input,
                                           struct PrecastBytes *out);

// Checks a packet, whose bytes may be anything. It then sets the player's input, and gives the next tick all the orders.
PrecastStatus precast_engine_receive(struct PrecastEngine engine,
                                     uint32_t player,
                                     const void *bytes,
                                     size_t size);

// Visits this tick's orders of a type, by player and then as sent. Between ticks there are none.
PrecastStatus precast_tick_each_order(struct PrecastTick tick, uint32_t type, PrecastOrderVisitor visitor, void *user);

// Declares a random stream, which each world seeds from its level. A draw from one never shifts another.
PrecastStatus precast_game_add_stream(struct PrecastGame game, const char *name);

// A stream's generator, which is part of the world. The pointer lasts until the system returns.
PrecastStatus precast_tick_stream(struct PrecastTick tick, const char *name, struct PrecastRng **out);

// A separate generator for each `key`, which leaves the stream as it is. A parallel system forks by an entity's `index`,
// and another system draws from the stream, so that the next tick's forks differ.
PrecastStatus precast_tick_fork_stream(struct PrecastTick tick,
                                       const char *name,
                                       uint64_t key,
                                       struct PrecastRng *out);

// An integer from 0 up to `bound`, which is left out. If `bound` is 0, so is the result.
PrecastStatus precast_random_below(struct PrecastRng *rng, uint32_t bound, uint32_t *out);

// A float from `least` to `most`.
PrecastStatus precast_random_between(struct PrecastRng *rng, float least, float most, float *out);

// A box whose sides follow the axes. It is on channel 1, and meets every channel.
struct PrecastCollider precast_box(PrecastVec2 center, PrecastVec2 half_extent);

// The same for a circle.
struct PrecastCollider precast_circle(PrecastVec2 center, float radius);

// Puts the collision pass here in the order of systems, in place of any other. A level's static boxes are on channel 1.
PrecastStatus precast_game_add_collision(struct PrecastGame game);

// Makes a body of each entity that has all of these components, none of which is sparse.
PrecastStatus precast_game_add_bodies(struct PrecastGame game,
                                      const uint32_t *components,
                                      size_t count,
                                      PrecastBodyOf body,
                                      void *user);

// Makes obstacles of a grid's cells that are not 0. A cell's value indexes `surfaces`, and a higher one has the last. With
// no surfaces, each is on channel 1.
PrecastStatus precast_game_add_tiles(struct PrecastGame game,
                                     const char *grid,
                                     const struct PrecastSurface *surfaces,
                                     size_t count);

// The contacts, in order. They last until the system returns. Shapes that only touch do not overlap.
PrecastStatus precast_tick_contacts(struct PrecastTick tick, struct PrecastContacts *out);

// Visits all that a collider overlaps, on the channels that it meets. Bodies are as of the last pass.
PrecastStatus precast_tick_each_overlapping(struct PrecastTick tick,
                                            const struct PrecastCollider *collider,
                                            PrecastObstacleVisitor visitor,
                                            void *user);

// The first obstacle between two points, on the channels of `mask`.
PrecastStatus precast_tick_ray(struct PrecastTick tick,
                               PrecastVec2 from,
                               PrecastVec2 to,
                               uint32_t mask,
                               struct PrecastHit *out);

// The first obstacle that a moving collider meets. The body of `own` is passed over.
PrecastStatus precast_tick_cast(struct PrecastTick tick,
                                const struct PrecastCollider *collider,
                                PrecastVec2 motion,
                                struct PrecastEntity own,
                                struct PrecastHit *out);

// Moves a collider along X and then along Y, each time as far as the first obstacle. The body of `own` is passed over,
// and so is anything that it starts inside.
PrecastStatus precast_tick_slide(struct PrecastTick tick,
                                 const struct PrecastCollider *collider,
                                 PrecastVec2 motion,
                                 struct PrecastEntity own,
                                 struct PrecastSlide *out);

// Lets systems change the cells of the level's grid with this id. Unless `shape` is null, a level that has no such grid
// gets an empty one of that shape, whose `cells` are not read.
PrecastStatus precast_game_add_live_grid(struct PrecastGame game, const char *id, const struct PrecastGrid *shape);

// A grid as it is now. Its `cells` last until the system returns, and show each change.
PrecastStatus precast_tick_grid(struct PrecastTick tick, const char *id, struct PrecastGrid *out);

// One cell of any grid.
PrecastStatus precast_tick_cell(struct PrecastTick tick, const char *id, uint32_t x, uint32_t y, uint32_t *out);

// Sets a cell of a live grid. Collision follows at once.
PrecastStatus precast_tick_set_cell(struct PrecastTick tick, const char *id, uint32_t x, uint32_t y, uint32_t value);

// Keeps an index of the entities that have all of these components, each at a point with 2 or 3 `axes`, and gives the
// index's number. In 2D, every `z` is ignored. Queries see the entities as they were when the tick began.
PrecastStatus precast_game_add_neighbours(struct PrecastGame game,
                                          const uint32_t *components,
                                          size_t count,
                                          uint32_t axes,
                                          PrecastPointOf point,
                                          void *user,
                                          uint32_t *out);

// Writes to `room` up to `capacity` of the nearest entities within `range`, nearest first, and gives how many. Unless
// `filter` is null, only those that it accepts count.
PrecastStatus precast_tick_nearest(struct PrecastTick tick,
                                   uint32_t index,
                                   PrecastVec3 at,
                                   float range,
                                   PrecastFilter filter,
                                   void *user,
                                   struct PrecastNeighbour *room,
                                   size_t capacity,
                                   size_t *out);

// Visits every entity within `radius`. The order is the same in every run, but is not by distance.
PrecastStatus precast_tick_each_within(struct PrecastTick tick,
                                       uint32_t index,
                                       PrecastVec3 at,
                                       float radius,
                                       PrecastNeighbourVisitor visitor,
                                       void *user);

// Visits every entity in the box between two opposite corners.
PrecastStatus precast_tick_each_in_box(struct PrecastTick tick,
                                       uint32_t index,
                                       PrecastVec3 corner,
                                       PrecastVec3 opposite,
                                       PrecastEntityVisitor visitor,
                                       void *user);

// Has a level prepared with every world, so that a system can place it from the first tick.
PrecastStatus precast_game_add_prefab(struct PrecastGame game, const char *level);

// Prepares a level, waits for that, and places a copy of it, moved by `offset`. The host numbers its copies from 1, and
// their entities come out of each kind's headroom. If it fails, the world is as it was.
PrecastStatus precast_engine_place(struct PrecastEngine engine,
                                   const char *level,
                                   uint64_t instance,
                                   PrecastVec3 offset);

// Despawns what is left of a copy, at once.
PrecastStatus precast_engine_remove_instance(struct PrecastEngine engine, uint64_t instance);

// Asks for a level to be made ready for placing, which `precast_engine_maintain` does, and gives whether it is.
PrecastStatus precast_tick_prepare(struct PrecastTick tick, uint32_t level, bool *out);

// Undoes `precast_tick_prepare`, once no copy of the level is placed.
PrecastStatus precast_tick_release(struct PrecastTick tick, uint32_t level);

// Places a copy of a prepared level when the tick ends. If it fails, nothing has changed.
PrecastStatus precast_tick_place(struct PrecastTick tick, uint32_t level, uint64_t instance, PrecastVec3 offset);

// Despawns what is left of a copy when the tick ends.
PrecastStatus precast_tick_remove_instance(struct PrecastTick tick, uint64_t instance);

// As `precast_tick_find`, in one copy.
PrecastStatus precast_tick_find_in(struct PrecastTick tick,
                                   uint64_t instance,
                                   const char *id,
                                   struct PrecastEntity *out);

// A far link's target, in the first copy of its level.
PrecastStatus precast_tick_follow(struct PrecastTick tick, PrecastFarLink link, struct PrecastEntity *out);

// What a link that lies in content, as in a span, names in one copy. Copies share those, so they are not renumbered.
PrecastStatus precast_tick_relink(struct PrecastTick tick,
                                  uint64_t instance,
                                  struct PrecastEntity link,
                                  struct PrecastEntity *out);

// Where a living entity was placed from. One that was spawned has no origin.
PrecastStatus precast_tick_origin(struct PrecastTick tick, struct PrecastEntity entity, struct PrecastOrigin *out);

// A hash of all simulation state.
PrecastStatus precast_engine_hash(struct PrecastEngine engine, uint64_t *out);

// Copies all state, in place of the oldest copy. It makes no heap call.
PrecastStatus precast_engine_capture(struct PrecastEngine engine, struct PrecastCheckpoint *out);

// Puts all state back as it was, even after a fault. It makes no heap call.
PrecastStatus precast_engine_roll_back(struct PrecastEngine engine, struct PrecastCheckpoint checkpoint);

// Promises never to roll back to before a checkpoint. A system's travel waits until one from after it is confirmed.
PrecastStatus precast_engine_confirm(struct PrecastEngine engine, struct PrecastCheckpoint checkpoint);

// Reads a save or a replay. It is checked when an engine loads it.
PrecastStatus precast_file_read(const char *path, struct PrecastFile *out);

// Copies the bytes of one, for a host that has storage of its own.
PrecastStatus precast_file_from_bytes(const void *bytes, size_t size, struct PrecastFile *out);

// Replaces a file. If this fails or is interrupted, the old one is whole.
PrecastStatus precast_file_write(struct PrecastFile file, const char *path);

// Its bytes, which last until it is closed.
PrecastStatus precast_file_bytes(struct PrecastFile file, struct PrecastBytes *out);

// Frees it. An engine that is loading it or playing it back is not affected.
PrecastStatus precast_file_close(struct PrecastFile file);

// Starts the inspector on the loopback address, with port 0 on any free port, and gives the address to open. That lasts
// until the engine next gives text. To show the past, the inspector runs the game's systems again on threads of its own.
PrecastStatus precast_engine_inspect(struct PrecastEngine engine,
                                     uint16_t port,
                                     const char **out);

// Starts a recording, in place of any other. It has the hash after every `hash_every` ticks, from 1 to 65,536. If
// anything has happened since the engine was made, it starts with a save.
PrecastStatus precast_engine_start_recording(struct PrecastEngine engine, uint32_t hash_every);

// Ends the recording. Ticks that were rolled back are not in it. An edit or a load ends it earlier, as
// `precast_file_cut_short` tells.
PrecastStatus precast_engine_finish_recording(struct PrecastEngine engine, struct PrecastFile *out);

// Why a replay ends before its recording was finished, or `""` if it does not. The text lasts for ever.
PrecastStatus precast_file_cut_short(struct PrecastFile replay, const char **out);

// Makes an engine that a replay drives, on the content that it was recorded with. It can be advanced, read and saved.
PrecastStatus precast_engine_play_back(struct PrecastGame game,
                                       struct PrecastContent content,
                                       struct PrecastFile replay,
                                       struct PrecastEngine *out);

// Runs a replay's next tick, and checks its hash. It gives `false` at the end, when there was no tick to run.
PrecastStatus precast_engine_advance(struct PrecastEngine engine, bool *out);

// Copies all state, by name, so that it still loads when the content and the schema have changed. It allocates. It is
// refused, with the name of the field, if a system has written something that is no value of its type.
PrecastStatus precast_engine_save(struct PrecastEngine engine, struct PrecastFile *out);

// Asks for a saved world, from the content that is playing now. It arrives as that of `precast_engine_load` does. To
// play on with new content, use `precast_engine_reload`.
PrecastStatus precast_engine_load_save(struct PrecastEngine engine, struct PrecastFile save);

// As `precast_engine_create`, for a saved world.
PrecastStatus precast_engine_resume(struct PrecastGame game,
                                    struct PrecastContent content,
                                    struct PrecastFile save,
                                    struct PrecastEngine *out);

// What had to change for the active world to load from its save, a line for each. It lasts until the engine next gives text.
PrecastStatus precast_engine_migrations(struct PrecastEngine engine,
                                        const char **out);

// Why the last call on this thread that failed did so. It is never null, and lasts until the thread's next call.
const char *precast_message(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PRECAST_H */
