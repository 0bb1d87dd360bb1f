// A failure, kept until the host looks at it.
#ifndef PRECAST_STATUS_HPP
#define PRECAST_STATUS_HPP

#include <cstring>

#include "../precast.h"

namespace precast {

// The status of a system or a visitor that threw an exception. A game's own statuses are any other negative numbers.
inline constexpr PrecastStatus threw = INT32_MIN;

// A status and its message. It holds the text itself, so that a failure in a frame makes no heap call.
class [[nodiscard]] Status {
public:
    Status() = default;

    // Takes the message of the call that has just returned `code`.
    explicit Status(PrecastStatus code) : code_(code) {
        if (code == PRECAST_OK) return;
        const char *message = precast_message();
        const size_t length = std::strlen(message);
        std::memcpy(message_, message, length < sizeof message_ ? length : sizeof message_ - 1);
    }

    // Whether all went well.
    explicit operator bool() const { return code_ == PRECAST_OK; }
    PrecastStatus code() const { return code_; }
    const char *message() const { return message_; }

private:
    PrecastStatus code_ = PRECAST_OK;
    char message_[1024] = {};
};

} // namespace precast

#endif
