// Joins a game's types to their numbers. `precast c-header --cpp` writes the specializations.
#ifndef PRECAST_TRAITS_HPP
#define PRECAST_TRAITS_HPP

#include <type_traits>

#include "../precast.h"

namespace precast {
namespace traits {

template <uint32_t N> using Number = std::integral_constant<uint32_t, N>;

template <typename T> struct Component; // A sparse one has a member type `Sparse`.
template <typename T> struct List;      // It has a member type `Item`.
template <typename T> struct Kind;
template <typename T> struct Table;
template <typename T> struct Type;

} // namespace traits

namespace detail {

template <typename Trait, typename = void> inline constexpr bool is_defined = false;
template <typename Trait> inline constexpr bool is_defined<Trait, std::void_t<decltype(Trait::value)>> = true;

// It is 0 for a type of another sort, so that the assertion is the only error.
template <typename Trait> using NumberOr0 = std::conditional_t<is_defined<Trait>, Trait, traits::Number<0>>;

} // namespace detail

#define PRECAST_NUMBER(name, Trait, message)                    \
    template <typename T> inline constexpr uint32_t name = [] { \
        using Found = traits::Trait<std::remove_const_t<T>>;    \
        static_assert(detail::is_defined<Found>, message);      \
        return detail::NumberOr0<Found>::value;                 \
    }();

PRECAST_NUMBER(component_number, Component, "this is no component; a lambda also takes `Tick &`, through which it reaches resources")
PRECAST_NUMBER(list_number, List, "this is no list component")
PRECAST_NUMBER(kind_number, Kind, "this is no kind; the names of kinds have `Kind` in them")
PRECAST_NUMBER(table_number, Table, "this is no definition")
PRECAST_NUMBER(type_number, Type, "this is none of the schema's `types`")
#undef PRECAST_NUMBER

// What a `list` component holds.
template <typename T> using Item = typename traits::List<T>::Item;

namespace detail {

template <typename T, typename = void> inline constexpr bool is_sparse = false;
template <typename T> inline constexpr bool is_sparse<T, typename traits::Component<T>::Sparse> = true;

template <typename T> inline constexpr bool is_kind = is_defined<traits::Kind<T>>;

} // namespace detail
} // namespace precast

#endif
