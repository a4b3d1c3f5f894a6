#include "io/read/perf/borrowed_formats.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "io/read/perf/perf_decoder.h"

namespace timehist {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t samples_as_proof = 20'000;

// Reads events/SYSTEM/NAME/format, or files named SYSTEM.NAME.format.
EventFormats formats_in_folder(const fs::path& folder) {
  EventFormats formats;
  std::error_code error;
  const fs::path root = fs::is_directory(folder / "events", error) ? folder / "events" : folder;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry.depth() == 2) entry.disable_recursion_pending();
    const fs::path& path = entry->path();
    if (path.filename() != "format" && path.extension() != ".format") continue;
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    const fs::path system =
        path.filename() == "format" ? path.parent_path().parent_path().filename() : path.stem().stem();
    formats.add(system, text.str());
  }
  return formats;
}

EventFormats formats_at(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored) && !fs::exists(path + "/data", ignored)) return formats_in_folder(path);
  Trace donor(path);
  TraceInfo info;
  try {
    open_source(donor, {}, info);
  } catch (const Error& error) {
    if (info.formats.by_id.empty()) throw Error(fmt::format("--formats-from {}: {}", path, error.what()));
  }
  return std::move(info.formats);
}

// The samples of a directory are in its other files.
std::unique_ptr<ByteStream> first_samples(const PerfHeader& header, Input& input) {
  if (input.is_directory()) {
    for (const auto& entry : fs::directory_iterator(input.path())) {
      if (entry.path().stem() == "data" && entry.path().has_extension() && entry.file_size() > 0) {
        return File::open(entry.path()).stream();
      }
    }
  }
  return input.file().stream(header.data_offset, header.data_size);
}

bool formats_fit(const EventFormats& formats, const PerfHeader& header, Trace& trace) {
  TraceInfo trial;
  trial.formats = formats;
  std::optional<PerfDecoder> decoder;
  try {
    decoder.emplace(header, trace, ReadOptions{}, trial);
  } catch (const Error&) {
    return false;
  }
  bool seen_switch = false;
  try {
    PerfRecords records(first_samples(header, trace.input), 0, header.order);
    PerfRecord record;
    for (std::size_t count = 0;
         (count < samples_as_proof || !seen_switch) && records.next(record) == PerfRecords::Status::Taken; ++count) {
      bool is_switch = false;
      if (record.type == PERF_RECORD_SAMPLE && !decoder->fits(record.bytes, is_switch)) return false;
      seen_switch |= is_switch;
    }
  } catch (const Error&) {  // The real pass reports the damage.
  }
  return seen_switch;
}

}  // namespace

void borrow_formats(const PerfHeader& header, Trace& trace, TraceInfo& info) {
  const bool chosen = !trace.formats_from.empty();
  for (const std::string& place : chosen
                                      ? std::vector{trace.formats_from}
                                      : std::vector<std::string>{"/sys/kernel/tracing", "/sys/kernel/debug/tracing"}) {
    EventFormats formats = chosen ? formats_at(place) : formats_in_folder(place);
    formats.order = header.order;
    if (!formats_fit(formats, header, trace)) continue;
    info.formats = std::move(formats);
    return;
  }
  const std::string loss =
      info.cut.empty() ? "it has no event formats" : fmt::format("it has lost its event formats ({})", info.cut);
  throw Error(
      fmt::format("{}, and {} do not fit its samples; give --formats-from another recording from the same kernel, "
                  "or a copy of its tracefs",
                  loss, chosen ? "those in " + trace.formats_from : "this machine's"));
}

}  // namespace timehist
