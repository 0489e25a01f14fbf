#include "gate/review.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "base/escape.h"
#include "base/text.h"
#include "gate/admission.h"
#include "gate/draft.h"
#include "initdata/pack.h"
#include "policy/harden/harden.h"
#include "review/hunks.h"
#include "review/page.h"
#include "tests/gate/world.h"
#include "tests/policy/pods.h"
#include "tests/support/stack_pods.h"

namespace verbatim::testing {
namespace {

gate::Proposal draft(const gate::State& state, const std::string& text,
                     const std::string& note = "") {
  gate::Repository unread("none");
  gate::Draft draft(unread, state, gate::Time());
  draft.add_workload("web", initdata::read_source(text, "test"));
  gate::Proposal proposal = std::move(draft).finish(note);
  proposal.request.proposer = "pipeline";
  return proposal;
}

// An empty `before` makes it a new workload.
struct Change {
  Change(const std::string& before, const std::string& after, const std::string& note = "") {
    if (!before.empty()) apply(draft(state, before), "", state);
    proposal = draft(state, after, note);
    proposal.replaced[gate::sha256_of(before)] = before;
    admit(proposal, state);
  }

  gate::State state;
  gate::Proposal proposal;
};

std::string review_of(const std::string& before, const std::string& after,
                      const std::string& note = "") {
  const Change change(before, after, note);
  return render_review(change.proposal, change.state).text;
}

std::string details_of(const std::string& before, const std::string& after) {
  const Change change(before, after);
  return render_details(change.proposal, change.state);
}

// `gate review` adds two, for the digest.
size_t printed_lines(const std::string& review) { return review::lines_in(review).size() + 2; }

std::string packed(const std::string& policy) {
  return initdata::make_document(HashAlgorithm::kSha256, {{"policy.rego", policy}});
}

// With each line whole again.
std::string unwrapped(std::string text) {
  for (const char* mark : {" ", "+", "-", "!"})
    text = replaced(text, fmt::format("\n{}   |", mark), "");
  return text;
}

TEST(Review, ChangesOnlyWithItsVersion) {
  REQUIRE_SHARED_DATA();
  const std::string policy = probe_policy();
  const std::string reviews = review_of("", policy) +
                              review_of(policy, replaced(policy, "=value\\n", "=value")) +
                              review_of(policy, document());
  EXPECT_EQ(fmt::format("{} {}", gate::kRendererVersion, gate::sha256_of(reviews)),
            "3 f17ca51aaa0dc3aedf9bb6415b4b2f9f53c726cf55ccbdedef82408e6d13177f")
      << "reviews have changed: raise kRendererVersion, and then update this value";
}

TEST(Review, NamesEachKindOfChange) {
  REQUIRE_SHARED_DATA();
  const std::string data = Json::parse(read_shared("probe/policy_data.json")).dump();
  const auto pack = [rules = probe_rules()](const std::string& text, const std::string& url) {
    return initdata::make_document(HashAlgorithm::kSha256,
                                   {{"policy.rego", rules + text}, {"aa.toml", url}});
  };
  std::string changed = data;
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
           {R"("/pause")", R"("/bin/sh")"},
           {R"("UID":65535)", R"("UID":7)"},
           {R"("/etc/hostname")", R"("/etc/shadow")"},
           {"python:3.13-alpine", "python:other"},
           {"T_INNER=a", "T_INNER=\u200Ba"},
           {R"("regex":[])", R"("regex":[".*"])"},
           {R"("WriteStreamRequest":false)", R"("WriteStreamRequest":true)"},
           {R"("ReadStreamRequest":true)", R"("ReadStreamRequest":false)"}}) {
    changed = replaced(changed, from, to);
  }
  const std::string text =
      unwrapped(review_of(pack(data, "url = 'a'\n"), pack(changed, "url = 'b'\n")));
  for (const char* line :
       {"+ command: [\"/bin/sh\"]\n", "- user id: 65535\n+ user id: 7\n",
        "+ mount: {\"destination\":\"/etc/shadow\"",
        "+ image: \"python:other\"\n+   (NOT ENFORCED: any image passes)\n",
        "! this adds \"\\u{200b}\" at the start\n", "+ exec pattern, in any container: \".*\"\n",
        "Init-data key \"aa.toml\"\n- 1: \"url = 'a'\\n\"\n+ 1: \"url = 'b'\\n\"\n",
        "+ high stream_write", "- the host loses: "}) {
    EXPECT_CONTAINS(text, std::string("\n") + line);
  }
}

TEST(Review, ClaimsEnforcementOnlyUnderKnownRules) {
  REQUIRE_SHARED_DATA();
  const std::string known = probe_policy();
  const std::string plain = unwrapped(details_of("", known));
  EXPECT_CONTAINS(plain, "\"3.13.15\"\n+   (enforced at creation: these bytes, unless left out)\n");
  EXPECT_CONTAINS(plain, "\"$(host-name)\"\n+   (NOT ENFORCED: the host chooses the value)\n");
  const std::string hardened =
      policy::harden(rego::Outline(rego::Policy(known)), policy::Hardening::kExact).text;
  EXPECT_CONTAINS(details_of(known, hardened),
                  "\"3.13.15\"\n+   (enforced at creation: these bytes)\n");

  const std::string open = replaced(known, "SetPolicyRequest := false", "SetPolicyRequest := true");
  const std::string text = unwrapped(review_of(known, open));
  EXPECT_CONTAINS(text, "\n+ UNKNOWN rules ");
  EXPECT_CONTAINS(text, "\n+ \"SetPolicyRequest\": true\n");
  EXPECT_CONTAINS(text, ": \"default SetPolicyRequest := true\\n\"\n");
  EXPECT_CONTAINS(text, "\n+ high policy_replaceable");
  EXPECT_CONTAINS(text, "\n! NOTHING below is known to be enforced");
  EXPECT_FALSE(contains(details_of(known, open), "+   (enforced"));
}

TEST(Review, TakesEveryPublishedPolicy) {
  REQUIRE_SHARED_DATA();
  const std::vector<initdata::Source> sources = published_policies();
  ASSERT_GE(sources.size(), 15);
  for (const initdata::Source& source : sources) {
    const std::string text = review_of("", source.measured);
    EXPECT_CONTAINS(text, "\n+ the rules of ") << source.place;
    EXPECT_CONTAINS(text, "\n+ command: [") << source.place;
  }
}

TEST(Review, IsShortEnoughToBeRead) {
  REQUIRE_SHARED_DATA();
  const std::string stock = StackPod{"two-containers"}.policy();
  const auto hardened = [](const std::string& text) {
    return policy::harden(rego::Outline(rego::Policy(text)), policy::Hardening::kExact).text;
  };
  for (const auto& form : std::vector<std::function<std::string(const std::string&)>>{
           [](const std::string& text) { return text; }, hardened, guarded}) {
    const std::string before = packed(form(stock));
    const std::string first = review_of("", before);
    EXPECT_LE(printed_lines(first), 80) << first;
    for (const auto& [from, to] : {std::pair("LOG_LEVEL=info", "LOG_LEVEL=debug"),
                                   {"@sha256:9be1", "@sha256:0be1"},
                                   {"\"7200\"", "\"60\""}}) {
      const std::string text = review_of(before, packed(form(replaced(stock, from, to))));
      EXPECT_LE(printed_lines(text), 25) << text;
      EXPECT_CONTAINS(text, "\nContainer ");
    }
  }
}

TEST(Review, AChangeBetweenKnownRulesIsOneLine) {
  REQUIRE_SHARED_DATA();
  const std::string data = read_shared("probe/policy_data.json");
  const std::string newer = StackPod{"plain"}.policy();
  const size_t start = newer.rfind("policy_data := ");
  const std::string text = unwrapped(review_of(
      packed(probe_rules() + data), packed(newer.substr(0, start) + "policy_data := " + data)));
  EXPECT_CONTAINS(text, "\n+ the rules of Kata 4.1.0, in place of the rules of Kata");
  EXPECT_LE(printed_lines(text), 25) << text;
}

// Whatever a proposer changes in a new pod's data, the brief review must not count it as a default.
TEST(Review, CountsOnlyWhatIsGenpolicysDefault) {
  REQUIRE_SHARED_DATA();
  const std::string stock = StackPod{"plain"}.policy();
  for (const auto& [from, to, shown] : std::vector<std::array<std::string, 3>>{
           {"\"/proc/kcore\",", "", "+ masked path: \"/proc/keys\""},
           {"\"MaskedPaths\"", "\"Other\"", "not listed: .OCI.Linux.MaskedPaths\n"},
           {"\"/pause\"", "\"/bin/sh\"", "/bin/sh"},
           {"\"mode=755\"", "\"mode=777\"", "mode=777"},
           {"\"CAP_KILL\"", "\"CAP_BPF\"", "capability \"CAP_BPF\""},
           {"\"sandbox_pidns\": false", "\"sandbox_pidns\": true", ".sandbox_pidns: true"},
           {"\"0 2147483647\"", "\"0 1\"", "ping_group_range"},
           {"\"guest_pull\": true", "\"guest_pull\": true, \"new\": 1", ".cluster_config.new: 1"},
           {"^HOSTNAME=$(dns_label)$", "^LD_PRELOAD=", "variables: \"^LD_PRELOAD=\""}}) {
    const size_t start = stock.rfind("policy_data := ");
    const std::string changed = stock.substr(0, start) + replaced(stock.substr(start), from, to);
    EXPECT_CONTAINS(unwrapped(review_of("", changed)), shown);
  }
  EXPECT_FALSE(contains(review_of("", stock), "masked path"));
}

TEST(Review, MentionsAChangeOfAnyByte) {
  const std::string before = "# A comment.\n" + document() + "'aa.toml' = 'x' # Another.\n";
  size_t admitted = 0;
  for (size_t at = 0; at < before.size(); ++at) {
    std::string after = before;
    after[at] = '~';
    try {
      const std::string text = at % 2 == 0 ? review_of(before, after) : review_of("", after);
      EXPECT_NE(text.find('~'), text.npos) << at << text;
      ++admitted;
    } catch (const Error&) {
      continue;
    }
  }
  EXPECT_GT(admitted, 300);
}

TEST(Review, ShowsACommentThatAFileRepeats) {
  const std::string text = document() + "'aa.toml' = '''\n# Twice.\n'''\n# Twice.\n";
  EXPECT_CONTAINS(review_of("", text), "Init-data outside its files\n+ text: \"# Twice.\\n\"\n");
}

TEST(Review, ItsDetailsHaveEveryMeasuredByte) {
  REQUIRE_SHARED_DATA();
  const std::string text = packed(StackPod{"plain"}.policy());
  std::string expected;
  size_t number = 0;
  for (const std::string& line : review::lines_in(text))
    expected += fmt::format("+ {}: {}\n", ++number, quote(line));
  EXPECT_TRUE(unwrapped(details_of("", text)).ends_with(expected));
  const std::string respaced = replaced(text, "\"containers\": [", "\"containers\":  [");
  EXPECT_CONTAINS(review_of(text, respaced), "only in their layout or comments");
  EXPECT_CONTAINS(details_of(text, respaced), "! this adds \" \" after byte");
}

TEST(Review, AProposalCannotForgeALine) {
  const std::string forged = "FORGED\\n+ FORGED\\r\\u001b[2K\\u202e\\u0430\\n```\\n<b>FORGED" +
                             std::string(200, ' ') + "FORGED" + std::string(200, '`');
  const std::string raw = Json::parse('"' + forged + '"').string();
  const std::string policy = fmt::format(
      R"(package agent_policy
policy_data := {{"{0}": "{0}", "containers": [{{"OCI": {{
  "Annotations": {{"io.kubernetes.cri.container-name": "{0}"}},
  "Process": {{"Env": ["{0}={0}"], "Args": ["{0}"], "Capabilities": {{"{0}": ["{0}"]}}}}}}}}]}})",
      forged);
  const std::string text = review_of(
      document(),
      initdata::make_document(HashAlgorithm::kSha256, {{"policy.rego", policy}, {raw, raw}}), raw);
  EXPECT_CONTAINS(unwrapped(text), "\\u{1b}[2K\\u{202e}\\u{430}");
  for (const std::string& line : review::lines_in(text)) {
    EXPECT_LE(line.size(), 81) << line;
    EXPECT_TRUE(
        std::ranges::all_of(line, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
    const size_t start = line.find_first_not_of(" +-!");
    EXPECT_TRUE(line[start] != 'F' && line[start] != '`' && line[start] != '<') << line;
  }
  const std::string markdown = review::as_markdown(text);
  const std::string fence = markdown.substr(0, markdown.find("diff\n"));
  EXPECT_EQ(text.find(fence), text.npos);
  EXPECT_CONTAINS(markdown, "diff\n" + text + fence + '\n');
}

TEST(Review, CanReplaceWhatThisReleaseCannotRead) {
  Change change(document(), document("a"));
  change.proposal.replaced.begin()->second = "from another release";
  EXPECT_CONTAINS(unwrapped(render_review(change.proposal, change.state).text),
                  "in place of a document that cannot be judged");
}

TEST(Diff, ItsHunksTurnOneListIntoTheOther) {
  std::mt19937 random(1);
  const auto list = [&](size_t size) {
    Words items(size);
    for (std::string& item : items) item = std::to_string(random() % 3);
    return items;
  };
  for (size_t round = 0; round < 2000; ++round) {
    const Words before = list(round == 0 ? 5000 : random() % 8);
    const Words after = list(round == 0 ? 5000 : random() % 8);
    Words result;
    size_t done = 0;
    for (const review::Hunk& hunk : review::diff(before, after)) {
      while (done < hunk.old_begin) result.push_back(before.at(done++));
      for (size_t i = hunk.new_begin; i < hunk.new_end; ++i) result.push_back(after.at(i));
      done = hunk.old_end;
    }
    while (done < before.size()) result.push_back(before[done++]);
    ASSERT_EQ(result, after);
  }
  EXPECT_EQ(review::diff(Words{"a", "b", "c"}, Words{"x", "b", "y"}).size(), 2);
  EXPECT_EQ(review::edit_between("a\u00A0b", "a\u00A1b").added, "\u00A1");
  EXPECT_EQ(review::edit_between("a\u00A0b", "a\u00E0b").removed, "\u00A0");
}

}  // namespace
}  // namespace verbatim::testing
