// Finds the threads of the processes that -p and --children name. It takes a pass of its own, because a process
// gets its name only at its exec, and is to be selected from its first event.
#pragma once

#include <vector>

#include "core/model/sink.h"
#include "core/select/filter.h"

namespace timehist {

class ProcessMembers : public Sink {
 public:
  ProcessMembers(const Criteria& criteria, const NameTable& names) : criteria_(criteria), names_(names) {}

  Wanted wanted() const override { return {.slices = true, .renamings = true}; }
  void consume(const RecordBatch& batch) override { batch.visit(*this); }
  void finish(const Outcome& outcome) override { members_ = members_of(outcome.tasks); }
  void on(const Slice& slice);
  void on(const Renaming& renaming);

  // As far as is known by now, for a live stream.
  std::vector<bool> members_of(const TaskTable& tasks);
  void admit(TaskId task) { namings_.ensure(index_of(task)).admitted = true; }  // And so its process.
  std::vector<bool> take() { return std::move(members_); }                      // By TaskId.

 private:
  struct Naming {
    NameId last = NameId::None;
    bool matched_first = false;  // With the name under which it was first seen, which a child may only have inherited.
    bool matched_later = false;
    bool renamed = false;
    bool admitted = false;
  };

  void note(const TaskRef& task);
  bool is_named(const Task& leader) const;

  const Criteria& criteria_;
  const NameTable& names_;
  StableVector<Naming> namings_;
  std::vector<bool> members_;
};

}  // namespace timehist
