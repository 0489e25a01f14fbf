#include <memory>

#include "api/boundary.h"
#include "base/escape.h"
#include "operations/verify.h"
#include "review/waivers.h"
#include "verifier/render.h"

using namespace verbatim;
using namespace verbatim::api;

struct verbatim_verifier {
  verifier::Context context = {.roots = verifier::TrustRoots::pinned()};
  bool has_fixed_time = false;
  std::optional<std::string> workload;
  bool is_strict = false;
  std::optional<policy::audit::Baseline> baseline;
  std::optional<operations::Strict> strict;

  // An unknown option is refused, since a misspelt one would drop a requirement.
  void set(const std::string& name, const Json& value) {
    if (name == "expect") {
      std::optional<std::string> cmdline = context.expected.cmdline;
      context.expected = verifier::parse_expectations(value.dump());
      context.expected.cmdline = std::move(cmdline);
    } else if (name == "cmdline") {
      context.expected.cmdline = value.string();
    } else if (name == "strict") {
      is_strict = value.boolean();
    } else if (name == "baseline") {
      baseline = review::read_baseline(value.dump());
    } else if (name == "token_key") {
      context.token_key =
          verifier::parse_token_key(value.is_string() ? value.string() : value.dump());
    } else if (name == "skip") {
      context.skips.add(value.string());
    } else if (name == "workload") {
      workload = value.string();
    } else if (name == "at") {
      context.time = verifier::parse_time(value.string());
      has_fixed_time = true;
    } else if (name == "insecure_trust_root") {
      context.trust_insecurely(value.string());
    } else {
      throw BadInput("usage", "there is no such option");
    }
  }

  void bind_to(std::string_view source) {
    operations::expect_initdata(initdata::read_source(source, "source", workload), context);
  }
};

verbatim_status verbatim_verifier_new(const verbatim_bytes* collateral, size_t count,
                                      verbatim_bytes source, const char* options,
                                      verbatim_verifier** verifier, char** json) {
  if (verifier != nullptr) *verifier = nullptr;
  return guarded(json, [&](Json::Array&) {
    verbatim_verifier*& result = required(verifier, "verifier");
    auto made = std::make_unique<verbatim_verifier>();
    within("options", [&] {
      const Json given = Json::parse(options == nullptr ? "{}" : options);
      for (const auto& option : given.object()) {
        within(quote_start(option.first), [&] { made->set(option.first, option.second); });
      }
      if (made->workload && source.data == nullptr)
        throw BadInput("usage", "\"workload\" needs a source");
      if (made->baseline && !made->is_strict)
        throw BadInput("usage", R"("baseline" needs "strict")");
    });
    if (made->is_strict) made->strict.emplace(made->baseline.value_or(policy::audit::Baseline()));
    for (size_t i = 0; i < count; ++i) {
      const std::string_view file = view_of((&required(collateral, "collateral"))[i], "collateral");
      within("collateral " + std::to_string(i), [&] {
        if (made->context.collateral.add(file)) return;
        throw BadInput("not_collateral", "this is no certificate, CRL, TCB info or QE identity");
      });
    }
    if (source.data != nullptr || source.size > 0) made->bind_to(view_of(source, "source"));
    result = made.release();
    return VERBATIM_YES;
  });
}

namespace {

verbatim_status verify_under(verifier::Context context, const verbatim_verifier& verifier,
                             verbatim_bytes evidence, Json::Array& results) {
  if (!verifier.has_fixed_time) context.time = verifier::current_time();
  const operations::Verified verified = operations::verify_evidence(
      within("evidence",
             [&] { return operations::parse_attestation(view_of(evidence, "evidence")); }),
      context, verifier.strict ? &*verifier.strict : nullptr);
  results.emplace_back(to_json(verified.verification));
  return status_of(verified.answer());
}

}  // namespace

verbatim_status verbatim_verify(const verbatim_verifier* verifier, verbatim_bytes evidence,
                                const char* nonce, char** json) {
  return guarded(json, [&](Json::Array& results) {
    verifier::Context context = required(verifier, "verifier").context;
    if (nonce != nullptr) {
      std::optional<std::string>& expected = context.expected.report_data;
      const std::string given = within("nonce", [&] { return verifier::parse_nonce(nonce); });
      if (expected && expected != given) throw BadInput("usage", "\"expect\" gives another nonce");
      expected = given;
    }
    return verify_under(std::move(context), *verifier, evidence, results);
  });
}

verbatim_status verbatim_verify_request(const verbatim_verifier* verifier, verbatim_bytes request,
                                        const char* challenge, char** json) {
  return guarded(json, [&](Json::Array& results) {
    verifier::Context context = required(verifier, "verifier").context;
    if (required(challenge, "challenge") == '\0') throw BadInput("usage", "the challenge is empty");
    if (context.expected.report_data) throw BadInput("usage", "\"expect\" gives a nonce too");
    context.expected.challenge = challenge;
    return verify_under(std::move(context), *verifier, request, results);
  });
}

void verbatim_verifier_free(verbatim_verifier* verifier) { delete verifier; }
