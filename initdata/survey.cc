#include "initdata/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/escape.h"
#include "base/names.h"
#include "initdata/annotation.h"
#include "manifest/documents.h"

namespace verbatim::initdata {
namespace {

using manifest::Carrier;
using manifest::kInitdataKey;
using manifest::Node;
using manifest::NodePointer;
using Names = std::vector<std::string>;

// In order of precedence.
constexpr std::array kAnnotations = {kInitdataAnnotation, kPeerPodAnnotation, kPolicyAnnotation};

std::string line_of(const Node& value) {
  return value.line == 0 ? "" : fmt::format("line {}: ", value.line);
}

Source decode_value(const Node& value, std::string_view name) {
  // Peer pods read their ConfigMap's value as they read their annotation.
  const std::string_view form = name == kInitdataKey ? kPeerPodAnnotation : name;
  Source source =
      within(line_of(value) + std::string(name), [&] { return read_annotation(value.text, form); });
  source.annotation = name;
  source.line = value.line;
  return source;
}

// Init-data is what the hardware measures, so it wins; what else the pod carries is reported.
void check_other_annotations(const Encoded& pod, Source& source) {
  if (source.annotation == kPeerPodAnnotation) {
    source.add_disagreement(fmt::format("only older peer pods read {}; Kata reads {}",
                                        kPeerPodAnnotation, kInitdataAnnotation));
  } else if (const auto other = pod.values.find(kPeerPodAnnotation);
             other != pod.values.end() &&
             decode_value(*other->second, other->first).measured != source.measured) {
    throw other->second->error(
        "conflicting_annotations",
        fmt::format("{} and {} hold different documents, so the digest depends on "
                    "the runtime; remove one",
                    kInitdataAnnotation, kPeerPodAnnotation));
  }
  if (source.data && pod.values.contains(kPolicyAnnotation)) {
    source.warnings.push_back(fmt::format(
        "the pod also has {}, which is not measured and is not used here: it replaces "
        "the policy if that allows SetPolicyRequest, and otherwise the pod cannot start",
        kPolicyAnnotation));
  }
}

// Outside a pod template, a value may be a placeholder that something else fills in.
Encoded find_values(const Carrier& carrier, Names& warnings) {
  Encoded found{carrier.workload.full_name(), carrier.kind};
  const auto look_for = [&](std::string_view name) {
    const NodePointer value = manifest::find_annotation(*carrier.workload.pod, name);
    // Kata takes an empty value for no annotation.
    if (!value || value->text.empty()) return;
    if (carrier.kind == Carrier::Kind::kTemplate || detect_form(value->text) == Form::kAnnotation) {
      found.values[name] = value;
    } else {
      warnings.push_back(fmt::format("{}: {}{} is not read, since {} is no encoded document",
                                     printable(found.workload), line_of(*value), name,
                                     quote_start(value->text)));
    }
  };
  if (carrier.kind == Carrier::Kind::kConfigMap) {
    look_for(kInitdataKey);
  } else {
    std::ranges::for_each(kAnnotations, look_for);
  }
  return found;
}

// The annotations of an object that none of its carriers has.
struct Strays {
  NodePointer misplaced;
  NodePointer in_text;        // Such as a manifest in a ConfigMap, or the values of a chart.
  NodePointer for_peer_pods;  // As in a Secret, or in what generates a ConfigMap.
};

// Helm's parameters escape the dots.
bool names_an_annotation(std::string_view text) {
  if (text.find("katacontainers") == text.npos) return false;
  std::string plain(text);
  std::erase(plain, '\\');
  return std::ranges::any_of(kAnnotations,
                             [&](std::string_view name) { return plain.find(name) != plain.npos; });
}

// A Secret encodes it once more.
bool has_gzip_in_base64(std::string_view text) {
  return text.find("H4sI") != text.npos || text.starts_with("SDRzS");
}

Strays strays_in(const manifest::Object& object, const std::vector<Carrier>& carriers) {
  std::set<std::string_view> carried;
  for (const Carrier& carrier : carriers) {
    for (const std::string_view name :
         {kInitdataAnnotation, kPeerPodAnnotation, kPolicyAnnotation, kInitdataKey}) {
      const NodePointer value = manifest::find_annotation(*carrier.workload.pod, name);
      if (value) carried.insert(value->text);
    }
  }
  Strays strays;
  object.walk([&](const NodePointer& value, const manifest::Trail& trail) {
    const std::string& text = value->text;
    if (value->kind != Node::Kind::kScalar || text.empty()) return true;
    if (std::ranges::count(kAnnotations, trail.key) > 0) {
      if (!carried.contains(text)) strays.misplaced = value;
    } else if (trail.key == kInitdataKey || text.starts_with("INITDATA=")) {
      if (!carried.contains(text) && has_gzip_in_base64(text)) strays.for_peer_pods = value;
    } else if (trail.key == "name" && text == kInitdataKey) {
      strays.for_peer_pods = value;
    } else if (trail.key.empty() && std::ranges::count(kAnnotations, text) > 0) {
      // A list of names, as of the annotations that a runtime passes on, holds no value.
    } else if (trail.key != "kubectl.kubernetes.io/last-applied-configuration" &&
               (names_an_annotation(trail.key) || names_an_annotation(text))) {
      strays.in_text = value;
    }
    return true;
  });
  return strays;
}

}  // namespace

Source Encoded::decode() const {
  return within(workload, [&] {
    const auto* first = std::ranges::find_if(
        kAnnotations, [&](std::string_view name) { return values.contains(name); });
    const std::string_view name = first == kAnnotations.end() ? kInitdataKey : *first;
    Source source = decode_value(*values.at(name), name);
    source.workload = workload;
    check_other_annotations(*this, source);
    if (place == Carrier::Kind::kOperator) {
      source.warnings.emplace_back(
          "this annotation is in no pod template, so it counts only if the resource's operator "
          "puts it on the pods");
    }
    return source;
  });
}

Survey::File Survey::add(std::string_view manifest, const manifest::OnProblem& on_problem) {
  File file;
  const std::optional<std::string> warning = manifest::visit_manifest(
      manifest, [&](const manifest::Object& object) { add_object(object, file); }, on_problem);
  if (warning) file.warnings.push_back(*warning);
  return file;
}

void Survey::add_object(const manifest::Object& object, File& file) {
  std::vector<Carrier> carriers = carriers_of(object);
  // Pods whose template is not here have no document here either.
  if (carriers.empty() && object.may_make_pods()) {
    carriers.push_back({Carrier::Kind::kOperator, object.part(manifest::mapping_of({}))});
  }
  if (carriers.empty()) other_kinds_.insert(object.kind);
  bool is_wanted = !wanted_;
  bool lacks_one = false;
  for (const Carrier& carrier : carriers) {
    const std::string name = carrier.workload.full_name();
    names_.push_back(name);
    if (wanted_ && !carrier.workload.is_named(*wanted_)) continue;
    is_wanted = true;
    has_exact_name_ |= name == wanted_;
    Encoded found = within(name, [&] { return find_values(carrier, file.warnings); });
    if (!found.values.empty()) {
      file.documents.push_back(std::move(found));
    } else if (carrier.kind != Carrier::Kind::kConfigMap && !object.is_admission_rule()) {
      file.without.push_back(name);
      without_.push_back(name);
      lacks_one = true;
    }
  }
  if (!is_wanted) return;
  const auto warn = [&](const NodePointer& stray, std::string_view why) {
    if (!stray) return;
    file.warnings.push_back(
        fmt::format("{}: {}{}", printable(object.full_name()), line_of(*stray), why));
  };
  const Strays strays = strays_in(object, carriers);
  if (strays.misplaced && lacks_one) {
    misplaced_.push_back(object.full_name());
  } else {
    warn(strays.misplaced, "this annotation is not read, since it reaches no pod");
  }
  warn(strays.in_text,
       "this text names a policy's annotation, and is not read; if it makes pods, render it");
  warn(strays.for_peer_pods, "INITDATA is read only from a ConfigMap's own data");
}

bool Survey::is_chosen(const std::string& workload) const {
  return !has_exact_name_ || workload == wanted_;
}

std::optional<std::string> Survey::missing() const {
  Names without = without_;
  std::erase_if(without, [&](const std::string& name) { return !is_chosen(name); });
  if (without.empty()) return std::nullopt;
  std::string message = "no init-data or policy annotation on the pods of " + listed(without);
  if (misplaced_.empty()) return message;
  return message +
         fmt::format("; one on {} itself never reaches a pod, so move it to the pod template",
                     listed(misplaced_));
}

Names Survey::with_missing(std::string_view whole, Names warnings) const {
  if (const auto message = missing())
    warnings.push_back(fmt::format("the {} has {}", whole, *message));
  return warnings;
}

BadInput Survey::nothing_found(std::string_view whole, const Names& warnings) const {
  std::string more;
  for (const std::string& warning : warnings) more += "; " + warning;
  if (const auto message = missing()) return {"no_annotation", *message + more};
  if (wanted_ && !names_.empty()) {
    return {"unknown_workload", fmt::format("no workload is named {}; the {} has {}{}",
                                            quote_start(*wanted_), whole, listed(names_), more)};
  }
  const Names kinds(other_kinds_.begin(), other_kinds_.end());
  return {"no_workload",
          fmt::format("the {} has no Pod and no pod template{}{}", whole,
                      kinds.empty() ? "" : ", only objects of kind " + listed(kinds), more)};
}

void InflationBudget::charge(size_t size) {
  total_ += size;
  if (total_ <= limit_) return;
  throw BadInput("manifest_too_large",
                 fmt::format("the documents add up to more than {} MiB; choose one with --workload",
                             limit_ >> 20));
}

}  // namespace verbatim::initdata
