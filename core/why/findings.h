// What `why` is asked, and its answer as a plain value. Text, CSV, JSON and the page only render it.
#pragma once

#include <optional>

#include "core/why/cycles/cycles.h"
#include "core/why/explain/diagnosis.h"

namespace timehist {

struct Question {
  bool only_proven = false;  // Of sleeps and running. With no task chosen, guesses would drown the rest.
  Nanos over = unknown;      // Only what lost more.
  Nanos budget = unknown;    // A longer cycle is lost as a whole.
  Nanos at = unknown;        // Only what holds this moment.
  bool sleeps = false;       // Each sleep by itself, rests too.
  std::size_t stories = 5;
  std::size_t incidents = 0;
  NameList slices = {};  // If there are any, the slices with these names are the cycles.
};

// One delay or sleep of a stall, or its running.
struct Incident {
  enum class Kind { Delay, Sleep, Busy, Unexplained };  // The last is off the CPU, asleep or waiting.

  Kind kind = Kind::Delay;
  TaskRef task;
  Interval interval;
  Nanos lost = 0;
  CpuId cpu = no_cpu;
  bool unfinished = false;
  bool lost_events = false;
  Turn turn = {};  // That it is a part of.
  Diagnosis cause = {};
  Part whole = {};
};

// Stalls with one cause.
struct Story {
  bool notable = false;
  std::vector<TaskRef> threads;  // That of the worst stall first.
  // Of the stalls' lost time. These are exact.
  std::int64_t count = 0;
  Nanos total = 0;
  double weight = 0;
  std::vector<Cycle> stalls;  // The worst ones, worst first.
  Rhythm rhythm;              // Of the worst one's thread.
  Diagnosis cause;

  // Of the worst stall.
  Part parts;
  Incident worst_incident;
  std::string_view inner_slice;  // These two during that incident.
  std::string_view culprit_slice;
  TaskRef woken_by;
  bool lost_events = false;
  bool began_earlier = false;    // Than the History does.
  std::vector<CpuId> cpu_lanes;  // Those that tell it in a picture.
  std::vector<TaskRef> thread_lanes;

  const Cycle& worst() const { return stalls.front(); }
};

struct Findings {
  // Of the selected threads.
  std::size_t threads = 0;
  std::int64_t cycles = 0;
  Cycle worst_cycle;
  TaskRef worst_thread;
  Nanos usual_cycle = unknown;  // Of that thread.
  // A selected process that only waited while its children worked.
  TaskRef idle_parent;

  std::vector<Story> stories;  // Notable ones first, and then by weight.
  std::size_t more_stories = 0;
  std::size_t more_notable = 0;  // Among those.
  std::vector<Incident> incidents;

  bool stands_out() const { return !stories.empty() && stories.front().notable; }
};

// The findings point into the History's names and places.
Findings investigate(const History& history, const Question& question);

}  // namespace timehist
