// What threads and cgroups were at each moment: policies, limits and memberships. These change seldom.
#pragma once

#include <tsl/robin_map.h>

#include <map>
#include <optional>

#include "core/base/name_table.h"
#include "core/model/record.h"

namespace timehist {

class Traits {
 public:
  explicit Traits(const NameTable& names) : names_(names) {}

  void add_to_thread(const Fact& fact);
  void add_to_group(const Fact& fact);

  // The one in force at `time`. A recorder tells them at a thread's first switch, so before that it is the first.
  const Fact* of_thread(Tid tid, FactKind kind, Nanos time) const;
  const Fact* of_group(std::string_view path, FactKind kind, Nanos time) const;

  // The path of the thread's cgroup, or empty. `kind` is CpuGroup, MemoryGroup or FreezerGroup.
  std::string_view group(Tid tid, FactKind kind, Nanos time) const;
  // The first fact that passes `test`, among those of the group and its ancestors, the nearest first.
  template <typename Test>
  const Fact* find_above(std::string_view path, FactKind kind, Test test) const {
    for (; !path.empty(); path = path.substr(0, path.rfind('/') == std::string_view::npos ? 0 : path.rfind('/'))) {
      const auto found = of_groups_.find({path, kind});
      if (found == of_groups_.end()) continue;
      for (const Fact& fact : found->second) {
        if (test(fact)) return &fact;
      }
    }
    return nullptr;
  }

  // The fact that froze the thread's cgroup, if it was frozen during `interval`, and for how much of it.
  std::pair<const Fact*, Nanos> freeze_of(Tid tid, Interval interval) const;
  std::size_t size() const { return size_; }  // How many facts it keeps.
  bool has_freezes() const { return has_freezes_; }

 private:
  static std::uint64_t key_of(Tid tid, FactKind kind) { return index_of(kind) << 32 | static_cast<std::uint32_t>(tid); }
  struct KeyHash {
    std::size_t operator()(std::uint64_t key) const { return (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32; }
  };

  void add_if_changed(std::vector<Fact>& list, const Fact& fact);

  const NameTable& names_;
  std::size_t size_ = 0;
  tsl::robin_map<std::uint64_t, std::vector<Fact>, KeyHash> of_threads_;
  std::map<std::pair<std::string_view, FactKind>, std::vector<Fact>> of_groups_;
  bool has_freezes_ = false;
};

}  // namespace timehist
