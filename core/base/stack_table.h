// Gives each distinct call chain an id. One thread at a time interns; any thread may look up an id it was handed.
#pragma once

#include <tsl/robin_set.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/ids.h"
#include "core/base/stable_vector.h"

namespace timehist {

class StackTable {
 public:
  StackTable() { intern({}); }

  // The frames are addresses, innermost first, with perf's markers of kernel and user context among them.
  StackId intern(std::span<const std::uint64_t> frames) {
    if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() <= frames.size())
      blocks_.emplace_back().reserve(std::max(block_size, frames.size() + 1));
    std::vector<std::uint64_t>& block = blocks_.back();
    const std::size_t start = block.size();
    block.push_back(std::uint64_t{stacks_.size()} << 32 | frames.size());
    block.insert(block.end(), frames.begin(), frames.end());
    const auto [stored, added] = distinct_.insert({&block[start]});
    if (added)
      stacks_.emplace_back() = *stored;
    else
      block.resize(start);
    return stored->id();
  }

  std::size_t size() const { return stacks_.size(); }
  std::span<const std::uint64_t> operator[](StackId id) const { return stacks_[index_of(id)].frames(); }

  // The kernel's frames: those before the second context marker. Without frame pointers, the user frames may be
  // garbage.
  std::string_view innermost_part(StackId id) const {
    const std::span<const std::uint64_t> frames = (*this)[id];
    const auto is_marker = [](std::uint64_t frame) { return frame >= lowest_marker; };
    return bytes_of({frames.begin(), std::find_if(frames.begin() + !frames.empty(), frames.end(), is_marker)});
  }

 private:
  static constexpr auto lowest_marker = static_cast<std::uint64_t>(-4095);
  static constexpr std::size_t block_size = 1 << 15;

  // In a block: a word with the id and the length, and then the frames.
  struct Stored {
    const std::uint64_t* head = nullptr;

    StackId id() const { return static_cast<StackId>(*head >> 32); }
    std::span<const std::uint64_t> frames() const { return {head + 1, static_cast<std::uint32_t>(*head)}; }
    bool operator==(const Stored& other) const { return bytes_of(frames()) == bytes_of(other.frames()); }
  };
  struct Hash {
    std::size_t operator()(Stored stored) const { return std::hash<std::string_view>()(bytes_of(stored.frames())); }
  };

  static std::string_view bytes_of(std::span<const std::uint64_t> frames) {
    return {reinterpret_cast<const char*>(frames.data()), frames.size_bytes()};
  }

  std::vector<std::vector<std::uint64_t>> blocks_;
  StableVector<Stored> stacks_;
  tsl::robin_set<Stored, Hash> distinct_;
};

}  // namespace timehist
