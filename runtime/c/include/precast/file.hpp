// A save or a replay.
#ifndef PRECAST_FILE_HPP
#define PRECAST_FILE_HPP

#include "owner.hpp"
#include "span.hpp"

namespace precast {

class File : public detail::Owner<PrecastFile, precast_file_close> {
public:
    File() = default;

    static File read(const char *path) {
        File file;
        file.note(precast_file_read(path, &file.raw_));
        return file;
    }

    static File from_bytes(Bytes bytes) {
        File file;
        file.note(precast_file_from_bytes(bytes.data(), bytes.size(), &file.raw_));
        return file;
    }

    // If the file could not be made, it gives the reason for that.
    Status write(const char *path) const { return status() ? Status(precast_file_write(raw_, path)) : status(); }

    Bytes bytes() const { return detail::span_of<uint8_t>(look_up<PrecastBytes>(precast_file_bytes).value_or(PrecastBytes{})); }

    // Why a replay ends before its recording was finished, or "" if it does not.
    const char *cut_short() const { return look_up<const char *>(precast_file_cut_short).value_or(""); }

private:
    friend class Engine;
};

} // namespace precast

#endif
