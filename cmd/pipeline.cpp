#include "cmd/pipeline.h"

#include <atomic>

#include "cmd/diagnostics.h"
#include "cmd/progress_bar.h"
#include "core/event_merger.h"
#include "core/scheduler.h"
#include "io/stages.h"

namespace timehist {
namespace {

// What an item carries through the stages.
struct alignas(128) Load {
  Item item{};
  std::unique_ptr<EventBatch> stored = std::make_unique<EventBatch>();
  bool was_read = false;  // No longer once reading is over.
  ReadMark mark;
  EventBatch ordered;
  bool is_last = false;  // No events follow.
  RecordBatch records;
  Nanos start = unknown;      // Of the span.
  bool has_switches = false;  // So far, so that the header is due.
  std::vector<const Record*> rows;
  RowBuffer text;

  // Room that is not used costs nothing, and growing would touch twice the pages.
  Load() {
    ordered.events.reserve(3 * EventWriter::batch_size);
    records.records.reserve(3 * EventWriter::batch_size);
  }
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
  enum class Progress { Following, Closing, Done };

  void fetch(Load& load);
  void read(Load& load);
  void merge(Load& load);
  void schedule(Load& load);
  void sum(Load& load);
  void format(Load& load);
  void write(Load& load);
  RowPrinter& printer_of(const Load& load);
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
  std::atomic<std::uint64_t> block_lead_ = 0;  // Of the block that an item will read, over the item's number.
  ReadMark read_so_far_;
  ProgressBar bar_;
  alignas(128) EventMerger merger_;
  alignas(128) Scheduler scheduler_;
  ReadMark last_mark_;
  bool has_switches_ = false;
  bool stopped_early_ = false;
  alignas(128) std::atomic<Progress> progress_ = Progress::Following;
  std::vector<std::unique_ptr<RowPrinter>> printers_{thread_count()};
  bool started_ = false;
  bool header_written_ = false;
};

void Pipeline::run() {
  std::vector<Load> loads(seat_count());
  const auto stage = [&](Stage::Mode mode, void (Pipeline::*step)(Load&)) {
    return Stage{mode, [this, step, &loads](Item item) {
                   loads[item.seat].item = item;
                   (this->*step)(loads[item.seat]);
                   return step != &Pipeline::schedule || progress_ != Progress::Done;
                 }};
  };
  std::vector<Stage> stages;
  if (blocks_) stages.push_back(stage(Stage::Parallel, &Pipeline::fetch));
  for (const auto step : {&Pipeline::read, &Pipeline::merge, &Pipeline::schedule, &Pipeline::sum})
    stages.push_back(stage(Stage::InOrder, step));
  if (pass_.rows) {
    stages.push_back(stage(Stage::Parallel, &Pipeline::format));
    stages.push_back(stage(Stage::InOrder, &Pipeline::write));
  }
  run_stages(stages);
}

void Pipeline::fetch(Load& load) {
  if (progress_ == Progress::Following) blocks_->fetch(load.item.number + block_lead_, load.item.thread);
}

void Pipeline::read(Load& load) {
  load.was_read = !read_so_far_.last && progress_ == Progress::Following;
  if (load.was_read) {
    read_so_far_ = reader_.read(load.stored);
    if (blocks_) block_lead_ = blocks_->next_block() - (load.item.number + 1);
    bar_.update(info_.bytes_read, info_.bytes_total);
  }
  load.mark = read_so_far_;
}

void Pipeline::merge(Load& load) {
  if (progress_ != Progress::Following) return;
  std::size_t quota = EventWriter::batch_size / 2;
  if (load.was_read) {
    // A round's events all become ready at once. Taking only a little more than is put in keeps every stage busy.
    quota = load.mark.starved ? ~std::size_t{0} : load.stored->events.size() * 5 / 4 + 1;
    merger_.push(load.stored);
  }
  if (load.mark.last) merger_.finish();
  load.is_last = !merger_.pop(quota, load.ordered) && load.mark.last;
}

void Pipeline::schedule(Load& load) {
  if (progress_ == Progress::Following) {
    scheduler_.follow(load.ordered, load.records);
    last_mark_ = load.mark;
    has_switches_ = has_switches_ || scheduler_.health().total(&CpuHealth::switches) > 0;
    stopped_early_ = !load.is_last && has_switches_ && scheduler_.settled(pass_.until.value_or(end_of_window()));
    if (load.is_last || stopped_early_) progress_ = Progress::Closing;
  } else if (!scheduler_.close(end_of_span(), EventWriter::batch_size / 2, load.records)) {
    progress_ = Progress::Done;
  }
  load.start = scheduler_.start();
  load.has_switches = has_switches_;
}

void Pipeline::sum(Load& load) {
  if (known(load.start) && !std::exchange(started_, true)) filter_.start(load.start);
  for (Sink* sink : pass_.sinks) sink->consume(load.records);
  if (pass_.rows) pass_.rows->selection.select(load.records, load.rows);
}

RowPrinter& Pipeline::printer_of(const Load& load) {
  std::unique_ptr<RowPrinter>& printer = printers_[load.item.thread];
  if (!printer) printer = pass_.rows->make_printer();
  return *printer;
}

void Pipeline::format(Load& load) { printer_of(load).print(load.rows, load.records, load.text); }

void Pipeline::write(Load& load) {
  if (!load.has_switches && load.rows.empty()) return;
  bar_.before_output();
  Output& out = pass_.rows->out;
  if (!std::exchange(header_written_, true)) out.write(printer_of(load).header());
  out.write(load.text.text());
  if (load.mark.starved) out.flush();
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
