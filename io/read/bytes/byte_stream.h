// Bytes in sequence, and the window through which a parser looks at them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace timehist {

// No header, section or record that is held in memory may be larger.
inline constexpr std::size_t max_section_size = std::size_t{256} << 20;

// The data ends in the middle of a header or record. Among the events, callers make that a warning and not an error.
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
  // Whether the events so far should be handed on before more is read.
  virtual bool ends_batch() const { return would_wait(); }
};

// Bytes that someone else holds.
class ViewStream : public ByteStream {
 public:
  explicit ViewStream(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> into) override;

 private:
  std::string_view rest_;
};

class InputBuffer {
 public:
  static constexpr std::size_t default_capacity = 128 << 10;  // Stays in the second-level cache.

  explicit InputBuffer(std::shared_ptr<ByteStream> stream, std::size_t capacity = default_capacity)
      : stream_(std::move(stream)), capacity_(capacity) {}

  std::string_view data() const { return {begin_, static_cast<std::size_t>(end_ - begin_)}; }
  void consume(std::size_t count) { begin_ += count; }
  void unconsume(std::size_t count) { begin_ -= count; }                // Of bytes consumed since the last fill().
  std::uint64_t position() const { return received_ - data().size(); }  // Of data() in the stream.
  bool would_wait() const { return stream_->would_wait(); }
  bool ends_batch() const { return stream_->ends_batch(); }

  // Reads more, which invalidates data(). Returns false at the end. A full buffer grows, up to max_section_size.
  bool fill();
  // These return false if the stream ends first. Memory grows only as bytes arrive, so `count` may be untrusted.
  bool need(std::uint64_t count);
  bool skip(std::uint64_t count);

 private:
  std::shared_ptr<ByteStream> stream_;
  std::size_t capacity_;
  std::vector<char> storage_;  // Empty while the stream lends its own blocks.
  char* begin_ = nullptr;
  char* end_ = nullptr;
  std::uint64_t received_ = 0;
};

}  // namespace timehist
