#include "cmd/run/distribution_report.h"

#include "core/select/name_list.h"
#include "io/write/table_printer.h"

namespace timehist {
namespace {

const Figure* latency_sort_key(std::string_view name) {
  if (name == "runtime") return by_run_time;
  return &figure_named(name == "avg" ? "mean" : name == "switch" ? "count" : name, ", runtime, avg, switch");
}

}  // namespace

const Figure& figure_named(std::string_view name, std::string_view others) {
  if (const Figure* figure = find_figure(name)) return *figure;
  std::string names;
  for (const Figure& figure : figures) names += fmt::format("{}{}", names.empty() ? "" : ", ", figure.name);
  throw UsageError(fmt::format("'{}' is not one of {}{}", name, names, others));
}

void DistributionReport::add_to(Options& options, bool for_latency) {
  const std::string help = for_latency ? "count, total, mean, min, p50, p90, p99, p99.9, max (default) or runtime"
                                       : "count, total, mean, min, p50, p90, p99, p99.9 or max (default)";
  Option& sort =
      options.value(for_latency ? "sort,s" : "sort", "LIST", help, [this, for_latency](const std::string& list) {
        layout_.sort.clear();
        for (const std::string& name : split_list(list))
          layout_.sort.push_back(for_latency ? latency_sort_key(name) : &figure_named(name));
      });
  for (const Figure& figure : figures) sort.choices.emplace_back(figure.name);
  if (for_latency) sort.choices.insert(sort.choices.end(), {"runtime", "avg", "switch"});
  options.count("top", "only the first N rows", layout_.top, 1, 1'000'000'000);
  options.flag("histogram", "draw each row's distribution", layout_.histogram);
  gate_.add_to(options, "exit with 3 if any row exceeds a limit, as in 'p99>2ms'", [](const Limit& limit) {
    if (limit.kind != Limit::Kind::Value)
      throw UsageError(fmt::format("'{}' is a rise, which only 'timehist diff' can judge", limit.text));
    return figure_named(limit.figure).is_duration();
  });
}

int DistributionReport::deliver(const Distributions& groups, Evidence evidence, const Latency* latency,
                                Session& session, const OutputOptions& output,
                                const std::function<void(Output&)>& epilogue) {
  gate_.examine(session, evidence, latency);
  if (latency) gate_.look_for_starvation(session);
  bool has_samples = false;
  for (std::size_t i = 0; i < groups.keys.rows; ++i) has_samples |= !groups.of(i).empty();
  for (const Limit& limit : gate_.limits()) {
    const Figure& figure = figure_named(limit.figure);
    for (std::size_t i = 0; i < groups.keys.rows + groups.unlisted; ++i) {
      if (const std::optional<Finding> finding = judge(limit, figure, groups.of(i))) {
        gate_.report(limit, *finding, groups.label(i), groups.noun,
                     cell_text(finding->value, figure.is_duration() ? Unit::Duration : Unit::Count));
      }
    }
  }
  Output out = output.open();
  return gate_.conclude(has_samples, [&] {
    print_distributions(groups, layout_, output.format, out);
    if (epilogue && output.format == Format::Text) epilogue(out);
    session.report(out);
  });
}

}  // namespace timehist
