// A pack and its layers.
#ifndef PRECAST_CONTENT_HPP
#define PRECAST_CONTENT_HPP

#include "game.hpp"

namespace precast {

// Any number of threads can share it. A look-up that fails gives nothing, and `precast_message` says why.
class Content : public detail::Owner<PrecastContent, precast_content_close> {
public:
    Content() = default;

    static Content open(const Game &game, const char *path) {
        Content content;
        if (content.inherit(game)) content.note(precast_content_open(game.raw(), path, &content.raw_));
        return content;
    }

    static Content from_bytes(const Game &game, Bytes pack) {
        Content content;
        if (content.inherit(game)) content.note(precast_content_from_bytes(game.raw(), pack.data(), pack.size(), &content.raw_));
        return content;
    }

    // Gives new content, which is this with a layer on top.
    [[nodiscard]] Content mount(const char *path) const {
        Content content;
        if (content.inherit(*this)) content.note(precast_content_mount(raw_, path, &content.raw_));
        return content;
    }

    template <typename T> std::optional<uint32_t> find_definition(const char *key) const {
        return look_up<uint32_t>(precast_content_find_definition, table_number<T>, key);
    }
    std::optional<uint32_t> find_level(const char *id) const { return look_up<uint32_t>(precast_content_find_level, id); }
    std::optional<uint32_t> find_asset(const char *key) const { return look_up<uint32_t>(precast_content_find_asset, key); }

    template <typename T> Span<const T> definitions() const { return array<T>(precast_content_definitions, table_number<T>); }

    // A span does not say what its items are, so `T` must be what the schema has there.
    template <typename T> Span<const T> items(PrecastSpan span) const { return array<T>(precast_content_items, span); }
    Span<const PrecastSpan> keys(PrecastSpan map) const { return array<PrecastSpan>(precast_content_keys, map); }

    std::string_view text(PrecastSpan span) const {
        const auto letters = items<char>(span);
        return {letters.data(), letters.size()};
    }

    std::optional<Bytes> asset(uint32_t number) const {
        const auto bytes = look_up<PrecastBytes>(precast_content_asset, number);
        if (!bytes) return std::nullopt;
        return detail::span_of<uint8_t>(*bytes);
    }

private:
    template <typename T, typename Function, typename Argument> Span<const T> array(Function function, Argument argument) const {
        return detail::span_of<T>(look_up<PrecastBytes>(function, argument).value_or(PrecastBytes{}));
    }
};

} // namespace precast

#endif
