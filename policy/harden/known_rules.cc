// A row vouches that audit and harden are right about those rules. scripts/fingerprint-rules
// computes one, and docs/design/policies.md says what to check before adding it.

#include "policy/harden/known_rules.h"

#include <utility>

#include "policy/policy_data.h"
#include "policy/rego/fingerprint.h"

namespace verbatim::policy {
namespace {

constexpr std::pair<std::string_view, std::string_view> kKnownRules[] = {
    {"38a4e227887bf47199e71489e1fcb86170777c9fa17a916679104e69c8b79f56", "Kata 3.3.0"},
    {"4c9e5627be228725f8ca241f480f12ac40a747cd17565d1d850bf958b317b51e", "Kata 3.4.0"},
    {"efc34bb4efacab86d93b40b4f75f9b93d93b6182fd040632aa0208b1eb288cde", "Kata 3.5.0"},
    {"08472363635db70f95baf4604f8850768fa1ce145e966f65b48d77708813b8a4", "Kata 3.6.0"},
    {"81c7c6c9a995f1f8a48029cc4334444b7282969eae968431ff56128a858d84c1", "Kata 3.7.0"},
    {"66f247c994650adcd1829f8b46bde42d30f97dd932064f16314d65670b48a351", "Kata 3.8.0"},
    {"d1854e767a879adf5f78cd44b12f4e6165e30b5b5f1908c95d60f0cd0c4482c9", "Kata 3.9.0"},
    {"3b50a0846b8799ecd9fd7dd03ddb66e20d41a60fa3788319f1c04fed8e69b6fa", "Kata 3.10.0 to 3.10.1"},
    {"b90b38036945119ddba5c38c5aaab8f232efedc2aec450cdb6a79105e9bcb416", "Kata 3.11.0"},
    {"b5ddeda6d113971a7990dbd1d801f90356365426853b55cfa9d2f6067aeae415", "Kata 3.12.0 to 3.13.0"},
    {"2f0ccd727f236bde7ae85699858dafb3e935eca02071affc958ab2f4be5d4b26", "Kata 3.14.0"},
    {"5730657271caa6a28856e7abf238485e5b54d77da1bbe2b0b9f3bb26a1aec6ea", "Kata 3.15.0"},
    {"27b80c3f711d4ee4b59cc591e2b696358a3bad9ebca7138fb964f62dbf86e7e5", "Kata 3.16.0"},
    {"812577ec66e9ed24bc607355631ce5544eb72446793b0de5bb43db6113d544e2", "Kata 3.17.0"},
    {"21165196e88a593b553c2d47cff4c0dfe6d8d53ed6e4d22f705848398a9d535e", "Kata 3.18.0"},
    {"ad9d087a1919e610b91f42b21dc9a6744ba347b908f10a6485e0c32b7083115f", "Kata 3.19.0 to 3.19.1"},
    {"54a26cbcb295e19a65510b9add720f3ea4aea68e3a7d4c7fdcd03f45f7bff9df", "Kata 3.20.0"},
    {"89075907f1ec5f35aae7e02aa95b4284c5125f5a219ec6193c1eaca63043cf28", "Kata 3.21.0"},
    {"bc17af85565119ff8a29c0238ba00d2bec9cb9ff71a1d44b0feebbcbf8ef1e6c", "Kata 3.22.0"},
    {"e271684ea4559e38595ad5103621107a6fd1803b21ad39fa129fa7f5dd36afc7", "Kata 3.23.0"},
    {"c7495e4490e28c9a3f304a389b659e3aacec3a1543805a4a7af766a3f75d25fd", "Kata 3.24.0 to 3.26.0"},
    {"874091c70ec8351f0347f2b94edef7c88493d8ae862ef50b1cfa3021af305440", "Kata 3.27.0"},
    {"1e4063b29673045b2c052e5931cbcda4d260bdb9235cf1deab4852a1b9a18716", "Kata 3.28.0"},
    {"22416f2cab431084be0a96efe16514660685b578e5b7b134227fafba06e3e8c1", "Kata 3.29.0 to 3.30.0"},
    {"0cb5374a0b3d1f7b5a34a5427642cc7542b7d55edddeaf99912ebf11db45c50b", "Kata 3.31.0 to 3.32.0"},
    {"d13ba13fe5d3fa22db450fdab42e71319ede2bcb67a087783d514d66347569e4", "Kata 4.0.0"},
    {"af8641c35a4f6b9193e3665aea56309ae08d8250bc031de1cf1e0415ac1f3719", "Kata 4.1.0"},
    {"242c57ba73dd39ac7ac743112844ea8e28d82b27d616de69fd82fa6667fa2e60",
     "Microsoft's genpolicy-0.6.2-1 to genpolicy-0.6.2-2"},
    {"5bd0a9290fd414bb28ced837f70b365be689e9306a1842e67564070215e7bd1d",
     "Microsoft's genpolicy-0.6.2-3 to genpolicy-0.6.2-4"},
    {"80c0222ec978402487a3da73989631006b7a9de3ef43f504ef34d6d7e22c346f",
     "Microsoft's genpolicy-0.6.2-5 to 3.2.0.azl0"},
    {"905279f48f6d9a1c407d0e200893bf2cddfa2e70d015e2dfb9fa6e4c2dcfeaa4",
     "Microsoft's genpolicy-0.6.2-6 to 3.2.0.azl0.genpolicy1"},
    {"309fbafc150f91423f70d0c4f9e59d74756274027e390623d41d6e6de2bb39d3",
     "Microsoft's 3.2.0.azl1 to 3.2.0.azl2"},
    {"738a13e3c2993e29729b5bae85e6ac0e71623a65b727e2a7433291815c1ff6a7",
     "Microsoft's 3.2.0.azl1.genpolicy1 to 3.2.0.azl3"},
    {"c6ea1c5baaad8b305854e310fdaaf33da871c549ab9477f99f2449bad77a4934",
     "Microsoft's 3.2.0.azl3.genpolicy0"},
    {"144735115b70ce6aedd026fd46f79f1abb6e81d2ab385618f7eabcf0d1f5ae54",
     "Microsoft's 3.2.0.azl3.genpolicy1"},
    {"38816eeddb669486818f790a430a247b6056716c626176dd7275d4e847a51efe",
     "Microsoft's 3.2.0.azl3.genpolicy2"},
    {"d414c051e2f4771b94b6af2d6f74256b37a6a0aa214820d8847a3cd122af18f9",
     "Microsoft's 3.2.0.azl3.genpolicy3 to 3.2.0.azl3.genpolicy4"},
    {"b2aa9d45ccfd39a1586a5e5b4fc688422c922c1dab680161701605ce03e9d5ae", "Microsoft's 3.2.0.azl4"},
    {"a3c8a9074ef95ae1afae962325b04ebc90fcae47ed6cacc84f51813c4e436e87",
     "Microsoft's 3.2.0.azl5 to 3.2.0.azl5.genpolicy0"},
    {"d0d5160a17523f62b7c301ce16f027c04e32a67f0fc234a0e04c05984e38e4e5",
     "Microsoft's 3.15.0.aks0 to 3.15.0.aks0.genpolicy0"},
    // No releases, but published policies have them.
    {"b0881611de04ed5d730088f2e9f1b5d5cfdfae7cc24049d7dc6f3f92ba72fdcd",
     "Kata at 0a00b922ae (October 2023)"},
    {"1beb01e0a231247d190366f57ef2b5a67c294b1ad4dcf1fe5af7fb998df3bd0f",
     "Kata at 4df66568cf (June 2024)"},
    {"d20452bdde318ab4a13900c2316c928722700efc3d3bd50e676a7e8afda7a04a",
     "Kata's GPU sample of December 2025"},
    {"b2b24121d6bb9d84775af14e5880662297bd3261caebd42cf8bcebe0df4012fe",
     "Kata 3.3.0, without `import input`"},
    {"0f08c998f22fdbcbec7c734122783511d1eeb7013814d5701d8823254453b373",
     "Microsoft's 3.2.0.azl1, without `import input`"},
};

}  // namespace

const rego::ast::Rule* data_rule_of(const rego::Outline& outline) {
  using rego::ast::Term;
  const rego::ast::Rule* rule = outline.rule_named(kPolicyData);
  const bool is_plain = rule != nullptr && rule->kind == rego::RuleKind::kValue &&
                        rule->head.is(Term::Kind::kVariable) && rule->alternatives.empty() &&
                        rule->value && rule->value->is(Term::Kind::kObject) &&
                        rule->value->is_constant;
  return is_plain ? rule : nullptr;
}

std::string rules_fingerprint(const rego::Outline& outline) {
  return rego::fingerprint(outline.module(), data_rule_of(outline));
}

std::optional<std::string_view> name_of_rules(std::string_view fingerprint) {
  for (const auto& [known, name] : kKnownRules) {
    if (known == fingerprint) return name;
  }
  return std::nullopt;
}

}  // namespace verbatim::policy
