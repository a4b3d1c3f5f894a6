#include "cmd/pipeline.h"

#include <atomic>
#include <mutex>

#include "cmd/diagnostics.h"
#include "cmd/progress_bar.h"
#include "core/scheduler.h"
#include "io/stages.h"

namespace timehist {
namespace {

// What one thread carries through the stages.
struct alignas(128) Load {
  std::uint64_t block = 0;             // Of the file, which it expects to read next.
  std::unique_ptr<EventBatch> events;  // None once reading is over.
  ReadMark mark;
  RecordBatch records;
  Nanos start = unknown;  // Of the span.
  std::vector<const Record*> rows;
  bool has_switches = false;  // So far, so that the header is due.
  std::unique_ptr<RowPrinter> printer;
  RowBuffer text;
};

Wanted wanted_by(const Pass& pass, const Filter& filter) {
  Wanted wanted = pass.rows ? pass.rows->selection.wanted() : Wanted{};
  for (const Sink* sink : pass.sinks) wanted |= sink->wanted();
  wanted.slices_with_wait |= filter.criteria().by_length();
  wanted.waits_with_run |= known(filter.criteria().min_run) || !filter.criteria().comms.empty();
  return wanted;
}

ReadOptions read_options(const Pass& pass, const Wanted& wanted) {
  ReadOptions options = pass.read;
  options.interrupts |= wanted.interrupts;
  return options;
}

class Pipeline {  // NOLINT(clang-analyzer-optin.performance.Padding): the padding keeps threads apart.
 public:
  Pipeline(Trace& trace, Filter& filter, const Pass& pass, TraceInfo& info)
      : pass_(pass),
        filter_(filter),
        info_(info),
        wanted_(wanted_by(pass, filter)),
        reader_(trace, read_options(pass, wanted_), info),
        blocks_(trace.input.blocks()),
        scheduler_(info.coverage, wanted_) {}

  void run();
  void conclude(PassResult& result);

 private:
  enum class Progress { Reading, Draining, Closing, Done };

  void fetch(Load& load);
  void read(Load& load);
  void schedule(Load& load);
  void advance(Load& load);
  void sum(Load& load);
  void format(Load& load);
  void write(Load& load);
  std::unique_ptr<EventBatch> spare_batch();
  void keep_spent_batches();
  Nanos end_of_window() const { return filter_.criteria().time.resolve(scheduler_.start()).end; }
  Nanos end_of_span() const {
    return stopped_early_ ? scheduler_.now() : std::max(last_mark_.latest, scheduler_.now());
  }

  const Pass& pass_;
  Filter& filter_;
  TraceInfo& info_;
  Wanted wanted_;
  // Different threads write these at once, so they must not share a cache line.
  alignas(128) TraceReader reader_;
  std::shared_ptr<BlockStream> blocks_;
  bool read_all_ = false;
  alignas(128) Scheduler scheduler_;
  ReadMark last_mark_;
  bool has_switches_ = false;
  bool stopped_early_ = false;
  alignas(128) ProgressBar bar_;
  std::atomic<Progress> progress_ = Progress::Reading;
  std::mutex spare_mutex_;
  std::vector<std::unique_ptr<EventBatch>> spare_batches_;
  bool started_ = false;
  bool header_written_ = false;
};

void Pipeline::run() {
  std::vector<Load> loads(thread_count());
  const auto stage = [&](Stage::Mode mode, void (Pipeline::*step)(Load&)) {
    return Stage{mode, [this, step, &loads](Item item) {
                   (this->*step)(loads[item.thread]);
                   return step != &Pipeline::schedule || progress_ != Progress::Done;
                 }};
  };
  std::vector<Stage> stages{stage(Stage::Parallel, &Pipeline::fetch), stage(Stage::InOrder, &Pipeline::read),
                            stage(Stage::InOrder, &Pipeline::schedule), stage(Stage::InOrder, &Pipeline::sum)};
  if (pass_.rows) {
    stages.push_back(stage(Stage::Parallel, &Pipeline::format));
    stages.push_back(stage(Stage::InOrder, &Pipeline::write));
  }
  run_stages(stages);
}

void Pipeline::fetch(Load& load) {
  if (blocks_ && progress_ == Progress::Reading) blocks_->fetch(load.block);
}

void Pipeline::read(Load& load) {
  load.events.reset();
  if (read_all_ || progress_ != Progress::Reading) return;
  load.events = spare_batch();
  load.mark = reader_.read(load.events);
  read_all_ = load.mark.last;
  if (blocks_) load.block = blocks_->block_for_next_turn();
  bar_.update(info_.bytes_read, info_.bytes_total);
}

void Pipeline::schedule(Load& load) {
  load.records.clear();
  if (progress_ != Progress::Closing) {
    advance(load);
  } else if (!scheduler_.close(end_of_span(), EventWriter::batch_size / 2, load.records)) {
    progress_ = Progress::Done;
  }
  load.start = scheduler_.start();
  load.has_switches = has_switches_;
}

void Pipeline::advance(Load& load) {
  std::size_t quota = EventWriter::batch_size / 2;
  if (load.events) {
    // A round's events all become ready at once. Taking only a little more than is put in keeps both stages busy.
    quota = load.mark.starved ? ~std::size_t{0} : load.events->events.size() * 5 / 4 + 1;
    last_mark_ = load.mark;
    scheduler_.push(std::move(load.events));
    if (load.mark.last) {
      scheduler_.end_input();
      progress_ = Progress::Draining;
    }
  }
  const bool more = scheduler_.advance(quota, load.records);
  keep_spent_batches();
  has_switches_ = has_switches_ || scheduler_.health().total(&CpuHealth::switches) > 0;
  if (progress_ == Progress::Draining && !more) {
    progress_ = Progress::Closing;
  } else if (has_switches_ && scheduler_.settled(pass_.until.value_or(end_of_window()))) {
    stopped_early_ = true;
    progress_ = Progress::Closing;
  }
}

void Pipeline::sum(Load& load) {
  if (known(load.start) && !std::exchange(started_, true)) filter_.start(load.start);
  for (Sink* sink : pass_.sinks) sink->consume(load.records);
  if (pass_.rows) pass_.rows->selection.select(load.records, load.rows);
}

void Pipeline::format(Load& load) {
  if (!load.printer) load.printer = pass_.rows->make_printer();
  load.printer->print(load.rows, load.records, load.text);
}

void Pipeline::write(Load& load) {
  if (!load.has_switches && load.rows.empty()) return;
  bar_.before_output();
  Output& out = pass_.rows->out;
  if (!std::exchange(header_written_, true)) out.write(load.printer->header());
  out.write(load.text.text());
  if (load.mark.starved) out.flush();
}

std::unique_ptr<EventBatch> Pipeline::spare_batch() {
  const std::scoped_lock lock(spare_mutex_);
  if (spare_batches_.empty()) return std::make_unique<EventBatch>();
  std::unique_ptr<EventBatch> batch = std::move(spare_batches_.back());
  spare_batches_.pop_back();
  return batch;
}

void Pipeline::keep_spent_batches() {
  const std::scoped_lock lock(spare_mutex_);
  for (auto& batch : scheduler_.spent_batches()) spare_batches_.push_back(std::move(batch));
  scheduler_.spent_batches().clear();
}

void Pipeline::conclude(PassResult& result) {
  Outcome& outcome = result.outcome;
  outcome.coverage = info_.coverage;
  outcome.health = scheduler_.health();
  outcome.coverage.cpu_count = outcome.health.cpus.size();
  if (started_) outcome.span = {scheduler_.start(), end_of_span()};
  outcome.window = outcome.span.clipped_to(filter_.window());
  outcome.tasks = scheduler_.take_tasks();
  result.late_events = last_mark_.late_events;
  result.stopped_early = stopped_early_;
  if (!stopped_early_) result.corruption = reader_.corruption();
}

}  // namespace

PassResult run_pass(Trace& trace, Filter& filter, const Pass& pass) {
  const auto began = std::chrono::steady_clock::now();
  PassResult result{.info = std::make_unique<TraceInfo>()};
  {
    Pipeline pipeline(trace, filter, pass, *result.info);
    if (pass.opened) pass.opened(*result.info);
    pipeline.run();
    pipeline.conclude(result);
  }
  const std::uint64_t switches = result.outcome.health.total(&CpuHealth::switches);
  if (switches == 0 && pass.read.needs_switches) {
    if (!result.corruption.empty()) throw Error(result.corruption);
    if (!result.info->cut.empty()) throw Error(result.info->notes.back());
    throw Error(trace.input.name() +
                " has no sched_switch events; record with 'timehist record' or 'perf sched record'");
  }
  for (Sink* sink : pass.sinks) sink->finish(result.outcome);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  debug(fmt::format("read {} bytes of {} ({}) in {:.3f} s: {} switches on {} CPUs", result.info->bytes_read,
                    trace.input.name(), result.info->format, took.count(), switches,
                    result.outcome.coverage.cpu_count));
  return result;
}

}  // namespace timehist
