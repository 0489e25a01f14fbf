// Follows guest-components at the revision that Kata 4.1.0 pins: Config in the attestation agent,
// CdhConfig in the confidential data hub, and ImageConfig in image-rs.

#include "review/guest_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "initdata/toml/parser.h"
#include "policy/audit/patterns.h"
#include "policy/audit/pod_checks.h"
#include "policy/regex/regex.h"
#include "policy/values.h"

namespace verbatim::review {
namespace {

namespace audit = policy::audit;
namespace toml = initdata::toml;
using enum policy::FindingType;

constexpr size_t kMaxCredentials = 8;  // Of each kind, in one file.
constexpr std::string_view kUrlWithPassword = R"([A-Za-z][A-Za-z0-9+.-]*://[^/\s:@]*:[^/\s]+@)";

constexpr std::pair<std::string_view, std::string_view> kCredentials[] = {
    {kUrlWithPassword, "a URL with a password"},
    {"-----BEGIN [A-Z ]*PRIVATE KEY", "a private key"},
    // A value that is a path or a URI only says where the credential is kept.
    {R"((?i)(?:password|passwd|secret|token|api_?key|access_?key|\bauth)["'\\]*\s*[=:]\s*["'\\]+)"
     R"([^\s"'\\/:]{4}[^\s"'\\:]*(?:["'\\\s]|:[^/]))",
     "a password or token"},
};

class SettingsFile {
 public:
  SettingsFile(const std::string& name, const std::string& text, audit::Report& report)
      : name_(name), text_(text), report_(report) {}

  void check() {
    check_credentials();
    if (name_ != "aa.toml" && name_ != "cdh.toml") {
      facts_.emplace_back("no program of Kata's reads it");
    } else {
      try {
        const toml::Tree tree(text_);
        name_ == "aa.toml" ? check_agent(tree.root()) : check_hub(tree.root());
      } catch (const BadInput& error) {
        // The parser's words can quote the text around the fault.
        add(kSettingsUnreadable, 0,
            "cannot be parsed: " + (has_credential_ ? error.reason() : error.what()));
        facts_ = {"cannot be parsed"};
      }
    }
    report_.settings.push_back(fmt::format("{}: {}", printable(name_), fmt::join(facts_, "; ")));
  }

 private:
  void add(policy::FindingType type, size_t offset, const std::string& detail,
           std::string_view key = "") {
    audit::Finding& finding =
        add_finding(report_, type, fmt::format("{}: {}", printable(name_), detail));
    finding.subject = key.empty() ? name_ : fmt::format("{} {}", name_, key);
    finding.file = name_;
    finding.line = 1 + static_cast<size_t>(std::ranges::count(text_.substr(0, offset), '\n'));
  }

  // Says where one is, and never what it is.
  void check_credentials() {
    for (const auto& [pattern, what] : kCredentials) {
      for (const auto& found : regex::Regex::compile(pattern)->find_all(text_, kMaxCredentials)) {
        const auto offset = static_cast<size_t>(found[0].data() - text_.data());
        // With the file's digest, a waiver does not pass on to the next credential.
        add(kCredentialsInClear, offset,
            fmt::format("{} has {}", line_and_column(text_, offset), what),
            to_hex(digest(HashAlgorithm::kSha256, text_)).substr(0, 16));
        has_credential_ = true;
      }
    }
  }

  static const toml::Value* find(const toml::Value& root, std::string_view path) {
    const toml::Value* value = &root;
    for (const std::string& key : policy::split_at(path, '.')) {
      const auto member = value->members.find(key);
      if (member == value->members.end()) return nullptr;
      value = member->second;
    }
    return value;
  }

  static const toml::Value& require(const toml::Value& root, std::string_view path) {
    const toml::Value* value = find(root, path);
    if (value != nullptr && value->kind == toml::Value::Kind::kString) return *value;
    throw BadInput("settings_field", fmt::format("{} must be given, as a string", path));
  }

  static std::string shown_url(const std::string& url) {
    return audit::matches(kUrlWithPassword, url) ? "a URL with a password" : quote_start(url);
  }

  void check_broker(const toml::Value& root, std::string_view key, std::string_view certificate) {
    const toml::Value& url = require(root, key);
    facts_.push_back("key broker " + shown_url(url.string));
    const std::string subject = fmt::format("{} {}", key, shown_url(url.string));
    if (!audit::matches(R"((?i)^\s*https:)", url.string)) {
      add(kKeyBrokerPlain, url.offset, fmt::format("{} is {}", key, shown_url(url.string)),
          subject);
    } else if (find(root, certificate) == nullptr) {
      add(kKeyBrokerUnpinned, url.offset, fmt::format("{} is not set", certificate), subject);
    } else {
      if (require(root, certificate).string.find("-----BEGIN CERTIFICATE-----") ==
          std::string::npos) {
        throw BadInput("settings_field", fmt::format("{} is no certificate in PEM", certificate));
      }
      facts_.back() += ", with its certificate";
    }
  }

  void check_agent(const toml::Value& root) {
    if (find(root, "token_configs.kbs") != nullptr) {
      check_broker(root, "token_configs.kbs.url", "token_configs.kbs.cert");
    } else {
      facts_.emplace_back("no key broker");
    }
    if (find(root, "token_configs.coco_as") != nullptr) {
      facts_.push_back("attestation service " +
                       shown_url(require(root, "token_configs.coco_as.url").string));
    }
  }

  void check_hub(const toml::Value& root) {
    const std::string& client = require(root, "kbc.name").string;
    if (client == "cc_kbc") {
      check_broker(root, "kbc.url", "kbc.kbs_cert");
    } else {
      facts_.push_back("keys from " + quote_start(client));
    }
    check_image_policy(root);
    const toml::Value* skips = find(root, "skip_sealed_secret_verification");
    // The hub's reader takes "yes", "on" and any number but 0 for true as well.
    if (skips != nullptr &&
        !audit::matches(R"((?i)^["']?(?:false|off|no|0)["']?$)", skips->written)) {
      add(kSealedSecretsUnverified, skips->offset, "skip_sealed_secret_verification is on");
    }
  }

  static bool accepts_any_image(const std::string& text) {
    const Json policy = within("image.image_security_policy", [&] { return Json::parse(text); });
    const auto is_open = [](const Json& rule) {
      return rule.at("type").string() == "insecureAcceptAnything";
    };
    return within("image.image_security_policy", [&] {
      // The scope "" is the default for its transport, and comes before the policy's own.
      const Json* rules = &policy;
      for (const char* key : {"transports", "docker", ""}) {
        if (rules != nullptr) rules = rules->find(key);
      }
      return std::ranges::all_of((rules != nullptr ? *rules : policy.at("default")).array(),
                                 is_open);
    });
  }

  void check_image_policy(const toml::Value& root) {
    constexpr std::string_view kUri = "image.image_security_policy_uri";
    constexpr std::string_view kText = "image.image_security_policy";
    if (find(root, kUri) != nullptr) {
      const toml::Value& uri = require(root, kUri);
      if (uri.string.empty()) throw BadInput("settings_field", fmt::format("{} is empty", kUri));
      facts_.push_back("image security policy " + shown_url(uri.string));
      if (uri.string.find("/run/kata-containers/") == std::string::npos) return;
      facts_.back() += ", which the host can write";
      return add_unless_images_are_pinned(uri.offset);
    }
    const toml::Value* text = find(root, kText);
    if (text != nullptr && !accepts_any_image(require(root, kText).string)) {
      facts_.emplace_back("an image security policy of its own");
      return;
    }
    facts_.emplace_back(
        text != nullptr ? "an image security policy whose default accepts any image"
        : find(root, "image") != nullptr
            ? "no image security policy"
            : "no image security policy, unless the kernel's command line sets one");
    add_unless_images_are_pinned(text != nullptr ? text->offset : 0);
  }

  void add_unless_images_are_pinned(size_t offset) {
    const auto is_pinned = [](const audit::Container& container) {
      return container.parts.empty() || container.parts[0].pin == audit::Pin::kExact;
    };
    if (!report_.containers.empty() && std::ranges::all_of(report_.containers, is_pinned)) return;
    add(kImagePolicyAbsent, offset, facts_.back());
  }

  const std::string& name_;
  std::string_view text_;
  audit::Report& report_;
  std::vector<std::string> facts_;
  bool has_credential_ = false;
};

}  // namespace

void check_guest_settings(const initdata::Entries& entries, audit::Report& report) {
  for (const auto& [name, text] : entries) {
    if (name != initdata::kPolicyKey) SettingsFile(name, text, report).check();
  }
}

}  // namespace verbatim::review
