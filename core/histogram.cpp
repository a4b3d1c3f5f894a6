#include "core/histogram.h"

#include <algorithm>
#include <utility>

namespace timehist {

Nanos Histogram::middle_of(std::size_t bucket) {
  const std::size_t shift = std::max<std::size_t>(bucket >> fine_bits, 1) - 1;
  const Nanos low = static_cast<Nanos>(bucket - (shift << fine_bits)) << shift;
  return low + (Nanos{1} << shift) / 2;
}

void Histogram::grow_and_add(Bucket bucket, std::uint32_t count) {
  if (counts_.empty() && list_.size() + count <= longest_list) {
    while (count-- > 0) list_.push_back(bucket);
    return;
  }
  counts_.resize(bucket + 1);
  counts_[bucket] += count;
  for (const Bucket listed : std::exchange(list_, {})) add_to(listed, 1);
}

void Histogram::merge(const Histogram& other) {
  for (const Bucket bucket : other.list_) add_to(bucket, 1);
  for (std::size_t bucket = other.counts_.size(); bucket-- > 0;) {
    if (other.counts_[bucket] > 0) add_to(static_cast<Bucket>(bucket), other.counts_[bucket]);
  }
}

Nanos Histogram::at_rank(std::int64_t rank) const {
  if (!list_.empty()) {
    std::nth_element(list_.begin(), list_.begin() + (rank - 1), list_.end());
    return middle_of(list_[rank - 1]);
  }
  std::size_t bucket = 0;
  while ((rank -= counts_[bucket]) > 0) ++bucket;
  return middle_of(bucket);
}

std::vector<std::int64_t> Histogram::by_power_of_two() const {
  std::vector<std::int64_t> powers;
  const auto add = [&powers](std::size_t bucket, std::int64_t count) {
    const std::size_t bits = std::bit_width(static_cast<std::uint64_t>(middle_of(bucket)));
    if (bits >= powers.size()) powers.resize(bits + 1);
    powers[bits] += count;
  };
  for (const Bucket bucket : list_) add(bucket, 1);
  for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) add(bucket, counts_[bucket]);
  return powers;
}

}  // namespace timehist
