// What else went on around a few incidents: which CPUs stood idle, and the recorded events that belong to them.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "core/analysis/why/incident.h"
#include "core/sink.h"

namespace timehist {

struct RelatedEvent {
  Mark mark;
  std::uint32_t type = 0;
  std::string bytes;

  Payload payload() const { return {type, bytes}; }
};

struct Surrounding {
  std::vector<CpuId> idle_cpus;      // For nearly all of a delay, other than those that it queued on.
  std::vector<RelatedEvent> events;  // In time order.
};

class Surroundings : public Sink {
 public:
  explicit Surroundings(const std::vector<const Incident*>& incidents);

  Wanted wanted() const override { return {.slices = true}; }
  void consume(const RecordBatch& batch) override;
  void on(const Slice& slice);
  void on(const Mark& mark);

  Surrounding of(std::size_t incident) const;

 private:
  // An event belongs if the thread raised it on its way to sleep, a waker did meanwhile, or it led to the wake-up.
  enum Role { Before, Meanwhile, Waking, RoleCount };
  struct Watch {
    const Incident* incident;
    std::vector<TaskId> wakers;
    std::vector<Nanos> idle;  // By CPU.
    std::array<std::deque<RelatedEvent>, RoleCount> latest;
  };

  static Role role_of(const Mark& mark, const Watch& watch);

  std::vector<Watch> watches_;
  Interval reach_{end_of_time, 0};
  const PayloadStore* payloads_ = nullptr;
};

}  // namespace timehist
