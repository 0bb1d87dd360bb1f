// EnTT's side of the comparison. `entt.rs` declares these functions.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <entt/entity/registry.hpp>

#include "rules.hpp"

namespace {

// Builds `body` for AVX2 as well as the baseline, like `wide` in fairness.rs.
#if defined(__x86_64__) && defined(__GNUC__)
template <typename Loop> __attribute__((target("avx2"), flatten)) void with_avx2(Loop body) { body(); }
#else
template <typename Loop> void with_avx2(Loop body) { body(); }
#endif

template <typename Loop> void wide(bool avx2, Loop body) {
    avx2 ? with_avx2(body) : body();
}

// Visits the first `count` rows of storages that are in the same order, as those that a group owns are.
// It goes a page at a time, which the compiler can vectorise where it cannot a group's own `each`.
template <typename... Component, typename Visit> void each_row(entt::registry &world, size_t count, Visit visit) {
    constexpr size_t page = ENTT_PACKED_PAGE;
    [&](auto *const *...pages) {
        for (size_t first = 0; first < count; first += page) {
            const size_t rows = std::min(page, count - first);
            [&](auto *__restrict... columns) {
                for (size_t row = 0; row < rows; ++row) visit(columns[row]...);
            }(pages[first / page]...);
        }
    }(world.storage<Component>().raw()...);
}

} // namespace

extern "C" {

entt::registry *entt_new() { return new entt::registry; }

void entt_free(entt::registry *world) { delete world; }

entt::entity entt_spawn_body(entt::registry &world, const Body &body) {
    const auto entity = world.create();
    world.emplace<Position>(entity, body.at);
    world.emplace<Velocity>(entity, body.by);
    world.emplace<Health>(entity, body.health);
    world.emplace<Team>(entity, body.team);
    return entity;
}

void entt_advance(entt::registry &world, float dt, bool avx2) {
    const size_t count = world.group<Position, Velocity>().size();
    wide(avx2, [&world, count, dt] { each_row<Position, Velocity>(world, count, walk(dt)); });
}

void entt_advance_by_row(entt::registry &world, float dt) {
    for (auto [entity, at, by] : world.group<Position, Velocity>().each()) walk(dt)(at, by);
}

void entt_rewind(entt::registry &world) {
    for (auto [entity, at, by] : world.group<Position, Velocity>().each()) at = {-by.x, -by.y};
}

uint64_t entt_sum_positions(entt::registry &world) {
    uint64_t sum = 0;
    for (const Position &at : world.storage<Position>()) sum += sum_bits(at);
    return sum;
}

uint64_t entt_sum_healths(entt::registry &world, const entt::entity *entities, size_t count) {
    const auto &healths = world.storage<Health>();
    uint64_t sum = 0;
    for (size_t at = 0; at < count; ++at) {
        if (healths.contains(entities[at])) sum += healths.get(entities[at]).value;
    }
    return sum;
}

void entt_stun(entt::registry &world, const entt::entity *entities, size_t count) {
    auto &stuns = world.storage<Stunned>();
    for (uint32_t at = 0; at < count; ++at) {
        if (!stuns.contains(entities[at])) stuns.emplace(entities[at], at);
    }
}

void entt_wake(entt::registry &world, const entt::entity *entities, size_t count) {
    world.storage<Stunned>().remove(entities, entities + count);
}

const Stunned *entt_stunned(const entt::registry &world, entt::entity entity) {
    return world.try_get<Stunned>(entity);
}

// Kinds 1, 2 and 3 lack a position, a velocity and a mind.
void entt_spawn_creature(entt::registry &world, const Creature &creature, size_t kind) {
    const auto entity = world.create();
    if (kind != 1) world.emplace<Position>(entity, creature.at);
    if (kind != 2) world.emplace<Velocity>(entity, creature.by);
    if (kind != 3) world.emplace<Mind>(entity, creature.mind);
    world.emplace<Vitals>(entity, creature.vitals);
    world.emplace<Combat>(entity, creature.combat);
    world.emplace<Role>(entity, creature.role);
    world.emplace<Sprite>(entity, creature.sprite);
}

// Only one group can own a component, so `wander` and `draw` look some of theirs up.
void entt_tick_dungeon(entt::registry &world, uint8_t *screen, bool avx2) {
    const size_t walkers = world.group<Position, Velocity>().size();
    const size_t fighters = world.group<Vitals, Combat, Role, Sprite>().size();
    const auto wanderers = world.group<Mind>(entt::get<Position, Velocity>);
    const auto drawn = world.view<Position, Sprite>();
    wide(avx2, [&] { each_row<Position, Velocity>(world, walkers, walk(DT)); });
    wide(avx2, [&] { each_row<Mind>(world, world.storage<Mind>().size(), think); });
    wide(avx2, [&] { wanderers.each(wander); });
    wide(avx2, [&] { each_row<Vitals>(world, fighters, live); });
    wide(avx2, [&] { each_row<Vitals, Combat>(world, fighters, hurt); });
    wide(avx2, [&] { each_row<Sprite, Role, Vitals>(world, fighters, dress); });
    wide(avx2, [&] { drawn.each(draw(screen)); });
}
}
