#include "core/why/history/traits.h"

#include <algorithm>

namespace timehist {
namespace {

template <typename Map, typename Key>
const Fact* in_force(const Map& facts, const Key& key, Nanos time) {
  if (facts.empty()) return nullptr;
  const auto found = facts.find(key);
  if (found == facts.end()) return nullptr;
  const std::vector<Fact>& list = found->second;
  return &*--std::partition_point(list.begin() + 1, list.end(), [time](const Fact& it) { return it.time <= time; });
}

}  // namespace

void Traits::add_if_changed(std::vector<Fact>& list, const Fact& fact) {
  const auto content = [](const Fact& it) { return std::tuple(it.value, it.extra, it.id); };
  if (!list.empty() && fact.kind != FactKind::AtMemoryLimit && content(list.back()) == content(fact)) return;
  list.push_back(fact);
  ++size_;
}

void Traits::add_to_thread(const Fact& fact) { add_if_changed(of_threads_[key_of(fact.task.tid, fact.kind)], fact); }

void Traits::add_to_group(const Fact& fact) {
  add_if_changed(of_groups_[{names_[fact.name()], fact.kind}], fact);
  has_freezes_ |= fact.kind == FactKind::Frozen && fact.extra != 0;
}

const Fact* Traits::of_thread(Tid tid, FactKind kind, Nanos time) const {
  return in_force(of_threads_, key_of(tid, kind), time);
}

const Fact* Traits::of_group(std::string_view path, FactKind kind, Nanos time) const {
  return in_force(of_groups_, std::pair(path, kind), time);
}

std::string_view Traits::group(Tid tid, FactKind kind, Nanos time) const {
  const Fact* fact = of_thread(tid, kind, time);
  if (!fact) fact = of_thread(tid, FactKind::CpuGroup, time);  // With cgroup v2, one group serves every controller.
  return fact ? names_[fact->name()] : std::string_view();
}

std::pair<const Fact*, Nanos> Traits::freeze_of(Tid tid, Interval interval) const {
  if (!has_freezes_) return {};
  Nanos overlap = 0;
  const Fact* freeze =
      find_above(group(tid, FactKind::FreezerGroup, interval.begin), FactKind::Frozen, [&](const Fact& it) {
        const Fact* const last = of_group(names_[it.name()], FactKind::Frozen, end_of_time);
        overlap = interval.clipped_to({it.time, &it == last ? end_of_time : (&it + 1)->time}).length();
        return it.extra != 0 && overlap > 0;
      });
  return {freeze, freeze ? overlap : 0};
}

}  // namespace timehist
