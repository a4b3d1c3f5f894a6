#include <fmt/format.h>

#include "cmd/command.h"
#include "cmd/diagnostics.h"
#include "cmd/distribution_report.h"
#include "io/write/comparison_printer.h"

namespace timehist {
namespace {

std::size_t measure_named(std::string_view name) {
  for (const std::size_t measure : {run_measure, switches_measure}) {
    if (name == name_of_measure(measure).name) return measure;
  }
  return static_cast<std::size_t>(&figure_named(name == "delays" ? "count" : name, ", delays, run, switches") -
                                  figures.data());
}

std::string first_few(std::span<const std::string> names) {
  const std::span few = names.first(std::min<std::size_t>(names.size(), 5));
  return fmt::format("{}{}", fmt::join(few, ", "),
                     names.size() > few.size() ? fmt::format(" and {} more", names.size() - few.size()) : "");
}

class DiffCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.operands(pair_);
    for (auto [name, paths] : {std::pair{"before", &before_}, {"after", &after_}}) {
      options
          .value(name, "FILE", fmt::format("recordings from {} the change", name),
                 [to = paths](const std::string& path) { to->push_back(path); })
          .takes = Option::Takes::Values;
    }
    Option& sort =
        options.value("sort", "FIGURE", "the figure to compare first: one of latency's (default: p99), run or switches",
                      [this](const std::string& name) { measure_ = measure_named(name); });
    for (std::size_t i = 0; i < measure_count; ++i) sort.choices.emplace_back(name_of_measure(i).name);
    options.count("top", "only the first N rows", top_, 1, 1'000'000'000);
    gate_.add_to(options, "exit with 3 if any task passes a limit, as in 'p99>+20%'",
                 [](const Limit& limit) { return name_of_measure(measure_named(limit.figure)).is_duration(); });
    input_.add_without_path(options);
    add_filter_options(options, criteria_);
    output_.add_to(options);
  }

  int run() override {
    if (pair_.size() == 2 && before_.empty() && after_.empty()) {
      before_ = {pair_[0]};
      after_ = {pair_[1]};
    } else if (!pair_.empty() || before_.empty() || after_.empty()) {
      throw UsageError("diff needs two recordings, BEFORE and AFTER, or --before FILE... and --after FILE...");
    }
    for (const std::string& path : before_) read(path, &Change::before);
    for (const std::string& path : after_) read(path, &Change::after);

    const std::vector<const TaskChanges*> tasks = comparison_.sorted_by(measure_);
    const bool has_samples = judge(tasks);
    Output out = output_.open();
    return gate_.conclude(has_samples, [&] {
      print_comparison(std::span(tasks).first(std::min(tasks.size(), top_)), measure_, output_.format, out);
      out.flush();
      for (const std::string& caveat : caveats_) say(caveat);
      if (!corruption_.empty()) throw Error(corruption_);
    });
  }

 private:
  void read(const std::string& path, Spread Change::*side) {
    input_.path = path;
    Session session(input_, criteria_);
    Latency latency(GroupBy::Comm, DelayKind::All, session.filter());
    Summary summary(SummaryKind::Run, session.filter());
    const PassResult& result = session.run({{&latency, &summary}});
    comparison_.add(side, latency, summary, session.names());
    gate_.examine(session, Evidence::Delays);
    if (side == &Change::after) gate_.look_for_starvation(session);
    for (const std::string& caveat : session.caveats())
      caveats_.push_back(caveat.starts_with(path) ? caveat : fmt::format("{}: {}", path, caveat));
    if (!result.corruption.empty()) corruption_ = result.corruption;
  }

  // Returns whether every limit had something to judge.
  bool judge(const std::vector<const TaskChanges*>& tasks) {
    bool has_samples = true;
    for (const Limit& limit : gate_.limits()) {
      const std::size_t measure = measure_named(limit.figure);
      const bool is_rise = limit.kind != Limit::Kind::Value;
      bool judged = false;
      std::vector<std::string> newcomers;
      for (const TaskChanges* task : tasks) {
        const Change& change = task->measures[measure];
        if (is_rise && change.trend() == Trend::New) newcomers.push_back(task->name);
        if (!is_rise && limit.exceeded_by(change.after.most()) && !limit.exceeded_by(change.after.median()))
          caveats_.push_back(fmt::format("{} fails {} in some runs, but not by their median", task->name, limit.text));
        judged |= is_rise ? change.on_both_sides() : change.after.runs() > 0;
        if (!limit.exceeded_by(change.after.median(), change.before.median()) ||
            (is_rise && change.trend() == Trend::Inconclusive))
          continue;
        gate_.offend(limit, task->name, change_text(change, measure));
      }
      has_samples &= judged;
      if (!newcomers.empty())
        caveats_.push_back(fmt::format("{} cannot judge what is new: {}", limit.text, first_few(newcomers)));
    }
    return has_samples;
  }

  std::vector<std::string> pair_;
  std::vector<std::string> before_;
  std::vector<std::string> after_;
  InputOptions input_;
  Criteria criteria_;
  OutputOptions output_;
  Gate gate_;
  std::size_t measure_ = measure_named("p99");
  std::size_t top_ = ~std::size_t{0};
  Comparison comparison_;
  std::vector<std::string> caveats_;
  std::string corruption_;
};

}  // namespace

const CommandInfo diff_command{"diff", "whether delays got worse between recordings", "[BEFORE AFTER]",
                               "  timehist diff old.data new.data\n"
                               "  timehist diff --before old-*.data --after new-*.data -p myapp --fail-if 'p99>+20%'\n",
                               make_command<DiffCommand>};

}  // namespace timehist
