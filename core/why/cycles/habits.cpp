#include "core/why/cycles/habits.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "core/base/sort_by_key.h"

namespace timehist {

Nanos percentile_of(std::vector<Nanos>& values, std::size_t percent) {
  // A few hundred tell it as well as all.
  constexpr std::size_t enough = 256;
  if (values.size() < threshold::fewest_for_rhythm) return unknown;
  if (const std::size_t step = (values.size() / enough) | 1; step > 1) {
    for (std::size_t i = 0; i * step < values.size(); ++i) values[i] = values[i * step];
    values.resize(values.size() / step);
  }
  const auto place = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) * percent / 100);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

Party party_of(const History& history, TaskId id, const Turn& turn, const Site& site) {
  const bool by_task = is_task(turn.ender) || (turn.timed_out && site.kind == WaitKind::Futex);
  if (by_task) return history.are_kin(id, turn.waker()) ? Party::Kin : Party::Outsider;
  return may_be_timer(turn.ender) ? Party::Timer : Party::Outsider;
}

namespace {

std::optional<std::uint32_t> find_home(const History& history, TaskId id) {
  std::map<std::uint32_t, std::pair<Nanos, std::int64_t>> stays;
  Nanos life = 0;
  for_samples_of_turns(history, id, [&](Nanos from, std::size_t count) {
    history.turns.visit(index_of(id), from, [&](const Turn& turn) {
      const Nanos sleep = turn.slept() ? turn.sleep().length() : 0;
      life += sleep + turn.run().length();
      if (const Site& site = history.sites[turn.site]; site.kind == WaitKind::Futex && sleep > 0) {
        stays[site.code].first += sleep;
        stays[site.code].second += turn.timed_out ? 0 : 1;
      }
      return --count > 0;
    });
  });
  for (const auto& [code, stay] : stays) {
    if (stay.second > 1 && 100 * stay.first >= threshold::home_percent * life) return code;
  }
  return std::nullopt;
}

}  // namespace

Habits::Habits(const History& history, TaskId id) {
  if (history.turns.size(index_of(id)) < threshold::fewest_for_habit) return;
  if (history.sites.has_any()) home_ = find_home(history, id);
  struct Tally {
    AtSite site;
    bool is_event_loop = false;
    std::vector<Nanos> lengths = {};
    Nanos time = 0;
  };
  std::deque<Tally> tallies;  // In the order of their first sleeps.
  std::map<std::uint32_t, Tally*> by_identity;
  Tally* last = nullptr;
  for_samples_of_turns(history, id, [&](Nanos from, std::size_t count) {
    history.turns.visit(index_of(id), from, [&](const Turn& turn) {
      const Site& site = history.sites[turn.site];
      const bool counts = turn.slept() && !turn.older && turn.ender != Ender::Nothing && !always_holds_up(turn.state) &&
                          !always_holds_up(site.kind) && !(turn.timed_out && site.kind == WaitKind::Futex);
      if (!counts) return --count > 0;
      if (!last || last->site.identity != site.identity) {
        Tally*& tally = by_identity[site.identity];
        if (!tally)
          tally = &tallies.emplace_back(Tally{{site.identity, site.code, site.kind, site.call}, site.is_event_loop()});
        last = tally;
      }
      const Party party = party_of(history, id, turn, site);
      ++last->site.counts[index_of(party)];
      last->lengths.push_back(turn.sleep().length());
      last->time += turn.sleep().length();
      if (party == Party::Timer) last->site.timeout = turn.sleep().length();
      return --count > 0;
    });
  });

  Nanos on_timers = 0;
  for (const Tally& tally : tallies) {
    if (tally.site.kind == WaitKind::Poll) polls_.push_back(tally.site.identity);
    if (tally.site.counts[index_of(Party::Timer)] > 1) on_timers += tally.time;
  }
  std::erase_if(tallies, [on_timers](const Tally& it) {
    return it.site.kind == WaitKind::Futex && it.time < on_timers / threshold::trifle_ratio;
  });
  std::int64_t most = 0;
  for (const Tally& tally : tallies) most = std::max(most, std::ranges::max(tally.site.counts));
  const std::int64_t fewest = std::max(threshold::fewest_for_habit, most / threshold::habit_ratio);
  for (Tally& tally : tallies) {
    AtSite& site = tally.site;
    std::ranges::transform(site.counts, site.habitual.begin(),
                           [fewest](std::int64_t count) { return count >= fewest; });
    if (!site.is_habit()) continue;
    site.usual = percentile_of(tally.lengths, 75);
    paces_itself_ |= site.is_habit(Party::Timer);
    has_event_loop_ |= tally.is_event_loop;
    if (site.kind != WaitKind::Futex && (site.kind != WaitKind::Timer || site.usual > threshold::least_felt))
      home_.reset();
    habits_.push_back(site);
  }
  sort_by_key(habits_, [](const AtSite& it) { return -std::accumulate(it.counts.begin(), it.counts.end(), Nanos{0}); });
  const auto rest = std::ranges::find_if(
      habits_, [](const AtSite& it) { return it.kind != WaitKind::Futex || it.is_habit(Party::Timer); });
  if (rest == habits_.end()) return;
  main_rest_ = *rest;
  const auto is_other_rest = [&rest](const AtSite& it) {
    return &it != &*rest && it.kind != WaitKind::Futex && !it.is_habit(Party::Timer);
  };
  is_periodic_ =
      2 * rest->counts[index_of(Party::Timer)] >= std::accumulate(rest->counts.begin(), rest->counts.end(), Nanos{0}) &&
      std::ranges::none_of(habits_, is_other_rest);
}

bool Habits::has_timeout(const Site& site, Nanos length) const {
  return !site.call.empty() && std::ranges::any_of(habits_, [&](const AtSite& it) {
    return it.call == site.call && it.is_habit(Party::Timer) &&
           100 * std::abs(length - it.timeout) <= threshold::same_timeout_percent * length;
  });
}

bool Habits::shares_poll_with(const Habits& other) const {
  return main_rest_ && std::ranges::count(other.polls_, main_rest_->identity) > 0;
}

bool Habits::has_code_of(const Site& site) const {
  return std::ranges::any_of(habits_, [&site](const AtSite& it) { return it.code == site.code; });
}

}  // namespace timehist
