// Bytes in sequence, and the window through which a parser looks at them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace timehist {

// No header, section or record that is held in memory may be larger.
inline constexpr std::size_t max_section_size = std::size_t{256} << 20;

// The data ends before something that it announced. In the middle of the events, that is a warning and no error.
struct CutShort : Error {
  using Error::Error;
};

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Returns how many bytes it stored: at least one, except at the end.
  virtual std::size_t read(std::span<char> into) = 0;
  // A stream with blocks of its own may save a copy: it returns one that holds `kept` and then the next bytes, and
  // lasts until the next call. If it returns nothing, use read().
  virtual std::span<char> lend(std::string_view /*kept*/) { return {}; }
  // Whether read() would have to wait for a live writer.
  virtual bool would_wait() const { return false; }
};

class InputBuffer {
 public:
  static constexpr std::size_t default_capacity = 128 << 10;  // Stays in the second-level cache.

  explicit InputBuffer(std::unique_ptr<ByteStream> stream, std::size_t capacity = default_capacity)
      : stream_(std::move(stream)), storage_(capacity), begin_(storage_.data()), end_(begin_) {}

  std::string_view data() const { return {begin_, static_cast<std::size_t>(end_ - begin_)}; }
  void consume(std::size_t count) { begin_ += count; }
  void unconsume(std::size_t count) { begin_ -= count; }                // Of bytes consumed since the last fill().
  std::uint64_t position() const { return received_ - data().size(); }  // Of data() in the stream.
  bool would_wait() const { return stream_->would_wait(); }

  // Reads more, which invalidates data(). Returns false at the end. A full buffer grows, up to max_section_size.
  bool fill();
  // These return false if the stream ends first. Memory grows only as bytes arrive, so `count` may be untrusted.
  bool need(std::uint64_t count);
  bool skip(std::uint64_t count);

 private:
  std::unique_ptr<ByteStream> stream_;
  std::vector<char> storage_;
  char* begin_;
  char* end_;
  std::uint64_t received_ = 0;
};

}  // namespace timehist
