// Calls a game's lambdas from the library, so that no exception unwinds into it.
#ifndef PRECAST_CALLBACKS_HPP
#define PRECAST_CALLBACKS_HPP

#include <cstdio>
#include <exception>
#include <type_traits>

#include "status.hpp"

namespace precast::detail {

template <typename... T> struct Types {};

template <typename F, typename = void> struct CallOperator {
    static_assert(!sizeof(F *), "this takes a function or a lambda, whose parameters cannot be `auto`");
    using Type = void (*)();
};
template <typename F> struct CallOperator<F, std::void_t<decltype(&F::operator())>> {
    using Type = decltype(&F::operator());
};

// The parameters of a function or of a lambda.
template <typename F> struct Signature : Signature<typename CallOperator<F>::Type> {};
template <typename R, typename... P, bool N> struct Signature<R (*)(P...) noexcept(N)> {
    using Result = R;
    using Parameters = Types<P...>;
    static constexpr bool is_mutable = false;
};
template <typename R, typename C, typename... P, bool N>
struct Signature<R (C::*)(P...) const noexcept(N)> : Signature<R (*)(P...)> {};
template <typename R, typename C, typename... P, bool N> struct Signature<R (C::*)(P...) noexcept(N)> : Signature<R (*)(P...)> {
    static constexpr bool is_mutable = true;
};

// Gives the status of `work`, or `threw`.
template <typename Work> PrecastStatus guard(Work work) noexcept {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
        return work();
    } catch (const std::exception &exception) {
        char why[512];
        std::snprintf(why, sizeof why, "it threw an exception: %s", exception.what());
        return precast_fail(threw, why);
    } catch (...) {
        return precast_fail(threw, "it threw an exception");
    }
#else
    return work();
#endif
}

// Ends a visit early, and is no failure.
inline constexpr PrecastStatus stopped = threw + 1;

// Calls a visitor, which returns nothing, or else whether to go on.
template <typename Visitor, typename... Arguments> PrecastStatus call_visitor(Visitor &visitor, Arguments &&...arguments) {
    if constexpr (std::is_void_v<decltype(visitor(arguments...))>) {
        visitor(arguments...);
        return PRECAST_OK;
    } else {
        static_assert(std::is_same_v<decltype(visitor(arguments...)), bool>, "a visitor returns nothing, or whether to go on");
        return visitor(arguments...) ? PRECAST_OK : stopped;
    }
}

// Calls a function of precast.h whose last parameters are a visitor of `Raw` and its `user`.
template <typename Raw, typename Step, typename Function, typename... Arguments>
PrecastStatus visit_each(Step step, Function function, Arguments... arguments) {
    const auto visitor = [](const Raw *item, void *user) noexcept {
        return guard([&] { return (*static_cast<Step *>(user))(*item); });
    };
    const PrecastStatus status = function(arguments..., visitor, &step);
    return status == stopped ? PRECAST_OK : status;
}

} // namespace precast::detail

#endif
