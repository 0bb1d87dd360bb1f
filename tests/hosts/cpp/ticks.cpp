// Each call that a system can make. A test counts what its systems saw, so that one which never ran fails.

#include "check.hpp"

namespace {

void entities() {
    Game game = yard();
    game.list_headroom<YardRoute>(64).list_headroom<YardNames>(64);
    Engine engine = start(game);
    Entity ball{}, rex{}, fido{};
    CHECK(engine.each([&](Tick &tick) {
        rex = *tick.find("rex");
        fido = *tick.find("fido");
        CHECK(!tick.find("nobody") && rex != fido);
        CHECK(tick.kind(rex) == kind_number<YardKindDog> && tick.entity(kind_number<YardKindDog>, 1) == rex);
        int leashed = 0, visited = 0;
        tick.each_link_to<YardDog>(*tick.find("post"), [&](Entity) { ++leashed; });
        tick.each_link_to<YardDog>(*tick.find("post"), [&](Entity) { return ++visited < 1; });
        CHECK(leashed == 2 && visited == 1);

        ball = tick.spawn<YardKindBall>(YardPlace{{3, 4}}, YardRound{});
        CHECK(tick.get<const YardSpeed>(ball).value == 2);
        tick.get<YardSpeed>(ball).value = 7;
        tick.add(rex, YardAsleep{});
        tick.morph<YardKindBall>(fido, YardSpeed{9});

        const Vec2 stops[] = {{1, 1}, {2, 2}};
        tick.splice<YardRoute>(rex, 0, 0, stops);
        tick.push<YardRoute>(rex, {3, 3});
        tick.splice<YardRoute>(rex, 0, 1);
        tick.push<YardNames>(rex, {3, "Rex"});
    }));
    CHECK(engine.each([&](Tick &tick) {
        CHECK(tick.get<const YardPlace>(ball).position.y == 4 && tick.try_get<YardSpeed>(ball)->value == 7);
        CHECK(tick.try_get<const YardAsleep>(rex) && !tick.try_get<const YardAsleep>(ball));
        CHECK(tick.is<YardKindBall>(fido) && !tick.is<YardKindDog>(fido) && tick.get<const YardSpeed>(fido).value == 9);
        const auto route = tick.list<YardRoute>(rex);
        CHECK(route.size() == 2 && route[0].x == 2 && route[1].x == 3);
        CHECK(std::strcmp(tick.list<YardNames>(rex)[0].text, "Rex") == 0 && tick.is_alive(ball));
        tick.remove<YardAsleep>(rex);
        tick.despawn(ball);
    }));
    CHECK(engine.read([&](Tick &tick) {
        CHECK(!tick.is_alive(ball) && !tick.try_get<const YardPlace>(ball) && !tick.try_get<const YardAsleep>(rex));
        const YardTool &axe = tick.definition<YardTool>(0);
        CHECK(tick.definitions<YardTool>().size() == 1 && tick.text(axe.id) == "axe");
        CHECK(tick.text(tick.keys(axe.costs)[1]) == "wood" && tick.items<int32_t>(axe.costs)[1] == 2);
        ball = {};
    }));
    CHECK(ball == Entity{});
}

void state() {
    Game game = yard();
    game.buffer<YardWear>(3, "ground").stream("dice").live_grid("ground").live_grid("sky", {{0, 9}, {1, 1}, 4, 2, nullptr});
    game.populate("dig", [](Tick &tick) {
        tick.resource<YardScore>().points += 1;
        for (YardWear &wear : tick.buffer<YardWear>(4, 2)) wear.depth = 8;
        tick.set_cell("ground", 1, 0, 6);
    });
    int runs = 0;
    CHECK(start(game).each([&](Tick &tick) {
        CHECK(tick.resource<const YardScore>().points == 6);
        const auto wear = tick.buffer<YardWear>();
        CHECK(wear.size() == 6 && wear[3].depth == 0 && wear[5].depth == 8);
        CHECK(tick.cell("ground", 1, 0) == 6 && tick.grid("sky").width == 4);
        const uint64_t seeded = tick.stream("dice").state;
        CHECK(tick.fork_stream("dice", 1).state != tick.fork_stream("dice", 2).state && tick.stream("dice").state == seeded);
        const float drawn = between(tick.stream("dice"), 2, 3);
        CHECK(drawn > 2 && drawn < 3 && tick.stream("dice").state != seeded);
        uint32_t faces = 0;
        for (int roll = 0; roll < 200; ++roll) faces |= 1u << below(tick.stream("dice"), 6);
        CHECK(faces == 0b111111);
        ++runs;
    }));
    CHECK(runs == 1);
}

void events() {
    int alarms = 0, echoes = 0, reactions = 0;
    Game game = yard();
    game.capacity<YardBark>(1).cosmetic_event<YardSparkle>(4).track<YardPlace>().track<YardKindBall>();
    game.system("start", [](Tick &tick) {
        if (tick.number != 0) return;
        tick.set_timer(YardAlarm{}, 1, 2);
        const uint64_t timer = tick.set_timer(YardAlarm{}, 2);
        CHECK(tick.timer_remaining<YardAlarm>(timer) == 2);
        tick.cancel_timer<YardAlarm>(timer);
        tick.emit(YardSparkle{});
        tick.emit(YardBark{11});
        tick.emit(YardBark{12});
        CHECK(tick.recover(PRECAST_FULL) && tick.events<YardBark>().size() == 1);
        tick.spawn<YardKindBall>();
        tick.get<YardPlace>(*tick.find("rex")).position.x = 5;
    });
    game.system("watch", [&](Tick &tick) {
        alarms += static_cast<int>(tick.events<YardAlarm>().size());
        for (const YardBark &bark : tick.last_events<YardBark>()) echoes += bark.volume;
        tick.each_reaction<YardKindBall>(PRECAST_ADDED, [&](const Reaction<YardKindBall> &it) { reactions += tick.is<YardKindBall>(it.entity); });
        tick.each_reaction<YardPlace>(PRECAST_CHANGED, [&](const auto &it) { reactions += it.before->position.x == 1 && it.after->position.x == 5; });
    });
    Engine engine = start(game);
    step(engine);
    int seen = 0;
    CHECK(engine.each_event<YardSparkle>([&](const auto &) { ++seen; }));
    CHECK(engine.each_event<YardBark>([&](const Event<YardBark> &it) { seen += it.value.volume == 11 && !it.is_repeat && it.tick.find("rex"); }));
    step(engine, 4);
    CHECK(seen == 2 && alarms == 2 && echoes == 11 && reactions == 2);
}

void players() {
    int fetched = 0, pressed = 0;
    Game game = yard();
    game.system("obey", [&](Tick &tick) {
        pressed += tick.controls(0).pressed == 2 && tick.controls(1).pressed == 4;
        tick.each_order<YardCommand>([&](const Order<YardCommand> &order) {
            CHECK(order.value.trick.tag == YARD_TRICK_FETCH && order.entities.size() == 1 && order.entities[0] == tick.find("rex"));
            fetched += order.value.trick.as.fetch.distance * (order.player == 0 ? 1 : 10);
        });
    });
    Engine engine = start(game);
    Entity selection[1]{};
    engine.read([&](Tick &tick) { selection[0] = *tick.find("rex"); });
    const YardCommand fetch{{YARD_TRICK_FETCH, {{3}}}};
    CHECK(engine.set_input(0, {{}, 2}) && engine.send(0, fetch, selection) && engine.pack_order(fetch, selection));
    CHECK(engine.receive(1, engine.finish_packet({{}, 4})));
    step(engine);
    CHECK(fetched == 33 && pressed == 1);
    const uint8_t noise[] = {255, 255, 255};
    CHECK(!engine.receive(1, noise) && engine.status().code() == PRECAST_REFUSED);
}

void space() {
    Game game = yard();
    const Surface surfaces[] = {{0, 0}, {2, 0}};
    game.bodies([](const YardPlace &place, const YardDog &) { return circle(place.position, 1); });
    game.bodies([](const YardPost &, YardPlace place) { return box(place.position, {1, 1}); });
    game.tiles("ground", surfaces).collision();
    const Neighbours flat = game.neighbours([](const YardPlace &place) { return place.position; });
    const Neighbours tall = game.neighbours([](const YardPlace &place) { return Vec3{0, 0, place.position.x}; });
    int runs = 0;
    game.system("look", [&](Tick &tick) {
        const Entity post = *tick.find("post"), rex = *tick.find("rex"), fido = *tick.find("fido");
        const Contacts contacts = tick.contacts();
        CHECK(contacts.all.size() == 1 && contacts.began.size() == 1 && contacts.ended.empty());
        int found = 0;
        tick.each_overlapping(circle({10, 1}, 1), [&](const Obstacle &it) { found += it.entity == fido; });
        CHECK(tick.ray({20, 0}, {5, 0})->obstacle.entity == fido && !tick.ray({20, 5}, {5, 5}));
        CHECK(tick.ray({0.5f, 5}, {0.5f, -20}, 2)->obstacle.sort == PRECAST_TILE);
        CHECK(tick.cast(circle({10, 0}, 1), {-20, 0}, fido)->obstacle.entity == rex);
        CHECK(tick.slide(box({20, 0}, {1, 1}), {-15, 0}).blocked_x.entity == fido);

        Neighbour room[4];
        CHECK(tick.nearest(flat, {0, 0, 0}, 5, room).size() == 2 && room[0].entity == post);
        CHECK(tick.nearest(tall, {0, 0, 0}, 50, room, [&](Entity it) { return it == fido; }).size() == 1 && room[0].offset.z == 10);
        tick.each_within(flat, {9, 0, 0}, 2, [&](const Neighbour &it) { found += it.entity == fido; });
        tick.each_in_box(flat, {0.5f, -1, 0}, {2, 1, 0}, [&](Entity it) { found += it == rex; });
        CHECK(found == 3);
        ++runs;
    });
    Engine engine = start(game);
    step(engine);
    CHECK(runs == 1);
}

void levels() {
    Game game = yard();
    const uint32_t shed = *Content::open(game, pack).find_level("shed");
    game.prefab("shed").system("build", [shed](Tick &tick) {
        const FarLink door = tick.get<const YardPost>(*tick.find("post")).door.value;
        if (tick.number == 0) {
            CHECK(tick.prepare(shed) && !tick.follow(door));
            tick.place(shed, 7, {5, 0, 0});
        } else if (tick.number == 1) {
            const Entity latch = *tick.find_in(7, "latch");
            CHECK(tick.follow(door) == latch && tick.get<const YardPlace>(latch).position.x == 5);
            CHECK(tick.origin(latch)->instance == 7 && text_of(tick.origin(latch)->id) == "latch");
            CHECK(tick.relink(7, tick.items<Entity>(tick.get<const YardPost>(latch).fence)[0]) == latch);
            tick.remove_instance(7);
        } else {
            CHECK(!tick.find_in(7, "latch") && !tick.origin(tick.spawn<YardKindBall>()));
            tick.release(shed);
            tick.travel(shed);
        }
    });
    game.set(PRECAST_INSTANCES, 2);
    Engine engine = start(game);
    step(engine, 3);
    for (int frame = 0; frame < 100 && engine.level() != shed; ++frame) {
        engine.maintain();
        engine.frame({});
    }
    CHECK(engine && engine.level() == shed);
}

} // namespace

void test_ticks() {
    entities();
    state();
    events();
    players();
    space();
    levels();
}
