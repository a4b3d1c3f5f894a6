#include "io/record/kernel/running_kernel.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "io/base/whole_file.h"

namespace timehist {
namespace {

struct ListedSymbol {
  std::uint64_t address = 0;
  std::string_view name;
};

// The first line: ADDRESS TYPE NAME, and a tab before any module.
ListedSymbol first_symbol_in(std::string_view lines) {
  std::string_view line = lines.substr(0, lines.find('\n'));
  ListedSymbol symbol;
  const char* const end = std::from_chars(line.data(), line.data() + line.size(), symbol.address, 16).ptr;
  line.remove_prefix(std::min<std::size_t>(end - line.data() + 3, line.size()));
  symbol.name = line.substr(0, line.find('\t'));
  return symbol;
}

std::uint32_t hash_of_name(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
}

}  // namespace

RunningKernel::RunningKernel(std::string listing) : listing_(std::move(listing)) {
  lines_.reserve(static_cast<std::size_t>(std::ranges::count(listing_, '\n')));
  for (std::size_t at = 0; at < listing_.size(); at = std::min(listing_.find('\n', at), listing_.size()) + 1) {
    const ListedSymbol symbol = first_symbol_in(std::string_view(listing_).substr(at));
    if (symbol.address != 0) lines_.emplace_back(hash_of_name(symbol.name), at);
  }
  std::ranges::sort(lines_);
  scheduler_ = {address_of("__sched_text_start"), address_of("__sched_text_end")};
  entry_ = {address_of("__entry_text_start"), address_of("__entry_text_end")};
}

std::uint64_t RunningKernel::address_of(std::string_view name) const {
  const std::uint32_t hash = hash_of_name(name);
  for (auto line = std::ranges::lower_bound(lines_, std::pair(hash, 0U)); line != lines_.end() && line->first == hash;
       ++line) {
    if (const ListedSymbol symbol = first_symbol_in(std::string_view(listing_).substr(line->second));
        symbol.name == name)
      return symbol.address;
  }
  return 0;
}

RunningKernel::Frames::iterator RunningKernel::Range::first_in(Frames frames) const {
  return std::ranges::find_if(frames, [this](std::uint64_t address) { return begin <= address && address < end; });
}

RunningKernel::Frames RunningKernel::from_scheduler(Frames frames) const {
  const auto first = scheduler_.first_in(frames);
  return first == frames.end() ? frames : Frames(first, frames.end());
}

RunningKernel::Frames RunningKernel::interrupted(Frames frames) const {
  const auto entry = entry_.first_in(frames);
  return entry == frames.end() ? Frames() : Frames(entry + 1, frames.end());
}

const RunningKernel& running_kernel() {
  static const RunningKernel kernel(whole_file("/proc/kallsyms"));
  return kernel;
}

}  // namespace timehist
