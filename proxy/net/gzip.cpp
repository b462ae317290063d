#include "proxy/net/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>

namespace firn::proxy::net {
namespace {

constexpr int gzip_window_bits = MAX_WBITS + 16;

void set_input(z_stream& stream, std::string_view bytes) {
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
}

void set_output(z_stream& stream, char* buffer, std::size_t size) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer);
    stream.avail_out = static_cast<uInt>(size);
}

}  // namespace

std::string gzip(std::string_view text) {
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, 8, Z_DEFAULT_STRATEGY) !=
        Z_OK) {
        throw std::bad_alloc();
    }
    std::string out(deflateBound(&stream, text.size()), '\0');
    set_input(stream, text);
    set_output(stream, out.data(), out.size());
    deflate(&stream, Z_FINISH);
    out.resize(stream.total_out);
    deflateEnd(&stream);
    return out;
}

Gunzip::Gunzip() : stream_(std::make_unique<z_stream>()) {
    if (inflateInit2(stream_.get(), gzip_window_bits) != Z_OK) {
        throw std::bad_alloc();
    }
}

Gunzip::~Gunzip() {
    inflateEnd(stream_.get());
}

bool Gunzip::feed(std::string_view bytes, const std::function<bool(std::string_view)>& sink) {
    std::array<char, 16384> buffer;
    set_input(*stream_, bytes);
    while (!finished_) {
        set_output(*stream_, buffer.data(), buffer.size());
        const int status = inflate(stream_.get(), Z_NO_FLUSH);
        if (status == Z_BUF_ERROR) {
            return true;  // It needs more input.
        }
        finished_ = status == Z_STREAM_END;
        if ((status != Z_OK && !finished_) || !sink({buffer.data(), buffer.size() - stream_->avail_out})) {
            return false;
        }
    }
    // The receiver might read what follows the end as more text, which firn would not have seen.
    return stream_->avail_in == 0;
}

}  // namespace firn::proxy::net
