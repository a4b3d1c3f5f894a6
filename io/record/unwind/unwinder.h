// Finds the frames of a user stack in a copy of its top, with or without frame pointers, and remembers which frames
// need names. The copy may hold secrets, so only addresses that lie in code come out.
#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/ids.h"
#include "io/record/kernel/task_census.h"
#include "io/record/unwind/code_file.h"

namespace timehist {

// A register is 0 if it is not known.
struct UserState {
  std::uint64_t ip = 0;
  std::uint64_t sp = 0;
  std::uint64_t fp = 0;
  std::uint64_t link = 0;
  std::string_view stack = {};  // From `sp` on.
};

class Unwinder {
 public:
  void begin(TaskCensus census) { census_ = std::move(census); }
  // Takes the kernel's records, to know the mappings.
  void follow(std::string_view record);
  void end_round(Nanos time);

  // The innermost first.
  void unwind(Tid pid, const UserState& user, std::vector<std::uint64_t>& frames);

  // Frames that were found in another way.
  void note_user_frames(Tid pid, std::span<const std::uint64_t> frames);
  void note_kernel_frames(std::span<const std::uint64_t> frames);
  UsedFrames used_frames() const;

 private:
  // Nothing if there is no code at that address.
  std::optional<FrameRule> rule_at(Tid pid, const CodeMaps* maps, std::uint64_t address);

  TaskCensus census_;
  std::map<std::string, CodeFile, std::less<>> files_;  // By what their MMAP2 records have in common.
  tsl::robin_set<std::uint64_t> kernel_frames_;
};

}  // namespace timehist
