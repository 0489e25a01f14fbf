#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::pss {

using Words = std::vector<std::string>;

template <typename Texts>
std::string joined(const Texts& texts, std::string_view separator = ", ") {
  std::string all;
  std::string_view before;
  for (const auto& text : texts) {
    all.append(before).append(text);
    before = separator;
  }
  return all;
}

template <typename Texts = std::initializer_list<std::string_view>>
bool is_among(std::string_view text, const Texts& texts) {
  return std::ranges::find(texts, text) != std::ranges::end(texts);
}

inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// The parts between any of the separators, without the empty ones.
inline Words words_of(std::string_view text, std::string_view separators) {
  Words words;
  for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != text.npos;) {
    at += words.emplace_back(text.substr(at, text.find_first_of(separators, at) - at)).size();
  }
  return words;
}

// Decimal digits alone, up to the largest UID that Kubernetes takes.
inline std::optional<int64_t> number_in(std::string_view text) {
  int32_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

}  // namespace verbatim::pss
