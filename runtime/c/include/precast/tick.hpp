// A system's way into the world.
#ifndef PRECAST_TICK_HPP
#define PRECAST_TICK_HPP

#include <memory>
#include <optional>

#include "callbacks.hpp"
#include "span.hpp"
#include "traits.hpp"
#include "values.hpp"

namespace precast {

template <typename T> struct Order {
    const T &value;
    Span<const Entity> entities;
    uint32_t player;
};

// The pointers are null as those of `PrecastReaction` are.
template <typename T> struct Reaction {
    Entity entity;
    const T *before;
    const T *after;
};

struct Contacts {
    Span<const Contact> all, began, ended;
};

// The number of an index that `Game::neighbours` has declared.
enum class Neighbours : uint32_t {};

// The first call that fails ends the system with its status, once the lambda returns. Until then every call does nothing
// and gives zeros, so a system needs no checks. A type argument that is `const` asks only to read.
class Tick {
public:
    explicit Tick(const PrecastBatch &batch) : dt(batch.dt), number(batch.number), raw_(batch.tick) {}
    Tick(const Tick &) = delete;
    Tick &operator=(const Tick &) = delete;

    // The length of a tick in seconds, or 0 between ticks.
    const float dt;
    // How many ticks of this world came before.
    const uint64_t number;

    PrecastTick raw() const { return raw_; }
    PrecastStatus status() const { return status_; }

    // Ends the system with a status and a message, unless it has failed already.
    void fail(PrecastStatus status, const char *why = "") {
        if (status_ == PRECAST_OK) status_ = precast_fail(status, why);
    }

    // If a call has failed with this status, such as `PRECAST_FULL`, forgets that and gives `true`.
    bool recover(PrecastStatus status) {
        if (status_ != status) return false;
        status_ = PRECAST_OK;
        return true;
    }

    // Entities

    Entity entity(uint32_t kind, size_t row) { return ask<Entity>(precast_tick_entity, kind, row); }
    uint32_t kind(Entity entity) { return ask<uint32_t>(precast_tick_kind, entity); }
    bool is_alive(Entity entity) { return look_up<uint32_t>(precast_tick_kind, entity).has_value(); }
    template <typename K> bool is(Entity entity) { return look_up<uint32_t>(precast_tick_kind, entity) == kind_number<K>; }
    std::optional<Entity> find(const char *id) { return look_up<Entity>(precast_tick_find, id); }

    template <typename T> T &get(Entity entity) {
        return or_stand_in<T>(ask<Pointer<T>>(by_constness<T>(precast_tick_read, precast_tick_get), entity, component_number<T>));
    }

    // It is null if the entity is dead, or lacks the component.
    template <typename T> T *try_get(Entity entity) {
        const auto function = by_constness<T>(precast_tick_read, precast_tick_get);
        return static_cast<T *>(look_up<Pointer<T>>(function, entity, component_number<T>).value_or(nullptr));
    }

    // A component with the schema's defaults. `T{}` is zeros.
    template <typename T> T defaults() {
        T value{};
        call(precast_tick_defaults, component_number<T>, &value);
        return value;
    }

    // A component that is not given has its defaults. A parallel system gets no entity.
    template <typename K, typename... T> Entity spawn(const T &...components) {
        // The last is there because an array cannot be empty.
        const PrecastValue values[] = {{component_number<T>, &components}..., {}};
        return ask<Entity>(precast_tick_spawn_with, kind_number<K>, values, sizeof...(T));
    }

    template <typename K, typename... T> void morph(Entity entity, const T &...components) {
        const PrecastValue values[] = {{component_number<T>, &components}..., {}};
        call(precast_tick_morph, entity, kind_number<K>, values, sizeof...(T));
    }

    void despawn(Entity entity) { call(precast_tick_despawn, entity); }
    template <typename T> void add(Entity entity, const T &value) { call(precast_tick_add, entity, component_number<T>, &value); }
    template <typename T> void remove(Entity entity) { call(precast_tick_remove, entity, component_number<T>); }

    // The visitor takes an `Entity`. Any visitor may return `false` to stop.
    template <typename T, typename Visitor> void each_link_to(Entity target, Visitor visitor) {
        visit<Entity>(visitor, precast_tick_each_link_to, component_number<T>, target);
    }

    // Lists

    template <typename L> Span<const Item<L>> list(Entity entity) {
        return detail::span_of<Item<L>>(ask<PrecastItems>(precast_tick_list, entity, list_number<L>));
    }

    template <typename L> void splice(Entity entity, size_t at, size_t removed, Span<const Item<L>> items = {}) {
        call(precast_tick_splice, entity, list_number<L>, at, removed, items.data(), items.size());
    }

    template <typename L> void push(Entity entity, const Item<L> &item) { splice<L>(entity, list<L>(entity).size(), 0, {&item, 1}); }

    // Content

    template <typename T> Span<const T> definitions() {
        return detail::span_of<T>(ask<PrecastBytes>(precast_tick_definitions, table_number<T>));
    }

    template <typename T> const T &definition(uint32_t index) {
        const auto table = definitions<T>();
        if (index >= table.size()) fail(PRECAST_NOT_FOUND, "the table has no definition with that number");
        return or_stand_in<const T>(index < table.size() ? &table[index] : nullptr);
    }

    // A span does not say what its items are, so `T` must be what the schema has there.
    template <typename T> Span<const T> items(PrecastSpan span) { return detail::span_of<T>(ask<PrecastBytes>(precast_tick_items, span)); }
    Span<const PrecastSpan> keys(PrecastSpan map) { return detail::span_of<PrecastSpan>(ask<PrecastBytes>(precast_tick_keys, map)); }
    std::string_view text(PrecastSpan span) { return text_of(ask<PrecastBytes>(precast_tick_items, span)); }

    // Resources, instance state and buffers

    template <typename T> T &resource() {
        return or_stand_in<T>(ask<Pointer<T>>(by_constness<T>(precast_tick_read_resource, precast_tick_resource), type_number<T>));
    }

    // All of a buffer, to read.
    template <typename T> Span<const T> buffer() { return detail::span_of<T>(ask<PrecastItems>(precast_tick_read_buffer, type_number<T>)); }

    // Part of one, to write. It is empty if the call fails.
    template <typename T> Span<T> buffer(size_t first, size_t count) {
        T *items = static_cast<T *>(ask<void *>(precast_tick_buffer, type_number<T>, first, count));
        return {items, items ? count : 0};
    }

    // Players

    Controls controls(uint32_t player) { return ask<Controls>(precast_tick_controls, player); }

    // The visitor takes a `const Order<T> &`.
    template <typename T, typename Visitor> void each_order(Visitor visitor) {
        const auto typed = [&](const PrecastOrder &order) {
            return visitor(Order<T>{*static_cast<const T *>(order.value), {order.entities, order.count}, order.player});
        };
        visit<PrecastOrder>(typed, precast_tick_each_order, type_number<T>);
    }

    // Events, timers and reactions

    template <typename T> void emit(const T &event) { call(precast_tick_emit, type_number<T>, &event); }
    template <typename T> Span<const T> events() { return detail::span_of<T>(ask<PrecastItems>(precast_tick_events, type_number<T>)); }
    template <typename T> Span<const T> last_events() { return detail::span_of<T>(ask<PrecastItems>(precast_tick_last_events, type_number<T>)); }

    template <typename T> uint64_t set_timer(const T &value, uint32_t ticks, uint32_t period = 0) {
        return ask<uint64_t>(precast_tick_set_timer, type_number<T>, &value, ticks, period);
    }
    template <typename T> void cancel_timer(uint64_t timer) { call(precast_tick_cancel_timer, type_number<T>, timer); }
    template <typename T> uint32_t timer_remaining(uint64_t timer) { return ask<uint32_t>(precast_tick_timer_remaining, type_number<T>, timer); }

    // `T` is a tracked component or kind, and `change` is such as `PRECAST_ADDED`. The visitor takes a `const Reaction<T> &`.
    template <typename T, typename Visitor> void each_reaction(uint32_t change, Visitor visitor) {
        const auto typed = [&](const PrecastReaction &it) {
            return visitor(Reaction<T>{it.entity, static_cast<const T *>(it.before), static_cast<const T *>(it.after)});
        };
        if constexpr (detail::is_kind<T>) {
            visit<PrecastReaction>(typed, precast_tick_each_kind_reaction, kind_number<T>, change);
        } else {
            visit<PrecastReaction>(typed, precast_tick_each_reaction, component_number<T>, change);
        }
    }

    // Random numbers

    Rng &stream(const char *name) { return or_stand_in<Rng>(ask<Rng *>(precast_tick_stream, name)); }
    Rng fork_stream(const char *name, uint64_t key) { return ask<Rng>(precast_tick_fork_stream, name, key); }

    // Collision

    Contacts contacts() {
        const auto it = ask<PrecastContacts>(precast_tick_contacts);
        return {{it.all, it.count}, {it.began, it.began_count}, {it.ended, it.ended_count}};
    }

    // The visitor takes a `const Obstacle &`.
    template <typename Visitor> void each_overlapping(const Collider &collider, Visitor visitor) {
        visit<Obstacle>(visitor, precast_tick_each_overlapping, &collider);
    }

    std::optional<Hit> ray(Vec2 from, Vec2 to, uint32_t mask = UINT32_MAX) { return if_any(ask<Hit>(precast_tick_ray, from, to, mask)); }
    std::optional<Hit> cast(const Collider &collider, Vec2 motion, Entity own = {}) {
        return if_any(ask<Hit>(precast_tick_cast, &collider, motion, own));
    }
    Slide slide(const Collider &collider, Vec2 motion, Entity own = {}) { return ask<Slide>(precast_tick_slide, &collider, motion, own); }

    // Grids

    Grid grid(const char *id) { return ask<Grid>(precast_tick_grid, id); }
    uint32_t cell(const char *id, uint32_t x, uint32_t y) { return ask<uint32_t>(precast_tick_cell, id, x, y); }
    void set_cell(const char *id, uint32_t x, uint32_t y, uint32_t value) { call(precast_tick_set_cell, id, x, y, value); }

    // Neighbours

    // Fills `room` with the nearest entities, and gives the part that it filled.
    Span<Neighbour> nearest(Neighbours index, Vec3 at, float range, Span<Neighbour> room) {
        return nearest_with(index, at, range, room, nullptr, nullptr);
    }

    // The same, of those for which `filter(entity)` is true.
    template <typename Filter> Span<Neighbour> nearest(Neighbours index, Vec3 at, float range, Span<Neighbour> room, Filter filter) {
        auto accepts = [&](Entity entity) {
            bool is_accepted = false;
            note(detail::guard([&] {
                is_accepted = filter(entity);
                return PRECAST_OK;
            }));
            return is_accepted;
        };
        const auto raw_filter = [](Entity entity, void *user) noexcept { return (*static_cast<decltype(accepts) *>(user))(entity); };
        return nearest_with(index, at, range, room, raw_filter, &accepts);
    }

    // The visitor takes a `const Neighbour &`.
    template <typename Visitor> void each_within(Neighbours index, Vec3 at, float radius, Visitor visitor) {
        visit<Neighbour>(visitor, precast_tick_each_within, static_cast<uint32_t>(index), at, radius);
    }

    // The visitor takes an `Entity`.
    template <typename Visitor> void each_in_box(Neighbours index, Vec3 corner, Vec3 opposite, Visitor visitor) {
        visit<Entity>(visitor, precast_tick_each_in_box, static_cast<uint32_t>(index), corner, opposite);
    }

    // Levels

    void travel(uint32_t level) { call(precast_tick_travel, level); }
    bool prepare(uint32_t level) { return ask<bool>(precast_tick_prepare, level); }
    void release(uint32_t level) { call(precast_tick_release, level); }
    void place(uint32_t level, uint64_t instance, Vec3 offset = {}) { call(precast_tick_place, level, instance, offset); }
    void remove_instance(uint64_t instance) { call(precast_tick_remove_instance, instance); }
    std::optional<Entity> find_in(uint64_t instance, const char *id) { return look_up<Entity>(precast_tick_find_in, instance, id); }
    std::optional<Entity> follow(FarLink link) { return look_up<Entity>(precast_tick_follow, link); }
    std::optional<Entity> relink(uint64_t instance, Entity link) { return look_up<Entity>(precast_tick_relink, instance, link); }
    std::optional<Origin> origin(Entity entity) { return look_up<Origin>(precast_tick_origin, entity); }

private:
    template <typename T> using Pointer = std::conditional_t<std::is_const_v<T>, const void *, void *>;

    template <typename T, typename Read, typename Write>
    static constexpr auto by_constness([[maybe_unused]] Read read, [[maybe_unused]] Write write) {
        if constexpr (std::is_const_v<T>) {
            return read;
        } else {
            return write;
        }
    }

    void note(PrecastStatus status) {
        if (status_ == PRECAST_OK) status_ = status;
    }

    // Skipping calls after a failure also keeps that failure's message as the thread's last.
    template <typename Function, typename... Arguments> void call(Function function, Arguments... arguments) {
        if (status_ == PRECAST_OK) note(function(raw_, arguments...));
    }

    template <typename Out, typename Function, typename... Arguments> Out ask(Function function, Arguments... arguments) {
        Out out{};
        call(function, arguments..., &out);
        return out;
    }

    // For a question that may have no answer, which is no failure.
    template <typename Out, typename Function, typename... Arguments> std::optional<Out> look_up(Function function, Arguments... arguments) {
        if (status_ != PRECAST_OK) return std::nullopt;
        const Out out = ask<Out>(function, arguments...);
        if (status_ == PRECAST_OK) return out;
        if (status_ == PRECAST_STALE || status_ == PRECAST_NOT_FOUND) status_ = PRECAST_OK;
        return std::nullopt;
    }

    template <typename Raw, typename Visitor, typename Function, typename... Arguments>
    void visit(Visitor &visitor, Function function, Arguments... arguments) {
        const auto step = [&](const Raw &item) {
            const PrecastStatus visited = detail::call_visitor(visitor, item);
            return status_ == PRECAST_OK ? visited : status_;
        };
        if (status_ == PRECAST_OK) note(detail::visit_each<Raw>(step, function, raw_, arguments...));
    }

    Span<Neighbour> nearest_with(Neighbours index, Vec3 at, float range, Span<Neighbour> room, PrecastFilter filter, void *user) {
        return {room.data(), ask<size_t>(precast_tick_nearest, static_cast<uint32_t>(index), at, range, filter, user, room.data(), room.size())};
    }

    static std::optional<Hit> if_any(const Hit &hit) {
        if (hit.obstacle.sort == PRECAST_NOTHING) return std::nullopt;
        return hit;
    }

    // A failed call must still give a reference, so it gives one to zeros that are no part of the world.
    template <typename T> static T &or_stand_in(Pointer<T> found) {
        using Value = std::remove_const_t<T>;
        if (found) return *static_cast<T *>(found);
        if constexpr (sizeof(T) <= PRECAST_MOST_BYTES) {
            static thread_local Value stand_in;
            return stand_in = Value{};
        } else {
            // Thread-local storage comes out of every thread's stack.
            static thread_local const auto stand_in = std::make_unique<Value>();
            return *stand_in;
        }
    }

    PrecastTick raw_;
    PrecastStatus status_ = PRECAST_OK;
};

} // namespace precast

#endif
