#include "io/write/timeline/page.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "io/base/name_forms.h"
#include "io/write/timeline/labels.h"
#include "io/write/timeline/palette.h"
#include "io/write/why/words/part_lines.h"

namespace timehist {
namespace {

using PageJson = nlohmann::json;

// page_markup, page_style and page_script, which part.cmake makes from the files in page/.
#include "page_assets.inc"

constexpr std::size_t most_latency_rows = 500;
constexpr std::size_t most_repeats = 100;

std::string paint_variables() {
  std::string text = ":root{color-scheme:light dark;";
  const auto add = [&text](const Paint& paint) { text += fmt::format("--{}:{};", paint.name, paint.light); };
  const auto add_dark = [&text](const Paint& paint) { text += fmt::format("--{}:{};", paint.name, paint.dark); };
  std::for_each(role_paints.begin(), role_paints.end(), add);
  std::for_each(task_paints.begin(), task_paints.end(), add);
  text += "}\n@media (prefers-color-scheme:dark){:root{";
  std::for_each(role_paints.begin(), role_paints.end(), add_dark);
  std::for_each(task_paints.begin(), task_paints.end(), add_dark);
  return text + "}}\n";
}

PageJson page_interval(Interval interval, const PageColumns& columns) {
  return {interval.begin - columns.origin(), interval.end - columns.origin()};
}

PageJson page_overview(const PageContent& content) {
  const Overview& overview = content.overview;
  PageJson json{{"busy", PageJson::array()}, {"unknown", PageJson::array()}, {"delay", PageJson::array()}};
  for (std::size_t i = 0; i < overview.cells().size(); ++i) {
    const Overview::Cell& cell = overview.cells()[i];
    const double whole = std::max(
        1.0, static_cast<double>(overview.grid()[i].length()) * static_cast<double>(content.survey.cpus().size()));
    json["busy"].push_back(std::lround(std::ceil(100 * static_cast<double>(cell.busy) / whole)));
    json["unknown"].push_back(std::lround(100 * static_cast<double>(cell.unknown_time) / whole));
    json["delay"].push_back(cell.worst_delay);
  }
  return json;
}

PageJson page_story(const Story& story, const PageContent& content, PageColumns& columns) {
  std::vector<std::uint32_t> threads;
  for (std::size_t i = story.thread_lanes.size(); i-- > 0;)
    threads.push_back(columns.thread_number(story.thread_lanes[i]));
  if (story.cause.culprit.exists()) threads.push_back(columns.thread_number(story.cause.culprit));
  PageJson repeats = PageJson::array();
  for (const Cycle& stall : page_repeats(story)) {
    repeats.push_back({{"time", page_interval(stall.interval, columns)},
                       {"lost", stall.lost()},
                       {"thread", columns.thread_number(content.outcome.tasks[stall.task].ref)},
                       {"cpu", stall.cpu}});
  }
  PageJson parts = PageJson::array();
  for (const PartLine& line : part_lines(story.parts, content.names))
    parts.push_back({{"depth", line.depth}, {"time", line.time}, {"share", line.share}, {"words", line.words}});
  const auto [opening, cause] = content.sentences.of(story);
  return {{"who", lane_label(story.threads.front(), content.names)},
          {"verdict", verdict_name(story.cause.verdict)},
          {"tag", verdict_tag(story.cause)},
          {"began", began_words(story)},
          {"headline", terminal_text(opening)},
          {"cause", terminal_text(cause)},
          {"parts", parts},
          {"threads", threads},
          {"cpus", story.cpu_lanes},
          {"repeats", repeats}};
}

PageJson page_latency(const Latency& latency, PageColumns& columns) {
  std::vector<const LatencyGroup*> groups(latency.groups().begin(), latency.groups().end());
  const auto rank = [](const LatencyGroup* group) {
    return std::pair(-std::max(group->delays.stats.max(), group->delays.longest_unfinished()), group->task.id);
  };
  const auto last = groups.begin() + std::min(groups.size(), most_latency_rows);
  std::partial_sort(groups.begin(), last, groups.end(), [&rank](auto* a, auto* b) { return rank(a) < rank(b); });
  PageJson rows = PageJson::array();
  for (const LatencyGroup* group : std::span(groups.begin(), last)) {
    const DeltaStats& stats = group->delays.stats;
    PageJson row{{"thread", columns.thread_number(group->task)},
                 {"few", PageJson::array()},
                 {"stillWaiting", group->delays.longest_unfinished()}};
    for (const Figure& figure : figures) {
      row["figures"][std::string(figure.name)] = figure.of(stats);
      if (figure.per_mille > 0 && !stats.supports(figure.per_mille)) row["few"].push_back(figure.name);
    }
    row["histogram"] = stats.histogram() ? stats.histogram()->by_power_of_two() : std::vector<std::int64_t>();
    rows.push_back(std::move(row));
  }
  return {{"rows", std::move(rows)}, {"threads", groups.size()}};
}

PageJson page_report(const PageContent& content, PageColumns& columns) {
  PageJson json{
      {"subtitle", terminal_text(content.subtitle)},
      {"headline", content.findings.stands_out() ? "" : terminal_text(content.sentences.all_clear(content.findings))},
      {"origin", {columns.origin() / second, columns.origin() % second}},
      {"window", page_interval(content.survey.window(), columns)},
      {"cpus", content.survey.cpus()},
      {"selects", content.survey.selects()},
      {"slices", columns.slices()},
      {"margin", Detail::margin},
      {"recorded",
       {{"allTasks", !content.outcome.coverage.per_task},
        {"allCpus", !content.outcome.coverage.some_cpus},
        {"wakeups", content.outcome.health.wakeups > 0}}},
      {"paints", task_paints.size()},
      {"overview", page_overview(content)},
      {"latency", page_latency(content.latency, columns)}};
  for (const char* list : {"stretches", "stories", "facts", "warnings"}) json[list] = PageJson::array();
  for (const Interval stretch : columns.stretches()) json["stretches"].push_back(page_interval(stretch, columns));
  for (const Story& story : content.findings.stories) json["stories"].push_back(page_story(story, content, columns));
  for (const auto& [name, value] : content.facts)
    json["facts"].push_back(PageJson::array({name, terminal_text(value)}));
  for (const std::string& warning : content.warnings) json["warnings"].push_back(terminal_text(warning));
  return json;
}

// With no < in it, nothing in a name can end the element that holds it.
std::string script_safe(const PageJson& json) {
  std::string text;
  for (const char c : json.dump()) text += c == '<' ? R"(\u003c)" : std::string_view(&c, 1);
  return text;
}

}  // namespace

std::span<const Cycle> page_repeats(const Story& story) {
  return std::span(story.stalls).first(std::min(story.stalls.size(), most_repeats));
}

void write_page(const PageContent& content, PageColumns& columns, OutputFile& file) {
  const std::string report = script_safe(page_report(content, columns));
  file.write(fmt::format(fmt::runtime(page_markup), fmt::arg("title", markup_text(content.title)),
                         fmt::arg("style", paint_variables().append(page_style))));
  file.write(fmt::format("<script id=\"report\" type=\"application/json\">{}</script>\n", report));
  for (const auto& [name, text] : columns.pack(content.survey, content.outcome.tasks)) {
    file.write(fmt::format(R"(<script id="column-{}" type="text/plain">)", name));
    file.write(text);
    file.write("</script>\n");
  }
  file.write(fmt::format("<script type=\"module\">\n{}</script>\n</body>\n</html>\n", page_script));
}

}  // namespace timehist
