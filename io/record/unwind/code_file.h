// A file of code that some process has mapped: how to step out of its functions, by libdw, and what they are called.
// It stays open, so that it can still be read when its container or its path is gone.
#pragma once

#include <elfutils/libdw.h>
#include <tsl/robin_map.h>

#include <cstdint>
#include <memory>

#include "io/read/source/address_spaces.h"
#include "io/record/unwind/used_frames.h"
#include "io/symbols/elf_file.h"

namespace timehist {

// How to find a frame's caller. The base is what the stack pointer was before the call.
struct FrameRule {
  enum class Base : std::uint8_t { None, StackPointer, FramePointer };  // With none, the chain ends.

  Base base = Base::None;
  std::int32_t base_offset = 0;
  // From the base. 0 means that it is still in its register.
  std::int32_t return_address_at = 0;
  std::int32_t frame_pointer_at = 0;

  // For code that does not describe its frames.
  static constexpr FrameRule by_frame_pointer() { return {Base::FramePointer, 16, -8, -16}; }
};

class CodeFile {
 public:
  // `pid` has it mapped as `mapping` says.
  CodeFile(FileIdentity identity, Tid pid, const Mapping& mapping);

  // It notes that a frame lies there.
  FrameRule rule_at(std::uint64_t offset);
  std::size_t frame_count() const { return rules_.size(); }
  UsedFrames::InFile used_frames() const;

 private:
  FrameRule read_rule(std::uint64_t offset) const;

  FileIdentity identity_;
  std::shared_ptr<ElfFile> elf_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> frames_{nullptr, dwarf_cfi_end};
  tsl::robin_map<std::uint64_t, FrameRule> rules_;
};

}  // namespace timehist
