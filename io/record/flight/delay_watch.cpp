#include "io/record/flight/delay_watch.h"

#include <sys/prctl.h>

#include "core/sched/scheduler.h"
#include "core/select/stream_filter.h"
#include "io/base/name_forms.h"
#include "io/record/flight/live_decoder.h"
#include "io/record/kernel/task_census.h"

namespace timehist {
namespace {

// Judging walks all tasks, so it is not done in every round of a busy machine.
constexpr Nanos judging_interval = 50 * millisecond;
// A follower joins each CPU at a slightly different time, so at first it may miss a switch-in.
constexpr Nanos settling_time = 50 * millisecond;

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
  Follower(const OpenedEvents& opened, const Criteria& criteria)
      : criteria_(criteria),
        decoder_(opened, {.facts = !criteria.cgroups.empty(), .fact_kinds = Cgroups::fact_kinds},
                 [this](EventBatch& ordered) { follow(ordered); }),
        selection_(criteria, names()),
        scheduler_(decoder_.coverage(), Wanted{.waits = true} |= selection_.wanted()) {}

  LiveDecoder& decoder() { return decoder_; }

  void on(const Wait& wait) {
    if (wait.delay() >= criteria_.min_delay && wait.ready >= answers_from_) long_waits_.push_back(wait);
  }

  // Of those since the last call.
  std::optional<Caught> first_ended() { return take_first_selected(); }
  std::optional<Caught> first_open() {
    scheduler_.for_each_queued([this](const Wait& wait) { on(wait); });
    return take_first_selected();
  }

  void ignore_before(Nanos time) { answers_from_ = std::max(answers_from_, time); }
  void hand_over_to(Follower& heir);

  const Scheduler& scheduler() const { return scheduler_; }
  Nanos age() const { return elapsed(scheduler_.start(), scheduler_.now()); }
  std::size_t size() const { return scheduler_.tasks().size() + decoder_.trace().names.size(); }

 private:
  NameTable& names() { return decoder_.trace().names; }

  void follow(EventBatch& ordered) {
    scheduler_.follow(ordered, records_);
    selection_.consume(records_);
    records_.visit(*this);
  }

  std::optional<Caught> take_first_selected() {
    if (long_waits_.empty()) return std::nullopt;
    Filter& filter = selection_.as_of(scheduler_.tasks());
    std::optional<Wait> first;
    for (Wait& wait : long_waits_) {
      wait.task.pid = scheduler_.tasks()[wait.task.id].ref.pid;
      const bool earlier = !first || wait.ready < first->ready;
      if (earlier && filter.shows(wait) && !is_recorder(wait.task, names())) first = wait;
    }
    long_waits_.clear();
    if (!first) return std::nullopt;
    return Caught{"delay", first->task.tid, task_label(first->task, names()), first->ready, first->end, first->open};
  }

  const Criteria& criteria_;
  LiveDecoder decoder_;
  StreamFilter selection_;
  Scheduler scheduler_;
  RecordBatch records_;
  std::vector<Wait> long_waits_;
  Nanos answers_from_ = 0;  // Delays that began earlier were saved, or its predecessor's to judge.
};

// Tells the heir what start-up records would: the living threads' names, processes, parents and cgroups.
void DelayWatch::Follower::hand_over_to(Follower& heir) {
  const TaskTable& tasks = scheduler_.tasks();
  Filter& filter = selection_.as_of(tasks);
  EventWriter& writer = heir.decoder_.writer();
  const auto lives = [&](const Task& task) {
    if (tasks.latest(task.ref.tid) != &task) return false;
    // Inside a pid namespace no process is known, and the kernel cannot be asked about these ids.
    return task.ref.pid > 0 ? thread_exists(task.ref.tid)
                            : criteria_.children && filter.selects(task.ref, task.prio) && task.phase != Phase::Dead;
  };
  const auto tell = [&writer](EventKind kind, const Task& task) -> Event& {
    Event& event = writer.add_side_record(kind, 0);
    event.tid = task.ref.tid;
    event.current_pid = task.ref.pid;
    return event;
  };
  tasks.for_each([&](const Task& task) {
    if (!lives(task)) return;
    tell(EventKind::Named, task).name = heir.names().intern(names()[task.ref.name]);
    if (!criteria_.children) return;
    const Task& parent = tasks[task.parent];
    tell(EventKind::Existed, task).current = lives(parent) ? parent.ref.tid : no_tid;
  });
  if (const Cgroups* cgroups = filter.cgroups()) {
    for (const auto& [tid, path] : cgroups->present(tasks)) {
      Event& event = writer.add_side_record(EventKind::Fact, 0);
      event.tid = tid;
      set_fact(event,
               {.kind = FactKind::CpuGroup, .id = static_cast<std::uint32_t>(heir.names().intern(names()[path]))});
    }
  }
  heir.long_waits_.clear();
  heir.answers_from_ = std::max(answers_from_, heir.scheduler_.start() + settling_time);
  heir.decoder_.catch_up_with(decoder_);
  heir.selection_.inherit(heir.scheduler_.tasks(), selection_, tasks);
}

DelayWatch::DelayWatch(const OpenedEvents& opened, Criteria criteria, std::size_t growth)
    : opened_(opened),
      criteria_(std::move(criteria)),
      growth_(growth),
      follower_(std::make_unique<Follower>(opened_, criteria_)) {}

DelayWatch::~DelayWatch() = default;

std::size_t DelayWatch::tasks_held() const {
  return follower_->scheduler().tasks().size() + (successor_ ? successor_->scheduler().tasks().size() : 0);
}

void DelayWatch::select_tree(Tid pid) { criteria_.pids.add(std::to_string(pid), 0, pid); }

void DelayWatch::add(std::string_view records) {
  follower_->decoder().add(records);
  if (successor_) successor_->decoder().add(records);
}

void DelayWatch::end_round() {
  follower_->decoder().end_round();
  if (successor_) successor_->decoder().end_round();
  if (follower_->scheduler().now() < judged_ + judging_interval) return;
  judge();
  if (!caught()) renew();
}

void DelayWatch::finish() {
  follower_->decoder().finish();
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
    if (due) successor_ = std::make_unique<Follower>(opened_, criteria_);
    return;
  }
  if (successor_->age() - settling_time <= criteria_.min_delay) return;
  follower_->hand_over_to(*successor_);
  follower_ = std::move(successor_);
  renewal_size_ = 0;
}

}  // namespace timehist
