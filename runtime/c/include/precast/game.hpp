// A schema, its systems and its capacities.
#ifndef PRECAST_GAME_HPP
#define PRECAST_GAME_HPP

#include "owner.hpp"
#include "systems.hpp"

namespace precast {

// A share of a parallel loop, for a host's own job system to call.
struct Job {
    PrecastJob function;
    void *data;

    void operator()() const { function(data); }
};

// Its calls chain. The first that fails is passed on to any content or engine that is made from it.
// It keeps each lambda until it and all its engines are gone.
class Game : public detail::Owner<PrecastGame, precast_game_destroy> {
public:
    Game() = default;

    // Takes the `<ID>_SCHEMA` of the generated header, which may have zeros inside it.
    template <size_t N> explicit Game(const char (&schema)[N]) : Game(schema, N - 1) {}
    Game(const char *schema, size_t size) { note(precast_game_create(schema, size, &raw_)); }

    // Capacities and settings

    template <typename K> Game &headroom(size_t entities) { return declare(precast_game_set_headroom, kind_number<K>, entities); }
    template <typename L> Game &list_headroom(size_t items) { return declare(precast_game_set_list_headroom, list_number<L>, items); }
    template <typename T> Game &capacity(size_t values) { return declare(precast_game_set_capacity, type_number<T>, values); }
    template <typename T> Game &buffer(size_t count, const char *grid = "") { return declare(precast_game_set_buffer, type_number<T>, count, grid); }
    Game &set(uint32_t setting, uint32_t value) { return declare(precast_game_set, setting, value); }

    // `run(job)` calls the job on any number of threads, and returns when those calls have. An exception ends the program.
    template <typename F> Game &executor(F run) {
        const PrecastExecutor raw_run = [](PrecastJob job, void *data, void *user) noexcept { (*static_cast<F *>(user))(Job{job, data}); };
        return declare(precast_game_set_executor, raw_run, keep(std::move(run)));
    }

    // Systems

    // The parameters say what it runs over, in any order: `T &` to write a component, `const T &` to read one, `Entity`
    // and `Tick &`. With a `Span` of each component, it is called for each kind. With no component, it is called once.
    template <typename F> Game &system(const char *name, F function) {
        using System = detail::System<F>;
        return declare(precast_game_add_system, name, System::layout.numbers, System::count, System::call, keep(std::move(function)));
    }

    // The same on several threads, in chunks of `rows`, or with 0 of the default size.
    template <typename F> Game &parallel_system(const char *name, F function, size_t rows = 0) {
        using System = detail::System<F>;
        return declare(precast_game_add_parallel_system, name, System::layout.numbers, System::count, rows, System::call,
                       keep(std::move(function)));
    }

    // The same for each new world, before its first tick.
    template <typename F> Game &populate(const char *name, F function) {
        using System = detail::System<F>;
        return declare(precast_game_add_populate, name, System::layout.numbers, System::count, System::call, keep(std::move(function)));
    }

    // What systems can use

    // `T` is a component or a kind.
    template <typename T> Game &track() {
        if constexpr (detail::is_kind<T>) {
            return declare(precast_game_track_kind, kind_number<T>);
        } else {
            return declare(precast_game_track, component_number<T>);
        }
    }

    template <typename T> Game &cosmetic_event(size_t capacity) { return declare(precast_game_add_cosmetic_event, type_number<T>, capacity); }
    Game &stream(const char *name) { return declare(precast_game_add_stream, name); }
    Game &prefab(const char *level) { return declare(precast_game_add_prefab, level); }
    Game &live_grid(const char *id) { return declare(precast_game_add_live_grid, id, nullptr); }
    Game &live_grid(const char *id, const Grid &shape) { return declare(precast_game_add_live_grid, id, &shape); }

    // Puts the collision pass here in the order of systems.
    Game &collision() { return declare(precast_game_add_collision); }
    Game &tiles(const char *grid, Span<const Surface> surfaces = {}) {
        return declare(precast_game_add_tiles, grid, surfaces.data(), surfaces.size());
    }

    // The lambda makes a `Collider` from the components that it takes.
    template <typename F> Game &bodies(F body_of) {
        using Body = detail::Projection<F>;
        const PrecastBodyOf raw_body = Body::call;
        return declare(precast_game_add_bodies, Body::layout.numbers, Body::count, raw_body, keep(std::move(body_of)));
    }

    // The lambda makes a `Vec2` or a `Vec3` from the components that it takes, and so says how many axes the index has.
    template <typename F> [[nodiscard]] Neighbours neighbours(F point_of) {
        using Point = detail::Projection<F>;
        constexpr bool is_flat = std::is_same_v<std::decay_t<typename detail::Signature<F>::Result>, Vec2>;
        const PrecastPointOf raw_point = [](const void *const *values, void *user) noexcept { return widen(Point::call(values, user)); };
        return Neighbours{ask<uint32_t>(precast_game_add_neighbours, Point::layout.numbers, Point::count, is_flat ? 2u : 3u, raw_point,
                                        keep(std::move(point_of)))};
    }

private:
    friend class Engine;

    static Vec3 widen(Vec2 point) { return {point.x, point.y, 0}; }
    static Vec3 widen(Vec3 point) { return point; }

    template <typename Function, typename... Arguments> Game &declare(Function function, Arguments... arguments) {
        call(function, arguments...);
        return *this;
    }

    template <typename F> void *keep(F function) {
        static_assert(!detail::Signature<F>::is_mutable,
                      "engines and threads share this lambda, and a rollback would miss its changes; keep state in a resource");
        closures_.push_back(std::make_shared<F>(std::move(function)));
        return closures_.back().get();
    }
};

} // namespace precast

#endif
