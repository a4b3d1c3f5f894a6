#include "io/record/flight/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "io/base/units.h"

namespace timehist {
namespace {

// Returns false if nothing is left to drop but the catch itself.
bool shrink_to_what_fitted(Snapshot& snapshot) {
  EventWindow& window = snapshot.window;
  const std::size_t before = window.size();
  const std::size_t room = window.size_written() / 16 * 15;  // Rounds do not all pack alike.
  const Nanos needed_from = snapshot.caught ? snapshot.caught->begin : end_of_time;
  while (window.size() > room && window.oldest_end() < needed_from) window.drop_oldest();
  return window.size() < before;
}

// Returns the size.
std::uint64_t write_what_fits(Snapshot& snapshot, PrivateFile& place, const Destination& destination,
                              std::uint64_t room) {
  const std::string frame_names = snapshot.frames.names().text();
  for (;; place.clear()) {
    PerfFile file(place.descriptor(), destination.path, snapshot.opened, destination.compress, room);
    try {
      snapshot.window.write_to(file);
      file.finish(frame_names);
      return file.size();
    } catch (const NoRoom&) {
      if (!shrink_to_what_fitted(snapshot)) throw;
    }
  }
}

template <typename Write>
SavedWindow outcome_of(Snapshot& snapshot, const Destination& destination, Write&& write) {
  SavedWindow saved{.caught = snapshot.caught, .path = destination.path, .notes = snapshot.notes};
  const Nanos whole_from = snapshot.window.begin();
  try {
    PrivateFile place(destination.path, destination.owner);
    write(place, saved);
  } catch (const Error& error) {
    saved.failure = error.what();
    if (saved.caught) saved.in_memory = snapshot.in_memory();
    saved.path = path_of(saved.in_memory);
    return saved;
  }
  saved.length = snapshot.time.end - std::max(snapshot.time.begin, snapshot.window.begin());
  if (snapshot.window.begin() != whole_from) {
    saved.notes.push_back(
        fmt::format("there was room in {} for only the last {}", saved.path, duration_text(saved.length)));
  }
  return saved;
}

}  // namespace

SavedWindow Snapshot::save(const Destination& destination) {
  return outcome_of(*this, destination, [&](PrivateFile& place, SavedWindow& saved) {
    PerfFile(place.descriptor(), destination.path, opened, false).end_round();  // A full disk displaces nothing.
    place.publish();
    place.clear();
    saved.size = write_what_fits(*this, place, destination, std::numeric_limits<std::uint64_t>::max());
  });
}

SavedWindow Snapshot::save_numbered(const Destination& destination, std::uint64_t reserve) {
  return outcome_of(*this, destination, [&](PrivateFile& place, SavedWindow& saved) {
    const std::uint64_t free = free_space_beside(destination.path);
    saved.size = write_what_fits(*this, place, destination, free - std::min(free, reserve));
    saved.path = place.publish_numbered();
  });
}

Descriptor Snapshot::in_memory() {
  Descriptor memory = file_in_memory();
  PerfFile file(memory, "a copy in memory", opened, true);
  window.write_to(file);
  file.finish(frames.names().text());
  return memory;
}

}  // namespace timehist
