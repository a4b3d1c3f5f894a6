#include "io/record/unwind/unwinder.h"

#include <algorithm>
#include <optional>

#include "io/record/kernel/live_records.h"

namespace timehist {
namespace {

constexpr std::size_t deepest = 127;  // As perf.
// A machine that builds programs meets new files for ever.
constexpr std::size_t most_files = 1024;
// arm64 signs a return address in the bits above these.
constexpr std::uint64_t address_bits = (std::uint64_t{1} << 48) - 1;

}  // namespace

void Unwinder::follow(std::string_view record) {
  if (live::load<perf_event_header>(record).type != PERF_RECORD_SAMPLE) census_.apply_one(record);
}

void Unwinder::end_round(Nanos time) {
  census_.advance(time, time);
  if (files_.size() <= most_files) return;
  const auto least_used =
      std::ranges::min_element(files_, {}, [](const auto& file) { return file.second.frame_count(); });
  files_.erase(least_used);
}

std::optional<FrameRule> Unwinder::rule_at(Tid pid, const CodeMaps* maps, std::uint64_t address) {
  if (!maps) return std::nullopt;
  auto map = maps->upper_bound(address);
  if (map == maps->begin()) return std::nullopt;
  const std::string_view record = (--map)->second;
  const Mapping mapping = mapping_in(record);
  if (!mapping.holds(address)) return std::nullopt;
  auto file = files_.find(file_bytes_in(record));
  if (file == files_.end())
    file = files_.try_emplace(std::string(file_bytes_in(record)), file_in(record), pid, mapping).first;
  return file->second.rule_at(address - mapping.start + mapping.offset);
}

void Unwinder::unwind(Tid pid, const UserState& user, std::vector<std::uint64_t>& frames) {
  const auto word_at = [&user](std::uint64_t address) {
    const bool copied =
        address >= user.sp && address - user.sp < user.stack.size() - std::min<std::size_t>(7, user.stack.size());
    return copied ? live::load<std::uint64_t>(user.stack, address - user.sp) : 0;
  };
  const CodeMaps* const maps = census_.maps_of(pid);
  frames.assign(1, user.ip);
  std::uint64_t sp = user.sp;
  std::uint64_t fp = user.fp;
  for (auto rule = rule_at(pid, maps, user.ip);
       rule && rule->base != FrameRule::Base::None && frames.size() < deepest;) {
    const std::uint64_t base = (rule->base == FrameRule::Base::StackPointer ? sp : fp) + rule->base_offset;
    const std::uint64_t in_register = frames.size() == 1 ? user.link : 0;
    const std::uint64_t caller =
        address_bits & (rule->return_address_at != 0 ? word_at(base + rule->return_address_at) : in_register);
    if (base < sp || caller == 0) return;
    if (rule->frame_pointer_at != 0 && base + rule->frame_pointer_at >= sp) fp = word_at(base + rule->frame_pointer_at);
    sp = base;
    // A call that never returns may end its function, so the address before is the one that counts.
    rule = rule_at(pid, maps, caller - 1);
    if (rule) frames.push_back(caller);
  }
}

void Unwinder::note_user_frames(Tid pid, std::span<const std::uint64_t> frames) {
  const CodeMaps* const maps = census_.maps_of(pid);
  for (std::size_t i = 0; i < frames.size() && rule_at(pid, maps, frames[i] - (i == 0 ? 0 : 1));) ++i;
}

void Unwinder::note_kernel_frames(std::span<const std::uint64_t> frames) {
  for (const std::uint64_t address : frames) kernel_frames_.insert(address);
}

UsedFrames Unwinder::used_frames() const {
  UsedFrames used{.user = {}, .kernel = {kernel_frames_.begin(), kernel_frames_.end()}};
  for (const auto& [key, file] : files_) used.user.push_back(file.used_frames());
  return used;
}

}  // namespace timehist
