// A Filter for a stream that cannot be read twice. It learns processes and cgroups as they come.
#pragma once

#include "core/select/process_members.h"

namespace timehist {

class StreamFilter : public Sink {
 public:
  // It sees the pids that are added to `criteria` later.
  StreamFilter(const Criteria& criteria, const NameTable& names);

  Wanted wanted() const override;
  void consume(const RecordBatch& batch) override;

  // With what is known by now. It takes a walk over all tasks.
  Filter& as_of(const TaskTable& tasks);
  // Selects the processes that `other` does, whose name or ancestor may be long gone. The tasks are each one's own.
  void inherit(const TaskTable& tasks, StreamFilter& other, const TaskTable& others_tasks);

 private:
  Filter filter_;
  ProcessMembers members_;
  Cgroups cgroups_;
  bool by_members_;
};

}  // namespace timehist
