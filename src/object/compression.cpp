#include "object/compression.hpp"

#include <llvm/Support/MD5.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <vector>

#include "object/input.hpp"
#include "object/limits.hpp"

namespace aqlet::object {
namespace {

// Streaming finds where a version 1 bundle ends, and lets memory grow only with what really comes out.
class Decompressor {
 public:
  Decompressor(const Bytes& stream, bool is_zstd, uint64_t claimed_size) : stream_(stream) {
    if (is_zstd) {
      zstd_.reset(ZSTD_createDCtx());
      if (!zstd_) out_of_memory();
      // Large bundles are compressed with a window as large as they are.
      const int window_bits = std::clamp(static_cast<int>(std::bit_width(claimed_size)), 27, 31);
      ZSTD_DCtx_setParameter(zstd_.get(), ZSTD_d_windowLogMax, window_bits);
    } else if (inflateInit(&zlib_) != Z_OK) {
      out_of_memory();
    }
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() {
    if (!zstd_) inflateEnd(&zlib_);
  }

  // Fills `out` unless the stream ends first, and returns how much it wrote.
  size_t read(std::span<char> out) {
    size_t written = 0;
    while (written < out.size() && !ended_) {
      const uint64_t before = consumed_ + written;
      written += zstd_ ? step_zstd(out.subspan(written)) : step_zlib(out.subspan(written));
      if (consumed_ + written == before && !ended_) fail("the compressed stream stops short");
    }
    return written;
  }

  void expect_end() {
    char extra = 0;
    if (read({&extra, 1}) != 0) fail("the compressed stream holds more than its header says");
  }

  uint64_t consumed() const { return consumed_; }
  [[noreturn]] void fail(std::string_view cause) const { throw damaged(stream_.origin + consumed_, cause); }

 private:
  [[noreturn]] void out_of_memory() const {
    throw make_error(Errc::out_of_memory, "there is no memory to decompress the bundle at offset {offset}",
                     {{"offset", stream_.origin}});
  }

  size_t step_zstd(std::span<char> out) {
    ZSTD_inBuffer input{stream_.data.data(), stream_.data.size(), consumed_};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const size_t result = ZSTD_decompressStream(zstd_.get(), &output, &input);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) out_of_memory();
    if (ZSTD_isError(result)) fail(std::string("zstd says: ") + ZSTD_getErrorName(result));
    consumed_ = input.pos;
    ended_ = result == 0;
    return output.pos;
  }

  size_t step_zlib(std::span<char> out) {
    const auto in_size = static_cast<uInt>(std::min<uint64_t>(stream_.size() - consumed_, INT_MAX));
    const auto out_size = static_cast<uInt>(std::min<uint64_t>(out.size(), INT_MAX));
    zlib_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(stream_.data.data() + consumed_));
    zlib_.avail_in = in_size;
    zlib_.next_out = reinterpret_cast<Bytef*>(out.data());
    zlib_.avail_out = out_size;
    const int result = inflate(&zlib_, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) out_of_memory();
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
      fail(std::string("zlib says: ") + (zlib_.msg ? zlib_.msg : zError(result)));
    consumed_ += in_size - zlib_.avail_in;
    ended_ = result == Z_STREAM_END;
    return out_size - zlib_.avail_out;
  }

  const Bytes& stream_;
  uint64_t consumed_ = 0;
  bool ended_ = false;
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> zstd_{nullptr, ZSTD_freeDCtx};
  z_stream zlib_{};
};

constexpr std::string_view kTooShort = "the compressed stream holds less than its header says";

Bytes read_exactly(Decompressor& in, uint64_t size) {
  Bytes bytes = collect_bytes(size, [&](std::span<char> out) { return in.read(out); });
  if (bytes.size() < size) in.fail(kTooShort);
  return bytes;
}

void check_ratio(const CompressedTotals& before, uint64_t packed, uint64_t unpacked, uint64_t offset) {
  if (before.unpacked + unpacked > kAnyRatioBytes)
    kCompressionRatio.check((before.unpacked + unpacked) / (before.packed + packed), offset);
}

// The ratio of a version 1 bundle shows only as it is read.
uint64_t measure_stream(Decompressor&& in, uint64_t unpacked_size, const CompressedTotals& before, uint64_t offset) {
  std::vector<char> discarded(1 << 16);
  for (uint64_t left = unpacked_size; left > 0;) {
    const size_t wanted = std::min<uint64_t>(left, discarded.size());
    if (in.read({discarded.data(), wanted}) < wanted) in.fail(kTooShort);
    left -= wanted;
    check_ratio(before, in.consumed(), unpacked_size - left, offset);
  }
  in.expect_end();
  return in.consumed();
}

}  // namespace

CompressedBundle::CompressedBundle(const Bytes& bytes, CompressedTotals& totals) {
  constexpr std::string_view kHeader = "the header of a compressed bundle";
  const auto version = bytes.read<uint16_t>(4, kHeader), method = bytes.read<uint16_t>(6, kHeader);
  if (version < 1 || version > 3 || method > 1)
    throw make_error(Errc::bad_file,
                     "the compressed offload bundle at offset {offset} has version {version} and codec {codec}, and "
                     "aqlet reads versions 1 to 3 with codec 0 (zlib) or 1 (zstd); build without --offload-compress",
                     {{"offset", bytes.origin}, {"version", version}, {"codec", method}});
  is_zstd_ = method == 1;

  uint64_t position = 8;
  const auto next_size = [&]() -> uint64_t {
    const uint64_t at = std::exchange(position, position + (version == 3 ? 8 : 4));
    return version == 3 ? bytes.read<uint64_t>(at, kHeader) : bytes.read<uint32_t>(at, kHeader);
  };
  const uint64_t total = version == 1 ? bytes.size() : next_size();
  unpacked_size_ = next_size();
  hash_ = bytes.read<uint64_t>(position, kHeader);
  const uint64_t header_size = position + sizeof hash_;

  kUnpackedBytes.check(unpacked_size_, bytes.origin);
  if (total < header_size) throw damaged(bytes.origin, "a compressed bundle is smaller than its own header");
  stream_ = bytes.slice(header_size, total - header_size, "a compressed bundle");
  check_ratio(totals, total, unpacked_size_, bytes.origin);
  if (version == 1)
    stream_.data = stream_.data.substr(
        0, measure_stream({stream_, is_zstd_, unpacked_size_}, unpacked_size_, totals, bytes.origin));
  packed_size_ = header_size + stream_.size();
  totals.packed += packed_size_;
  totals.unpacked += unpacked_size_;
}

Bytes CompressedBundle::head(uint64_t count) {
  const std::lock_guard lock(mutex_);
  Decompressor in(stream_, is_zstd_, unpacked_size_);
  return read_exactly(in, std::min(count, unpacked_size_));
}

Bytes CompressedBundle::unpack() {
  const std::lock_guard lock(mutex_);
  if (std::shared_ptr<const void> held = unpacked_.lock())
    return {{static_cast<const char*>(held.get()), unpacked_size_}, held};

  require_unchanged(stream_);
  Decompressor in(stream_, is_zstd_, unpacked_size_);
  Bytes whole = read_exactly(in, unpacked_size_);
  in.expect_end();
  llvm::MD5 digest;
  digest.update(llvm::StringRef(whole.data));
  if (digest.final().low() != hash_) throw damaged(stream_.origin, "a compressed bundle does not match its hash");
  unpacked_ = whole.owner;
  return whole;
}

void CompressedBundle::detach() {
  const std::lock_guard lock(mutex_);
  stream_ = detached(stream_);
}

}  // namespace aqlet::object
