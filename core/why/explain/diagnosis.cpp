#include "core/why/explain/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/base/sort_by_key.h"

namespace timehist {
namespace {

using Leaves = std::vector<const Tally::Node*>;

// Keeps the leaves that share the key with the most time. Of equals, the one that came first.
template <typename KeyOf>
Nanos keep_heaviest(Leaves& leaves, KeyOf key_of) {
  std::map<std::invoke_result_t<KeyOf, const Part&>, Nanos> times;
  Nanos most = 0;
  for (const Tally::Node* leaf : leaves) most = std::max(most, times[key_of(leaf->part)] += leaf->part.time);
  const auto heaviest =
      key_of((*std::ranges::find_if(leaves, [&](auto* it) { return times[key_of(it->part)] == most; }))->part);
  std::erase_if(leaves, [&](const Tally::Node* it) { return key_of(it->part) != heaviest; });
  return most;
}

// Chains that end in the dark have nothing else in common, so they are the root only if they are most of the time.
void drop_minor_unknowns(Leaves& leaves) {
  const auto is_unknown = [](const Tally::Node* it) { return it->part.root == Verdict::Unknown; };
  Nanos balance = 0;
  for (const Tally::Node* leaf : leaves) balance += is_unknown(leaf) ? leaf->part.time : -leaf->part.time;
  if (balance < 0) std::erase_if(leaves, is_unknown);
}

// A proof at the far end of a chain does not prove that the thread was waiting for it.
bool is_proven(const Tally& tally, const Leaves& leaves) {
  Nanos balance = 0;
  for (const Tally::Node* leaf : leaves) {
    const Tally::Node* own = leaf;
    while (own->parent != Tally::whole) own = &tally.nodes()[own->parent];
    const Part& part = leaf->part;
    const bool proven =
        part.verdict == part.root                    ? part.claim.proven && (own->part.kind != PartKind::Asleep ||
                                                          part.verdict == Verdict::Quota || own->part.claim.proven)
        : part.verdict == Verdict::PriorityInversion ? own->part.ender == Ender::Task && is_real_time(own->part.prio)
                                                     : own->part.claim.proven;
    balance += proven ? part.time : -part.time;
  }
  return balance >= 0;
}

std::vector<Rivals> rivals_among(const History& history, const Leaves& leaves, std::string_view own_group, Nanos at) {
  std::map<std::uint32_t, std::map<TaskId, std::pair<Nanos, Prio>>> families;
  for (const Tally::Node* leaf : leaves) {
    if (leaf->part.kind != PartKind::Held) continue;
    auto& [time, prio] = families[history.family_of(leaf->part.task.id)][leaf->part.task.id];
    time += leaf->part.time;
    prio = leaf->part.prio;
  }
  std::vector<Rivals> all;
  for (const auto& [family, tasks] : families) {
    const auto first = std::ranges::max_element(tasks, {}, [](const auto& it) { return it.second.first; });
    Rivals& rivals = all.emplace_back(Rivals{history.task(first->first).ref, first->second.second, tasks.size()});
    for (const auto& task : tasks) rivals.time += task.second.first;
    if (const std::string_view group = history.traits.group(rivals.first.tid, FactKind::CpuGroup, at);
        group != own_group)
      rivals.group = group;
  }
  sort_by_key(all, [](const Rivals& it) { return std::pair(-it.time, it.first.id); });
  return all;
}

std::string name_of(const Place& place) {
  return !place.function.empty()                                         ? place.function
         : !place.innermost.empty() && !place.innermost.starts_with('[') ? place.innermost
         : !place.call.empty()                                           ? place.call
         : !place.kernel_function.empty()                                ? place.kernel_function
                                                                         : place.innermost;
}

void find_hot_spots(const History& history, const Tally& tally, TaskId runner, Diagnosis& diagnosis) {
  std::map<std::string, HotSpot> functions;
  std::map<std::string, HotSpot> calls;
  std::map<const Place*, std::int64_t> counts;
  for (const auto& [key, count] : tally.samples()) {
    if (history.family_of(key.first) != history.family_of(runner)) continue;
    counts[key.second] += count;
    diagnosis.samples += count;
  }
  const bool only_memory = diagnosis.root == Verdict::Memory;
  for (const auto& [place, count] : counts) {
    if (only_memory && place->kind != WaitKind::Fault && place->kind != WaitKind::Reclaim) continue;
    for (HotSpot* spot : {&functions[name_of(*place)], &calls[place->call]}) {
      spot->samples += count;
      if (!spot->place || count > counts[spot->place] ||
          (count == counts[spot->place] && place->chain < spot->place->chain))
        spot->place = place;
    }
  }
  for (auto& [name, spot] : functions) {
    if (!name.empty()) diagnosis.hot_spots.emplace_back(spot).name = name;
  }
  sort_by_key(diagnosis.hot_spots, [](const HotSpot& it) { return -it.samples; });
  for (auto& [name, spot] : calls) {
    if (!name.empty() && spot.samples > diagnosis.hot_call.samples)
      diagnosis.hot_call = {name, spot.place, spot.samples};
  }
}

// The task with half of the total or more. Of two with half each, the younger.
TaskId majority_of(const std::map<TaskId, Nanos>& times, Nanos total) {
  const auto found =
      std::find_if(times.rbegin(), times.rend(), [total](const auto& it) { return 2 * it.second >= total; });
  return found == times.rend() ? TaskId::None : found->first;
}

TaskId find_culprit(const Tally& tally, Diagnosis& diagnosis) {
  const Verdict verdict = diagnosis.verdict;
  if (verdict == Verdict::Stopped || verdict == Verdict::Deadlock) return diagnosis.leaf().claim.other;
  const bool by_waker = verdict == Verdict::Lock || verdict == Verdict::Backpressure;
  std::map<TaskId, Nanos> times;
  for (const Tally::Node& node : std::span(tally.nodes()).subspan(1)) {
    const Part& part = node.part;
    if (by_waker) {
      if (node.parent == Tally::whole && part.claim.verdict == verdict) times[part.waker.id] += part.time;
    } else if (node.is_leaf) {
      // Whoever used the CPU of a throttled thread, or ran while an interrupt did, is a bystander.
      const Tally::Node& parent = tally.nodes()[node.parent];
      const bool is_share = parent.part.kind == PartKind::Queued;
      const bool is_own = (is_share ? parent.parent : node.parent) == Tally::whole;
      if (is_share && has_rival(part.root)) {
        times[part.task.id] += part.time;
      } else if (!is_own ? part.root != Verdict::Unknown : part.root == Verdict::Busy) {
        times[(is_share ? parent.part : part).task.id] += part.time;
      }
    }
  }
  const TaskId culprit = majority_of(times, diagnosis.total);
  if (verdict != Verdict::Lock || culprit != TaskId::None) return culprit;
  diagnosis.holders = times.size();
  return diagnosis.own().waker.id;
}

std::string subject_of(const Claim& claim) {
  if (claim.reason == Reason::GroupWeights) return std::string(claim.detail.empty() ? claim.subject : claim.detail);
  if (!claim.subject.empty()) return std::string(claim.subject);
  if (claim.verdict == Verdict::Lock && claim.amount != 0)
    return fmt::format("{:#x}", static_cast<std::uint64_t>(claim.amount));
  if (claim.reason != Reason::Signal || claim.amount == 0) return {};
  return std::string("SIG") + sigabbrev_np(static_cast<int>(claim.amount));
}

void place_culprit(const History& history, Diagnosis& diagnosis, Nanos at) {
  const TaskRef& culprit = diagnosis.culprit;
  const TaskRef& victim = diagnosis.chain.front();
  if (!culprit.exists()) return;
  if (culprit.pid != victim.pid) {
    const TaskRef& leader = history.leader_of(culprit.id);
    if (leader.exists() && leader.name != culprit.name) diagnosis.culprit_process = history.names[leader.name];
  }
  const std::string_view group = history.traits.group(culprit.tid, FactKind::CpuGroup, at);
  if (group != history.traits.group(victim.tid, FactKind::CpuGroup, at)) diagnosis.culprit_group = group;
}

}  // namespace

Diagnosis diagnose(const History& history, const Tally& tally, Nanos at) {
  Leaves leaves;
  for (const Tally::Node& node : std::span(tally.nodes()).subspan(1)) {
    if (node.is_leaf) leaves.push_back(&node);
  }
  Diagnosis diagnosis{.total = tally.nodes()[Tally::whole].part.time};
  keep_heaviest(leaves, [](const Part& it) { return it.verdict; });
  diagnosis.proven = is_proven(tally, leaves);
  drop_minor_unknowns(leaves);
  diagnosis.time = keep_heaviest(leaves, [](const Part& it) { return it.root; });
  for (const Tally::Node* leaf : leaves) diagnosis.stretches += leaf->part.count;
  const Leaves at_root = leaves;
  keep_heaviest(leaves, [](const Part& it) { return std::pair(it.claim.reason, it.claim.subject); });
  keep_heaviest(leaves, [&history](const Part& it) { return history.family_of(it.task.id); });
  keep_heaviest(leaves, [](const Part& it) { return it.task.id; });

  // Of a fault's running and its sleep, the sleep tells where it was.
  const auto telling = [](const Tally::Node* it) {
    const Part& part = it->part;
    return part.root == Verdict::Memory && part.place && !part.place->function.empty() ? 4 * part.time : part.time;
  };
  const Tally::Node* node = *std::ranges::max_element(leaves, {}, telling);
  for (; node != tally.nodes().data(); node = &tally.nodes()[node->parent]) diagnosis.path.push_back(node->part);
  std::ranges::reverse(diagnosis.path);
  diagnosis.chain = {diagnosis.own().task};
  for (const Part& part : diagnosis.path) {
    if (part.waker.exists()) diagnosis.chain.push_back(part.waker);
  }
  const Part& leaf = diagnosis.leaf();
  diagnosis.verdict = leaf.verdict;
  diagnosis.root = leaf.root;
  diagnosis.other = history.task(leaf.claim.other).ref;
  diagnosis.culprit = history.task(find_culprit(tally, diagnosis)).ref;
  place_culprit(history, diagnosis, at);
  diagnosis.subject = subject_of(diagnosis.verdict == Verdict::Lock ? diagnosis.own().claim : leaf.claim);
  if (diagnosis.last_link().kind == PartKind::Queued) {
    diagnosis.rivals =
        rivals_among(history, at_root, history.traits.group(diagnosis.chain.back().tid, FactKind::CpuGroup, at), at);
    diagnosis.idle_cpus = tally.idle_cpus();
    // They are those of the longest delay, which may have been on another CPU. A quota holds on all.
    if (diagnosis.root != Verdict::Quota) std::erase(diagnosis.idle_cpus, diagnosis.last_link().cpu);
  }
  if (leaf.kind == PartKind::Running || leaf.kind == PartKind::Held)
    find_hot_spots(history, tally, leaf.task.id, diagnosis);
  if (diagnosis.root == Verdict::Deadlock) {
    history.turns.visit_back(index_of(diagnosis.other.id), end_of_time, [&](const Turn& turn) {
      diagnosis.others_place = history.sites[turn.site].place;
      return turn.state != TaskState::Sleeping;
    });
  }
  const Place* place = leaf.place ? leaf.place : diagnosis.last_link().place;
  if (!diagnosis.hot_spots.empty()) diagnosis.function = diagnosis.hot_spots.front().name;
  if (diagnosis.function.empty() && place) diagnosis.function = name_of(*place);
  return diagnosis;
}

}  // namespace timehist
