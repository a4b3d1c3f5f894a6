#include "io/read/perfetto/bundle_supply.h"

#include <utility>

namespace timehist {
namespace {

constexpr std::size_t bytes_per_seat = 96 << 10;  // They make about one batch.
constexpr std::size_t most_ahead = 256;

}  // namespace

BundleSupply::BundleSupply(const BundleList& list, const File& trace, const BundleParser& parser, NameTable& names)
    : places_(list, trace),
      names_(names),
      workers_(errands_.worker_count(), {parser}),
      most_bytes_ahead_(errands_.has_helpers() ? seat_count() * bytes_per_seat : 0) {}

void BundleSupply::Parsing::run(std::size_t worker) {
  bytes.resize(place.size);
  supply->places_.file_of(place).fill(place.offset, bytes, "a packet");
  supply->workers_[worker].parser.parse({bytes.data(), bytes.size()}, place, parsed);
}

void BundleSupply::post_next() {
  if (spares_.empty()) spares_.push_back(std::make_unique<Parsing>());
  Parsing& parsing = *ahead_.emplace_back(std::move(spares_.back()));
  spares_.pop_back();
  parsing.supply = this;
  parsing.place = *places_.next();
  if (!spare_bytes_.empty()) {
    parsing.bytes = std::move(spare_bytes_.back());
    spare_bytes_.pop_back();
  }
  bytes_ahead_ += parsing.place.size;
  errands_.post(parsing);
  places_.pop();
}

const std::vector<BundleEvent>& BundleSupply::take(std::vector<char>& bytes) {
  if (ahead_.empty()) post_next();
  const std::size_t own_size = ahead_.front()->place.size;
  while (places_.next() && ahead_.size() < most_ahead &&
         bytes_ahead_ - own_size + places_.next()->size <= most_bytes_ahead_)
    post_next();
  Parsing& parsing = *spares_.emplace_back(std::move(ahead_.front()));
  ahead_.pop_front();
  bytes_ahead_ -= own_size;
  errands_.finish(parsing);
  bytes = std::move(parsing.bytes);
  parsing.parsed.intern_names({bytes.data(), bytes.size()}, names_, name_ids_);
  return parsing.parsed.events;
}

void BundleSupply::give_back(std::vector<char> bytes) {
  if (bytes.capacity() <= bytes_per_seat && spare_bytes_.size() < most_ahead) spare_bytes_.push_back(std::move(bytes));
}

}  // namespace timehist
