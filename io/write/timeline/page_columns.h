// The page's bulk data, as columns of varints that deflate well. page/data.js reads them, in the order written here.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/views/timeline/detail.h"
#include "core/views/timeline/strip.h"
#include "core/views/timeline/survey.h"
#include "core/why/history/entries.h"
#include "core/why/history/lanes.h"

namespace timehist {

class MarkDecoder;

class PageColumns : public Sink {
 public:
  static constexpr std::size_t most_marks = 50'000;

  // Times count from `origin`.
  PageColumns(Nanos origin, Detail& detail, Filter& filter, const NameTable& names);

  Wanted wanted() const override {
    return {.slices = true, .slices_with_wait = true, .waits = true, .interrupts = true};
  }
  void consume(const RecordBatch& batch) override;
  void on(const Slice& slice);
  void on(const Wait& wait);
  void on(const Gap& gap);
  void on(const Mark& mark);

  Nanos origin() const { return origin_; }
  const std::vector<Interval>& stretches() const { return detail_.stretches(); }
  std::size_t slices() const { return slices_; }
  std::size_t marks_left_out() const { return marks_left_out_; }

  // The thread's number in the page, which gives it a lane. The idle tasks are all 0.
  std::uint32_t thread_number(const TaskRef& task);
  // Stands in for the slices outside the stretches.
  void add_summary(const Strip& strip);
  // The slices that programs marked, by TaskId. If there are more than `most`, it keeps the longer ones.
  void add_program_slices(const Lanes<ProgramSlice>& slices, std::size_t most);
  // Call it after a pass that read Marks.
  void describe_marks(MarkDecoder& decoder);

  // Ends the columns. Each is deflated, and then in base64.
  std::map<std::string, std::string> pack(const Survey& survey, const TaskTable& tasks);

 private:
  class Varints {
   public:
    void reserve(std::size_t size) { bytes_.reserve(size); }
    void add(std::uint64_t value);
    // The difference from `last`, which becomes `value`.
    void add_step(std::int64_t value, std::int64_t& last);
    std::string_view bytes() const { return {bytes_.data(), size_}; }

   private:
    std::string bytes_;
    std::size_t size_ = 0;
  };
  // A label is a thread under one name and at one priority.
  struct Thread {
    Nanos last_end = unknown;  // Of its last slice in the page.
    std::uint32_t number = 0;
    std::uint32_t label = 0;
    NameId name = NameId::None;
    Prio prio = no_prio;
    CpuId cpu = 0;                         // Where it last came in.
    TaskState state = TaskState::Unknown;  // In which it last left a CPU, in the page or not.
  };

  struct Cpu {
    Nanos last_end = 0;  // Of its last slice in the page, from the origin.
    Wait wait;           // Whose slice is still to come; if none is, its task does not exist.
  };

  bool is_broken_chain(const Slice& slice);
  std::uint32_t name_number(NameId name);
  std::uint32_t label_number(const TaskRef& task, Prio prio);

  void add_lone_wait(const Wait& wait);
  void give_up_slice(CpuId cpu);
  void give_up_slice(const TaskRef& task);
  void add_slice(const Slice& slice, unsigned kind);
  void add_label(Varints& column, std::uint32_t label);
  void add_waker(const Waker& waker);
  void add_threads(const Survey& survey, const TaskTable& tasks);
  void add_lives(Interval window, const TaskTable& tasks);

  Nanos origin_;
  Detail& detail_;
  Filter& filter_;
  const NameTable& names_;

  const RecordBatch* batch_ = nullptr;
  std::size_t next_doubt_ = 0;  // In that batch.

  StableVector<Thread> by_task_;
  std::vector<TaskId> numbered_{TaskId::None};
  std::vector<std::uint32_t> name_numbers_;  // By NameId.
  StableVector<Cpu> by_cpu_;
  std::uint32_t name_count_ = 1;
  std::uint32_t label_count_ = 1;
  std::int64_t last_labelled_ = 0;
  std::uint32_t newest_label_ = 0;
  std::size_t slices_ = 0;
  PayloadStore mark_payloads_;
  std::vector<std::uint32_t> mark_offsets_;
  std::size_t marks_left_out_ = 0;

  Varints kinds_;
  Varints cpus_;
  Varints tasks_;
  Varints lengths_;
  Varints states_;
  Varints waits_;
  Varints causes_;
  Varints wakers_;
  Varints labels_;
  Varints threads_;
  Varints lives_;
  Varints summary_;
  Varints gaps_;
  Varints marks_;
  Varints work_;
  std::string name_lines_ = "\n";
  std::string mark_lines_;
};

}  // namespace timehist
