#include "core/live/board.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

namespace timehist {
namespace {

LossKind kind_of(Verdict verdict) {
  using enum Verdict;
  switch (verdict) {
    case HigherPriority:
    case Weight:
    case Contention:
    case Affinity:
    case Yield:
    case IrqLoad:
    case NoPreemption:
    case IdleExit:
    case Steal:
    case RunnableOnIdleCpu: return LossKind::Queued;
    case Quota:
    case Deadline: return LossKind::Throttled;
    case Lock:
    case Deadlock:
    case PriorityInversion: return LossKind::Lock;
    case Io: return LossKind::Io;
    case Memory: return LossKind::Memory;
    case Busy: return LossKind::Busy;
    default: return LossKind::Other;
  }
}

using GroupKey = std::tuple<Tid, Tid, std::string_view>;

GroupKey key_of(const Identity& who, Grouping grouping) {
  if (grouping == Grouping::Cgroup) return {no_tid, no_tid, who.cgroup};
  return {who.pid, grouping == Grouping::Thread ? who.tid : no_tid, {}};
}

bool has_part(std::string_view text, std::string_view part) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return std::search(text.begin(), text.end(), part.begin(), part.end(),
                     [&](char a, char b) { return lower(a) == lower(b); }) != text.end();
}

bool fits_search(const BoardRow& row, std::string_view search) {
  const Identity& who = row.who;
  const auto id_text = [](Tid id) { return id == no_tid ? "" : std::to_string(id); };
  const std::array<std::string, 6> texts{
      who.comm,         who.process,      who.cgroup,
      id_text(who.tid), id_text(who.pid), std::string(row.alarm() ? verdict_name(row.alarm()->verdict) : "")};
  return search.empty() || std::ranges::any_of(texts, [search](const std::string& it) { return has_part(it, search); });
}

// The greatest comes first.
std::tuple<bool, Nanos, Nanos> rank_of(const BoardRow& row, RowOrder order) {
  switch (order) {
    case RowOrder::WorstStall: return {row.alarm() != nullptr, row.losses.worst.lost, row.p99_delay()};
    case RowOrder::LostTime: return {false, row.losses.total(), row.p99_delay()};
    case RowOrder::Delay: return {false, row.p99_delay(), 0};
    default: return {};
  }
}

}  // namespace

std::array<Nanos, loss_kind_count> by_kind(const VerdictTimes& lost) {
  std::array<Nanos, loss_kind_count> times{};
  for (std::size_t i = 0; i < verdict_count; ++i) times[index_of(kind_of(static_cast<Verdict>(i)))] += lost[i];
  return times;
}

Identity group_of(const Identity& thread, Grouping grouping) {
  if (grouping == Grouping::Cgroup) return {.cgroup = thread.cgroup};
  if (grouping == Grouping::Process) return {.pid = thread.pid, .process = thread.process, .cgroup = thread.cgroup};
  return thread;
}

bool is_same_group(const Identity& a, const Identity& b, Grouping grouping) {
  return key_of(a, grouping) == key_of(b, grouping);
}

const std::string& name_of_group(const Identity& group, Grouping grouping) {
  return grouping == Grouping::Cgroup ? group.cgroup : grouping == Grouping::Process ? group.process : group.comm;
}

const StallCause* BoardRow::alarm() const {
  const StallCause* leading = losses.leading();
  return leading && leading->notable ? leading : nullptr;
}

std::vector<BoardRow> rows_of(const std::deque<IntervalLosses>& ticks, const BoardLayout& layout) {
  struct Gathered {
    BoardRow row;
    bool is_stalling = false;
    std::tuple<bool, Nanos, Nanos> rank = {};
  };
  std::map<GroupKey, Gathered> groups;
  for (std::size_t tick = 0; tick < ticks.size(); ++tick) {
    for (const auto& [who, losses] : ticks[tick].threads) {
      auto& [row, is_stalling, rank] = groups[key_of(who, layout.grouping)];
      row.who = group_of(who, layout.grouping);
      row.losses.merge(losses);
      row.history.resize(ticks.size());
      row.history[tick] = std::max(row.history[tick], losses.worst.lost);
      is_stalling |= tick + 1 == ticks.size() && losses.worst.open && losses.worst.lost == row.losses.worst.lost;
    }
  }
  std::vector<Gathered*> order;
  for (auto& [key, group] : groups) {
    group.row.losses.worst.open = group.is_stalling;
    group.rank = rank_of(group.row, layout.order);
    if (fits_search(group.row, layout.search)) order.push_back(&group);
  }
  std::ranges::stable_sort(order, [&layout](const Gathered* a, const Gathered* b) {
    return std::tie(b->rank, name_of_group(a->row.who, layout.grouping)) <
           std::tie(a->rank, name_of_group(b->row.who, layout.grouping));
  });
  std::vector<BoardRow> rows;
  rows.reserve(order.size());
  for (Gathered* group : order) rows.push_back(std::move(group->row));
  return rows;
}

}  // namespace timehist
