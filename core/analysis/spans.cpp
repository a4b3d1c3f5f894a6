#include "core/analysis/spans.h"

#include <fmt/core.h>

#include "core/error.h"

namespace timehist {

[[gnu::flatten]] void Spans::consume(const RecordBatch& batch) {
  payloads_ = &batch.payloads;
  batch.visit(*this);
}

// An event may be both: then it ends one span and starts the next.
void Spans::on(const Mark& mark) {
  const Payload payload = (*payloads_)[mark.payload];
  for (const SpanSide side : {SpanSide::End, SpanSide::Start}) {
    const SpanEdges::Found found = edges_.read(side, mark, payload, edge_);
    if (found == SpanEdges::Found::Edge) {
      side == SpanSide::End ? end(mark) : start(mark);
    } else if (found == SpanEdges::Found::Damaged) {  // It is as good as lost.
      on(Gap{mark.time, mark.time});
    }
  }
}

[[gnu::noinline]] void Spans::on(const Gap& gap) {
  if (open_.empty()) return;
  for (const auto& [key, open] : open_) count(&SpanGroup::voided, open, gap.end);
  open_ = decltype(open_)();  // Clearing would cost as much as the table ever held.
}

Spans::Open Spans::open_at(const Mark& mark) {
  return {mark.time, edge_.group, edge_.owner, filter_.selects(mark.cpu) && filter_.selects(mark.task, mark.prio)};
}

bool Spans::counts(const Open& open, Nanos until) {
  return open.selected && filter_.window().overlaps({open.time, until});
}

void Spans::count(std::int64_t SpanGroup::*what, const Open& open, Nanos until) {
  if (counts(open, until)) ++(groups_.ensure(open.group).*what);
}

void Spans::start(const Mark& mark) {
  if (!filter_.matched()) filter_.shows(mark);
  const Open open = open_at(mark);
  const auto [entry, added] = open_.try_emplace(edge_.key, open);
  if (!added) {
    count(&SpanGroup::unmatched_starts, entry->second, entry->second.time);
    entry.value() = open;
  } else if (open_.size() > most_open) {
    throw Error(
        fmt::format("over {} spans are open at once, which is the limit; check that --key has the same value "
                    "at a start and at its end",
                    most_open));
  }
}

void Spans::end(const Mark& mark) {
  if (!filter_.matched()) filter_.shows(mark);
  const Open closing = open_at(mark);
  const auto entry = open_.find(edge_.key);
  if (entry == open_.end()) return count(&SpanGroup::unmatched_ends, closing, mark.time);
  Open open = entry->second;
  open_.erase(entry);
  if (open.owner != closing.owner && open.owner != TaskId::None) {
    count(&SpanGroup::unmatched_starts, open, open.time);
    return count(&SpanGroup::unmatched_ends, closing, mark.time);
  }
  open.selected |= closing.selected;
  if (open.group == 0) open.group = closing.group;
  if (mark.in_gap) return count(&SpanGroup::voided, open, mark.time);
  if (!counts(open, mark.time)) return;
  groups_.ensure(open.group).spans.add(mark.time - open.time, mark.time);
  if (filter_.matched()) return;
  Mark inside = mark;  // Both ends may lie outside the window.
  inside.time = filter_.window().begin;
  filter_.shows(inside);
}

void Spans::finish(const Outcome& outcome) {
  const Nanos last = outcome.span.end;
  for (const auto& [key, open] : open_) {
    count(&SpanGroup::unmatched_starts, open, last);
    const bool abandoned = known(outcome.tasks[open.owner].died);
    if (counts(open, last) && !abandoned) groups_.ensure(open.group).spans.add_unfinished(last - open.time, last);
  }
}

}  // namespace timehist
