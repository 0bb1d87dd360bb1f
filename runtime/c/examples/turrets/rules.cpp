#include "rules.hpp"

#include <cmath>

using precast::Entity;
using precast::Tick;
using precast::Vec2;

namespace {

constexpr uint32_t wave_ticks = 180;
constexpr uint32_t reload_ticks = 40;
constexpr float gun_range = 6;

// A square root is rounded alike on every machine, as `std::hypot` is not.
Vec2 velocity_towards(Vec2 from, Vec2 to, float speed) {
    const Vec2 way{to.x - from.x, to.y - from.y};
    const float scale = speed / std::sqrt(way.x * way.x + way.y * way.y);
    return {way.x * scale, way.y * scale};
}

void start_waves(Tick &tick) { tick.set_timer(TurretsWave{}, 1, wave_ticks); }

void build(Tick &tick) {
    tick.each_order<TurretsBuild>([&](const precast::Order<TurretsBuild> &order) {
        auto &score = tick.resource<TurretsScore>();
        if (score.gold < turret_price) return;
        tick.spawn<TurretsKindTurret>(TurretsPlace{order.value.at});
        // A player who has every turret that there is room for keeps the gold.
        if (!tick.recover(PRECAST_FULL)) score.gold -= turret_price;
    });
}

void hatch(Tick &tick, const TurretsPlace &place, const TurretsNest &nest) {
    if (tick.events<TurretsWave>().empty()) return;
    const auto &breed = tick.definition<TurretsBreed>(nest.breed);
    const Vec2 target = tick.get<const TurretsPlace>(nest.target).position;
    precast::Rng &rng = tick.stream("hatching");
    for (uint32_t hatched = 0; hatched < nest.brood; ++hatched) {
        const Vec2 start{place.position.x + precast::between(rng, 0, 4), place.position.y + precast::between(rng, -1, 1)};
        const TurretsRaider raider{velocity_towards(start, target, breed.speed), breed.health, breed.bounty};
        tick.spawn<TurretsKindRaider>(TurretsPlace{start}, raider);
    }
}

// A lambda, unlike a pointer to a function, is inlined into the loop over rows.
constexpr auto march = [](Tick &tick, TurretsPlace &place, const TurretsRaider &raider) {
    place.position.x += raider.velocity.x * tick.dt;
    place.position.y += raider.velocity.y * tick.dt;
};

auto shoot(precast::Neighbours raiders) {
    return [raiders](Tick &tick, const TurretsPlace &place, TurretsGun &gun) {
        if (gun.reload > 0) {
            --gun.reload;
            return;
        }
        // Another turret may have killed the nearest raider earlier in this tick.
        const auto is_standing = [&](Entity raider) { return tick.get<const TurretsRaider>(raider).health > 0; };
        precast::Neighbour room[1];
        for (const auto &target : tick.nearest(raiders, {place.position.x, place.position.y, 0}, gun_range, room, is_standing)) {
            --tick.get<TurretsRaider>(target.entity).health;
            gun.reload = reload_ticks;
        }
    };
}

void die(Tick &tick, Entity entity, const TurretsRaider &raider) {
    if (raider.health > 0) return;
    tick.despawn(entity);
    tick.emit(TurretsKill{raider.bounty});
}

void pay(Tick &tick) {
    for (const TurretsKill &kill : tick.events<TurretsKill>()) tick.resource<TurretsScore>().gold += kill.bounty;
}

void breach(Tick &tick) {
    for (const precast::Contact &contact : tick.contacts().began) {
        tick.despawn(tick.is<TurretsKindRaider>(contact.first) ? contact.first : contact.second);
        --tick.resource<TurretsScore>().lives;
    }
}

precast::Collider raider_body(const TurretsPlace &place, const TurretsRaider &) {
    precast::Collider body = precast::circle(place.position, 0.4f);
    // A raider meets nothing itself, so each contact is with the keep.
    body.mask = 0;
    return body;
}

} // namespace

precast::Game make_game() {
    precast::Game game(TURRETS_SCHEMA);
    game.headroom<TurretsKindRaider>(500).headroom<TurretsKindTurret>(8);
    game.set(PRECAST_CHECKPOINTS, 2).stream("hatching");
    game.bodies(raider_body);
    game.bodies([](const TurretsPlace &place, TurretsKeep) { return precast::box(place.position, {1, 1}); });
    const auto raiders = game.neighbours([](const TurretsPlace &place, const TurretsRaider &) { return place.position; });

    game.populate("start-waves", start_waves)
        .system("build", build)
        .system("hatch", hatch)
        .parallel_system("march", march)
        .system("shoot", shoot(raiders))
        .parallel_system("die", die)
        .system("pay", pay)
        .collision()
        .system("breach", breach);
    return game;
}
