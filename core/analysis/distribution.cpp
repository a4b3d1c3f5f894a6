#include "core/analysis/distribution.h"

namespace timehist {
namespace {

template <int PerMille>
constexpr Figure percentile_figure(std::string_view name, std::string_view key) {
  return {name, key, [](const DeltaStats& stats) { return stats.percentile(PerMille); }, PerMille};
}

}  // namespace

const std::array<Figure, 9> figures{{
    {"count", "count", [](const DeltaStats& stats) { return stats.count(); }},
    {"total", "total_ns", [](const DeltaStats& stats) { return stats.total(); }},
    {"mean", "mean_ns", [](const DeltaStats& stats) { return stats.mean(); }},
    {"min", "min_ns", [](const DeltaStats& stats) { return stats.min(); }},
    percentile_figure<500>("p50", "p50_ns"),
    percentile_figure<900>("p90", "p90_ns"),
    percentile_figure<990>("p99", "p99_ns"),
    percentile_figure<999>("p99.9", "p999_ns"),
    {"max", "max_ns", [](const DeltaStats& stats) { return stats.max(); }},
}};

void Distribution::add_unfinished(Nanos delta, Nanos at) {
  if (!unfinished) (unfinished = std::make_unique<DeltaStats>())->keep_percentiles();
  unfinished->add(delta, at);
}

void Distribution::merge(const Distribution& other) {
  stats.merge(other.stats);
  if (!other.unfinished) return;
  if (!unfinished) unfinished = std::make_unique<DeltaStats>();
  unfinished->merge(*other.unfinished);
}

const Figure* find_figure(std::string_view name) {
  for (const Figure& figure : figures) {
    if (figure.name == name || figure.key.substr(0, figure.key.find('_')) == name) return &figure;
  }
  return nullptr;
}

std::int64_t at_least(const Figure& figure, const Distribution& distribution) {
  if (!distribution.unfinished) return figure.of(distribution.stats);
  DeltaStats all;
  all.merge(distribution.stats);
  all.merge(*distribution.unfinished);
  return std::max(figure.of(distribution.stats), figure.of(all));
}

}  // namespace timehist
