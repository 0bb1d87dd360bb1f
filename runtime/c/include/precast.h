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
#define PRECAST_API_VERSION 1

// Ticks a second. The default is 60.
#define PRECAST_TICK_RATE 0

// How many checkpoints are kept. The default is none.
#define PRECAST_CHECKPOINTS 1

// How many of each sparse component one tick may add. The default is 4096.
#define PRECAST_ADDITIONS 2

// How much of a load one `precast_engine_maintain` does, as the bytes that could be copied. The default is 2 MiB.
#define PRECAST_LOAD_SLICE 3

// What a call returns. Later releases may add more, but never a negative one, so a system can return those for its own ends.
typedef int32_t PrecastStatus;

// A schema, its systems and its capacities.
typedef struct PrecastGame {
  uint64_t id;
} PrecastGame;

// A pack and its layers, which never change. Any number of threads and engines can share it.
typedef struct PrecastContent {
  uint64_t id;
} PrecastContent;

// Part of the content, which lasts until the content is closed. Text is UTF-8, and does not end with a zero.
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
  // Each axis, from -1 to 1.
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
} PrecastBatch;

// Returns `PRECAST_OK`, or anything else to stop. It must neither throw nor jump out.
typedef PrecastStatus (*PrecastSystem)(const struct PrecastBatch *batch, void *user);

// An entity of the world that it came from. All zeros is none.
typedef struct PrecastEntity {
  uint32_t index;
  uint32_t generation;
} PrecastEntity;

// An entity for the host to keep, which goes stale when its world is replaced or its spawn is rolled back.
typedef struct PrecastHandle {
  uint64_t opaque[4];
} PrecastHandle;

// Names a copy of all state, which the engine keeps.
typedef struct PrecastCheckpoint {
  uint64_t opaque[4];
} PrecastCheckpoint;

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

// A file could not be read.
#define PRECAST_IO 5

// A pack is damaged or is for another schema, or a level could not be loaded.
#define PRECAST_REFUSED 6

// A system failed. The world ticks no more until it is replaced or rolled back.
#define PRECAST_FAULTED 7

// The object is in use by another thread, or by the call that is running this system.
#define PRECAST_BUSY 8

// Precast has a bug, or a component holds bytes that are no value of its type.
#define PRECAST_PANICKED 9

// A pack is from a newer release.
#define PRECAST_UNSUPPORTED_VERSION 10

// The system refused memory.
#define PRECAST_OUT_OF_MEMORY 11

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's `PRECAST_API_VERSION`. A host that loads it at run time needs it to be at least the header's.
uint32_t precast_api_version(void);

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

// Loads a level, or with `""` the start level, and waits for that. The engine has the game's systems and settings as they are now.
PrecastStatus precast_engine_create(struct PrecastGame game,
                                    struct PrecastContent content,
                                    const char *level,
                                    struct PrecastEngine *out);

// Frees an engine and its world.
PrecastStatus precast_engine_destroy(struct PrecastEngine engine);

// Asks for a fresh world of a level, from this or other content. It is built by `precast_engine_maintain`, and published
// by the next frame after that.
PrecastStatus precast_engine_load(struct PrecastEngine engine,
                                  struct PrecastContent content,
                                  const char *level);

// Does all that allocates or frees: drops old worlds, and takes a load one slice further. Call it once a frame. If the
// load fails, the old world plays on.
PrecastStatus precast_engine_maintain(struct PrecastEngine engine);

// Sets what one of 8 players does, until it is set again.
PrecastStatus precast_engine_set_input(struct PrecastEngine engine, uint32_t player, const struct PrecastInput *input);

// Runs the ticks that are due after this much more time. It makes no heap call.
PrecastStatus precast_engine_frame(struct PrecastEngine engine, uint64_t nanoseconds, struct PrecastFrame *out);

// Runs a frame in which exactly one tick is due.
PrecastStatus precast_engine_step(struct PrecastEngine engine, struct PrecastFrame *out);

// Calls a system now, between ticks: to draw, or to change the world. Its spawns and despawns land if it returns
// `PRECAST_OK`. Any other status is passed on, and the world plays on.
PrecastStatus precast_engine_each(struct PrecastEngine engine,
                                  const uint32_t *components,
                                  size_t count,
                                  PrecastSystem system,
                                  void *user);

// The number of the level that is playing.
PrecastStatus precast_engine_level(struct PrecastEngine engine, uint32_t *out);

// A hash of all simulation state.
PrecastStatus precast_engine_hash(struct PrecastEngine engine, uint64_t *out);

// A handle to a living entity.
PrecastStatus precast_engine_keep(struct PrecastEngine engine, struct PrecastEntity entity, struct PrecastHandle *out);

// The entity that a handle names.
PrecastStatus precast_engine_resolve(struct PrecastEngine engine,
                                     struct PrecastHandle handle,
                                     struct PrecastEntity *out);

// Copies all state, in place of the oldest copy. It makes no heap call.
PrecastStatus precast_engine_capture(struct PrecastEngine engine, struct PrecastCheckpoint *out);

// Puts all state back as it was, even after a fault. It makes no heap call.
PrecastStatus precast_engine_roll_back(struct PrecastEngine engine, struct PrecastCheckpoint checkpoint);

// Promises never to roll back to before a checkpoint. A system's travel waits until one from after it is confirmed.
PrecastStatus precast_engine_confirm(struct PrecastEngine engine, struct PrecastCheckpoint checkpoint);

// Makes a game with no systems. `schema` and `size` are from the header that `precast c-header` writes.
PrecastStatus precast_game_create(const char *schema, size_t size, struct PrecastGame *out);

// Adds a system, after those so far. Each tick calls it for each kind that has entities and all of these components,
// of which there are at most 16 and none is sparse. With no components, it is called once.
PrecastStatus precast_game_add_system(struct PrecastGame game,
                                      const char *name,
                                      const uint32_t *components,
                                      size_t count,
                                      PrecastSystem system,
                                      void *user);

// Reserves space for this many entities of a kind beyond those that a level places. The default is none.
PrecastStatus precast_game_set_headroom(struct PrecastGame game, uint32_t kind, size_t entities);

// Changes a setting, such as `PRECAST_TICK_RATE`.
PrecastStatus precast_game_set(struct PrecastGame game, uint32_t setting, uint32_t value);

// Frees a game. Content and engines that were made from it stay valid.
PrecastStatus precast_game_destroy(struct PrecastGame game);

// The entity in a row of a batch.
PrecastStatus precast_tick_entity(struct PrecastTick tick, uint32_t kind, size_t row, struct PrecastEntity *out);

// The living entity that the level placed with this id.
PrecastStatus precast_tick_find(struct PrecastTick tick, const char *id, struct PrecastEntity *out);

// A component of an entity that is alive or has just been spawned. The pointer lasts until the system returns.
PrecastStatus precast_tick_get(struct PrecastTick tick, struct PrecastEntity entity, uint32_t component, void **out);

// Spawns an entity with the schema's defaults. A field that has none is zeros, to be filled through `precast_tick_get`.
// Batches have the entity from the next tick.
PrecastStatus precast_tick_spawn(struct PrecastTick tick, uint32_t kind, struct PrecastEntity *out);

// Despawns an entity when the tick ends.
PrecastStatus precast_tick_despawn(struct PrecastTick tick, struct PrecastEntity entity);

// Gives an entity a copy of a sparse component's value when the tick ends.
PrecastStatus precast_tick_add(struct PrecastTick tick,
                               struct PrecastEntity entity,
                               uint32_t component,
                               const void *value);

// Takes a sparse component from an entity when the tick ends.
PrecastStatus precast_tick_remove(struct PrecastTick tick, struct PrecastEntity entity, uint32_t component);

// A player's controls. Between ticks, and for a player with no input, they are zeros.
PrecastStatus precast_tick_controls(struct PrecastTick tick, uint32_t player, struct PrecastControls *out);

// Asks for another level, by its number in the content. The rest of the tick still runs.
PrecastStatus precast_tick_travel(struct PrecastTick tick, uint32_t level);

// Why the last call on this thread that failed did so. It is never null, and lasts until the thread's next call.
const char *precast_message(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PRECAST_H */
