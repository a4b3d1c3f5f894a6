#include "io/symbols/symbolizer.h"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

namespace timehist {
namespace {

// A stream is being recorded now, for all that we know.
std::timespec last_written(const Input& input) {
  const std::string path = input.path() == "-" ? "/dev/stdin" : input.path() + (input.is_directory() ? "/data" : "");
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) return status.st_mtim;
  return {std::numeric_limits<std::time_t>::max(), 0};
}

bool is_scheduler(std::string_view frame) {
  return frame == "schedule" || frame == "__schedule" || frame == "preempt_schedule";
}

// After these comes the place where the interrupt landed, and no return address.
bool is_interrupt_entry(std::string_view frame) { return frame.starts_with("asm_") || frame.starts_with("el1h_"); }

// Memory without a file on disk, where a runtime puts the code that it generates.
bool is_anonymous(std::string_view path) {
  return path.starts_with("//") || path.starts_with("/memfd:") || path.starts_with("/dev/zero") ||
         path.starts_with("/anon_hugepage") || path.starts_with("[anon") || path == "[heap]";
}

}  // namespace

Symbolizer::Symbolizer(Trace& trace, ChainSettings settings)
    : stacks_(trace.stacks),
      spaces_(trace.address_spaces),
      settings_(std::move(settings)),
      user_(settings_.sources.symfs, last_written(trace.input), settings_.inlined_frames),
      generated_(settings_.sources.symfs, std::min(last_written(trace.input).tv_sec, std::time(nullptr))) {
  const SymbolSources& sources = settings_.sources;
  for (const std::string& path : {sources.kallsyms, sources.vmlinux, sources.symfs}) {
    if (!path.empty() && access(path.c_str(), R_OK) != 0) throw system_error("cannot read " + path);
  }
}

Symbolizer::Resolved Symbolizer::resolve(StackId stack, Nanos time) {
  const std::scoped_lock lock(mutex_);
  Resolved& latest = latest_.ensure(index_of(stack));
  if (!latest.chain.table || !latest.epoch.holds_at(time)) latest = resolve_anew(stack, time);
  return latest;
}

template <typename Take>
Epoch Symbolizer::walk(StackId stack, Nanos time, Take take) {
  Epoch epoch{{unknown, end_of_time}};
  std::uint64_t context = PERF_CONTEXT_KERNEL;
  Tid pid = no_tid;
  bool returns_there = false;
  bool knows_mappings = false;
  const std::span<const std::uint64_t> words = stacks_[stack];
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::uint64_t address = words[i];
    if (address >= PERF_CONTEXT_MAX) {
      context = address;
      returns_there = false;
      if (context != PERF_CONTEXT_USER) continue;
      pid = static_cast<Tid>(words[++i]);
      const std::scoped_lock lock(spaces_.mutex);
      epoch = known(time) ? spaces_.epoch(pid, time) : Epoch{{unknown, unknown}};
      continue;
    }
    // A call that never returns may end its function, and then the return address lies in the next one.
    const std::uint64_t inside = address - (returns_there ? 1 : 0);
    StackFrame frame{.address = address, .in_kernel = context == PERF_CONTEXT_KERNEL};
    if (frame.in_kernel) {
      frame.name = kernel_frame(inside);
    } else if (context == PERF_CONTEXT_USER && known(time)) {
      const Mapping* const mapping = mapping_at(pid, time, inside);
      if (!mapping) {
        if (knows_mappings) break;
        lacks_mappings_ = true;
      } else if (mapping->file->build_id.empty() && is_anonymous(mapping->file->path)) {
        frame.name = generated_.name_at(pid, inside);
      } else {
        const UserSymbols::Names& names = names_in_file(pid, *mapping, inside);
        if (names.is_data && returns_there) break;
        frame.file = mapping->file->path;
        frame.name = names.function;
        for (const std::string& inlined : names.inlined) {
          if (!take(StackFrame{address, inlined, frame.file})) return epoch;
        }
      }
      knows_mappings |= mapping != nullptr;
    }
    returns_there = !frame.in_kernel || !is_interrupt_entry(frame.name);
    if (!take(frame)) break;
  }
  return epoch;
}

Symbolizer::Frames Symbolizer::frames(StackId stack, Nanos time) {
  const std::scoped_lock lock(mutex_);
  Frames all;
  all.epoch = walk(stack, time, [&all](const StackFrame& frame) {
    all.frames.push_back(frame);
    return true;
  });
  return all;
}

Symbolizer::Resolved Symbolizer::resolve_anew(StackId stack, Nanos time) {
  std::vector<ChainTable::Frame> frames;
  std::size_t taken = 0;
  const Epoch epoch = walk(stack, time, [&](const StackFrame& frame) {
    const bool own = frame.in_kernel && is_scheduler(frame.name);
    if (!own && is_excluded(frame)) return true;
    if (!own) frames.push_back(frame.name.empty() ? chains_.unnamed(frame.address) : chains_.named(frame.name));
    return ++taken < settings_.frames_taken();
  });
  return {chains_.intern(frames), epoch};
}

const KernelSymbols& Symbolizer::kernel() {
  if (kernel_) return *kernel_;
  std::unique_lock lock(spaces_.mutex);
  RecordedKernel recorded = spaces_.kernel;
  std::string build_id = recorded.text.file ? recorded.text.file->build_id : "";
  if (build_id.empty()) build_id = spaces_.listed_build_id(std::string(RecordedKernel::path));
  lock.unlock();
  return kernel_.emplace(std::move(recorded), std::move(build_id), settings_.sources);
}

const KernelSymbols& Symbolizer::kernel_symbols() {
  const std::scoped_lock lock(mutex_);
  return kernel();
}

const StoredNames& Symbolizer::stored() {
  if (stored_) return *stored_;
  const std::scoped_lock lock(spaces_.mutex);
  return stored_.emplace(spaces_.frame_names);
}

std::string_view Symbolizer::kernel_frame(std::uint64_t address) {
  if (const std::string_view name = stored().find({std::string(RecordedKernel::path)}, address); !name.empty())
    return name;
  const std::string_view name = kernel().function_at(address).name;
  lacks_kernel_names_ |= name.empty();
  return name;
}

const Mapping* Symbolizer::mapping_at(Tid pid, Nanos time, std::uint64_t address) {
  const std::scoped_lock lock(spaces_.mutex);
  return spaces_.find(pid, time, address);
}

const UserSymbols::Names& Symbolizer::names_in_file(Tid pid, const Mapping& mapping, std::uint64_t address) {
  const std::uint64_t offset = address - mapping.start + mapping.offset;
  const auto [entry, added] = user_names_.try_emplace({mapping.file, offset});
  if (added) {
    FileIdentity identity = *mapping.file;
    if (identity.build_id.empty()) {
      const std::scoped_lock lock(spaces_.mutex);
      identity.build_id = spaces_.listed_build_id(identity.path);
    }
    entry->second = user_.names_at(identity, offset, stored().find(*mapping.file, offset),
                                   settings_.is_live ? fmt::format("/proc/{}/root", pid) : "");
  }
  return entry->second;
}

void Symbolizer::release_unused_files() {
  const std::scoped_lock lock(mutex_);
  user_.release_unused();
}

bool Symbolizer::is_excluded(std::string_view name) const {
  return !settings_.excluded.empty() && settings_.excluded.matches_whole(std::string(name));
}

bool Symbolizer::is_excluded(const StackFrame& frame) const {
  if (settings_.excluded.empty()) return false;
  return frame.name.empty() ? is_excluded(ChainTable::address_text(frame.address)) : is_excluded(frame.name);
}

std::vector<std::string> Symbolizer::advice() const {
  std::vector<std::string> lines;
  if (lacks_kernel_names_) lines.push_back(kernel_->advice());
  std::vector<std::string> parts = user_.advice();
  if (std::string part = generated_.advice(); !part.empty()) parts.push_back(std::move(part));
  if (lacks_mappings_) parts.emplace_back("the recording does not say what was mapped there");
  if (!parts.empty()) lines.push_back(fmt::format("some user frames are addresses: {}", fmt::join(parts, "; ")));
  return lines;
}

}  // namespace timehist
