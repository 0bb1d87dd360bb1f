// Precast through precast.hpp. `from_cpp.rs` declares these functions.

#include <cstdio>
#include <cstdlib>

#include <precast.hpp>

#include "rules.hpp"

namespace {
template <uint32_t N> struct NthKind {};
using BodyKind = NthKind<4>;
} // namespace

// `precast c-header --cpp` writes these for a game. They are written out here so that EnTT can share the structs.
namespace precast::traits {
template <> struct Component<Combat> : Number<0> {};
template <> struct Component<Health> : Number<1> {};
template <> struct Component<Mind> : Number<2> {};
template <> struct Component<Position> : Number<3> {};
template <> struct Component<Role> : Number<4> {};
template <> struct Component<Sprite> : Number<5> {};
template <> struct Component<Team> : Number<6> {};
template <> struct Component<Velocity> : Number<7> {};
template <> struct Component<Vitals> : Number<8> {};
template <uint32_t N> struct Kind<NthKind<N>> : Number<N> {};
} // namespace precast::traits

// Rust's `Slice`.
template <typename T> struct Slice {
    const T *data;
    size_t size;

    const T *begin() const { return data; }
    const T *end() const { return data + size; }
};

namespace {

void check(const precast::Engine &engine) {
    if (engine) return;
    std::fprintf(stderr, "%s\n", engine.status().message());
    std::abort();
}

template <typename Spawn> precast::Engine *start(const precast::Game &game, Slice<uint8_t> pack, Spawn spawn) {
    auto *engine = new precast::Engine(game, precast::Content::from_bytes(game, {pack.data, pack.size}));
    engine->each(spawn);
    check(*engine);
    return engine;
}

} // namespace

extern "C" {

precast::Engine *cpp_new_bodies(Slice<char> schema, Slice<uint8_t> pack, Slice<Body> bodies) {
    precast::Game game(schema.data, schema.size);
    game.headroom<BodyKind>(bodies.size + bodies.size / 10);
    game.system("walk", [](precast::Tick &tick, Position &at, const Velocity &by) { walk(tick.dt)(at, by); });
    return start(game, pack, [&](precast::Tick &tick) {
        for (const Body &it : bodies) tick.spawn<BodyKind>(it.at, it.by, it.health, it.team);
    });
}

// Kinds 1, 2 and 3 lack a position, a velocity and a mind.
precast::Engine *cpp_new_dungeon(Slice<char> schema, Slice<uint8_t> pack, const Slice<Creature> (&kinds)[4], uint8_t *screen) {
    precast::Game game(schema.data, schema.size);
    game.headroom<NthKind<0>>(kinds[0].size).headroom<NthKind<1>>(kinds[1].size);
    game.headroom<NthKind<2>>(kinds[2].size).headroom<NthKind<3>>(kinds[3].size);
    game.system("walk", [](Position &at, const Velocity &by) { walk(DT)(at, by); });
    game.system("think", think).system("wander", wander).system("live", live).system("hurt", hurt);
    game.system("dress", dress).system("draw", draw(screen));
    return start(game, pack, [&](precast::Tick &tick) {
        for (const Creature &it : kinds[0]) tick.spawn<NthKind<0>>(it.at, it.by, it.mind, it.vitals, it.combat, it.role, it.sprite);
        for (const Creature &it : kinds[1]) tick.spawn<NthKind<1>>(it.by, it.mind, it.vitals, it.combat, it.role, it.sprite);
        for (const Creature &it : kinds[2]) tick.spawn<NthKind<2>>(it.at, it.mind, it.vitals, it.combat, it.role, it.sprite);
        for (const Creature &it : kinds[3]) tick.spawn<NthKind<3>>(it.at, it.by, it.vitals, it.combat, it.role, it.sprite);
    });
}

void cpp_free(precast::Engine *engine) { delete engine; }

void cpp_step(precast::Engine &engine) {
    engine.step();
    check(engine);
}

uint64_t cpp_sum_positions(precast::Engine &engine) {
    uint64_t sum = 0;
    engine.read([&](const Position &at) { sum += sum_bits(at); });
    check(engine);
    return sum;
}
}
