#include "io/read/tracedat/page_load.h"

#include <span>
#include <string_view>

namespace timehist {

void PageLoad::run(std::size_t worker) {
  records.clear();
  pages.clear();
  try {
    if (!plan.damage.empty()) throw Error(plan.damage);
    bytes.resize(plan.size);
    buffer_.compressed ? unpack(loader_.unpackers[worker]) : loader_.file.fill(plan.offset, bytes, "a page");
  } catch (const Error& error) {
    pages.push_back({.position = plan.position, .damage = error.what()});
    return;
  }
  for (std::size_t at = 0; at + buffer_.page.header_size() <= bytes.size(); at += buffer_.page.size) split(at);
}

void PageLoad::unpack(std::unique_ptr<Unpacker>& unpacker) {
  if (!unpacker) unpacker = Unpacker::make(loader_.packing.value_or(Packing::Zstd));
  const std::string packed = loader_.file.section(plan.offset, plan.stored, "a block");
  if (!plan.is_cut) return unpacker->unpack_block(packed, bytes);
  std::string_view in = packed;
  std::span<char> room(bytes);
  unpacker->restart();
  unpacker->step(in, room);
  bytes.resize(bytes.size() - room.size());
}

[[gnu::flatten]] void PageLoad::split(std::size_t offset) {
  Page& page = pages.emplace_back(Page{plan.position + (buffer_.compressed ? 0 : offset)});
  const char* const first = bytes.data();
  try {
    RingPage ring(std::string_view(first, bytes.size()).substr(offset, buffer_.page.size), buffer_.page);
    page.lost = ring.lost();
    while (ring.next()) {
      records.emplace_back() = {ring.time(), static_cast<std::uint32_t>(ring.record().data() - first),
                                static_cast<std::uint32_t>(ring.record().size())};
    }
  } catch (const Error& error) {
    page.damage = error.what();
  }
  page.end = records.size();
}

}  // namespace timehist
