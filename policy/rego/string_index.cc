#include "policy/rego/string_index.h"

#include <bit>
#include <numeric>

namespace verbatim::rego {

bool StringIndex::prepare(const Value& collection, Budget& budget) {
  const std::span<const Value> values = collection.values();
  if (values.data() != collection_.values().data()) {
    collection_ = collection;
    starts_.clear();
    return false;
  }
  if (!starts_.empty()) return true;
  budget.spend(collection.weight() / sizeof(Value));

  // A counting sort by bucket, from the back, so that each bucket is in order.
  starts_.assign(std::bit_ceil(values.size()) + 1, 0);
  std::vector<size_t> buckets(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    buckets[i] = values[i].is(Value::Type::kString) ? bucket_of(values[i].as_string()) : 0;
    ++starts_[buckets[i]];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  positions_.resize(values.size());
  for (auto i = static_cast<uint32_t>(values.size()); i-- > 0;)
    positions_[--starts_[buckets[i]]] = i;
  return true;
}

std::span<const uint32_t> StringIndex::candidates(std::string_view text) const {
  const size_t bucket = bucket_of(text);
  return std::span(positions_).subspan(starts_[bucket], starts_[bucket + 1] - starts_[bucket]);
}

size_t StringIndex::bucket_of(std::string_view text) const {
  return std::hash<std::string_view>()(text) & (starts_.size() - 2);
}

}  // namespace verbatim::rego
