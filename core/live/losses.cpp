#include "core/live/losses.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace timehist {

Losses::Losses() {
  delays.keep_percentiles();
  stalls.keep_percentiles();
}

void Losses::merge(const Losses& other) {
  delays.merge(other.delays);
  stalls.merge(other.stalls);
  std::ranges::transform(lost, other.lost, lost.begin(), std::plus());
  if (other.worst.lost >= worst.lost) worst = other.worst;
  for (const StallCause& found : other.causes) add(found);
}

void Losses::add(const StallCause& found) {
  const auto same = std::ranges::find_if(
      causes, [&](const StallCause& it) { return it.verdict == found.verdict && it.root == found.root; });
  if (same == causes.end()) return causes.push_back(found);
  const double weight = same->weight + found.weight;
  if (std::pair(found.notable, found.lost) > std::pair(same->notable, same->lost)) *same = found;
  same->weight = weight;
}

const StallCause* Losses::leading() const {
  const auto first =
      std::ranges::max_element(causes, {}, [](const StallCause& it) { return std::pair(it.notable, it.weight); });
  return first == causes.end() ? nullptr : &*first;
}

Nanos Losses::total() const { return std::accumulate(lost.begin(), lost.end(), Nanos{0}); }

void IntervalLosses::extend_by(IntervalLosses later) {
  interval = {interval.length() > 0 ? interval.begin : later.interval.begin, later.interval.end};
  gaps += later.gaps;
  std::unordered_map<Tid, std::size_t> places;
  for (std::size_t i = 0; i < threads.size(); ++i) places[threads[i].who.tid] = i;
  for (ThreadLosses& thread : later.threads) {
    const auto place = places.find(thread.who.tid);
    if (place == places.end() || threads[place->second].who.pid != thread.who.pid) {
      threads.push_back(std::move(thread));
      continue;
    }
    threads[place->second].who = std::move(thread.who);
    threads[place->second].losses.merge(thread.losses);
  }
}

}  // namespace timehist
