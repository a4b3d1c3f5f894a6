#include "core/why/history/site_table.h"

namespace timehist {
namespace {

// A condition variable waits on one of several words in turn.
constexpr std::uint64_t object_of_word(std::uint64_t address) { return address / 64; }

}  // namespace

SiteTable::SiteTable(Places& places, const NameTable& names, const StackTable& stacks)
    : places_(places), names_(names), stacks_(stacks) {
  intern({}, 0);
}

SiteId SiteTable::intern(const SiteEvidence& evidence, Nanos time) {
  const auto [entry, is_new] = ids_.try_emplace(evidence, static_cast<SiteId>(entries_.size()));
  if (is_new) entries_.emplace_back() = {evidence, time};
  return entry->second;
}

bool SiteTable::is_same_wait(SiteId earlier, SiteId later) const {
  const SiteEvidence& a = entries_[index_of(earlier)].evidence;
  const SiteEvidence& b = entries_[index_of(later)].evidence;
  if (a.call != NameId::None) return a.call == b.call && object_of_word(a.object) == object_of_word(b.object);
  return a.stack != StackId::None && stacks_.innermost_part(a.stack) == stacks_.innermost_part(b.stack);
}

// The kernel's frames know best, but they cannot tell a mutex from any other futex.
WaitKind SiteTable::kind_of(const SiteEvidence& evidence, const Place& place, const Place& caller) const {
  if (evidence.reclaiming) return WaitKind::Reclaim;
  if (evidence.kernel_lock) return WaitKind::KernelLock;
  if (evidence.owned) return WaitKind::Mutex;
  const WaitKind by_call = places_.kind_of_call(names_[evidence.call], evidence.argument);
  WaitKind kind = evidence.stack != StackId::None ? place.kind : WaitKind::Unknown;
  if (kind == WaitKind::Unknown) kind = places_.kind_of_function(names_[evidence.function]);
  if (kind == WaitKind::Unknown) kind = evidence.io ? WaitKind::Disk : by_call;
  // Outside any system call, little but a fault can block a thread.
  if (kind == WaitKind::Unknown && evidence.blocked && evidence.call == NameId::None) kind = WaitKind::Fault;
  const bool is_mutex = by_call == WaitKind::Mutex || caller.kind == WaitKind::Mutex;
  return kind == WaitKind::Futex && is_mutex ? WaitKind::Mutex : kind;
}

const Site& SiteTable::resolve(const Entry& entry) const {
  const SiteEvidence& evidence = entry.evidence;
  Site& site = entry.site;
  const std::scoped_lock lock(mutex_);
  if (entry.is_resolved) return site;
  // Where calls are recorded, only long sleeps have whole chains, and those must not look like another site.
  const Place& caller =
      places_.of(evidence.has_call && evidence.caller != StackId::None ? evidence.caller : evidence.stack, entry.time);
  site.place = evidence.stack != StackId::None ? &places_.of(evidence.stack, entry.time) : &caller;
  site.kind = kind_of(evidence, *site.place, caller);
  if (evidence.function != NameId::None && site.place->kernel_function.empty()) {
    site.place = &made_places_.emplace_back(*site.place);
    made_places_.back().kernel_function = names_[evidence.function];
  }
  site.call = evidence.call != NameId::None ? names_[evidence.call] : std::string_view(site.place->call);
  site.object = evidence.object;

  std::string callers;
  for (const std::string& function : caller.functions) (callers += function) += '\n';
  site.code = codes_.try_emplace({site.kind, site.call, std::move(callers)}, codes_.size()).first->second;
  // Other descriptors come and go with each connection.
  const std::uint64_t object = site.kind == WaitKind::Futex ? object_of_word(site.object)
                               : site.is_event_loop()       ? site.object
                                                            : 0;
  site.identity = identities_.try_emplace({site.code, object}, identities_.size()).first->second;
  std::atomic_ref(entry.is_resolved).store(true, std::memory_order_release);
  return site;
}

}  // namespace timehist
