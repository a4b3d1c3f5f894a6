// `timehist timeline`: lanes to scale, in the terminal or in a file whose extension says its form.
#include <algorithm>
#include <filesystem>

#include "cmd/cli/command.h"
#include "cmd/cli/diagnostics.h"
#include "cmd/commands/timeline_frame.h"
#include "cmd/commands/timeline_page.h"
#include "cmd/commands/timeline_viewer.h"
#include "core/views/timeline/tape.h"
#include "io/base/units.h"
#include "io/screen/screen.h"
#include "io/write/timeline/perfetto.h"
#include "io/write/timeline/strip_text.h"
#include "io/write/timeline/svg.h"

namespace timehist {
namespace {

enum class TimelineForm { Terminal, Interactive, Page, Picture, Perfetto };

TimelineForm form_of_file(const std::string& path) {
  if (path.empty()) return TimelineForm::Terminal;
  std::string extension = std::filesystem::path(path).extension();
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  if (extension == ".html" || extension == ".htm") return TimelineForm::Page;
  if (extension == ".svg") return TimelineForm::Picture;
  if (extension == ".pftrace" || extension == ".perfetto-trace") return TimelineForm::Perfetto;
  throw UsageError(fmt::format("-o: cannot tell what to write to '{}'; end the name in .html, .svg or .pftrace", path));
}

class TimelineCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.text("output,o", "FILE", "a web page (.html), a picture (.svg) or a Perfetto trace (.pftrace)", path_);
    options.flag("interactive", "fill the terminal, with keys to zoom, pan and follow wakers", interactive_);
    options.value("at", "TIME", "point at this moment; without --time, draw the time around it",
                  [this](const std::string& text) { at_ = parse_moment(text); });
    options.count("width", "columns in the terminal (default: its width, or 120)", width_, 40, 10'000);
    options.count("top", "how many threads to draw, in the terminal or an SVG (default: 10)", top_, 0, 1000);
    options.count("max-slices", "context switches that a web page keeps in detail (default: 1000000)", page_.max_slices,
                  1, 20'000'000);
    options.list("events,e", "LIST", "tracepoints to mark in a web page, as in 'scsi:*,irq:*'",
                 [this](const std::string& pattern) { page_.events.add(pattern); });
    input_.add_to(options);
    add_filter_options(options, criteria_);
    output_.add_without_format(options);
  }

  int run() override {
    if (interactive_ && !path_.empty()) throw UsageError("--interactive draws in the terminal, so leave out -o");
    const TimelineForm form = interactive_ ? TimelineForm::Interactive : form_of_file(path_);
    if (!page_.events.empty() && form != TimelineForm::Page)
      throw UsageError("only a web page marks --events; add -o FILE.html");
    if (interactive_) tui::Screen::check();
    output_.no_pager |= interactive_;
    std::optional<OutputFile> file;
    if (!path_.empty()) file.emplace(path_, input_.resolved_path());
    const bool has_range = criteria_.time.start || criteria_.time.stop;
    if (at_ && !has_range) criteria_.time = {at_, at_};
    const bool is_one_pass = (form == TimelineForm::Perfetto || interactive_) && !at_;
    Session session(input_, criteria_, is_one_pass ? Session::Passes::One : Session::Passes::Several);
    if (at_) focus_ = focus_on(*at_, session, has_range);
    Output out = output_.open();
    switch (form) {
      case TimelineForm::Terminal: print_lanes(session, out); break;
      case TimelineForm::Interactive: out.print("{}\n", browse(session, input_, focus_, out.color())); break;
      case TimelineForm::Page: make_page(session, page_, *file); break;
      case TimelineForm::Picture: make_picture(session, *file); break;
      case TimelineForm::Perfetto: make_perfetto(session, *file); break;
    }
    if (file) file->commit();
    session.report(out);
    return Success;
  }

 private:
  Strip measure_lanes(Session& session, Survey& survey,
                      const std::function<std::size_t(const StripPlan&)>& columns_for) const {
    Tape tape(session.filter());
    const Outcome& outcome = session.run({{&survey, &tape}}).outcome;
    require_lanes(session.filter(), outcome);
    const auto first = survey.ranking().begin();
    StripPlan plan{survey.window(), 0, survey.cpus(), {first, first + std::min(top_, survey.ranking().size())}};
    for (const TaskRef& task : plan.threads) plan.listed_delays.push_back(survey[task.id].worst_delay);
    plan.columns = columns_for(plan);
    Strip strip(plan);
    if (!tape.play(outcome.tasks, strip)) session.run_again({{&strip}});
    return strip;
  }

  static std::function<bool(TaskId)> selection_of(const Survey& survey) {
    if (!survey.selects()) return {};
    return [&survey](TaskId task) { return survey[task].selected; };
  }

  std::string threads_left_out(const Survey& survey) const {
    if (survey.ranking().size() <= top_) return "";
    return fmt::format("{} of {} {} threads, by worst delay; --top shows more.", top_, survey.ranking().size(),
                       survey.selects() ? "selected" : "delayed");
  }

  void print_lanes(Session& session, Output& out) const {
    constexpr std::size_t fewest_columns = 10;
    Survey survey(session.filter());
    const std::size_t width = width_ > 0 ? width_ : terminal_width(120);
    const StripLook look{.color = out.color(),
                         .worst_delays = width >= 60,
                         .selected = selection_of(survey),
                         .moment = focus_ ? focus_->time : unknown};
    const Strip strip = measure_lanes(session, survey, [&](const StripPlan& plan) {
      return std::max(width - std::min(width, strip_margins(plan, session.names(), look)), fewest_columns);
    });
    const std::string heading =
        fmt::format("{}; a column is {}", timeline_subtitle(survey), duration_text(strip.grid()[0].length()));
    out.print("{}\n\n{}", out.styled(style::bold, heading), strip_text(strip, session.names(), look));
    if (const std::string note = threads_left_out(survey); !note.empty())
      out.print("{}\n", out.styled(style::dim, note));
  }

  void make_picture(Session& session, OutputFile& file) const {
    Survey survey(session.filter());
    const Strip strip = measure_lanes(
        session, survey, [](const StripPlan& plan) { return picture_columns(plan.cpus.size() + plan.threads.size()); });
    PictureWords words{timeline_title(session.trace().input), timeline_subtitle(survey)};
    if (survey.ranking().size() > top_) words.notes.push_back(threads_left_out(survey));
    for (const std::string& warning : timeline_warnings(session)) words.notes.push_back("Warning: " + warning + ".");
    file.write(svg_picture(strip, session.names(), words, selection_of(survey)));
  }

  static void make_perfetto(Session& session, OutputFile& file) {
    PerfettoWriter writer(session.filter(), session.names(), file);
    Pass pass{{&writer}};
    pass.opened = [&writer](const TraceInfo& info) { writer.expect(info.coverage); };
    require_lanes(session.filter(), session.run(pass).outcome);
    if (const auto warning = perfetto_size_warning(writer.events())) say(*warning);
  }

  InputOptions input_;
  Criteria criteria_;
  OutputOptions output_;
  PageOptions page_;
  std::string path_;
  std::size_t width_ = 0;
  std::size_t top_ = default_thread_lanes;
  bool interactive_ = false;
  std::optional<Moment> at_;
  std::optional<Focus> focus_;
};

}  // namespace

const CommandInfo timeline_command{
    "timeline", "who ran and who waited, drawn to scale", "",
    "  timehist timeline                            CPUs and the worst-delayed threads\n"
    "  timehist timeline --interactive              move through it with keys\n"
    "  timehist timeline --at 71.1752               the time around one moment\n"
    "  timehist timeline -p myapp --time +0s,+0.2s  one process, in 200 ms\n"
    "  timehist timeline -o report.html             a page to explore, or attach to a bug\n"
    "  timehist timeline -o picture.svg             a still picture\n"
    "  timehist timeline -o trace.pftrace           for Perfetto's viewer\n",
    make_command<TimelineCommand>};

}  // namespace timehist
