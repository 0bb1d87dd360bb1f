// What the tests of precast.hpp share. Their content is tests/fixtures/wrappers.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "yard.hpp"

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

template <typename T> void check(const T &outcome, const char *text, const char *file, int line) {
    if (outcome) return;
    std::fprintf(stderr, "%s:%d: %s\nThe last message was: %s\n", file, line, text, precast_message());
    std::abort();
}

using namespace precast;

inline const char *const pack = "yard.pack";

inline Game yard() {
    Game game(YARD_SCHEMA);
    game.headroom<YardKindBall>(100).headroom<YardKindPost>(4);
    return game;
}

inline Engine start(const Game &game) {
    Engine engine(game, Content::open(game, pack));
    CHECK(engine);
    return engine;
}

inline void step(Engine &engine, int ticks = 1) {
    while (ticks-- > 0) CHECK(engine.step().ticks == 1);
}

inline bool fails_with(const Status &status, PrecastStatus code, const char *words) {
    return status.code() == code && std::strstr(status.message(), words);
}

void test_ticks();
