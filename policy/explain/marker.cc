#include "policy/explain/marker.h"

#include <algorithm>
#include <cctype>

#include "policy/explain/copied_text.h"

namespace verbatim::policy {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kLongestKind = 64;

// Of Kata 4.1.0's agent.proto, without "Request". They only settle where a broken name starts.
constexpr std::string_view kKinds[] = {"AddARPNeighbors",   "AddSwap",
                                       "AddSwapPath",       "CloseStdin",
                                       "CopyFile",          "CreateContainer",
                                       "CreateSandbox",     "DestroySandbox",
                                       "ExecProcess",       "GetDiagnosticData",
                                       "GetIPTables",       "GetMetrics",
                                       "GetOOMEvent",       "GuestDetails",
                                       "ListInterfaces",    "ListRoutes",
                                       "MemHotplugByProbe", "OnlineCPUMem",
                                       "PauseContainer",    "ReadStream",
                                       "RemoveContainer",   "RemoveStaleVirtiofsShareMounts",
                                       "ReseedRandomDev",   "ResizeVolume",
                                       "ResumeContainer",   "SetGuestDateTime",
                                       "SetIPTables",       "SetPolicy",
                                       "SignalProcess",     "StartContainer",
                                       "StatsContainer",    "TtyWinResize",
                                       "UpdateContainer",   "UpdateEphemeralMounts",
                                       "UpdateInterface",   "UpdateRoutes",
                                       "VolumeStats",       "WaitProcess",
                                       "WriteStream"};

constexpr size_t kLongestBreak = 256;

bool has_break(std::string_view text) { return text.find_first_of("\r\n") != kNowhere; }

// The sizes of the line break, with its filler, that starts or ends `text`.
size_t break_at_start(std::string_view text) {
  text = text.substr(0, kLongestBreak);
  text = text.substr(0, text.find_first_not_of(kFiller));
  return has_break(text) ? text.size() : 0;
}

size_t break_at_end(std::string_view text) {
  text.remove_prefix(text.size() - std::min(text.size(), kLongestBreak));
  text.remove_prefix(text.find_last_not_of(kFiller) + 1);
  return has_break(text) ? text.size() : 0;
}

// Where `word` ends, if it is at `at`.
size_t after_letters(std::string_view text, size_t at, std::string_view word) {
  for (const char letter : word) {
    if (at < text.size()) at += break_at_start(text.substr(at));
    if (at >= text.size() || text[at] != letter) return kNowhere;
    ++at;
  }
  return at;
}

// The marker whose "Request" starts at `at`, but for its end.
Marker with_kind_before(std::string_view text, size_t at) {
  std::string letters;
  std::vector<size_t> offsets;
  size_t on_its_line = kNowhere;
  const size_t earliest = at - std::min(at, kLongestKind + kLongestBreak);
  for (size_t i = at; i > earliest;) {
    --i;
    if (const size_t size = break_at_end(text.substr(0, i + 1)); size > 0) {
      i -= size - 1;
      on_its_line = std::min(on_its_line, letters.size());
      continue;
    }
    if (std::isalpha(static_cast<unsigned char>(text[i])) == 0) break;
    letters.insert(letters.begin(), text[i]);
    offsets.insert(offsets.begin(), i);
  }
  size_t start = letters.size() - std::min(on_its_line, letters.size());
  for (const std::string_view kind : kKinds) {
    if (letters.ends_with(kind)) start = std::min(start, letters.size() - kind.size());
  }
  // The "n" of an escaped line break is no part of the name.
  while (start < letters.size() && std::isupper(static_cast<unsigned char>(letters[start])) == 0)
    ++start;
  const std::string name = letters.substr(start);
  const bool is_cut = std::ranges::any_of(
      kKinds, [&](std::string_view kind) { return kind != name && kind.ends_with(name); });
  return {start < offsets.size() ? offsets[start] : at, at, name + "Request", is_cut};
}

}  // namespace

std::vector<Marker> find_markers(std::string_view text) {
  std::vector<Marker> markers;
  for (size_t at = text.find('R'); at != kNowhere; at = text.find('R', at + 1)) {
    size_t end = after_letters(text, at, "Request");
    for (const std::string_view word : {"is", "blocked", "by", "policy"}) {
      // Past any blanks, folds and quoting marks.
      if (end != kNowhere)
        end = after_letters(text, text.find_first_not_of(" \t\r\n\\#>|", end), word);
    }
    if (end == kNowhere) continue;
    Marker marker = with_kind_before(text, at);
    if (!markers.empty() && marker.begin < markers.back().end) continue;
    marker.end = end;
    markers.push_back(std::move(marker));
  }
  return markers;
}

}  // namespace verbatim::policy
