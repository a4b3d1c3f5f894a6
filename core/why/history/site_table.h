// Numbers the places where threads sleep. Their call chains are named only when they are asked about.
#pragma once

#include <tsl/robin_map.h>

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "core/base/name_table.h"
#include "core/base/stable_vector.h"
#include "core/base/stack_table.h"
#include "core/why/history/entries.h"

namespace timehist {

// What the trace says about one sleep.
struct SiteEvidence {
  std::uint64_t object = 0;
  StackId stack = StackId::None;   // The whole chain.
  StackId caller = StackId::None;  // Only its innermost user frames.
  NameId call = NameId::None;
  NameId function = NameId::None;  // In the kernel.
  std::uint32_t argument = 0;
  bool has_call : 1 = false;  // The recording tells calls, so with no name it was in none.
  bool blocked : 1 = false;
  bool kernel_lock : 1 = false;
  bool reclaiming : 1 = false;
  bool io : 1 = false;
  bool owned : 1 = false;  // Its lock's owner is known.

  bool operator==(const SiteEvidence&) const = default;
};

class SiteTable {
 public:
  SiteTable(Places& places, const NameTable& names, const StackTable& stacks);

  SiteId intern(const SiteEvidence& evidence, Nanos time);
  // Whether a thread that woke from the one went back to the same wait with the other.
  bool is_same_wait(SiteId earlier, SiteId later) const;

  std::size_t size() const { return entries_.size(); }
  bool has_any() const { return entries_.size() > 1; }

  const Site& operator[](SiteId id) const {
    const Entry& entry = entries_[index_of(id)];
    return std::atomic_ref(entry.is_resolved).load(std::memory_order_acquire) ? entry.site : resolve(entry);
  }
  const Place& place_of(StackId stack, Nanos time) const {
    const std::scoped_lock lock(mutex_);
    return places_.of(stack, time);
  }

 private:
  struct Entry {
    SiteEvidence evidence;
    Nanos time = 0;
    mutable Site site = {};
    mutable bool is_resolved = false;
  };
  struct Hash {
    std::size_t operator()(const SiteEvidence& it) const {
      // Every field that can have many values counts: the table grows without end if many keys share a hash.
      std::uint64_t hash = it.object;
      for (const std::uint64_t pair : {index_of(it.stack) << 32 | index_of(it.caller),
                                       index_of(it.call) << 32 | index_of(it.function), std::uint64_t{it.argument}})
        hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15 + pair;
      return (hash ^ hash >> 32) * 0xff51afd7ed558ccd >> 32;
    }
  };

  const Site& resolve(const Entry& entry) const;
  WaitKind kind_of(const SiteEvidence& evidence, const Place& place, const Place& caller) const;

  Places& places_;
  const NameTable& names_;
  const StackTable& stacks_;
  StableVector<Entry> entries_;
  tsl::robin_map<SiteEvidence, SiteId, Hash> ids_;
  mutable std::mutex mutex_;  // For `places_` and what follows. So the numbers depend on timing, and only tell apart.
  mutable std::map<std::tuple<WaitKind, std::string_view, std::string>, std::uint32_t> codes_;
  mutable std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> identities_;
  mutable std::deque<Place> made_places_;
};

}  // namespace timehist
