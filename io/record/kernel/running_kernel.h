// The running kernel's symbols, from /proc/kallsyms. That takes a while to read, so it is read once.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace timehist {

class RunningKernel {
 public:
  using Frames = std::span<const std::uint64_t>;  // The innermost first.

  explicit RunningKernel(std::string listing);
  RunningKernel(const RunningKernel&) = delete;
  RunningKernel& operator=(const RunningKernel&) = delete;

  const std::string& listing() const { return listing_; }
  std::uint64_t address_of(std::string_view name) const;  // 0 if it is not known, or hidden.

  // Of a chain that was taken in a tracepoint of the scheduler's, what is not the tracing's own.
  Frames from_scheduler(Frames frames) const;
  // Of one that was taken in an interrupt, what was interrupted.
  Frames interrupted(Frames frames) const;

 private:
  struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    Frames::iterator first_in(Frames frames) const;
  };

  std::string listing_;
  // Each name's hash, and where its line begins, sorted. A map would take ten times the memory.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> lines_;
  Range scheduler_;
  Range entry_;
};

const RunningKernel& running_kernel();

}  // namespace timehist
