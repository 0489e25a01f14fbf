#include "gate/approvers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <tuple>

#include "base/base64.h"
#include "base/byte_reader.h"
#include "base/escape.h"
#include "gate/records.h"
#include "policy/values.h"

namespace verbatim::gate {
namespace {

using policy::split_at;

constexpr size_t kMaxSigners = 100;
constexpr std::string_view kKeyTypes[] = {"ssh-ed25519",
                                          "sk-ssh-ed25519@openssh.com",
                                          "ecdsa-sha2-nistp256",
                                          "ecdsa-sha2-nistp384",
                                          "ecdsa-sha2-nistp521",
                                          "sk-ecdsa-sha2-nistp256@openssh.com",
                                          "ssh-rsa"};

bool is_key_type(std::string_view word) { return std::ranges::count(kKeyTypes, word) > 0; }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

Words list_in(std::string_view word) {
  const bool is_quoted = word.size() > 1 && word.starts_with('"') && word.ends_with('"');
  return split_at(is_quoted ? word.substr(1, word.size() - 2) : word, ',');
}

void check_option(std::string_view option) {
  constexpr std::string_view kStart = "namespaces=";
  if (lower_case(option).starts_with(kStart) && std::ranges::count(option, '=') == 1 &&
      option.ends_with('"') && option.find('!') == option.npos &&
      std::ranges::count(list_in(option.substr(kStart.size())), kSignatureNamespace) > 0) {
    return;
  }
  throw BadInput("approvers_syntax",
                 fmt::format("expected a key's type, such as ssh-ed25519, or the only option that "
                             "is taken, namespaces=\"{}\"; found {}",
                             kSignatureNamespace, quote_start(option)));
}

Signer parse_signer(const std::string& names, std::istream& words) {
  if (is_key_type(names) || names.starts_with("-----")) {
    throw BadInput("approvers_syntax", "expected the approver's name, and then a public key");
  }
  Signer signer = {.names = list_in(names)};
  for (const std::string& name : signer.names) require_identity(name);
  words >> signer.key_type;
  if (!is_key_type(signer.key_type)) {
    check_option(signer.key_type);
    words >> signer.key_type;
  }
  std::string key;
  words >> key;
  within("the key", [&] {
    signer.key = from_base64(key);
    ByteReader reader(signer.key);
    const auto size = reader.big_endian<uint32_t>("its type's length");
    if (!is_key_type(signer.key_type) || reader.bytes(size, "its type") != signer.key_type) {
      throw BadInput("approvers_syntax", "it is no supported " + quote_start(signer.key_type));
    }
  });
  return signer;
}

void require_distinct(const Signer& signer, const Signer& earlier) {
  if (signer.key == earlier.key) {
    throw BadInput("approvers_repeated", "this key is already listed for " + earlier.person());
  }
  if (signer.names == earlier.names) return;
  for (const std::string& name : signer.names) {
    if (!earlier.may_be(name)) continue;
    throw BadInput("approvers_repeated",
                   fmt::format("{} may be {}; give each of a person's keys the same names", name,
                               earlier.person()));
  }
}

}  // namespace

std::string Signer::fingerprint() const {
  const std::string text = to_base64(digest(HashAlgorithm::kSha256, key));
  return "SHA256:" + text.substr(0, text.find('='));
}

std::string Signer::public_key() const { return key_type + ' ' + to_base64(key); }

bool Signer::may_be(std::string_view identity) const {
  const std::string other = lower_case(identity);
  return std::ranges::any_of(names, [&](const std::string& listed) {
    const std::string name = lower_case(listed);
    return name == other || name.starts_with(other + '@') || other.starts_with(name + '@');
  });
}

size_t Approvers::people() const {
  std::set<std::string_view> people;
  for (const Signer& signer : signers) people.insert(signer.person());
  return people.size();
}

std::string Approvers::text() const {
  std::string text;
  for (const Signer& signer : signers) {
    text += fmt::format("{} {}\n", fmt::join(signer.names, ","), signer.public_key());
  }
  return text;
}

Approvers parse_approvers(std::string_view text, size_t threshold) {
  Approvers approvers = {.threshold = threshold};
  size_t number = 0;
  for (const std::string& line : split_at(text, '\n')) {
    within(fmt::format("line {}", ++number), [&] {
      // A comment would swallow the lines that an editor shows after it.
      if (line.find('\r') < line.size() - 1) {
        throw BadInput("approvers_syntax", "a carriage return is inside the line; end lines in LF");
      }
      std::istringstream words(line);
      std::string names;
      if (!(words >> names) || names.starts_with('#')) return;
      if (approvers.signers.size() == kMaxSigners) {
        throw BadInput("approvers_count", fmt::format("there are over {} keys", kMaxSigners));
      }
      Signer signer = parse_signer(names, words);
      for (const Signer& earlier : approvers.signers) require_distinct(signer, earlier);
      approvers.signers.push_back(std::move(signer));
    });
  }
  if (threshold == 0 || threshold > approvers.people()) {
    throw BadInput("approvers_count", fmt::format("a threshold of {} does not suit {} approvers",
                                                  threshold, approvers.people()));
  }
  std::ranges::sort(approvers.signers, {},
                    [](const Signer& signer) { return std::tie(signer.names, signer.key); });
  return approvers;
}

Approvers parse_stored_approvers(std::string_view text, size_t threshold) {
  Approvers approvers = within("the approvers", [&] { return parse_approvers(text, threshold); });
  if (approvers.text() != text) throw BadInput("not_canonical", "the approvers are not canonical");
  return approvers;
}

Finished list_fingerprints(const std::vector<Signer>& signers) {
  std::string keys;
  for (const Signer& signer : signers) keys += signer.public_key() + '\n';
  return Program{.words = {"ssh-keygen", "-l", "-E", "sha256", "-f", "-"}, .input = keys}.run();
}

void require_usable_keys(const Approvers& approvers) {
  const Finished listed = list_fingerprints(approvers.signers);
  for (const Signer& signer : approvers.signers) {
    if (listed.out.find(signer.fingerprint()) != listed.out.npos) continue;
    throw BadInput("approvers_key",
                   fmt::format("ssh-keygen cannot use a key of {}{}", signer.person(),
                               listed.succeeded() ? "" : ": " + listed.complaint()));
  }
}

}  // namespace verbatim::gate
