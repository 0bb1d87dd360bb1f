// The owners, systems made from lambdas, and failures. It runs in the folder that has the packs.

#include <atomic>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "check.hpp"

static_assert(!std::is_copy_constructible_v<Game> && !std::is_copy_constructible_v<Content>);
static_assert(!std::is_copy_constructible_v<Engine> && !std::is_copy_constructible_v<File>);
static_assert(std::is_nothrow_move_assignable_v<Engine> && std::is_nothrow_move_constructible_v<Game>);
static_assert(detail::Columns<Tick &, const YardSpeed &, Entity, YardPlace &>::layout.numbers[0] == (YARD_COMPONENT_SPEED | PRECAST_READ_ONLY));
static_assert(detail::Columns<Tick &, const YardSpeed &, Entity, YardPlace &>::layout.numbers[1] == YARD_COMPONENT_PLACE);

// Counts the heap calls of C++ and Rust alike, by standing in front of glibc's.
static std::atomic<int> allocations;

extern "C" {
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *malloc(size_t size) noexcept { return ++allocations, __libc_malloc(size); }
void *calloc(size_t count, size_t size) noexcept { return ++allocations, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) noexcept { return ++allocations, __libc_realloc(old, size); }
}

namespace {

void spawn_balls(Tick &tick) {
    for (int ball = 0; ball < 37; ++ball) tick.spawn<YardKindBall>(YardSpeed{0.1f * static_cast<float>(ball)});
}

constexpr auto roll = [](const YardSpeed &speed, Tick &tick, YardPlace &place) { place.position.x += speed.value * tick.dt; };

void content() {
    const Game game = yard();
    std::ifstream file(pack, std::ios::binary);
    const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    const Content base = Content::from_bytes(game, bytes);
    const YardTool &axe = base.definitions<YardTool>()[*base.find_definition<YardTool>("axe")];
    CHECK(base.text(axe.id) == "axe" && base.text(base.keys(axe.costs)[0]) == "iron" && base.items<int32_t>(axe.costs)[0] == 3);
    CHECK(base.asset(*base.find_asset("bell"))->size() == 5 && !base.asset(9) && !base.find_level("moon"));
    CHECK(!base.find_definition<YardTool>("saw") && base.mount("saws.pack").find_definition<YardTool>("saw") && base);
}

// Every way of running a rule gives the bits of a plain loop, whichever instructions the header picks.
void systems() {
    std::atomic<int> jobs{0};
    Game games[4] = {yard(), yard(), yard(), yard()};
    games[0].system("roll", roll);
    games[1].set(PRECAST_THREADS, 2).parallel_system("roll", roll, 8);
    games[2].parallel_system("roll", [](Tick &tick, Entity ball, YardRound, const YardSpeed &speed, YardPlace &place) {
        CHECK(&tick.get<const YardSpeed>(ball) == &speed);
        roll(speed, tick, place);
    }, 8);
    games[2].executor([&](Job job) {
        ++jobs;
        std::thread helper(job);
        job();
        helper.join();
    });
    games[3].system("roll", [](Tick &tick, Span<YardPlace> places, Span<const YardSpeed> speeds) {
        for (size_t row = 0; row < places.size(); ++row) roll(speeds[row], tick, places[row]);
    });
    for (Game &game : games) {
        Engine engine = start(game.populate("balls", spawn_balls));
        step(engine, 10);
        int balls = 0;
        CHECK(engine.each([](YardPlace &place, YardSpeed speed) { place.position.y = speed.value; }));
        CHECK(engine.read([&](const YardPlace &place, const YardRound &) {
            volatile float expected = 0;
            for (int tick = 0; tick < 10; ++tick) expected = expected + place.position.y * (1.0f / 60);
            balls += place.position.x == expected && place.position.y == 0.1f * static_cast<float>(balls);
        }));
        CHECK(balls == 37);
    }
    CHECK(jobs > 0);
}

void lifetimes() {
    auto counter = std::make_shared<int>(0);
    const std::weak_ptr<int> watcher = counter;
    Engine engine = start(yard().system("count", [counter = std::move(counter)] { ++*counter; }));
    Engine moved = std::move(engine);
    step(moved, 2);
    CHECK(*watcher.lock() == 2 && !engine);

    const PrecastEngine raw = moved.raw();
    moved = Engine();
    uint64_t ticks = 0;
    CHECK(watcher.expired() && precast_engine_ticks(raw, &ticks) == PRECAST_STALE);
}

void history() {
    Game game = yard();
    game.set(PRECAST_CHECKPOINTS, 2).set(PRECAST_INSTANCES, 1).populate("balls", spawn_balls).parallel_system("roll", roll, 8);
    const Content content = Content::open(game, pack);
    const int at_start = allocations;
    Engine engine(game, content);
    CHECK(engine.start_recording() && engine.frame(std::chrono::milliseconds(40)).ticks == 2 && engine.ticks() == 2);
    const File save = File::from_bytes(engine.save().bytes());
    const uint64_t saved = engine.hash();
    CHECK(engine.maintain());

    const int before = allocations;
    const Checkpoint checkpoint = engine.capture();
    step(engine, 3);
    CHECK(engine.hash() != saved && engine.roll_back(checkpoint) && engine.hash() == saved && engine.confirm(checkpoint));
    CHECK(!engine.read([](Tick &tick) { tick.resource<YardScore>().points = 0; }) && !engine.take_status());
    CHECK(before > at_start && allocations == before);

    CHECK(engine.finish_recording().write("yard.replay") && *File::read("yard.replay").cut_short() == 0);
    Engine replay = Engine::play_back(game, content, File::read("yard.replay"));
    CHECK(replay.advance() && replay.advance() && !replay.advance() && replay && replay.hash() == saved);
    Engine resumed = Engine::resume(game, content, save);
    CHECK(resumed.hash() == saved && std::strlen(resumed.migrations()) == 0 && resumed);

    Entity latch{};
    CHECK(engine.place("shed", 1) && engine.read([&](Tick &tick) { latch = *tick.find_in(1, "latch"); }));
    const Handle handle = engine.keep(latch);
    CHECK(engine.resolve(handle) == latch && engine.remove_instance(1) && !engine.resolve(handle));

    const auto finish_loading = [&] {
        while (!engine.frame({}).swapped) CHECK(engine.maintain());
    };
    CHECK(engine.load(content, "shed"));
    finish_loading();
    CHECK(engine.level() == content.find_level("shed") && engine.load_save(save));
    finish_loading();
    CHECK(engine.hash() == saved && engine.set_paused(true));
    engine.step();
    CHECK(engine.read([](const YardPlace &place, YardSpeed speed) { CHECK(place.position.x == speed.value * (1.0f / 60) * 2); }));
    CHECK(std::strncmp(engine.inspect(), "http://", 7) == 0);
}

void reloading() {
    for (const uint32_t keeps : {0u, 1u}) {
        Game game = yard();
        game.set(PRECAST_KEEP_STATE_ON_RELOAD, keeps);
        const Content content = Content::open(game, pack);
        Engine engine(game, content);
        CHECK(engine.start_recording() && engine.step().ticks == 1);
        CHECK(engine.each([](Tick &tick) { tick.resource<YardScore>().points = 9; }));
        CHECK(std::strstr(engine.finish_recording().cut_short(), "changed the world"));

        CHECK(engine.reload(content.mount("saws.pack")));
        while (!engine.frame({}).swapped) CHECK(engine.maintain());
        CHECK(engine.read([&](Tick &tick) {
            CHECK(tick.definitions<YardTool>().size() == 2 && tick.resource<const YardScore>().points == (keeps ? 9 : 5));
        }));
        CHECK(engine.load(content) && engine.maintain());
    }
}

void conveniences() {
    Engine engine = start(yard().populate("balls", spawn_balls));
    CHECK(engine.read([](Tick &tick) { CHECK(tick.defaults<YardSpeed>().value == 2); }));
    size_t balls = 0;
    for (uint32_t pool = 0; const auto usage = engine.usage(pool); ++pool) {
        if (std::strstr(usage->name, "ball")) balls = usage->high_water;
    }
    CHECK(balls == 37 && engine);
    CHECK(math::sin(0) == 0 && math::cos(0) == 1 && math::atan2(0, -1) > 3);
    CHECK(math::exp(0) == 1 && math::log(1) == 0 && math::pow(2, 3) == 8);
}

void failures() {
    // The first failure is passed along to the last thing that is made.
    Game broken = yard();
    broken.set(999, 1).stream("fine");
    CHECK(fails_with(Engine(broken, Content::open(broken, pack)).status(), PRECAST_INVALID_ARGUMENT, "999"));
    Game game = yard();
    CHECK(fails_with(Engine(game, Content::open(game, "lost.pack")).status(), PRECAST_IO, "lost.pack"));
    CHECK(fails_with(Engine::resume(game, Content::open(game, pack), File::read("lost.save")).status(), PRECAST_IO, "lost.save"));
    CHECK(Engine().save().write("never.save").code() == PRECAST_STALE);

    int rows = 0;
    game.system("overfill", [&](Tick &tick, const YardDog &) {
        ++rows;
        tick.get<YardPlace>(tick.spawn<YardKindDog>()).position.x = 1;
        CHECK(tick.resource<YardScore>().points == 0 && tick.resource<YardDiary>().days[1999] == 0 && !tick.find("rex"));
        CHECK(!tick.recover(PRECAST_STALE) && tick.status() == PRECAST_FULL);
    });
    Engine engine = start(game);
    CHECK(!engine.each([](Tick &tick) { tick.fail(-5); }) && engine.take_status().code() == -5 && engine);
    CHECK(!engine.read([](Tick &tick) { tick.definition<YardTool>(1); }) && engine.take_status().code() == PRECAST_NOT_FOUND);

    CHECK(!engine.each([](Tick &tick) { tick.find("nobody"), tick.fail(-5); }) && *engine.take_status().message() == 0);
    CHECK(!engine.each([](Tick &tick) { tick.fail(-5, "no bones"); }) && fails_with(engine.take_status(), -5, "no bones"));
    CHECK(!engine.each([](Tick &tick) { tick.spawn<YardKindBall>(YardSpeed{}, YardSpeed{}); }));
    CHECK(fails_with(engine.take_status(), PRECAST_INVALID_ARGUMENT, "`speed` is given twice"));

    CHECK(!engine.each([] { throw 1; }) && fails_with(engine.take_status(), threw, "exception"));
    CHECK(!engine.read([](Tick &tick) { tick.each_link_to<YardDog>(*tick.find("post"), [](Entity) { throw 1; }); }));
    CHECK(engine.take_status().code() == threw);

    CHECK(engine.step().ticks == 0 && rows == 1 && !engine.set_input(99, {}));
    CHECK(fails_with(engine.status(), PRECAST_FAULTED, "the pool of `dog` is full"));

    Game throwing = yard();
    throwing.set(PRECAST_THREADS, 2).parallel_system("throw", [](const YardPlace &) { throw std::runtime_error("no ball"); }, 1);
    engine = start(throwing);
    engine.step();
    CHECK(fails_with(engine.status(), PRECAST_FAULTED, "`throw`") && std::strstr(engine.status().message(), "no ball"));
}

} // namespace

int main() {
    content();
    systems();
    lifetimes();
    failures();
    test_ticks();
    history();
    reloading();
    conveniences();
}
