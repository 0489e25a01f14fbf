// The annotations that Verbatim finds in a manifest must be those that kubectl sends, however the
// file is saved. An edit of one must change no other.

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "fuzz/target.h"
#include "initdata/annotation.h"
#include "manifest/base64_edit.h"
#include "manifest/documents.h"
#include "manifest/object.h"
#include "tests/support/saved.h"

namespace verbatim::fuzz {
namespace {

constexpr std::string_view kName = initdata::kInitdataAnnotation;

struct Annotations {
  Parts kinds_and_values;
  Parts workloads;
};

Annotations annotations_of(std::string_view bytes) {
  Annotations found;
  const auto add = [&](const manifest::Object& object) {
    const std::string& kind = object.kind;
    if (kind != "Pod" && kind != "Deployment" && kind != "CronJob") return;
    if (object.is_custom()) {
      throw CannotDecide("custom_resource", "only its operator knows where its pods are");
    }
    for (const manifest::Workload& workload : object.workloads) {
      const manifest::NodePointer value = manifest::find_annotation(*workload.pod, kName);
      if (!value || value->text.empty()) continue;
      found.kinds_and_values.insert(found.kinds_and_values.end(), {kind, value->text});
      found.workloads.push_back(workload.full_name());
    }
  };
  manifest::visit_documents(
      bytes, [&](const manifest::NodePointer& document) { visit_objects(document, add); });
  return found;
}

void check_edit(std::string_view input, const Annotations& before) {
  const std::string& old_value = before.kinds_and_values[1];
  if (old_value.find_first_not_of("QUJDREVG") != old_value.npos ||
      std::ranges::count(before.workloads, before.workloads[0]) > 1) {
    return;
  }
  const Answer edited = answer_of([&] {
    return Parts{
        manifest::with_annotation(input, {before.workloads.data(), 1}, kName, old_value, "bmV3")};
  });
  count("an edit", edited.is_value() ? "made" : "refused");
  if (!edited.is_value()) return;
  Parts expected = before.kinds_and_values;
  expected[1] = "bmV3";
  require_same(annotations_of(edited.parts[0]).kinds_and_values, expected, "an edit is exact");
}

void check(std::string_view input) {
  Annotations found;
  const Answer ours = answer_of([&] { return (found = annotations_of(input)).kinds_and_values; });
  require_agreement("kubectl", ours, host_oracle().ask({"manifest", input}));
  if (found.workloads.empty()) return;
  check_edit(input, found);
  if (!utf8::is_ascii(input) || input.find('\r') != input.npos) return;
  const std::string crlf = replaced(input, "\n", "\r\n");
  for (const std::string& saved : {crlf, "\xEF\xBB\xBF" + crlf, testing::utf16(crlf)}) {
    require_same(answer_of([&] { return annotations_of(saved).kinds_and_values; }).parts,
                 ours.parts, "the way a manifest is saved changes nothing");
  }
}

}  // namespace

const Target kManifest = {
    .name = "manifest", .check = check, .needs_agent_oracle = false, .needs_host_oracle = true};

}  // namespace verbatim::fuzz
