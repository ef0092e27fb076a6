// Sorts, maps and sums the lists that tables are made of.

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace cf::report {

/// Equal items keep their order, so that a table is the same on every run.
template <typename T> void sortByMost(std::vector<T> &Items, auto &&Amount) {
  std::vector<std::pair<decltype(Amount(Items.front())), size_t>> Order;
  Order.reserve(Items.size());
  for (size_t Index = 0; Index < Items.size(); ++Index)
    Order.emplace_back(Amount(Items[Index]), Items.size() - Index);
  std::sort(Order.begin(), Order.end());

  std::vector<T> Sorted;
  Sorted.reserve(Items.size());
  for (auto Entry = Order.rbegin(); Entry != Order.rend(); ++Entry)
    Sorted.push_back(std::move(Items[Items.size() - Entry->second]));
  Items = std::move(Sorted);
}

/// Make of each item, in their order.
auto mapped(auto &&Items, auto &&Make) {
  std::vector<std::decay_t<decltype(Make(*Items.begin()))>> Made;
  Made.reserve(Items.size());
  for (auto &Item : Items)
    Made.push_back(Make(Item));
  return Made;
}

/// A map's entries, by the Amount of their values.
template <typename Map> auto entriesByMost(const Map &Sums, auto &&Amount) {
  std::vector<std::pair<typename Map::key_type, typename Map::mapped_type>>
      Entries(Sums.begin(), Sums.end());
  sortByMost(Entries, [&](const auto &Entry) { return Amount(Entry.second); });
  return Entries;
}

/// Adds each value to the sum at its index.
inline void addEach(std::vector<uint64_t> &Sums,
                    std::span<const uint64_t> Values) {
  Sums.resize(std::max(Sums.size(), Values.size()));
  std::ranges::transform(Values, Sums, Sums.begin(), std::plus());
}

auto sumOf(const auto &Items, auto &&Amount) {
  std::decay_t<decltype(Amount(*Items.begin()))> Sum = {};
  for (const auto &Item : Items)
    Sum += Amount(Item);
  return Sum;
}

} // namespace cf::report
