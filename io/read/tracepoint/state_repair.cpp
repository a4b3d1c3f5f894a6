#include "io/read/tracepoint/state_repair.h"

namespace timehist {

StateRepair::Fault StateRepair::look_for_fault(const EventBatch& batch) {
  for (const Event& event : batch.events) {
    if (event.kind != EventKind::Switch) continue;
    const auto letter = static_cast<char>(event.state);
    if (letter >= '3' && letter <= '7') return Fault::Index;
    if (seen_runnable_) continue;
    // Idle always leaves runnable, and a kernel that shifts its states never says so.
    seen_runnable_ = event.state == TaskState::Runnable;
    if (event.current == idle_tid && event.state == TaskState::Sleeping) return Fault::Shifted;
  }
  return Fault::None;
}

std::optional<std::string_view> StateRepair::apply(EventBatch& batch, std::string_view kernel) {
  const bool undecided = fault_ == Fault::None;
  // Indexes may first show late in a trace, but only from 4.14, so others are spared the search.
  constexpr std::size_t first_batches = 16;
  const bool suspect = ++batches_ <= first_batches || !seen_runnable_ || kernel.empty() || kernel.starts_with("4.14");
  if (undecided && suspect) fault_ = look_for_fault(batch);
  if (fault_ == Fault::None) return std::nullopt;
  // Shifted, I lands on the bit that marks preemption. Taking both as I costs a delay; the reverse would invent one.
  const std::string_view reported = fault_ == Fault::Index ? "3T567t" : "SDTtXZPI+";
  const std::string_view meant = fault_ == Fault::Index ? "TtXZPI" : "RSDTtXZPI";
  for (Event& event : batch.events) {
    if (event.kind != EventKind::Switch) continue;
    const std::size_t at = reported.find(static_cast<char>(event.state));
    if (at != std::string_view::npos) event.state = static_cast<TaskState>(meant[at]);
  }
  if (!undecided) return std::nullopt;
  return fault_ == Fault::Index ? "this kernel reports each task state as an index, not a bit; the states are corrected"
                                : "this kernel reports each task state one place too high; the states are corrected";
}

}  // namespace timehist
