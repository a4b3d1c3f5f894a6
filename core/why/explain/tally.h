// Sums like stretches of time into parts, so that a stall of any length takes little memory.
#pragma once

#include <tsl/robin_map.h>

#include <map>

#include "core/why/explain/part.h"

namespace timehist {

class Tally {
 public:
  using Index = std::uint32_t;
  static constexpr Index whole = 0;

  struct Node {
    Part part;  // Without its parts.
    Index parent = whole;
    bool is_leaf = true;
  };

  Index add(Index parent, const Part& part, Nanos time);
  void add_sample(TaskId task, const Place& place) { ++samples_[{task, &place}]; }
  // Keeps those of the longest delay.
  void offer_idle_cpus(Nanos delay, const std::vector<CpuId>& cpus);

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::map<std::pair<TaskId, const Place*>, std::int64_t>& samples() const { return samples_; }
  const std::vector<CpuId>& idle_cpus() const { return idle_cpus_; }
  Part tree() const;

 private:
  struct Key {
    std::uint64_t where;  // The parent and the task.
    std::uint64_t what;
    std::uint64_t by;
    const void* place;
    const void* subject;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      const std::uint64_t mixed = (key.where * 0x9e3779b97f4a7c15 + key.what) * 0xff51afd7ed558ccd + key.by +
                                  reinterpret_cast<std::uintptr_t>(key.place) +
                                  reinterpret_cast<std::uintptr_t>(key.subject);
      return mixed * 0x9e3779b97f4a7c15 >> 32;
    }
  };

  Part tree_of(Index index, const std::vector<std::vector<Index>>& children) const;

  std::vector<Node> nodes_{1};
  tsl::robin_map<Key, Index, KeyHash> indexes_;
  std::map<std::pair<TaskId, const Place*>, std::int64_t> samples_;
  Nanos longest_delay_ = 0;
  std::vector<CpuId> idle_cpus_;
};

}  // namespace timehist
