// For each thread or CPU, a list of entries in the order of their `end`, which can be entered at any time.
#pragma once

#include <algorithm>

#include "core/base/stable_vector.h"
#include "core/base/time.h"
#include "core/why/history/page_store.h"

namespace timehist {

template <typename Entry>
class Lanes {
 public:
  explicit Lanes(PageStore& store) : store_(store) {}

  void add(std::size_t index, const Entry& entry) {
    Lane& lane = lanes_.ensure(index);
    if (lane.tail.size() == lane.tail.capacity()) [[unlikely]]
      make_room(lane);
    lane.tail.push_back(entry);
  }

  std::size_t lane_count() const { return lanes_.size(); }
  // Roughly, since a few pages are short.
  std::size_t size(std::size_t index) const {
    return index < lanes_.size() ? lanes_[index].pages.size() * page_size + lanes_[index].tail.size() : 0;
  }

  // Calls function(entry) from the first entry that ends at `from` or later, until it returns false.
  template <typename Function>
  void visit(std::size_t index, Nanos from, Function&& function) const {
    if (index >= lanes_.size()) return;
    const Lane& lane = lanes_[index];
    std::vector<Entry> buffer;
    for (std::size_t page = page_at(lane, from); page <= lane.pages.size(); ++page) {
      const std::span<const Entry> entries = page_of(lane, page, buffer);
      for (auto entry = first_from(entries, from); entry != entries.end(); ++entry) {
        if (!function(*entry)) return;
      }
    }
  }

  // The same backwards, from the last entry that ends before `until`.
  template <typename Function>
  void visit_back(std::size_t index, Nanos until, Function&& function) const {
    if (index >= lanes_.size()) return;
    const Lane& lane = lanes_[index];
    std::vector<Entry> buffer;
    for (std::size_t page = page_at(lane, until) + 1; page-- > 0;) {
      const std::span<const Entry> entries = page_of(lane, page, buffer);
      for (auto entry = first_from(entries, until); entry != entries.begin();) {
        if (!function(*--entry)) return;
      }
    }
  }

  // Lets function(entry) change the last `count` entries, as far as they are not forgotten, but not their ends.
  template <typename Function>
  void change_last(std::size_t index, std::size_t count, Function&& function) {
    const Lane& lane = lanes_[index];
    std::vector<Entry> buffer;
    for (std::size_t page = lane.pages.size() + 1; count > 0 && page-- > 0;) {
      const std::span<const Entry> entries = page_of(lane, page, buffer);
      const std::size_t here = std::min(count, entries.size());
      for (const Entry& entry : entries.last(here)) function(const_cast<Entry&>(entry));
      if (here > 0 && entries.data() == buffer.data()) store_.rewrite(lane.pages[page].offset, std::as_bytes(entries));
      count -= here;
    }
  }

  // The rest is for a store that takes no pages.

  // Drops the entries that end before `time`, but for each lane's last `kept`. Returns the bytes that remain.
  template <typename Kept>
  std::size_t forget_before(Nanos time, Kept kept) {
    std::size_t remaining = 0;
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      Lane& lane = lanes_[index];
      if (lane.tail.empty()) continue;
      const std::span<const Entry> spare(lane.tail.data(), lane.tail.size() - std::min(lane.tail.size(), kept(index)));
      const auto count = first_from(spare, time) - spare.begin();
      lane.tail.erase(lane.tail.begin(), lane.tail.begin() + count);
      lane.forgotten += count;
      if (lane.tail.capacity() > 3 * lane.tail.size()) lane.tail.shrink_to_fit();
      remaining += lane.tail.capacity();
    }
    return remaining * sizeof(Entry);
  }
  // How many it has ever had.
  std::size_t count(std::size_t index) const {
    return index < lanes_.size() ? lanes_[index].forgotten + size(index) : 0;
  }

  using Marks = std::vector<std::size_t>;
  Marks marks() const {
    Marks sizes(lanes_.size());
    for (std::size_t index = 0; index < sizes.size(); ++index) sizes[index] = lanes_[index].tail.size();
    return sizes;
  }
  // Takes back what was added since.
  void rewind(const Marks& sizes) {
    for (std::size_t index = 0; index < lanes_.size(); ++index)
      lanes_[index].tail.resize(index < sizes.size() ? sizes[index] : 0);
  }

 private:
  static constexpr std::size_t page_size = 128;
  static constexpr std::size_t most_in_tails = (12 << 20) / sizeof(Entry);

  struct Page {
    Nanos end;
    std::uint64_t offset : 56;
    std::uint64_t count : 8;
  };
  struct Lane {
    std::vector<Entry> tail;
    std::vector<Page> pages;
    std::size_t forgotten = 0;
  };

  static auto first_from(std::span<const Entry> entries, Nanos time) {
    if (entries.empty() || entries.front().end >= time) return entries.begin();
    return std::partition_point(entries.begin(), entries.end(), [time](const Entry& it) { return it.end < time; });
  }
  static std::size_t page_at(const Lane& lane, Nanos time) {
    const auto is_before = [time](const Page& page) { return page.end < time; };
    return std::partition_point(lane.pages.begin(), lane.pages.end(), is_before) - lane.pages.begin();
  }

  // The tail counts as the last page.
  std::span<const Entry> page_of(const Lane& lane, std::size_t number, std::vector<Entry>& buffer) const {
    if (number == lane.pages.size()) return lane.tail;
    const Page& page = lane.pages[number];
    if (const std::byte* bytes = store_.find(page.offset)) return {reinterpret_cast<const Entry*>(bytes), page.count};
    buffer.resize(page.count);
    store_.read(page.offset, std::as_writable_bytes(std::span(buffer)));
    return buffer;
  }

  void store_tail(Lane& lane) {
    lane.pages.push_back({lane.tail.back().end, store_.add(std::as_bytes(std::span(lane.tail))), lane.tail.size()});
    lane.tail.clear();
  }

  [[gnu::noinline]] void make_room(Lane& lane) {
    if (!store_.takes_pages()) return lane.tail.reserve(lane.tail.size() * 3 / 2 + 2);
    if (lane.tail.size() == page_size) return store_tail(lane);
    // With very many lanes, the tails alone would fill the memory.
    if (in_tails_ > std::max(most_in_tails, lanes_.size())) {
      for (std::size_t i = 0; i < lanes_.size(); ++i) {
        if (!lanes_[i].tail.empty()) store_tail(lanes_[i]);
        lanes_[i].tail = std::vector<Entry>();
      }
      in_tails_ = 0;
    }
    const std::size_t capacity = std::clamp<std::size_t>(4 * lane.tail.size(), 2, page_size);
    in_tails_ += capacity - lane.tail.size();
    lane.tail.reserve(capacity);
  }

  PageStore& store_;
  StableVector<Lane> lanes_;
  std::size_t in_tails_ = 0;  // Their capacities together.
};

}  // namespace timehist
