// What can be said of a stall without following it: whether it is notable, and which others it looks like.
#pragma once

#include "core/why/cycles/cycles.h"

namespace timehist {

// `budget` may be unknown.
bool is_notable(const Cycle& stall, const Rhythm& rhythm, Nanos budget);

struct Signature {
  std::uint64_t thread;  // Its family and cgroup.
  std::uint64_t part;    // The site and waker of its main sleep, or the rival of its main delay.
  std::uint64_t shape;
  bool operator==(const Signature&) const = default;

  struct Hash {
    std::size_t operator()(const Signature& it) const {
      return ((it.thread * 0x9e3779b97f4a7c15 + it.part) * 0xff51afd7ed558ccd + it.shape) * 0x9e3779b97f4a7c15 >> 32;
    }
  };
};

// Gives the signatures of one thread's stalls.
class Signer {
 public:
  Signer(const History& history, TaskId id);

  Signature sign(const Cycle& stall, const CycleSketch& sketch, bool notable) const;

 private:
  const History& history_;
  std::uint64_t thread_;
};

inline double weight_of(const Cycle& stall) {
  return static_cast<double>(stall.lost()) * static_cast<double>(stall.lost());
}
inline bool is_worse(const Cycle& a, const Cycle& b) {
  return std::tuple(b.lost(), a.interval.begin, a.task) < std::tuple(a.lost(), b.interval.begin, b.task);
}

}  // namespace timehist
