// The components and rules that the contenders in C++ share. The structs have the layouts of Rust's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace {

struct Position { float x, y; };
struct Velocity { float x, y; };
struct Health { uint32_t value; };
struct Team { uint32_t value; };
struct Stunned { uint32_t value; };

struct Mind { double age; uint32_t ticks, is_alert, random, mood; };
struct Vitals { int32_t health, most; uint32_t status; };
struct Combat { int32_t attack, defence; };
struct Role { uint32_t value; };
struct Sprite { uint8_t glyph; };

struct Body { Position at; Velocity by; Health health; Team team; };
struct Creature { Mind mind; Position at; Velocity by; Vitals vitals; Combat combat; Role role; Sprite sprite; };

inline uint64_t sum_bits(const Position &at) {
    uint32_t bits[2];
    std::memcpy(bits, &at, sizeof bits);
    return uint64_t{bits[0]} + bits[1];
}

// The rules of dungeon.rs.

constexpr int WIDTH = 320, HEIGHT = 240;
constexpr float DT = 1.0f / 60.0f;
enum Status : uint32_t { SPAWNING, ALIVE, DEAD };

uint32_t roll(Mind &mind) {
    mind.random ^= mind.random << 13;
    mind.random ^= mind.random >> 17;
    mind.random ^= mind.random << 5;
    return mind.random;
}

auto walk(float dt) {
    return [dt](Position &at, const Velocity &by) {
        at.x += by.x * dt;
        at.y += by.y * dt;
    };
}

constexpr auto think = [](Mind &mind) {
    mind.ticks = (mind.ticks + 1) % 1000000;
    mind.age += double{DT};
    mind.is_alert ^= 1;
    mind.mood = roll(mind);
};

constexpr auto wander = [](Mind &mind, const Position &at, Velocity &by) {
    if (mind.ticks % 10 == 0) {
        const float near = static_cast<float>(roll(mind) % 11) - 5.0f;
        const float far = static_cast<float>(roll(mind) % 21) - 10.0f;
        by = at.x > at.y ? Velocity{near, far} : Velocity{far, near};
    }
};

constexpr auto live = [](Vitals &vitals) {
    if (vitals.status == DEAD) {
        vitals.health = vitals.most;
        vitals.status = SPAWNING;
    } else if (vitals.health <= 0) {
        vitals.health = 0;
        vitals.status = DEAD;
    } else {
        vitals.status = ALIVE;
    }
};

constexpr auto hurt = [](Vitals &vitals, const Combat &combat) {
    const int32_t damage = combat.attack - combat.defence;
    if (vitals.health > 0 && damage > 0) vitals.health = std::max(vitals.health - damage, 0);
};

constexpr auto dress = [](Sprite &sprite, const Role &role, const Vitals &vitals) {
    const uint8_t living = role.value == 0 ? 'H' : role.value == 1 ? 'M' : 'v';
    sprite.glyph = vitals.status == SPAWNING ? '.' : vitals.status == DEAD ? '+' : living;
};

auto draw(uint8_t *screen) {
    return [screen](const Position &at, const Sprite &sprite) {
        if (at.x >= 0 && at.x < WIDTH && at.y >= 0 && at.y < HEIGHT) {
            screen[static_cast<int>(at.y) * WIDTH + static_cast<int>(at.x)] += sprite.glyph;
        }
    };
}

} // namespace
