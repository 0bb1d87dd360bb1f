// Plays the game in text, and shows that a rollback, a save and a replay each reach the same hash.
// Usage: turrets PACK FOLDER, where FOLDER is for the save and the replay.

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "rules.hpp"

using precast::Engine;
using precast::File;

namespace {

constexpr int half_time = 900;

void check(const precast::Status &status) {
    if (status) return;
    std::fprintf(stderr, "turrets: %s\n", status.message());
    std::exit(EXIT_FAILURE);
}

void expect_hash(const char *what, Engine &engine, uint64_t expected) {
    const uint64_t hash = engine.hash();
    check(engine.status());
    std::printf("%-8s %016" PRIx64 " %s\n", what, hash, hash == expected ? "matches" : "differs");
    if (hash != expected) std::exit(EXIT_FAILURE);
}

// Stands in for a player, who tries to build every two seconds. Gives the number of raiders that were killed.
int play(Engine &engine, int from, int to) {
    int kills = 0;
    for (int tick = from; tick < to; ++tick) {
        if (tick % 120 == 0) {
            const int turn = tick / 120;
            engine.send(0, TurretsBuild{{static_cast<float>(38 - 2 * turn), turn % 2 == 0 ? 6.5f : 2.5f}});
        }
        engine.step();
        engine.each_event<TurretsKill>([&](const precast::Event<TurretsKill> &) { ++kills; });
        engine.maintain();
        check(engine.status());
    }
    return kills;
}

void draw(Engine &engine, int kills) {
    constexpr int width = 48, height = 9;
    std::string rows[height];
    for (std::string &row : rows) row.assign(width, '.');
    const auto put = [&](const TurretsPlace &place, char glyph) {
        const auto [x, y] = place.position;
        if (x >= 0 && x < width && y >= 0 && y < height) rows[height - 1 - static_cast<int>(y)][static_cast<size_t>(x)] = glyph;
    };
    engine.read([&](const TurretsPlace &place, const TurretsRaider &) { put(place, 'r'); });
    engine.read([&](const TurretsPlace &place, const TurretsNest &) { put(place, 'N'); });
    engine.read([&](const TurretsPlace &place, const TurretsGun &) { put(place, 'T'); });
    engine.read([&](const TurretsPlace &place, TurretsKeep) { put(place, 'K'); });
    engine.read([&](precast::Tick &tick) {
        const auto &score = tick.resource<const TurretsScore>();
        std::printf("tick %" PRIu64 ": %d killed, %d gold, %d lives\n", tick.number, kills, score.gold, score.lives);
    });
    check(engine.status());
    for (const std::string &row : rows) std::puts(row.c_str());
}

} // namespace

int main(int count, char **arguments) {
    if (count != 3) {
        std::fputs("usage: turrets PACK FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    const std::string save_path = std::string(arguments[2]) + "/turrets.save";
    const std::string replay_path = std::string(arguments[2]) + "/turrets.replay";

    // A failure in the game or the content is passed on to the engine, so one check finds it.
    const precast::Game game = make_game();
    const auto content = precast::Content::open(game, arguments[1]);
    Engine engine(game, content);
    engine.start_recording();
    check(engine.status());

    int kills = play(engine, 0, half_time);
    draw(engine, kills);
    check(engine.save().write(save_path.c_str()));
    const precast::Checkpoint checkpoint = engine.capture();
    kills += play(engine, half_time, 2 * half_time);
    draw(engine, kills);
    const uint64_t ending = engine.hash();

    // The second half again, from the checkpoint.
    engine.roll_back(checkpoint);
    play(engine, half_time, 2 * half_time);
    expect_hash("rollback", engine, ending);
    check(engine.finish_recording().write(replay_path.c_str()));

    // The second half again, from the save.
    Engine resumed = Engine::resume(game, content, File::read(save_path.c_str()));
    play(resumed, half_time, 2 * half_time);
    expect_hash("save", resumed, ending);

    // The whole game again, with the recorded orders. Each tick's hash is checked on the way.
    Engine replayed = Engine::play_back(game, content, File::read(replay_path.c_str()));
    while (replayed.advance()) {}
    expect_hash("replay", replayed, ending);
}
