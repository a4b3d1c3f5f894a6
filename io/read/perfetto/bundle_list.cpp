#include "io/read/perfetto/bundle_list.h"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

namespace timehist {
namespace {

bool is_earlier(const BundlePlace& a, const BundlePlace& b) {
  return std::tie(a.earliest, a.is_copy, a.offset) < std::tie(b.earliest, b.is_copy, b.offset);
}

}  // namespace

std::uint64_t BundleList::keep_copy(std::string_view bytes) {
  if (!spill_) spill_ = temporary_file();
  if (!spill_ || !write_all(spill_.get(), bytes))
    throw system_error("cannot keep its unpacked events in " + temporary_folder() + " (TMPDIR)");
  return std::exchange(spill_size_, spill_size_ + bytes.size());
}

void BundleList::add(const BundlePlace& place) {
  places_.push_back(place);
  if (places_.size() < most_in_memory_) return;
  std::sort(places_.begin(), places_.end(), is_earlier);
  run_offsets_.push_back(keep_copy({reinterpret_cast<const char*>(places_.data()), places_.size() * sizeof place}));
  places_.clear();
}

void BundleList::finish() {
  std::sort(places_.begin(), places_.end(), is_earlier);
  if (spill_) spilled_ = std::make_unique<File>(std::move(spill_));
}

BundleList::Reader::Reader(const BundleList& list, const File& trace) : list_(list), trace_(trace) {
  if (!list.places_.empty()) runs_.push_back({list.places_});
  for (const std::uint64_t offset : list.run_offsets_)
    refill(runs_.emplace_back(Run{{}, 0, offset, list.most_in_memory_}));
  std::make_heap(runs_.begin(), runs_.end(), later);
}

bool BundleList::Reader::later(const Run& a, const Run& b) { return is_earlier(b.place(), a.place()); }

bool BundleList::Reader::refill(Run& run) const {
  if (run.left == 0) return false;
  run.window.resize(std::min<std::size_t>(run.left, 128));
  const std::string bytes = list_.spilled_->section(run.offset, run.window.size() * sizeof(BundlePlace), "the index");
  std::memcpy(run.window.data(), bytes.data(), bytes.size());
  run.at = 0;
  run.offset += bytes.size();
  run.left -= run.window.size();
  return true;
}

void BundleList::Reader::pop() {
  std::pop_heap(runs_.begin(), runs_.end(), later);
  Run& run = runs_.back();
  if (++run.at == run.window.size() && !refill(run)) return runs_.pop_back();
  std::push_heap(runs_.begin(), runs_.end(), later);
}

}  // namespace timehist
