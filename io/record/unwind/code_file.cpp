#include "io/record/unwind/code_file.h"

#include <dwarf.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "io/record/kernel/code_maps.h"
#include "io/record/kernel/live_records.h"
#include "io/symbols/symbol_sources.h"

namespace timehist {
namespace {

// In DWARF's numbering.
#ifdef __aarch64__
constexpr int frame_pointer = 29;
constexpr int stack_pointer = 31;
#else
constexpr int frame_pointer = 6;
constexpr int stack_pointer = 7;
#endif

// Every process has the same, so ours will do.
std::unique_ptr<ElfFile> own_vdso() {
  const CodeMaps maps = code_maps_of(getpid());
  const auto map = maps.find(getauxval(AT_SYSINFO_EHDR));
  if (map == maps.end()) return nullptr;
  const Mapping mapping = mapping_in(map->second);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return std::make_unique<ElfFile>(std::string(reinterpret_cast<const char*>(mapping.start), mapping.length));
}

std::unique_ptr<ElfFile> open_mapped(const FileIdentity& identity, Tid pid, const Mapping& mapping) {
  if (identity.path == "[vdso]") return own_vdso();
  if (!identity.path.starts_with('/') || identity.path.starts_with("//")) return nullptr;
  for (const std::string& path :
       {fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, mapping.start, mapping.start + mapping.length),
        fmt::format("/proc/{}/root{}", pid, identity.path), identity.path}) {
    std::unique_ptr<ElfFile> file = ElfFile::open(path);
    struct stat status {};
    if (!file || fstat(file->fd(), &status) != 0) continue;
    if (identity.build_id.empty() ? status.st_ino == identity.inode : same_build(identity.build_id, file->build_id()))
      return file;
  }
  return nullptr;
}

// From the base: 0 if the register is unchanged, and nothing if it is lost or has a rule that we do not follow.
std::optional<std::int32_t> saved_at(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, number, room.data(), &steps, &count) != 0) return std::nullopt;
  if (count == 0 && !steps) return 0;
  if (count != 2 || steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst) return std::nullopt;
  return static_cast<std::int32_t>(steps[1].number);
}

}  // namespace

CodeFile::CodeFile(FileIdentity identity, Tid pid, const Mapping& mapping)
    : identity_(std::move(identity)), elf_(open_mapped(identity_, pid, mapping)) {
  if (elf_) frames_.reset(dwarf_getcfi_elf(elf_->elf()));
}

FrameRule CodeFile::rule_at(std::uint64_t offset) {
  if (!elf_) return FrameRule::by_frame_pointer();
  const auto [rule, is_new] = rules_.try_emplace(offset);
  if (is_new) rule.value() = read_rule(offset);
  return rule->second;
}

FrameRule CodeFile::read_rule(std::uint64_t offset) const {
  const std::optional<std::uint64_t> address = elf_->address_of(offset);
  Dwarf_Frame* frame = nullptr;
  if (!address || !frames_ || dwarf_cfi_addrframe(frames_.get(), *address, &frame) != 0)
    return FrameRule::by_frame_pointer();
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count == 0) return {};
  // A function that realigns its stack still leaves a frame pointer's usual pair.
  if (steps[0].atom == DW_OP_breg0 + frame_pointer) return FrameRule::by_frame_pointer();
  const std::optional<std::int32_t> return_address =
      saved_at(frame, dwarf_frame_info(frame, nullptr, nullptr, nullptr));
  if (count != 1 || steps[0].atom != DW_OP_bregx || !return_address) return {};
  const FrameRule::Base base = steps[0].number == stack_pointer   ? FrameRule::Base::StackPointer
                               : steps[0].number == frame_pointer ? FrameRule::Base::FramePointer
                                                                  : FrameRule::Base::None;
  return {base, static_cast<std::int32_t>(steps[0].number2), *return_address,
          saved_at(frame, frame_pointer).value_or(0)};
}

UsedFrames::InFile CodeFile::used_frames() const {
  UsedFrames::InFile used{identity_, elf_, {}};
  for (const auto& [offset, rule] : rules_) used.offsets.push_back(offset);
  return used;
}

}  // namespace timehist
