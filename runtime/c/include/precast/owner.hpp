// What a game, content, an engine and a file have in common.
#ifndef PRECAST_OWNER_HPP
#define PRECAST_OWNER_HPP

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "status.hpp"

namespace precast::detail {

// The lambdas that the library has pointers to. A game and each of its engines share them.
using Closures = std::vector<std::shared_ptr<void>>;

// Owns a handle, and remembers the first call on it that failed.
template <typename Raw, PrecastStatus (*destroy)(Raw)> class Owner {
public:
    // Whether it holds something, and no call has failed.
    explicit operator bool() const { return raw_.id != 0 && status_; }
    const Status &status() const { return status_; }

    // Gives the first failure, and forgets it.
    Status take_status() { return std::exchange(status_, Status()); }

    // For a call to precast.h. This still owns it.
    Raw raw() const { return raw_; }

protected:
    Owner() = default;
    Owner(Owner &&other) noexcept { swap(other); }

    Owner &operator=(Owner &&other) noexcept {
        Owner taken(std::move(other));
        swap(taken);
        return *this;
    }

    // The closures go after this, when nothing can call them.
    ~Owner() {
        if (raw_.id != 0) destroy(raw_);
    }

    bool note(PrecastStatus code) {
        if (code != PRECAST_OK && status_) status_ = Status(code);
        return code == PRECAST_OK;
    }

    // Takes on the failure of something that this is made from, so that one check at the end finds the first.
    template <typename Source> bool inherit(const Source &source) {
        if (status_) status_ = source.status();
        return bool(status_);
    }

    template <typename Function, typename... Arguments> bool call(Function function, Arguments... arguments) {
        return note(function(raw_, arguments...));
    }

    // Gives what the function writes to its last parameter, or zeros if it fails.
    template <typename Out, typename Function, typename... Arguments> Out ask(Function function, Arguments... arguments) {
        Out out{};
        call(function, arguments..., &out);
        return out;
    }

    // The same for a question that may have no answer. It changes nothing, so threads can share the owner.
    template <typename Out, typename Function, typename... Arguments>
    std::optional<Out> look_up(Function function, Arguments... arguments) const {
        Out out{};
        if (function(raw_, arguments..., &out) != PRECAST_OK) return std::nullopt;
        return out;
    }

    Raw raw_{};
    Closures closures_;

private:
    void swap(Owner &other) {
        std::swap(raw_, other.raw_);
        std::swap(status_, other.status_);
        closures_.swap(other.closures_);
    }

    Status status_;
};

} // namespace precast::detail

#endif
