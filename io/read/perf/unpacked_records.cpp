#include "io/read/perf/unpacked_records.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "io/read/perf/perf_records.h"

namespace timehist {
namespace {

// All compressed records of a file are one zstd stream, which is cut into them anywhere, even inside a record. Plain
// records may lie between two such halves, so the first half is held back until the second comes.
class UnpackedRecords : public ByteStream {
 public:
  UnpackedRecords(InputBuffer packed, ByteOrder order) : packed_(std::move(packed)), order_(order) {
    if (!context_) throw std::bad_alloc();
  }

  std::size_t read(std::span<char> into) override {
    if (staged_.empty()) {
      if (into.size() >= least_room) return fill(into);
      stage_.resize(least_room);
      staged_ = {stage_.data(), fill(stage_)};
    }
    const std::size_t count = staged_.copy(into.data(), into.size());
    staged_.remove_prefix(count);
    return count;
  }
  bool would_wait() const override { return staged_.empty() && starved_ && packed_.would_wait(); }

 private:
  static constexpr std::size_t note_size = perf::record_header_size + 8;
  static constexpr std::size_t least_room = 68 << 10;  // For the longest record, and more.

  // It waits for a live writer only while it has nothing to give.
  std::size_t fill(std::span<char> into) {
    room_ = into;
    const auto filled = [&] { return into.size() - room_.size(); };
    try {
      while (!failure_ && room_.size() > half_.size() + 2 * note_size) {
        starved_ = !step();
        if (!starved_) continue;
        if (filled() > 0 && packed_.would_wait()) break;
        if (packed_.fill()) continue;
        if (half_.empty() && packed_.data().empty()) break;
        throw CutShort("it ends inside a record");
      }
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
    if (failure_ && filled() == 0) std::rethrow_exception(failure_);
    return filled();
  }

  // Returns false if it needs more bytes.
  bool step() {
    const std::string_view data = packed_.data();
    if (unpacking_) {
      unpack();
    } else if (plain_left_ > 0) {
      const std::string_view plain = data.substr(0, std::min<std::uint64_t>(plain_left_, room_.size()));
      put(plain);
      packed_.consume(plain.size());
      plain_left_ -= plain.size();
      return !plain.empty();
    } else {
      if (data.size() < perf::record_header_size || data.size() < order_.u16(data.data() + 6)) return false;
      begin_record(order_.u32(data.data()), data.substr(0, order_.u16(data.data() + 6)));
    }
    return true;
  }

  void begin_record(std::uint32_t type, std::string_view record) {
    note_position();
    if (record.size() < perf::record_header_size)
      throw Error(fmt::format("a record claims a size of {} bytes", record.size()));
    std::string_view body = record.substr(perf::record_header_size);
    if (type != perf::record_compressed && type != perf::record_compressed2) {
      plain_left_ = record.size() + attachment_size(type, record, order_);
      return;
    }
    if (type == perf::record_compressed2) {
      if (body.size() < 8 || order_.u64(body.data()) > body.size() - 8)
        throw Error("a compressed record has a wrong length");
      body = body.substr(8, order_.u64(body.data()));
    }
    in_ = {body.data(), body.size(), 0};
    unpacking_ = true;
    packed_.consume(record.size());  // Its bytes stay where they are until the next fill().
  }

  void unpack() {
    ZSTD_outBuffer out{room_.data(), room_.size(), half_.copy(room_.data(), half_.size())};
    const std::size_t result = ZSTD_decompressStream(context_.get(), &out, &in_);
    if (ZSTD_isError(result))
      throw Error(fmt::format("a compressed record cannot be unpacked ({})", ZSTD_getErrorName(result)));
    unpacking_ = in_.pos < in_.size || out.pos == out.size;
    constexpr std::size_t look_ahead = 1024;
    const char* const first = room_.data();
    std::size_t whole = 0;
    while (out.pos - whole >= perf::record_header_size) {
      __builtin_prefetch(first + std::min(whole + look_ahead, out.pos));  // Each step waits for the one before.
      const std::size_t size = order_.u16(first + whole + 6);
      if (size > out.pos - whole) break;
      if (size < perf::record_header_size) [[unlikely]] {
        room_ = room_.subspan(whole);
        throw Error(fmt::format("a record claims a size of {} bytes", size));
      }
      whole += size;
    }
    half_.assign(first + whole, out.pos - whole);
    room_ = room_.subspan(whole);
  }

  void note_position() {
    const ByteOrder order = order_;
    const auto as_stored = [order](auto number) {
      std::array<char, sizeof number> bytes{};
      std::memcpy(bytes.data(), &number, sizeof number);
      if (order.swapped) std::reverse(bytes.begin(), bytes.end());
      return std::string(bytes.data(), bytes.size());
    };
    put(as_stored(record_packed_position) + as_stored(std::uint16_t{0}) + as_stored(std::uint16_t{note_size}));
    put(as_stored(packed_.position()));
  }

  void put(std::string_view bytes) { room_ = room_.subspan(bytes.copy(room_.data(), bytes.size())); }

  InputBuffer packed_;
  ByteOrder order_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer in_{};
  bool unpacking_ = false;
  std::uint64_t plain_left_ = 0;  // Of a record that is not compressed, and its attachment.
  std::string half_;
  bool starved_ = false;  // Nothing more comes out until more goes in.
  std::exception_ptr failure_;
  std::span<char> room_;
  std::vector<char> stage_;  // For a read with too little room,
  std::string_view staged_;  // and what it has not taken yet.
};

}  // namespace

std::unique_ptr<ByteStream> unpacked_records(InputBuffer packed, ByteOrder order) {
  return std::make_unique<UnpackedRecords>(std::move(packed), order);
}

}  // namespace timehist
