#include "io/read/bytes/byte_stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace timehist {
namespace {

void check_section_size(std::uint64_t size) {
  if (size <= max_section_size) return;
  throw Error(fmt::format("a section of {} bytes is over the limit of {} MiB", size, max_section_size >> 20));
}

}  // namespace

std::size_t ViewStream::read(std::span<char> into) {
  const std::size_t count = rest_.copy(into.data(), into.size());
  rest_.remove_prefix(count);
  return count;
}

bool InputBuffer::fill() {
  const std::size_t kept = data().size();
  if (const std::span<char> lent = stream_->lend(data()); !lent.empty()) {
    begin_ = lent.data();
    end_ = begin_ + lent.size();
    received_ += lent.size() - kept;
    return true;
  }
  storage_.resize(std::max({storage_.size(), capacity_, kept}));  // It grows only if the kept bytes lie elsewhere.
  if (kept > 0) std::memmove(storage_.data(), begin_, kept);
  if (kept == storage_.size()) {
    check_section_size(kept + 1);
    storage_.resize(std::min(2 * kept, max_section_size));
  }
  begin_ = storage_.data();
  end_ = begin_ + kept;
  const std::size_t count = stream_->read({end_, storage_.size() - kept});
  end_ += count;
  received_ += count;
  return count > 0;
}

bool InputBuffer::need(std::uint64_t count) {
  check_section_size(count);
  while (data().size() < count) {
    if (!fill()) return false;
  }
  return true;
}

bool InputBuffer::skip(std::uint64_t count) {
  while (count > data().size()) {
    count -= data().size();
    consume(data().size());
    if (!fill()) return false;
  }
  consume(count);
  return true;
}

}  // namespace timehist
