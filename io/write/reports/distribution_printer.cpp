#include "io/write/reports/distribution_printer.h"

#include <algorithm>
#include <numeric>

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/table_printer.h"

namespace timehist {
namespace {

// Greatest first. A thread that never got its CPU ranks by how long it has waited.
std::vector<std::size_t> sorted_groups(const Distributions& groups, const DistributionLayout& layout) {
  std::vector<std::size_t> order(groups.keys.rows);
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::int64_t> values(order.size());
  for (std::size_t rank = layout.sort.size(); rank-- > 0;) {
    const auto& figure = layout.sort[rank];
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Distribution& group = groups.of(i);
      values[i] = figure == by_run_time     ? groups.run_time(i)
                  : group.stats.count() > 0 ? figure->of(group.stats)
                                            : at_least(*figure, group);
    }
    std::ranges::stable_sort(order, [&values](std::size_t a, std::size_t b) { return values[a] > values[b]; });
  }
  if (layout.top > 0) order.resize(std::min(layout.top, order.size()));
  return order;
}

Table table_of(const Distributions& groups, const std::vector<std::size_t>& order) {
  Table table{groups.keys.name, order.size()};
  for (const Column& key : groups.keys.columns) {
    table.add(key.key, key.title, key.unit, [&](std::size_t row) { return key.cell(order[row]); });
  }
  if (groups.run_time)
    table.add("run_ns", "run time", Unit::Duration,
              [&](std::size_t row) { return if_known(groups.run_time(order[row])); });
  const auto stats = [&](std::size_t row) -> const DeltaStats& { return groups.of(order[row]).stats; };
  for (const Figure& figure : figures) {
    table.add(std::string(figure.key), std::string(figure.name), figure.is_duration() ? Unit::Duration : Unit::Count,
              [&figure, stats](std::size_t row) { return if_known(figure.of(stats(row))); });
    if (figure.per_mille > 0) {
      table.columns.back().footnote = [&figure, stats](std::size_t row) {
        return stats(row).count() == 0 || stats(row).supports(figure.per_mille) ? ' ' : few_samples_mark;
      };
    } else if (const bool least = figure.name == "min"; least || figure.name == "max") {
      table.add(
          fmt::format("{}_at_ns", figure.name), fmt::format("{} at", figure.name), Unit::Time,
          [least, stats](std::size_t row) { return if_known(least ? stats(row).min_at() : stats(row).max_at()); });
    }
  }
  table.add("still_" + groups.unfinished + "_ns", "", Unit::Duration,
            [&](std::size_t row) { return if_known(groups.of(order[row]).longest_unfinished()); });
  return table;
}

void print_histogram(const std::string& label, const DeltaStats& stats, std::string_view noun, Output& out) {
  constexpr std::int64_t bar_width = 40;
  const std::vector<std::int64_t> counts = stats.histogram()->by_power_of_two();
  const std::int64_t most = *std::max_element(counts.begin(), counts.end());
  out.print("\n{}: {}\n", out.styled(style::bold, terminal_text(label)), counted(stats.count(), noun));
  const auto bits = [](Nanos value) -> std::size_t { return std::bit_width(static_cast<std::uint64_t>(value)); };
  for (std::size_t i = bits(stats.min()); i <= bits(stats.max()); ++i) {
    const Nanos high = Nanos{1} << i;
    // Round up, so that a bucket with a single sample still gets a bar.
    const std::string bar((counts[i] * bar_width + most - 1) / most, '#');
    out.print("  {:>8} to {:>8} {:>9}  |{}\n", duration_text(high / 2), duration_text(high), counts[i], bar);
  }
}

// As data, the histograms are a table of their own, with a row for each bucket.
void print_histogram_data(const Distributions& groups, const std::vector<std::size_t>& order, const Table& main,
                          Format format, Output& out) {
  struct Bucket {
    std::size_t group;
    Nanos high;
    std::int64_t count;
  };
  std::vector<Bucket> buckets;
  for (const std::size_t group : order) {
    const Histogram* histogram = groups.of(group).stats.histogram();
    const std::vector<std::int64_t> counts = histogram ? histogram->by_power_of_two() : std::vector<std::int64_t>();
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] > 0) buckets.push_back({group, Nanos{1} << i, counts[i]});
    }
  }
  Table table{"histogram", buckets.size()};
  for (const Column& key : groups.keys.columns) {
    table.add(key.key, "", key.unit, [&](std::size_t row) { return key.cell(buckets[row].group); });
  }
  table.add("from_ns", "", Unit::Duration, [&](std::size_t row) { return buckets[row].high / 2; });
  table.add("below_ns", "", Unit::Duration, [&](std::size_t row) { return buckets[row].high; });
  table.add("count", "", Unit::Count, [&](std::size_t row) { return buckets[row].count; });
  format == Format::Json ? print_json({&main, &table}, out) : print_table(table, format, out);
}

void print_footnotes(const Distributions& groups, const std::vector<std::size_t>& order, Output& out) {
  if (order.size() < groups.keys.rows) out.print("... and {} more\n", groups.keys.rows - order.size());
  const auto has_few = [&](std::size_t group) {
    return groups.of(group).stats.count() > 0 && !groups.of(group).stats.supports(999);
  };
  if (std::any_of(order.begin(), order.end(), has_few)) out.write(few_samples_footnote(groups.noun, out));

  constexpr std::size_t most_listed = 10;
  std::vector<std::pair<Nanos, std::size_t>> cut;
  for (std::size_t i = 0; i < groups.keys.rows; ++i) {
    if (groups.of(i).unfinished) cut.emplace_back(-groups.of(i).longest_unfinished(), i);
  }
  if (cut.empty()) return;
  std::sort(cut.begin(), cut.end());
  out.print("\nStill {} when the trace ended, and not in the figures above:\n", groups.unfinished);
  for (std::size_t i = 0; i < std::min(cut.size(), most_listed); ++i) {
    out.print("  at least {:>8}  {}\n", duration_text(-cut[i].first), terminal_text(groups.label(cut[i].second)));
  }
  if (cut.size() > most_listed) out.print("  ... and {} more\n", cut.size() - most_listed);
}

}  // namespace

std::string few_samples_footnote(std::string_view noun, const Output& out) {
  return out.styled(style::dim,
                    fmt::format("{} too few {}s for this percentile: it is just the maximum", few_samples_mark, noun)) +
         "\n";
}

void print_distributions(const Distributions& groups, const DistributionLayout& layout, Format format, Output& out) {
  const std::vector<std::size_t> order = sorted_groups(groups, layout);
  const Table table = table_of(groups, order);
  if (format != Format::Text) {
    return layout.histogram ? print_histogram_data(groups, order, table, format, out) : print_table(table, format, out);
  }
  if (order.empty()) return out.print("No {}s were measured.\n", groups.noun);
  print_table(table, format, out);
  print_footnotes(groups, order, out);
  for (const std::size_t group : order) {
    const DeltaStats& stats = groups.of(group).stats;
    if (layout.histogram && stats.count() > 0) print_histogram(groups.label(group), stats, groups.noun, out);
  }
}

}  // namespace timehist
