// A part is named by its path, as in "/results/0/findings/3/example". After an "@" comes the item
// or byte at which a list or a text is to start.

#include "cli/gate/mcp/reply.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/utf8.h"

namespace verbatim::mcp {
namespace {

// Below this, a value is kept whole or left out.
constexpr size_t kLeastRoom = 200;

std::string path_to(const std::string& path, std::string_view key) {
  return path + '/' + replaced(replaced(replaced(key, "~", "~0"), "/", "~1"), "@", "~2");
}

// Cuts values down to size, and keeps their types.
class Shortener {
 public:
  Json shortened(const Json& value, const std::string& path, size_t room, size_t from = 0) {
    if (value.is_string()) return text(value.string(), path, room, from);
    if (value.is_array()) return list(value.array(), path, room, from);
    return value.is_object() ? object(value.object(), path, room) : value;
  }

  Json::Array omitted;

 private:
  Json text(std::string_view whole, const std::string& path, size_t room, size_t from) {
    if (from > whole.size() || (from < whole.size() && utf8::is_continuation(whole[from]))) {
      throw BadInput("usage", "no character starts there");
    }
    size_t end = std::min(from + std::max(room, kLeastRoom), whole.size());
    while (end < whole.size() && utf8::is_continuation(whole[end])) --end;
    if (end < whole.size()) omitted.emplace_back(fmt::format("{}@{}", path, end));
    return whole.substr(from, end - from);
  }

  // Only the first item is ever cut, so that going on from each "@" gives every item.
  Json list(const Json::Array& items, const std::string& path, size_t room, size_t from) {
    if (from > items.size()) throw BadInput("usage", "the list is shorter");
    Json::Array kept;
    for (size_t i = from; i < items.size(); ++i) {
      Shortener inner;
      Json item = inner.shortened(items[i], fmt::format("{}/{}", path, i), room);
      const size_t size = item.dump().size() + 1;
      const bool is_cut = std::ranges::any_of(
          inner.omitted, [](const Json& name) { return !name.string().ends_with("/example"); });
      if ((size > room || is_cut) && (i > from || room < kLeastRoom)) {
        omitted.emplace_back(fmt::format("{}@{}", path, i));
        break;
      }
      kept.push_back(std::move(item));
      std::ranges::move(inner.omitted, std::back_inserter(omitted));
      room -= std::min(size, room);
    }
    return kept;
  }

  // The small members stay whole, and the large ones share what is left.
  Json object(const Json::Object& members, const std::string& path, size_t room) {
    Json::Object kept(members.size());
    std::vector<std::pair<size_t, size_t>> by_size;
    for (size_t i = 0; i < members.size(); ++i) {
      const auto& [key, value] = members[i];
      kept[i].first = key;
      // A finding's requests take kilobytes, and are seldom wanted.
      if (key == "example" && value.is_array()) {
        kept[i].second = Json::Array();
        omitted.emplace_back(path_to(path, key));
      } else {
        by_size.emplace_back(key == "summary" ? 0 : value.dump().size(), i);
      }
    }
    std::ranges::sort(by_size);
    size_t left = by_size.size();
    for (const auto& [size, i] : by_size) {
      const auto& [key, value] = members[i];
      const size_t share =
          key == "summary" ? room * 2 / 3 : std::max(room / left, std::min(size, room / 2));
      --left;
      kept[i].second = shortened(value, path_to(path, key), share);
      room -= std::min(kept[i].second.dump().size() + key.size(), room);
    }
    return kept;
  }
};

size_t number_in(std::string_view digits) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error == std::errc() && end == digits.end()) return number;
  throw BadInput("usage", quote_start(digits) + " is no position");
}

const Json& part_at(const Json& whole, std::string_view path) {
  if (path.empty()) return whole;
  if (!path.starts_with('/')) throw BadInput("usage", "it must start with \"/\"");
  const std::string_view step = path.substr(1, path.find('/', 1) - 1);
  const std::string_view rest = path.substr(step.size() + 1);
  if (!whole.is_array()) {
    return part_at(whole.at(replaced(replaced(replaced(step, "~2", "@"), "~1", "/"), "~0", "~")),
                   rest);
  }
  const size_t index = number_in(step);
  if (index >= whole.array().size()) throw BadInput("usage", "the list is shorter");
  return part_at(whole.array()[index], rest);
}

Json::Object content_within(const Json& whole, const std::string& part, size_t room) {
  Shortener shortener;
  Json::Object content = {{"exit_code", whole.at("exit_code")}};
  if (part.empty()) {
    content.emplace_back("results", shortener.shortened(whole.at("results"), "/results", room));
    content.emplace_back("messages",
                         shortener.shortened(whole.at("messages"), "/messages", room / 6));
  } else {
    const size_t at = part.find('@');
    const std::string path = part.substr(0, at);
    const size_t from = at == part.npos ? 0 : number_in(std::string_view(part).substr(at + 1));
    content.emplace_back("value", shortener.shortened(part_at(whole, path), path, room, from));
  }
  if (!shortener.omitted.empty()) content.emplace_back("omitted", std::move(shortener.omitted));
  return content;
}

}  // namespace

Json reply_of(const Finished& finished, const std::string& part) {
  Json::Array results;
  std::istringstream out(finished.out);
  for (std::string line; std::getline(out, line);) results.push_back(Json::parse(line));
  Json::Array messages;
  std::istringstream err(finished.err);
  for (std::string line; std::getline(err, line);) messages.emplace_back(line);

  // A "no" that comes with results, such as an audit's findings, is an answer and no error.
  const int exit_code = finished.exit_code < 0 ? 3 : finished.exit_code;
  const bool is_error =
      finished.exit_code < 0 || exit_code == 2 || (exit_code != 0 && results.empty());
  const Json whole = Json::Object{
      {"exit_code", exit_code}, {"results", std::move(results)}, {"messages", std::move(messages)}};
  // The content goes twice, once as text, and how much its escapes add shows only afterwards.
  for (size_t room = kMaxReplySize / 2;; room = room * 7 / 8) {
    const Json content =
        within("part", [&] { return content_within(whole, is_error ? "" : part, room); });
    Json reply = Json::Object{
        {"content", Json::Array{Json::Object{{"type", "text"}, {"text", content.dump()}}}},
        {"structuredContent", content},
        {"isError", is_error}};
    if (reply.dump().size() <= kMaxReplySize || room < kLeastRoom) return reply;
  }
}

}  // namespace verbatim::mcp
