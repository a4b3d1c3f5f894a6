#include "cmd/run/pipeline.h"

#include <algorithm>

#include "cmd/cli/diagnostics.h"
#include "cmd/cli/progress_bar.h"
#include "core/sched/scheduler.h"

namespace timehist {
namespace {

// What the scheduler produced for one pipeline item, for the later stages.
struct alignas(128) Results {
  RecordBatch records;
  Nanos start = unknown;      // The time of the trace's first event.
  bool has_switches = false;  // Whether any has come so far; the header is printed after the first.
  std::vector<const Record*> rows;
  RowBuffer text;
};

Wanted wanted_by(const Pass& pass, const Filter& filter) {
  Wanted wanted = pass.rows ? pass.rows->selection.wanted() : Wanted{};
  for (const Sink* sink : pass.sinks) wanted |= sink->wanted();
  wanted.slices_with_wait |= filter.criteria().by_length();
  wanted.waits_with_run |= known(filter.criteria().min_run) || !filter.criteria().comms.empty();
  return wanted;
}

std::unique_ptr<Feed> feed_for(Trace& trace, const Pass& pass, const Wanted& wanted, TraceInfo& info) {
  ReadOptions options = pass.read;
  options.interrupts |= wanted.interrupts;
  options.facts |= wanted.facts;
  options.is_streamed = pass.rows != nullptr;
  return open_feed(trace, options, info);
}

class Pipeline {  // NOLINT(clang-analyzer-optin.performance.Padding): the padding keeps threads apart.
 public:
  Pipeline(Trace& trace, Filter& filter, const Pass& pass, TraceInfo& info)
      : pass_(pass),
        filter_(filter),
        info_(info),
        wanted_(wanted_by(pass, filter)),
        feed_(feed_for(trace, pass, wanted_, info)),
        scheduler_(info.coverage, wanted_) {
    if (!pass.until) scheduler_.name_tasks_at(filter.criteria().time.stop);
  }

  void run();
  void conclude(PassResult& result);

 private:
  bool schedule(Item item);
  void follow(Delivery& delivery, RecordBatch& records);
  void sum(Item item);
  void format(Item item);
  void write(Item item);
  RowPrinter& printer_for(Item item);
  Nanos end_of_span() const {
    return stopped_early_ ? scheduler_.now() : std::max(last_mark_.latest, scheduler_.now());
  }

  const Pass& pass_;
  Filter& filter_;
  TraceInfo& info_;
  Wanted wanted_;
  std::unique_ptr<Feed> feed_;
  std::vector<Results> results_{seat_count()};
  std::vector<std::unique_ptr<RowPrinter>> printers_{thread_count()};
  // Different threads write these at once, so they must not share a cache line.
  alignas(128) Scheduler scheduler_;
  ReadMark last_mark_;
  bool has_switches_ = false;
  bool stopped_early_ = false;
  bool closing_ = false;
  ProgressBar bar_;
  alignas(128) bool started_ = false;
  bool header_written_ = false;
};

void Pipeline::run() {
  std::vector<Stage> stages = feed_->stages();
  stages.push_back({Stage::InOrder, [this](Item item) { return schedule(item); }});
  stages.push_back(stage_of(Stage::InOrder, this, &Pipeline::sum));
  if (pass_.rows) {
    // A printer of tracepoints forks, which is safe only before the threads start.
    if (info_.has_marks) std::generate(printers_.begin(), printers_.end(), pass_.rows->make_printer);
    stages.push_back(stage_of(Stage::Parallel, this, &Pipeline::format));
    stages.push_back(stage_of(Stage::InOrder, this, &Pipeline::write));
  }
  run_stages(stages);
}

// Returns false once everything has been reported.
bool Pipeline::schedule(Item item) {
  Results& results = results_[item.seat];
  results.records.records.reserve(EventWriter::largest_batch);
  bool more = true;
  if (closing_) {
    more = scheduler_.close(end_of_span(), EventWriter::batch_size / 2, results.records);
  } else {
    follow(feed_->delivery_for(item), results.records);
    feed_->acknowledge(item, !closing_);
  }
  results.start = scheduler_.start();
  results.has_switches = has_switches_;
  return more;
}

void Pipeline::follow(Delivery& delivery, RecordBatch& records) {
  scheduler_.follow(delivery.events, records);
  last_mark_ = delivery.mark;
  bar_.update(last_mark_.bytes_read, last_mark_.bytes_total);
  has_switches_ = has_switches_ || scheduler_.health().total(&CpuHealth::switches) > 0;
  const Nanos until = pass_.until.value_or(filter_.criteria().time.resolve(scheduler_.start()).end);
  stopped_early_ = !delivery.is_last && has_switches_ && scheduler_.settled(until);
  closing_ = delivery.is_last || stopped_early_;
}

void Pipeline::sum(Item item) {
  Results& results = results_[item.seat];
  if (known(results.start) && !std::exchange(started_, true)) filter_.start(results.start);
  for (Sink* sink : pass_.sinks) sink->consume(results.records);
  if (pass_.rows) pass_.rows->selection.select(results.records, results.rows);
}

RowPrinter& Pipeline::printer_for(Item item) {
  std::unique_ptr<RowPrinter>& printer = printers_[item.thread];
  if (!printer) printer = pass_.rows->make_printer();
  return *printer;
}

void Pipeline::format(Item item) {
  Results& results = results_[item.seat];
  printer_for(item).print(results.rows, results.records, results.text);
}

void Pipeline::write(Item item) {
  const Results& results = results_[item.seat];
  if (!results.has_switches && results.rows.empty()) return;
  bar_.before_output();
  Output& out = pass_.rows->out;
  if (!std::exchange(header_written_, true)) out.write(printer_for(item).header());
  out.write(results.text.text());
  if (feed_->delivery_for(item).mark.starved) out.flush();
}

void Pipeline::conclude(PassResult& result) {
  Outcome& outcome = result.outcome;
  outcome.coverage = scheduler_.coverage();
  outcome.health = scheduler_.health();
  outcome.coverage.cpu_count = outcome.health.cpus.size();
  if (started_) outcome.span = {scheduler_.start(), end_of_span()};
  outcome.window = outcome.span.clipped_to(filter_.window());
  outcome.tasks = scheduler_.take_tasks();
  result.stopped_early = stopped_early_;
  if (!stopped_early_) result.corruption = feed_->corruption();
  outcome.health.late_events = last_mark_.late_events;
  outcome.health.unreadable_lines = last_mark_.unreadable_lines;
  outcome.health.cut_short = last_mark_.is_cut;
  outcome.health.corrupt = !result.corruption.empty();
  if (last_mark_.last) return;
  // The pass stopped early. How far the reader had got beyond that point depends on thread timing, so drop what it
  // found there, to keep the output repeatable.
  info_.notes.resize(std::min(info_.notes.size(), last_mark_.notes));
  info_.unreadable_lines = last_mark_.unreadable_lines;
  if (!last_mark_.is_cut) info_.cut.clear();
}

}  // namespace

std::string no_switches_text(const std::string& input, const TraceInfo& info, const std::string& corruption) {
  if (!corruption.empty()) return corruption;
  if (!info.cut.empty()) return info.notes.back();
  if (!info.why_no_switches.empty()) return input + ": " + info.why_no_switches;
  return input + " has no sched_switch events; record with 'timehist record' or 'perf sched record'";
}

PassResult run_pass(Trace& trace, Filter& filter, const Pass& pass) {
  const auto began = std::chrono::steady_clock::now();
  PassResult result{.info = std::make_unique<TraceInfo>()};
  try {
    Pipeline pipeline(trace, filter, pass, *result.info);
    if (pass.opened) pass.opened(*result.info);
    pipeline.run();
    pipeline.conclude(result);
  } catch (const Error&) {
    trace.input.check_unchanged();  // If the file was rewritten meanwhile, report that instead.
    throw;
  }
  trace.input.check_unchanged();
  const std::uint64_t switches = result.outcome.health.total(&CpuHealth::switches);
  if (switches == 0 && pass.read.needs_switches)
    throw Error(no_switches_text(trace.input.name(), *result.info, result.corruption));
  for (Sink* sink : pass.sinks) sink->finish(result.outcome);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  debug(fmt::format("read {} bytes of {} ({}) in {:.3f} s: {} switches on {} CPUs", result.info->bytes_read,
                    trace.input.name(), result.info->format, took.count(), switches,
                    result.outcome.coverage.cpu_count));
  return result;
}

}  // namespace timehist
