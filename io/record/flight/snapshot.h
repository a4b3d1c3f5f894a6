// The window as it was at one moment. It is cheap to take, and another thread can write it while the recording goes on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/record/file/private_file.h"
#include "io/record/flight/event_window.h"
#include "io/record/flight/trigger.h"
#include "io/record/unwind/used_frames.h"

namespace timehist {

struct Destination {
  std::string path;
  std::optional<CallingUser> owner;
  bool compress = true;
};

struct SavedWindow {
  std::optional<Caught> caught;  // Nothing if it was asked for, or the recording was stopped.
  std::string path;
  std::uint64_t size = 0;
  Nanos length = 0;
  std::vector<std::string> notes;  // Where it holds less than was asked for.
  std::string failure = {};        // Why there is no whole file. Then `path` names `in_memory`, if there is a catch.
  Descriptor in_memory = Descriptor();
};

struct Snapshot {
  // As the destination itself.
  SavedWindow save(const Destination& destination);
  // As the next numbered file beside it, which appears only when it is whole and leaves `reserve` bytes of the disk.
  SavedWindow save_numbered(const Destination& destination, std::uint64_t reserve);
  // For path_of().
  Descriptor in_memory();

  const OpenedEvents& opened;
  EventWindow window;
  UsedFrames frames;
  Interval time;
  std::optional<Caught> caught;
  std::vector<std::string> notes;
};

}  // namespace timehist
