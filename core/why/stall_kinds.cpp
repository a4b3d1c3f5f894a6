#include "core/why/stall_kinds.h"

#include <algorithm>
#include <bit>

namespace timehist {

bool is_notable(const Cycle& stall, const Rhythm& rhythm, Nanos budget) {
  if (stall.is_rest) return false;
  const Nanos length = stall.sure_length();
  if (known(budget) && length > budget && !stall.is_piece) return true;
  const bool has_period = known(rhythm.period);
  if (has_period && length > rhythm.period && stall.lost() >= threshold::least_felt) return true;
  const Nanos felt = stall.lost() - (has_period && length <= rhythm.period ? stall.busy : 0);
  return felt >= (is_real_time(stall.prio) ? threshold::notable_real_time_loss : threshold::notable_loss);
}

Signer::Signer(const History& history, TaskId id) : history_(history) {
  const Fact* group = history.traits.of_thread(history.task(id).ref.tid, FactKind::CpuGroup, end_of_time);
  thread_ = std::uint64_t{history.family_of(id)} << 32 | (group ? group->id : 0);
}

Signature Signer::sign(const Cycle& stall, const CycleSketch& sketch, bool notable) const {
  const std::array times{stall.queued, stall.asleep, stall.late, stall.busy};
  const auto main = static_cast<std::uint64_t>(std::ranges::max_element(times) - times.begin());
  std::uint64_t part = 0;
  if (main == 0) {
    // Which of many equals had the CPU last is chance.
    const Task& rival = history_.task(sketch.behind);
    const bool stands_out = rival.ref.is_idle() || rival.prio != stall.prio || stall.lost() >= threshold::notable_loss;
    part = rival.ref.is_idle() ? 1 : stands_out ? 1 + history_.family_of(sketch.behind) : 0;
  } else if (main == 1) {
    part = std::uint64_t{history_.sites[sketch.site].code} << 32 | history_.family_of(sketch.waker);
  }
  // Stalls of very different lengths seldom have one cause.
  const std::uint64_t size = std::bit_width(static_cast<std::uint64_t>(stall.lost() / threshold::barely_ran)) / 2;
  const std::uint64_t state = main == 1 ? static_cast<std::uint8_t>(sketch.state) : 0;
  return {thread_, part,
          std::uint64_t{static_cast<std::uint16_t>(stall.prio)} << 32 | state << 16 | size << 8 | main << 1 |
              (notable ? 1 : 0)};
}

}  // namespace timehist
