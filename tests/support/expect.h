#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "tests/support/files.h"

// Skips the test, saying why, where something that a user may lack is missing. In CI it fails.
#define SKIP_UNLESS(present, what)                                                 \
  do {                                                                             \
    if (present) break;                                                            \
    if (::verbatim::testing::running_in_ci()) FAIL() << "CI must have " << (what); \
    GTEST_SKIP() << "skipped: needs " << (what);                                   \
  } while (false)

#define REQUIRE_SHARED_DATA() SKIP_UNLESS(::verbatim::testing::has_shared_data(), "../shared/data")

#define EXPECT_CONTAINS(text, part) EXPECT_TRUE(::verbatim::testing::contains(text, part))

namespace verbatim::testing {

inline ::testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != text.npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

// The error of type `Kind` that `action` throws. If it throws none, the reason is "no_error".
template <typename Kind = BadInput, typename Action>
Kind refusal(Action action) {
  try {
    static_cast<void>(action());
  } catch (const Kind& error) {
    return error;
  }
  return Kind("no_error", "");
}

}  // namespace verbatim::testing
