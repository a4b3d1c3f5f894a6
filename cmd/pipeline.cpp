#include "cmd/pipeline.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <atomic>

#include "cmd/diagnostics.h"
#include "cmd/progress_bar.h"
#include "core/scheduler.h"
#include "io/pool.h"

namespace timehist {
namespace {

// The stages that must run in order leave nothing for more threads to do.
constexpr int most_useful_jobs = 4;

struct Results {
  RecordBatch records;
  std::vector<const Record*> rows;
  RowBuffer text;
};

// What travels down the pipeline.
struct Token {
  std::unique_ptr<EventBatch> events;  // None once reading is over.
  ReadMark mark;
  PoolPerThread<Results>::Loan results;
  bool has_switches = false;  // So far, so that the header is due.
};

Wanted wanted_by(const Pass& pass, const Filter& filter) {
  Wanted wanted = pass.rows ? pass.rows->selection.wanted() : Wanted{};
  for (const Sink* sink : pass.sinks) wanted |= sink->wanted();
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
        scheduler_(info.coverage, wanted_) {}

  void run(int threads);
  void conclude(PassResult& result);

 private:
  enum class Stage { Reading, Draining, Closing, Done };

  void read(Token& token);
  void schedule(Token& token);
  void advance(Token& token);
  void format(Token& token);
  void write(Token& token);
  Nanos end_of_span() const {
    return stopped_early_ ? scheduler_.now() : std::max(last_mark_.latest, scheduler_.now());
  }

  const Pass& pass_;
  Filter& filter_;
  TraceInfo& info_;
  Wanted wanted_;
  // Different threads write these at once, so they must not share a cache line.
  alignas(128) TraceReader reader_;
  alignas(128) Scheduler scheduler_;
  alignas(128) ProgressBar progress_;
  Pool<EventBatch> batches_;
  PoolPerThread<Results> results_;
  tbb::enumerable_thread_specific<std::unique_ptr<RowPrinter>> printers_;
  std::atomic<Stage> stage_ = Stage::Reading;
  bool read_all_ = false;
  ReadMark last_mark_;
  bool started_ = false;
  bool has_switches_ = false;
  bool stopped_early_ = false;
  bool header_written_ = false;
};

void Pipeline::run(int threads) {
  std::vector<Token> tokens(threads + 1);
  std::size_t issued = 0;
  const auto issue = [&](tbb::flow_control& flow) -> Token* {
    if (stage_ == Stage::Done) {
      flow.stop();
      return nullptr;
    }
    Token& token = tokens[issued++ % tokens.size()];
    read(token);
    return &token;
  };
  const auto stage = [this](tbb::filter_mode mode, void (Pipeline::*step)(Token&)) {
    return tbb::make_filter<Token*, Token*>(mode, [this, step](Token* token) { return (this->*step)(*token), token; });
  };
  constexpr auto in_order = tbb::filter_mode::serial_in_order;
  tbb::parallel_pipeline(tokens.size(),
                         tbb::make_filter<void, Token*>(in_order, issue) & stage(in_order, &Pipeline::schedule) &
                             stage(tbb::filter_mode::parallel, &Pipeline::format) &
                             tbb::make_filter<Token*, void>(in_order, [this](Token* token) { write(*token); }));
}

void Pipeline::read(Token& token) {
  token.events.reset();
  if (read_all_ || stage_ != Stage::Reading) return;
  token.events = batches_.take();
  token.mark = reader_.read(token.events);
  read_all_ = token.mark.last;
  progress_.update(info_.bytes_read, info_.bytes_total);
}

void Pipeline::schedule(Token& token) {
  token.results = results_.borrow();
  token.results->records.clear();
  if (stage_ == Stage::Closing) {
    if (!scheduler_.close(end_of_span(), EventWriter::batch_size, token.results->records)) stage_ = Stage::Done;
  } else if (stage_ != Stage::Done) {
    advance(token);
  }
  token.has_switches = has_switches_;
  for (Sink* sink : pass_.sinks) sink->consume(token.results->records);
  if (pass_.rows) pass_.rows->selection.select(token.results->records, token.results->rows);
}

void Pipeline::advance(Token& token) {
  // A round's events all become ready at once. Taking only a little more than is put in keeps both stages busy.
  std::size_t quota = EventWriter::batch_size + EventWriter::batch_size / 4;
  if (token.events) {
    last_mark_ = token.mark;
    if (token.mark.starved) quota = ~std::size_t{0};
    scheduler_.push(std::move(token.events));
    if (token.mark.last) {
      scheduler_.end_input();
      stage_ = Stage::Draining;
    }
  }
  const bool more = scheduler_.advance(quota, token.results->records);
  for (auto& batch : scheduler_.spent_batches()) batches_.give(std::move(batch));
  scheduler_.spent_batches().clear();
  if (!started_ && known(scheduler_.start())) {
    started_ = true;
    filter_.start(scheduler_.start());
  }
  has_switches_ = has_switches_ || scheduler_.health().total(&CpuHealth::switches) > 0;
  if (stage_ == Stage::Draining && !more) {
    stage_ = Stage::Closing;
  } else if (has_switches_ && scheduler_.settled(pass_.until.value_or(filter_.window().end))) {
    stopped_early_ = true;
    stage_ = Stage::Closing;
  }
}

void Pipeline::format(Token& token) {
  if (!pass_.rows) return;
  std::unique_ptr<RowPrinter>& printer = printers_.local();
  if (!printer) printer = pass_.rows->make_printer();
  printer->print(token.results->rows, token.results->records, token.results->text);
}

void Pipeline::write(Token& token) {
  const auto results = std::move(token.results);
  if (!pass_.rows || (!token.has_switches && results->rows.empty())) return;
  progress_.before_output();
  Output& out = pass_.rows->out;
  if (!std::exchange(header_written_, true)) out.write(pass_.rows->make_printer()->header());
  out.write(results->text.text());
  if (token.mark.starved) out.flush();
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

PassResult run_pass(Trace& trace, Filter& filter, const Pass& pass, std::size_t jobs) {
  const auto began = std::chrono::steady_clock::now();
  PassResult result{.info = std::make_unique<TraceInfo>()};
  const int threads = jobs > 0 ? static_cast<int>(jobs) : std::min(tbb::info::default_concurrency(), most_useful_jobs);
  // These outlast the pass: the limit holds for the printing of reports too, and the next pass finds its threads ready.
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  static tbb::task_arena arena(threads);
  arena.execute([&] {
    Pipeline pipeline(trace, filter, pass, *result.info);
    if (pass.opened) pass.opened(*result.info);
    pipeline.run(threads);
    pipeline.conclude(result);
  });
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
