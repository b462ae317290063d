#include "proxy/net/gzip.hpp"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include <array>
#include <boost/endian/conversion.hpp>
#include <new>

#include "proxy/base/units.hpp"

namespace firn::proxy::net {
namespace {

constexpr int gzip_window_bits = MAX_WBITS + 16;

struct Free {
    void operator()(libdeflate_compressor* compressor) const { libdeflate_free_compressor(compressor); }
    void operator()(libdeflate_decompressor* decompressor) const {
        libdeflate_free_decompressor(decompressor);
    }
};
using Compressor = std::unique_ptr<libdeflate_compressor, Free>;
using Decompressor = std::unique_ptr<libdeflate_decompressor, Free>;

auto* made(auto* state) {
    if (state == nullptr) {
        throw std::bad_alloc();
    }
    return state;
}

void set_input(z_stream& stream, std::string_view bytes) {
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
}

void set_output(z_stream& stream, char* buffer, std::size_t size) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer);
    stream.avail_out = static_cast<uInt>(size);
}

}  // namespace

// Whole bodies go through libdeflate, which is several times faster than zlib but cannot stream.

std::string gzip(std::string_view text) {
    // Snowflake's limit on a request applies after compression, so a large one is worth more effort.
    thread_local const Compressor quick(made(libdeflate_alloc_compressor(1)));
    thread_local const Compressor thorough(made(libdeflate_alloc_compressor(7)));
    libdeflate_compressor* const compressor = (text.size() <= 64 * kib ? quick : thorough).get();
    std::string out(libdeflate_gzip_compress_bound(compressor, text.size()), '\0');
    out.resize(libdeflate_gzip_compress(compressor, text.data(), text.size(), out.data(), out.size()));
    return out;
}

std::optional<std::string> gunzip(std::string_view bytes, std::size_t limit) {
    thread_local const Decompressor decompressor(made(libdeflate_alloc_decompressor()));
    // A stream ends with its text's size. A false one makes the inflating fail.
    if (bytes.size() < sizeof(std::uint32_t)) {
        return std::nullopt;
    }
    const auto* const end = reinterpret_cast<const unsigned char*>(bytes.data() + bytes.size());
    const std::size_t size = boost::endian::load_little_u32(end - sizeof(std::uint32_t));
    if (size > limit) {
        return std::nullopt;
    }
    std::string text(size, '\0');
    std::size_t used = 0;
    const libdeflate_result result = libdeflate_gzip_decompress_ex(
        decompressor.get(), bytes.data(), bytes.size(), text.data(), size, &used, nullptr);
    // The receiver might read what follows the end as more text, which firn would not have seen.
    return result == LIBDEFLATE_SUCCESS && used == bytes.size() ? std::optional(std::move(text))
                                                                : std::nullopt;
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
    return stream_->avail_in == 0;
}

}  // namespace firn::proxy::net
