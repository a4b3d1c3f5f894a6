#include "io/read/text/text_source.h"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "io/read/text/line_reader.h"
#include "io/read/text/recorded_cpus.h"
#include "io/read/text/scanner.h"
#include "io/read/text/text_decoder.h"
#include "io/write/units.h"

namespace timehist {
namespace {

constexpr std::uint64_t most_bytes_before_events = 64 << 20;  // systrace's viewer takes about 4 MiB.
constexpr std::uint64_t most_unreadable_before_events = 20;

[[noreturn]] void refuse_as_no_trace() {
  throw Error(
      "this is not a trace; give perf.data, trace.dat, or the text of tracefs, 'trace-cmd report' or 'perf script'");
}

std::string quoted_line(std::string_view line) {
  constexpr std::size_t longest_quote = 200;
  line = Scanner(line).skip_blanks().rest();
  return fmt::format("'{}{}'", line.substr(0, longest_quote), line.size() > longest_quote ? "..." : "");
}

// Why a scheduler event's line does not begin as it should, and the remedy.
std::string_view prefix_fault(std::string_view line) {
  std::string_view before;
  looks_like_sched_event(line, &before);
  before = before.substr(0, before.rfind(": ") + 1);
  const std::string_view time = before.substr(before.find_last_not_of("0123456789.,:") + 1);
  if (time.size() < 2) return "its lines have no time; print it again with the time and the CPU of each event";
  if (!contains(time, ".") && !contains(time, ","))
    return "its clock counts ticks or events and not time; record with the trace clock local, mono or boot";
  if (before.find('[') == std::string_view::npos)
    return "its lines have no CPU column; record with 'perf record -a' and print with 'perf script -F +cpu'";
  return "its lines are in no known form; print it again with the tool's default options";
}

// Whether a last line is the beginning of an event's, and not a prompt or a remark.
bool stops_before_fields(std::string_view text) {
  EventLine line;
  return parse_event_line(text, line) ? line.body.empty() : text.starts_with("  ") || contains(text, " [0");
}

// From "##### CPU 3 buffer started ####".
std::optional<std::uint32_t> late_starter_in(std::string_view line) {
  Scanner text(line);
  std::uint32_t cpu = 0;
  if (text.take("##### CPU ") && text.take_number(cpu) && text.take(" buffer started") && cpu < max_cpus) return cpu;
  return std::nullopt;
}

struct Loss {
  std::uint32_t cpu = 0;
  std::uint64_t count = 0;
};

// From "CPU:3 [LOST 12 EVENTS]" or "CPU:3 [12 EVENTS DROPPED]".
std::optional<Loss> loss_in(std::string_view line) {
  Scanner text(line);
  Loss loss;
  if (!line.ends_with("EVENTS]") && !line.ends_with("EVENTS DROPPED]")) return std::nullopt;
  if (!text.take_through("CPU:") || !text.take_number(loss.cpu) || !text.take(" [")) return std::nullopt;
  text.take("LOST ");
  text.take_number(loss.count);
  return loss;
}

class TextSource : public Source {
 public:
  TextSource(Trace& trace, const ReadOptions& options, TraceInfo& info);

  bool read(EventWriter& out) override;

 private:
  using Status = LineReader::Status;

  EventLine read_preamble();
  void read_header_line(std::string_view line);
  void find_late_starters(Input& input);
  void find_perf_coverage(Input& input);
  bool read_lines(EventWriter& out);
  void read_event(std::string_view text, const EventLine& line, EventWriter& out);
  void read_other(std::string_view line);
  void continue_broken(std::string_view text, EventWriter& out);
  void settle_broken();
  void count_unreadable(std::string_view text, std::uint64_t number);
  void finish(EventWriter& out);

  TraceInfo& info_;
  LineReader lines_;
  TextDecoder decoder_;
  std::string tool_;
  bool is_html_ = false;
  bool in_markup_ = false;  // Outside systrace's data, where the viewer's code has lines much like events.
  bool maybe_overwritten_ = false;
  bool perf_overwrote_ = false;
  std::set<std::uint32_t> late_starters_;  // CPUs whose first events were overwritten.
  Nanos last_time_ = 0;
  std::string broken_;  // An event that cannot be read, unless a newline in a name has split it.
  std::uint64_t broken_number_ = 0;
  std::uint64_t first_unreadable_number_ = 0;
  std::string first_unreadable_;
};

TextSource::TextSource(Trace& trace, const ReadOptions& options, TraceInfo& info)
    : info_(info), lines_(trace.input.event_stream()), decoder_(options, trace.names, info) {
  const EventLine first = read_preamble();
  info.has_contexts = first.context != Context::Unknown;
  if (tool_.empty()) tool_ = first.style == EventLine::Style::Perf ? "perf script" : "ftrace";
  info.format = is_html_ ? "systrace HTML" : "text of " + tool_;
  decoder_.preview(lines_.preview(), lines_.line_end());
  if (maybe_overwritten_ && trace.input.can_reread()) find_late_starters(trace.input);
  if (first.style == EventLine::Style::Perf) find_perf_coverage(trace.input);
}

EventLine TextSource::read_preamble() {
  std::string_view text;
  for (Status status{}; (status = lines_.next(text)) != Status::End;) {
    if (status == Status::Waiting) continue;
    if (lines_.number() == 1 && contains(text.substr(0, 64), std::string_view("\0", 1))) break;
    if (EventLine line; !in_markup_ && parse_event_line(text, line)) {
      lines_.put_back();
      return line;
    }
    if (lines_.position() > most_bytes_before_events || info_.unreadable_lines == most_unreadable_before_events) break;
    read_other(text);
    read_header_line(text);
  }
  if (info_.unreadable_lines > 0) {
    throw Error(fmt::format("{}; line {} is {}", prefix_fault(first_unreadable_), first_unreadable_number_,
                            quoted_line(first_unreadable_)));
  }
  if (tool_.empty()) refuse_as_no_trace();
  throw Error("this trace has no events; enable sched:sched_switch and sched:sched_waking, and record again");
}

void TextSource::read_header_line(std::string_view line) {
  Scanner text(line);
  text.take("\xef\xbb\xbf");
  text.skip_blanks();
  std::size_t cpus = 0;
  if (text.take("<!DOCTYPE") || text.take("<!doctype") || text.take("<html")) is_html_ = in_markup_ = true;
  if (in_markup_) return;
  if (text.take("TRACE:")) {
    tool_ = "atrace";
    lines_.unpack_if_zlib();
  } else if (text.take("# tracer:")) {
    if (tool_.empty()) tool_ = "tracefs";
  } else if (text.take("cpus=") && text.take_number(cpus)) {
    tool_ = "trace-cmd report";
    maybe_overwritten_ = true;
  } else if (text.take("# os release : ")) {
    info_.kernel = text.rest();
  } else if (text.take("# arch : ")) {
    info_.arch = text.rest();
  } else if (text.take("# cmdline : ")) {
    perf_overwrote_ = contains(line.substr(0, line.find(" -- ")), " --overwrite");
  } else if (text.take("# nrcpus online : ")) {
    text.take_number(cpus);
  } else if (text.take("#")) {
    std::uint64_t kept = 0;
    std::uint64_t written = 0;
    if (text.take_through("entries-written: ") && text.take_number(kept) && text.take("/") && text.take_number(written))
      maybe_overwritten_ = kept < written;
    if (text.take_through("#P:")) text.take_number(cpus);
  }
  if (cpus > max_cpus) throw Error(fmt::format("it has {} CPUs, and the limit is {} CPUs", cpus, max_cpus));
  info_.coverage.cpu_count = std::max(info_.coverage.cpu_count, cpus);
}

// That a CPU lost its beginning is told only where its events start, which is too late for the rows before.
void TextSource::find_late_starters(Input& input) {
  LineReader lines(input.stream());
  std::set<std::uint32_t> started;
  try {
    for (std::string_view text; started.size() < info_.coverage.cpu_count && lines.next(text) == Status::Line;) {
      if (EventLine line; parse_event_line(text, line)) {
        started.insert(line.cpu);
      } else if (const auto late = late_starter_in(text)) {
        late_starters_.insert(*late);
      } else if (const auto loss = loss_in(text); loss && loss->cpu < max_cpus && !started.contains(loss->cpu)) {
        late_starters_.insert(loss->cpu);
      }
    }
  } catch (const Error&) {  // It is reported when its turn comes.
  }
}

void TextSource::find_perf_coverage(Input& input) {
  Coverage& coverage = info_.coverage;
  if (input.can_reread()) {
    LineReader lines(input.stream());
    coverage.cpus = only_recorded_cpus(lines);
    coverage.some_cpus = !coverage.cpus.empty();
  }
  for (std::uint32_t cpu = 0; perf_overwrote_ && cpu < coverage.cpu_count; ++cpu) {
    if (!coverage.has(static_cast<CpuId>(cpu))) continue;
    late_starters_.insert(cpu);
    decoder_.lose(cpu, 0);
  }
}

bool TextSource::read(EventWriter& out) {
  try {
    if (read_lines(out)) {
      // The last line's time and not the latest, so that one wrong digit does not make all that follows late.
      out.promise(last_time_);
      return true;
    }
  } catch (const CutShort&) {
    finish(out);
    throw;
  } catch (const Error& error) {
    finish(out);
    throw Error(fmt::format("{} at line {}", error.what(), lines_.number()));
  }
  finish(out);
  return false;
}

bool TextSource::read_lines(EventWriter& out) {
  EventLine line;
  std::string_view text;
  Status status = Status::Line;
  while (status == Status::Line && !out.full()) {
    status = lines_.next(text);
    if (status == Status::Waiting || status == Status::End) break;
    if (!in_markup_ && parse_event_line(text, line)) [[likely]] {
      read_event(text, line, out);
    } else if (broken_.empty() || looks_like_sched_event(text)) {
      settle_broken();
      read_other(text);
    } else {
      continue_broken(text, out);
    }
  }
  info_.bytes_read = lines_.position();
  if (status == Status::Unended && (!broken_.empty() || (!is_html_ && stops_before_fields(text)))) {
    broken_.clear();
    throw CutShort(fmt::format("line {} stops in the middle", lines_.number()));
  }
  return status == Status::Line || status == Status::Waiting;
}

inline void TextSource::read_event(std::string_view text, const EventLine& line, EventWriter& out) {
  if (!broken_.empty()) [[unlikely]]
    settle_broken();
  if (!decoder_.decode(line, out)) [[unlikely]] {
    broken_ = text;
    broken_number_ = lines_.number();
    return;
  }
  last_time_ = std::min<std::uint64_t>(line.time, std::max<Nanos>(out.latest(), 0));
  if (!late_starters_.empty() && known(out.latest())) [[unlikely]] {
    for (const std::uint32_t cpu : std::exchange(late_starters_, {})) {
      if (cpu != line.cpu) out.add(EventKind::GapBegin, static_cast<CpuId>(cpu), out.latest());
    }
  }
}

void TextSource::read_other(std::string_view line) {
  Scanner text(line);
  if (is_html_) {
    text.skip_blanks();
    if (text.take("<script class=\"trace-data\"") || text.take("var linuxPerfData = \"")) in_markup_ = false;
    if (text.take("</script>")) in_markup_ = true;
    if (in_markup_) return;
  }
  if (const auto late = late_starter_in(line)) {
    decoder_.lose(*late, 0);
  } else if (looks_like_sched_event(line)) {
    count_unreadable(line, lines_.number());
  } else if (const auto loss = loss_in(line)) {
    decoder_.lose(loss->cpu, loss->count);
  }
}

void TextSource::continue_broken(std::string_view text, EventWriter& out) {
  constexpr std::uint64_t most_pieces = 2 * max_comm_length;
  (broken_ += '\n') += text;
  if (EventLine line; parse_event_line(broken_, line) && decoder_.decode(line, out)) return broken_.clear();
  if (lines_.number() - broken_number_ > most_pieces) settle_broken();
  read_other(text);
}

void TextSource::settle_broken() {
  if (broken_.empty()) return;
  count_unreadable(std::string_view(broken_).substr(0, broken_.find('\n')), broken_number_);
  broken_.clear();
}

void TextSource::count_unreadable(std::string_view text, std::uint64_t number) {
  if (info_.unreadable_lines++ > 0) return;
  first_unreadable_ = text;
  first_unreadable_number_ = number;
}

void TextSource::finish(EventWriter& out) {
  decoder_.finish(out);
  settle_broken();
  if (info_.unreadable_lines == 0) return;
  info_.notes.push_back(
      fmt::format("{} of scheduler events cannot be read, so use the tool's own output unedited; "
                  "the first is line {}: {}",
                  counted(info_.unreadable_lines, "line"), first_unreadable_number_, quoted_line(first_unreadable_)));
}

}  // namespace

std::unique_ptr<Source> open_text(Trace& trace, const ReadOptions& options, TraceInfo& info) {
  return std::make_unique<TextSource>(trace, options, info);
}

}  // namespace timehist
