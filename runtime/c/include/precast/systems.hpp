// Turns a lambda into a function that the library can call for rows of entities.
#ifndef PRECAST_SYSTEMS_HPP
#define PRECAST_SYSTEMS_HPP

#include <utility>

#include "parameters.hpp"

// Each loop is also built for AVX2, and picked at run time as Rust's are. That brings in no fused multiplication, so
// results have the same bits. Define PRECAST_NO_AVX2 for smaller code.
#if defined(__x86_64__) && defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__AVX2__) && !defined(PRECAST_NO_AVX2)
#define PRECAST_PICKS_AVX2
#endif

namespace precast::detail {

template <typename F, typename = typename Signature<F>::Parameters> struct System;

template <typename F, typename... P> struct System<F, Types<P...>> : Columns<P...> {
    using Columns<P...>::count;
    using Columns<P...>::layout;

    static constexpr bool is_per_row = (... || Parameter<P>::is_row);
    static constexpr bool has_tick = (... || std::is_same_v<P, Tick &>);

    static_assert(std::is_void_v<typename Signature<F>::Result>, "a system returns nothing; to fail, it calls `Tick::fail`");
    static_assert(!is_per_row || !(... || Parameter<P>::is_span), "a system takes either spans or one entity's values");
    static_assert(!is_per_row || count > 0, "a system that takes an entity must take a component too");

    // A `PrecastSystem`, whose `user` is the lambda.
    static PrecastStatus call(const PrecastBatch *batch, void *user) noexcept {
        return guard([&] { return dispatch(*static_cast<F *>(user), *batch, std::index_sequence_for<P...>()); });
    }

private:
    template <typename Q> using Column = typename Parameter<Q>::Value *;

    template <typename Q> static Column<Q> column([[maybe_unused]] const PrecastBatch &batch, [[maybe_unused]] size_t index) {
        if constexpr (Parameter<Q>::is_column) {
            return static_cast<Column<Q>>(batch.columns[index]);
        } else {
            return nullptr;
        }
    }

    template <size_t... At> static PrecastStatus dispatch(F &function, const PrecastBatch &batch, std::index_sequence<At...>) {
#ifdef PRECAST_PICKS_AVX2
        if constexpr (count > 0) {
            if (__builtin_cpu_supports("avx2")) return run_with_avx2(function, batch, column<P>(batch, layout.indices[At])...);
        }
#endif
        return run(function, batch, column<P>(batch, layout.indices[At])...);
    }

#ifdef PRECAST_PICKS_AVX2
    // Only what is inlined here gets the wider instructions.
    __attribute__((target("avx2"), flatten)) static PrecastStatus run_with_avx2(F &function, const PrecastBatch &batch, Column<P>... columns) {
        return run(function, batch, columns...);
    }
#endif

    // Through a tick, a lambda can reach the same columns by another way. Without one, the compiler may be told it cannot.
    static PrecastStatus run(F &function, const PrecastBatch &batch, Column<P>... columns) {
        if constexpr (has_tick) {
            return loop(function, batch, columns...);
        } else {
            return loop_unaliased(function, batch, columns...);
        }
    }

    static PrecastStatus loop_unaliased(F &function, const PrecastBatch &batch, Column<P> __restrict... columns) {
        return loop(function, batch, columns...);
    }

    static PrecastStatus loop(F &function, const PrecastBatch &batch, Column<P>... columns) {
        // The tick is local so that, if the lambda only reads `dt`, the test of its status is optimised away.
        Tick tick(batch);
        [[maybe_unused]] const Rows rows{tick, batch.kind, batch.first, batch.count};
        const size_t calls = is_per_row ? batch.count : 1;
        for (size_t row = 0; row < calls && tick.status() == PRECAST_OK; ++row) {
            function(Parameter<P>::make(rows, columns, row)...);
        }
        return tick.status();
    }
};

// For a lambda that makes a body or a point from one entity's components.
template <typename F, typename = typename Signature<F>::Parameters> struct Projection;

template <typename F, typename... P> struct Projection<F, Types<P...>> : Columns<P...> {
    static_assert(Columns<P...>::count == sizeof...(P) && (... && Parameter<P>::is_row) && Columns<P...>::are_read_only,
                  "a body or a point is made from components alone, which it only reads");

    // There is no status to give, so an exception ends the program.
    static auto call(const void *const *values, void *user) noexcept {
        return apply(*static_cast<F *>(user), values, std::index_sequence_for<P...>());
    }

private:
    template <size_t... At> static auto apply(F &function, const void *const *values, std::index_sequence<At...>) {
        return function(*static_cast<typename Parameter<P>::Value *>(values[At])...);
    }
};

} // namespace precast::detail

#undef PRECAST_PICKS_AVX2

#endif
