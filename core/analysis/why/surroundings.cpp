#include "core/analysis/why/surroundings.h"

#include <algorithm>

namespace timehist {
namespace {

constexpr Nanos before_sleep = millisecond;
constexpr Nanos before_wakeup = 200 * microsecond;
constexpr std::size_t events_per_role = 3;

void collect_wakers(const Part& part, std::vector<TaskId>& wakers) {
  if (part.kind != PartKind::AsleepOnTask) return;
  wakers.push_back(part.task.id);
  for (const Part& child : part.parts) collect_wakers(child, wakers);
}

}  // namespace

Surroundings::Surroundings(const std::vector<const Incident*>& incidents) {
  for (const Incident* incident : incidents) {
    collect_wakers(incident->whole, watches_.emplace_back(Watch{incident}).wakers);
    reach_ = {std::min(reach_.begin, incident->interval.begin - before_sleep),
              std::max(reach_.end, incident->interval.end)};
  }
}

void Surroundings::consume(const RecordBatch& batch) {
  payloads_ = &batch.payloads;
  batch.visit(*this);
}

void Surroundings::on(const Slice& slice) {
  if (!slice.task.is_idle() || slice.start == Start::Unknown || !reach_.overlaps(slice.interval())) return;
  for (Watch& watch : watches_) {
    const Nanos overlap = slice.interval().clipped_to(watch.incident->interval).length();
    if (overlap == 0) continue;
    if (slice.cpu >= watch.idle.size()) watch.idle.resize(slice.cpu + 1);
    watch.idle[slice.cpu] += overlap;
  }
}

Surroundings::Role Surroundings::role_of(const Mark& mark, const Watch& watch) {
  const Incident& incident = *watch.incident;
  const Wait& wait = incident.wait;
  const bool in_task = mark.context <= Context::Task;
  const bool same_context = wait.waker.cause == WakeCause::Task ? in_task : !in_task || mark.task.is_idle();
  const Nanos earliest = std::max(wait.ready - before_wakeup, wait.left);
  if (mark.cpu == wait.waker.cpu && mark.task.id == wait.waker.task.id && same_context &&
      Interval{earliest, wait.ready}.contains(mark.time)) {
    return Waking;
  }
  if (incident.kind != Incident::Kind::Sleep || !in_task) return RoleCount;
  if (mark.task.id == wait.task.id && Interval{wait.left - before_sleep, wait.left}.contains(mark.time)) return Before;
  const bool by_waker = std::find(watch.wakers.begin(), watch.wakers.end(), mark.task.id) != watch.wakers.end();
  return by_waker && incident.interval.contains(mark.time) ? Meanwhile : RoleCount;
}

void Surroundings::on(const Mark& mark) {
  if (!reach_.contains(mark.time)) return;
  for (Watch& watch : watches_) {
    const Role role = role_of(mark, watch);
    if (role == RoleCount) continue;
    const Payload payload = (*payloads_)[mark.payload];
    watch.latest[role].push_back({mark, payload.type, std::string(payload.bytes)});
    if (watch.latest[role].size() > events_per_role) watch.latest[role].pop_front();
  }
}

Surrounding Surroundings::of(std::size_t incident) const {
  const Watch& watch = watches_[incident];
  const std::vector<QueueStay>& route = watch.incident->route;
  Surrounding found;
  for (std::size_t cpu = 0; cpu < watch.idle.size() && !route.empty(); ++cpu) {
    const bool queued_there =
        std::any_of(route.begin(), route.end(), [cpu](const QueueStay& stay) { return stay.cpu == cpu; });
    const Nanos duration = watch.incident->duration();
    if (!queued_there && watch.idle[cpu] >= duration - duration / 10)
      found.idle_cpus.push_back(static_cast<CpuId>(cpu));
  }
  for (const auto& events : watch.latest) found.events.insert(found.events.end(), events.begin(), events.end());
  std::stable_sort(found.events.begin(), found.events.end(),
                   [](const auto& a, const auto& b) { return a.mark.time < b.mark.time; });
  return found;
}

}  // namespace timehist
