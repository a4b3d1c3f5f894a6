#include "io/record/flight/delay_watch.h"

#include <sys/prctl.h>

#include "core/order/event_merger.h"
#include "core/sched/scheduler.h"
#include "core/select/process_members.h"
#include "io/base/name_forms.h"
#include "io/read/perf/perf_decoder.h"
#include "io/record/file/perf_file.h"
#include "io/record/file/private_file.h"
#include "io/record/kernel/live_records.h"
#include "io/record/kernel/task_census.h"

namespace timehist {
namespace {

// Judging walks all tasks, so it is not done in every round of a busy machine.
constexpr Nanos judging_interval = 50 * millisecond;
// A follower joins each CPU at a slightly different time, so at first it may miss a switch-in.
constexpr Nanos settling_time = 50 * millisecond;
constexpr Nanos longest_service = EventWriter::longest_span / 4;
// No real thread has so long a name. At a fresh start the selected processes bear it for a moment, because the name or
// the ancestor that they were selected by may be long gone.
constexpr std::string_view selected_mark = "selected before the fresh start";

}  // namespace

bool has_recorder_name(const TaskRef& task, const NameTable& names) {
  std::array<char, NameTable::comm_size> name{};
  return prctl(PR_GET_NAME, name.data()) == 0 && names[task.name] == name.data();
}

// Inside a pid namespace, the number alone is someone else's.
bool is_recorder(const TaskRef& task, const NameTable& names) {
  static const Tid own_pid = getpid();
  return (task.tid == own_pid || task.pid == own_pid) && has_recorder_name(task, names);
}

// One decoder and scheduler, from some round on.
class DelayWatch::Follower {
 public:
  // It sees the pids that are added to `criteria` later.
  Follower(const Descriptor& header, const Criteria& criteria)
      : trace_(path_of(header)),
        filter_(criteria, trace_.names),
        members_(criteria, trace_.names),
        by_members_(criteria.children || !criteria.process_names.empty()),
        by_cgroups_(!criteria.cgroups.empty()) {
    if (by_cgroups_) filter_.use_cgroups(cgroups_);
    const File& file = trace_.input.file();
    header_.read_file(file);
    live::for_each_record(file.section(header_.data_offset, header_.data_size, "its start-up records"),
                          [this](const PerfRecord& record) { header_.read_record(record); });
    const ReadOptions read{.facts = by_cgroups_, .fact_kinds = Cgroups::fact_kinds};
    header_.settle_coverage(decoder_.emplace(header_, trace_, read, info_).switch_attr());
    scheduler_.emplace(info_.coverage,
                       Wanted{.slices = by_members_, .waits = true, .renamings = by_members_, .facts = by_cgroups_});
    writer_.open(*batch_);
  }

  void add(std::string_view records) {
    live::for_each_record(records, [this](const PerfRecord& record) {
      decoder_->decode(record, writer_);
      if (writer_.full()) push_batch();
    });
  }

  void end_round() {
    writer_.promise(std::exchange(previous_round_, writer_.latest()));
    push_batch();
    advance();
  }

  void finish() {
    push_batch();
    merger_.finish();
    advance();
  }

  void on(const Wait& wait) {
    if (wait.delay() >= filter_.criteria().min_delay && wait.ready >= answers_from_) long_waits_.push_back(wait);
  }

  // Of those since the last call.
  std::optional<Caught> first_ended() { return take_first_selected(); }
  std::optional<Caught> first_open() {
    scheduler_->for_each_queued([this](const Wait& wait) { on(wait); });
    return take_first_selected();
  }

  void ignore_before(Nanos time) { answers_from_ = std::max(answers_from_, time); }
  void hand_over_to(Follower& heir);

  const Scheduler& scheduler() const { return *scheduler_; }
  Nanos age() const { return elapsed(scheduler_->start(), scheduler_->now()); }
  std::size_t size() const { return scheduler_->tasks().size() + trace_.names.size(); }

 private:
  void push_batch() {
    writer_.close();
    merger_.push(batch_);
    writer_.open(*batch_);
  }

  void advance() {
    for (bool more = true; more;) {
      more = merger_.pop(EventWriter::batch_size, ordered_);
      scheduler_->follow(ordered_, records_);
      if (by_members_) members_.consume(records_);
      if (by_cgroups_) cgroups_.consume(records_);
      records_.visit(*this);
    }
  }

  std::optional<Caught> take_first_selected() {
    if (by_members_ && !long_waits_.empty()) filter_.select_processes(members_.members_of(scheduler_->tasks()));
    if (by_cgroups_ && !long_waits_.empty()) cgroups_.settle(scheduler_->tasks());
    std::optional<Wait> first;
    for (Wait& wait : long_waits_) {
      wait.task.pid = scheduler_->tasks()[wait.task.id].ref.pid;
      const bool earlier = !first || wait.ready < first->ready;
      if (earlier && filter_.shows(wait) && !is_recorder(wait.task, trace_.names)) first = wait;
    }
    long_waits_.clear();
    if (!first) return std::nullopt;
    return Caught{"delay",      first->task.tid, task_label(first->task, trace_.names),
                  first->ready, first->end,      first->open};
  }

  Trace trace_;
  TraceInfo info_;
  PerfHeader header_{{}, info_};
  std::optional<PerfDecoder> decoder_;
  EventWriter writer_;
  std::unique_ptr<EventBatch> batch_ = std::make_unique<EventBatch>();
  EventMerger merger_;
  EventBatch ordered_;
  std::optional<Scheduler> scheduler_;
  RecordBatch records_;
  Filter filter_;
  ProcessMembers members_;
  bool by_members_;
  Cgroups cgroups_;
  bool by_cgroups_;
  std::vector<Wait> long_waits_;
  Nanos previous_round_ = 0;
  Nanos answers_from_ = 0;  // Delays that began earlier were saved, or its predecessor's to judge.
};

// Tells the heir what start-up records would: the living threads' names, processes, parents and cgroups.
void DelayWatch::Follower::hand_over_to(Follower& heir) {
  const TaskTable& tasks = scheduler_->tasks();
  const std::vector<bool> selected = by_members_ ? members_.members_of(tasks) : std::vector<bool>{};
  const auto is_selected = [&](const Task& task) { return by_members_ && selected[index_of(task.ref.id)]; };
  const auto lives = [&](const Task& task) {
    if (tasks.latest(task.ref.tid) != &task) return false;
    // Inside a pid namespace no process is known, and the kernel cannot be asked about these ids.
    return task.ref.pid > 0 ? thread_exists(task.ref.tid) : is_selected(task) && task.phase != Phase::Dead;
  };
  const auto tell = [&heir](EventKind kind, const Task& task) -> Event& {
    Event& event = heir.writer_.add_side_record(kind, 0);
    event.tid = task.ref.tid;
    event.current_pid = task.ref.pid;
    return event;
  };
  tasks.for_each([&](const Task& task) {
    if (!lives(task)) return;
    if (is_selected(task)) tell(EventKind::Named, task).name = heir.trace_.names.intern(selected_mark);
    tell(EventKind::Named, task).name = heir.trace_.names.intern(trace_.names[task.ref.name]);
    if (!filter_.criteria().children) return;
    const Task& parent = tasks[task.parent];
    tell(EventKind::Existed, task).current = lives(parent) ? parent.ref.tid : no_tid;
  });
  if (by_cgroups_) cgroups_.settle(tasks);
  for (const auto& [tid, path] : cgroups_.present(tasks)) {
    Event& event = heir.writer_.add_side_record(EventKind::Fact, 0);
    event.tid = tid;
    set_fact(event, {.kind = FactKind::CpuGroup,
                     .id = static_cast<std::uint32_t>(heir.trace_.names.intern(trace_.names[path]))});
  }
  heir.long_waits_.clear();
  heir.answers_from_ = std::max(answers_from_, heir.scheduler_->start() + settling_time);
  heir.push_batch();
  heir.advance();
}

DelayWatch::DelayWatch(const OpenedEvents& opened, Criteria criteria, std::size_t growth)
    : header_(file_in_memory()), criteria_(std::move(criteria)), growth_(growth) {
  PerfFile(header_, "a file in memory", opened, false).end_round();
  if (criteria_.children || !criteria_.process_names.empty()) criteria_.process_names.add(std::string(selected_mark));
  follower_ = std::make_unique<Follower>(header_, criteria_);
}

DelayWatch::~DelayWatch() = default;

std::size_t DelayWatch::tasks_held() const {
  return follower_->scheduler().tasks().size() + (successor_ ? successor_->scheduler().tasks().size() : 0);
}

void DelayWatch::select_tree(Tid pid) { criteria_.pids.add(std::to_string(pid), 0, pid); }

void DelayWatch::add(std::string_view records) {
  follower_->add(records);
  if (successor_) successor_->add(records);
}

void DelayWatch::end_round() {
  follower_->end_round();
  if (successor_) successor_->end_round();
  if (follower_->scheduler().now() < judged_ + judging_interval) return;
  judge();
  if (!caught()) renew();
}

void DelayWatch::finish() {
  follower_->finish();
  judge();
}

void DelayWatch::arm_again() {
  judge();
  ended_ = open_ = std::nullopt;
  follower_->ignore_before(judged_ - criteria_.min_delay + 1);
  renew();
}

// An open delay is looked for anew each time, because a later report of a loss can show that it never was one.
void DelayWatch::judge() {
  judged_ = follower_->scheduler().now();
  std::optional<Caught> ended = follower_->first_ended();
  if (ended && (!ended_ || ended->begin < ended_->begin)) ended_ = std::move(ended);
  open_ = follower_->first_open();
  open_first_ = open_ && ended_ && open_->begin < ended_->begin;
}

void DelayWatch::renew() {
  if (renewal_size_ == 0) renewal_size_ = 2 * follower_->size() + growth_;
  if (!successor_) {
    const bool due = follower_->size() > renewal_size_ || follower_->age() > longest_service;
    if (due) successor_ = std::make_unique<Follower>(header_, criteria_);
    return;
  }
  if (successor_->age() - settling_time <= criteria_.min_delay) return;
  follower_->hand_over_to(*successor_);
  follower_ = std::move(successor_);
  renewal_size_ = 0;
}

}  // namespace timehist
