// A view of an array, since C++17 has none.
#ifndef PRECAST_SPAN_HPP
#define PRECAST_SPAN_HPP

#include <iterator>
#include <string_view>
#include <type_traits>

#include "../precast.h"

namespace precast {

template <typename T> class Span {
    // Taking a pointer to an array refuses a derived class, whose items would be of another size.
    template <typename Container>
    using IfHoldsT = std::enable_if_t<
        std::is_convertible_v<std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))> (*)[], T (*)[]>>;

public:
    constexpr Span() = default;
    constexpr Span(T *data, size_t size) : data_(data), size_(size) {}

    // Views an array, a vector or another span.
    template <typename Container, typename = IfHoldsT<Container>>
    constexpr Span(Container &&items) : data_(std::data(items)), size_(std::size(items)) {}

    constexpr T *data() const { return data_; }
    constexpr size_t size() const { return size_; }
    constexpr bool empty() const { return size_ == 0; }
    constexpr T *begin() const { return data_; }
    constexpr T *end() const { return data_ + size_; }
    constexpr T &operator[](size_t index) const { return data_[index]; }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

using Bytes = Span<const uint8_t>;

namespace detail {

template <typename T> Span<const T> span_of(PrecastItems items) { return {static_cast<const T *>(items.data), items.count}; }

template <typename T> Span<const T> span_of(PrecastBytes bytes) {
    return {static_cast<const T *>(bytes.data), bytes.size / sizeof(T)};
}

} // namespace detail

inline std::string_view text_of(PrecastBytes bytes) { return {static_cast<const char *>(bytes.data), bytes.size}; }

} // namespace precast

#endif
