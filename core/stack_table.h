// Gives each distinct call chain an id. Only the reading thread interns; any thread may look up an id it was handed.
#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/ids.h"
#include "core/stable_vector.h"

namespace timehist {

class StackTable {
 public:
  StackTable() { stacks_.emplace_back(); }

  // The frames are addresses, innermost first, with perf's markers of kernel and user context among them.
  StackId intern(std::span<const std::uint64_t> frames) {
    if (frames.empty()) return StackId::None;
    if (const auto found = ids_.find(bytes_of(frames)); found != ids_.end()) return found->second;
    const auto id = static_cast<StackId>(stacks_.size());
    std::vector<std::uint64_t>& stack = stacks_.emplace_back();
    stack.assign(frames.begin(), frames.end());
    ids_.emplace(bytes_of(stack), id);
    return id;
  }

  std::span<const std::uint64_t> operator[](StackId id) const { return stacks_[index_of(id)]; }

  // The frames before the second marker, which are the kernel's. Without frame pointers, the rest may be chance.
  std::string_view innermost_part(StackId id) const {
    const std::span<const std::uint64_t> frames = (*this)[id];
    const auto is_marker = [](std::uint64_t frame) { return frame >= lowest_marker; };
    return bytes_of({frames.begin(), std::find_if(frames.begin() + !frames.empty(), frames.end(), is_marker)});
  }

 private:
  static constexpr auto lowest_marker = static_cast<std::uint64_t>(-4095);

  static std::string_view bytes_of(std::span<const std::uint64_t> frames) {
    return {reinterpret_cast<const char*>(frames.data()), frames.size_bytes()};
  }

  StableVector<std::vector<std::uint64_t>> stacks_;
  tsl::robin_map<std::string_view, StackId> ids_;
};

}  // namespace timehist
