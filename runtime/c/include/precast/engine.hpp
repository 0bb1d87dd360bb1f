// One running world.
#ifndef PRECAST_ENGINE_HPP
#define PRECAST_ENGINE_HPP

#include <chrono>

#include "content.hpp"
#include "file.hpp"

namespace precast {

// An event of the last frame.
template <typename T> struct Event {
    const T &value;
    // Reads the world that the event comes from. Its `dt` and `number` are 0.
    Tick &tick;
    bool is_repeat;
};

// A call that fails gives `false` or zeros, and later calls still run. `status()` keeps the first failure, so a host
// can check once a frame. An engine may outlive its game and its content.
class Engine : public detail::Owner<PrecastEngine, precast_engine_destroy> {
public:
    Engine() = default;

    // Loads a level, or by default the start level, and waits for that.
    Engine(const Game &game, const Content &content, const char *level = "") { start(precast_engine_create, game, content, level); }

    static Engine resume(const Game &game, const Content &content, const File &save) {
        Engine engine;
        if (engine.inherit(save)) engine.start(precast_engine_resume, game, content, save.raw());
        return engine;
    }

    static Engine play_back(const Game &game, const Content &content, const File &replay) {
        Engine engine;
        if (engine.inherit(replay)) engine.start(precast_engine_play_back, game, content, replay.raw());
        return engine;
    }

    // Frames

    bool set_input(uint32_t player, const Input &input) { return call(precast_engine_set_input, player, &input); }
    Frame frame(std::chrono::nanoseconds elapsed) {
        return ask<Frame>(precast_engine_frame, static_cast<uint64_t>(elapsed.count() < 0 ? 0 : elapsed.count()));
    }
    Frame step() { return ask<Frame>(precast_engine_step); }
    bool maintain() { return call(precast_engine_maintain); }
    bool set_paused(bool is_paused) { return call(precast_engine_set_paused, is_paused); }
    uint64_t ticks() { return ask<uint64_t>(precast_engine_ticks); }

    // How full a pool has been, counting from 0. It is empty past the last.
    std::optional<Usage> usage(uint32_t pool) { return look_up<Usage>(precast_engine_usage, pool); }

    // Between ticks

    // Runs a lambda now, to change the world. Its parameters are as for `Game::system`.
    template <typename F> bool each(F function) {
        using System = detail::System<F>;
        return call(precast_engine_each, System::layout.numbers, System::count, System::call, &function);
    }

    // The same for one that only reads, such as one that draws.
    template <typename F> bool read(F function) {
        using System = detail::System<F>;
        static_assert(System::are_read_only, "`read` takes components as `const`; to change them, use `each`");
        return call(precast_engine_read, System::layout.numbers, System::count, System::call, &function);
    }

    // The visitor takes a `const Event<T> &`, and may return `false` to stop.
    template <typename T, typename Visitor> bool each_event(Visitor visitor) {
        const auto step = [&](const PrecastEvent &event) {
            PrecastBatch batch{};
            batch.tick = event.tick;
            Tick tick(batch);
            const PrecastStatus visited = detail::call_visitor(visitor, Event<T>{*static_cast<const T *>(event.value), tick, event.is_repeat});
            return tick.status() == PRECAST_OK ? visited : tick.status();
        };
        return note(detail::visit_each<PrecastEvent>(step, precast_engine_each_event, raw_, type_number<T>));
    }

    Handle keep(Entity entity) { return ask<Handle>(precast_engine_keep, entity); }
    std::optional<Entity> resolve(Handle handle) const { return look_up<Entity>(precast_engine_resolve, handle); }

    // Levels

    uint32_t level() { return ask<uint32_t>(precast_engine_level); }
    bool load(const Content &content, const char *level = "") { return is_usable(content) && call(precast_engine_load, content.raw(), level); }
    bool reload(const Content &content) { return is_usable(content) && call(precast_engine_reload, content.raw()); }
    bool place(const char *level, uint64_t instance, Vec3 offset = {}) { return call(precast_engine_place, level, instance, offset); }
    bool remove_instance(uint64_t instance) { return call(precast_engine_remove_instance, instance); }

    // Orders

    template <typename T> bool send(uint32_t player, const T &order, Span<const Entity> entities = {}) {
        return call(precast_engine_send, player, type_number<T>, &order, entities.data(), entities.size());
    }
    template <typename T> bool pack_order(const T &order, Span<const Entity> entities = {}) {
        return call(precast_engine_pack_order, type_number<T>, &order, entities.data(), entities.size());
    }
    Bytes finish_packet(const Input &input) { return detail::span_of<uint8_t>(ask<PrecastBytes>(precast_engine_finish_packet, &input)); }
    bool receive(uint32_t player, Bytes packet) { return call(precast_engine_receive, player, packet.data(), packet.size()); }

    // Rollback

    uint64_t hash() { return ask<uint64_t>(precast_engine_hash); }
    Checkpoint capture() { return ask<Checkpoint>(precast_engine_capture); }
    bool roll_back(Checkpoint checkpoint) { return call(precast_engine_roll_back, checkpoint); }
    bool confirm(Checkpoint checkpoint) { return call(precast_engine_confirm, checkpoint); }

    // Saves and replays

    File save() { return make_file(precast_engine_save); }
    bool load_save(const File &save) { return is_usable(save) && call(precast_engine_load_save, save.raw()); }
    const char *migrations() { return or_empty(ask<const char *>(precast_engine_migrations)); }

    bool start_recording(uint32_t hash_every = 1) { return call(precast_engine_start_recording, hash_every); }
    File finish_recording() { return make_file(precast_engine_finish_recording); }

    // Runs a replay's next tick. It gives `false` at the end, and on a failure such as `PRECAST_DIVERGED`.
    bool advance() { return ask<bool>(precast_engine_advance); }

    // Starts the inspector, by default on any free port, and gives the address to open.
    const char *inspect(uint16_t port = 0) { return or_empty(ask<const char *>(precast_engine_inspect, port)); }

private:
    template <typename Function, typename Source> void start(Function function, const Game &game, const Content &content, Source source) {
        closures_ = game.closures_;
        if (inherit(game) && inherit(content)) note(function(game.raw(), content.raw(), source, &raw_));
    }

    template <typename Source> bool is_usable(const Source &source) {
        inherit(source);
        return bool(source.status());
    }

    template <typename Function> File make_file(Function function) {
        File file;
        const PrecastStatus code = function(raw_, &file.raw_);
        file.note(code);
        note(code);
        return file;
    }

    static const char *or_empty(const char *text) { return text ? text : ""; }
};

} // namespace precast

#endif
