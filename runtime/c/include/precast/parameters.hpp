// Reads from a lambda's parameters which columns it wants, and makes its arguments.
#ifndef PRECAST_PARAMETERS_HPP
#define PRECAST_PARAMETERS_HPP

#include "tick.hpp"

namespace precast::detail {

// What one call of a system has to make arguments from.
struct Rows {
    Tick &tick;
    uint32_t kind;
    size_t first;
    size_t count;
};

template <typename T> struct ColumnParameter {
    static_assert(!is_sparse<std::remove_const_t<T>>, "a sparse component has no column; use `Tick::try_get`");
    using Value = T;
    static constexpr bool is_column = true;
    static constexpr uint32_t number = component_number<T> | (std::is_const_v<T> ? PRECAST_READ_ONLY : 0u);
};

struct OtherParameter {
    using Value = void;
    static constexpr bool is_column = false;
    static constexpr uint32_t number = 0;
};

// A component that is taken by value is only read.
template <typename P> struct Parameter : Parameter<const P &> {};

template <typename T> struct Parameter<T &> : ColumnParameter<T> {
    static constexpr bool is_row = true, is_span = false;
    static T &make(const Rows &, T *column, size_t row) { return column[std::is_empty_v<T> ? 0 : row]; }
};

template <typename T> struct Parameter<const Span<T> &> : ColumnParameter<T> {
    static constexpr bool is_row = false, is_span = true;
    static Span<T> make(const Rows &rows, T *column, size_t) { return {column, rows.count}; }
};

template <> struct Parameter<const Entity &> : OtherParameter {
    static constexpr bool is_row = true, is_span = false;
    static Entity make(const Rows &rows, void *, size_t row) { return rows.tick.entity(rows.kind, rows.first + row); }
};

template <> struct Parameter<Tick &> : OtherParameter {
    static constexpr bool is_row = false, is_span = false;
    static Tick &make(const Rows &rows, void *, size_t) { return rows.tick; }
};

// The columns that some parameters ask for.
template <typename... P> struct Columns {
    static constexpr size_t count = (size_t{0} + ... + Parameter<P>::is_column);
    static constexpr bool are_read_only = (... && (!Parameter<P>::is_column || std::is_const_v<typename Parameter<P>::Value>));

    struct Layout {
        // Each has one to spare, because an array cannot be empty.
        uint32_t numbers[sizeof...(P) + 1];
        // For each parameter, the index of its column.
        size_t indices[sizeof...(P) + 1];
        bool has_repeat;
    };

    static constexpr Layout lay_out() {
        const bool is_column[] = {Parameter<P>::is_column..., false};
        const uint32_t numbers[] = {Parameter<P>::number..., 0};
        Layout layout{};
        size_t next = 0;
        for (size_t at = 0; at != sizeof...(P); ++at) {
            if (!is_column[at]) continue;
            for (size_t earlier = 0; earlier < next; ++earlier) {
                if ((layout.numbers[earlier] | PRECAST_READ_ONLY) == (numbers[at] | PRECAST_READ_ONLY)) layout.has_repeat = true;
            }
            layout.indices[at] = next;
            layout.numbers[next++] = numbers[at];
        }
        return layout;
    }

    static constexpr Layout layout = lay_out();
    static_assert(!layout.has_repeat, "a lambda can take each component only once");
    static_assert(count <= 16, "a lambda can take at most 16 components");
};

} // namespace precast::detail

#endif
