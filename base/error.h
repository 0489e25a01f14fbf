#pragma once

#include <cstddef>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <utility>

namespace verbatim {

// A refusal: a stable identifier for programs and tests, and a message for people. Whoever puts
// untrusted bytes into a message passes them through quote() first.
class Error : public std::exception {
 public:
  Error(std::string reason, std::string message)
      : reason_(std::move(reason)), message_(std::move(message)) {}

  const std::string& reason() const { return reason_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // Puts "place: " before the message.
  void add_place(std::string_view place);

 private:
  std::string reason_;
  std::string message_;
};

// The input is malformed or cannot be read: exit 2.
class BadInput : public Error {
 public:
  using Error::Error;
};

// The input may be fine, but an answer would be a guess: exit 3.
class CannotDecide : public Error {
 public:
  using Error::Error;
};

// What a failed allocation means to a user.
CannotDecide out_of_memory(std::string_view place);

// Runs `action`, and names `place` in any Error that leaves it.
template <typename Action>
decltype(auto) within(std::string_view place, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (Error& error) {
    error.add_place(place);
    throw;
  } catch (const std::bad_alloc&) {
    throw out_of_memory(place);
  }
}

// "line 3, column 7" for a byte offset. Both count from 1, and columns count bytes.
std::string line_and_column(std::string_view text, size_t offset);

}  // namespace verbatim
