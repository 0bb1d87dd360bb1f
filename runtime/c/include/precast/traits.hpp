// Joins a game's types to their numbers. `precast c-header --cpp` writes the specializations.
#ifndef PRECAST_TRAITS_HPP
#define PRECAST_TRAITS_HPP

#include <type_traits>

#include "../precast.h"

namespace precast {
namespace traits {

template <uint32_t N> using Number = std::integral_constant<uint32_t, N>;

// An error that one of these is incomplete means that the type is of another sort, or that `--cpp` was left out.
template <typename T> struct Component; // A sparse one has a member type `Sparse`.
template <typename T> struct List;      // It has a member type `Item`.
template <typename T> struct Kind;
template <typename T> struct Table;
template <typename T> struct Type;

} // namespace traits

template <typename T> inline constexpr uint32_t component_number = traits::Component<std::remove_const_t<T>>::value;
template <typename T> inline constexpr uint32_t list_number = traits::List<T>::value;
template <typename T> inline constexpr uint32_t kind_number = traits::Kind<T>::value;
template <typename T> inline constexpr uint32_t table_number = traits::Table<T>::value;
template <typename T> inline constexpr uint32_t type_number = traits::Type<std::remove_const_t<T>>::value;

// What a `list` component holds.
template <typename T> using Item = typename traits::List<T>::Item;

namespace detail {

template <typename T, typename = void> inline constexpr bool is_sparse = false;
template <typename T> inline constexpr bool is_sparse<T, typename traits::Component<T>::Sparse> = true;

template <typename T, typename = void> inline constexpr bool is_kind = false;
template <typename T> inline constexpr bool is_kind<T, std::void_t<decltype(traits::Kind<T>::value)>> = true;

} // namespace detail
} // namespace precast

#endif
