#include "pss/record.h"

#include <fmt/core.h>

#include <random>

#include "base/escape.h"
#include "manifest/documents.h"
#include "manifest/typed.h"
#include "verifier/timestamp.h"

namespace verbatim::pss {
namespace {

bool is_made_of(std::string_view text, std::string_view more) {
  const std::string allowed = "abcdefghijklmnopqrstuvwxyz0123456789-" + std::string(more);
  return !text.empty() && text.size() <= 63 && text.find_first_not_of(allowed) == text.npos;
}

}  // namespace

std::string Identity::full_name() const {
  return manifest::Workload{kind, name, namespace_name}.full_name();
}

Json Record::to_json() const {
  Json::Object object = {{"type", "workload"},
                         {"run_id", run_id},
                         {"level", standard.level_name()},
                         {"version", standard.version_name()},
                         {"namespace", id.namespace_name},
                         {"kind", id.kind},
                         {"name", id.name},
                         {"reasons", json_of(reasons)},
                         {"members", json_of(members)},
                         {"members_differ", members_differ},
                         {"pod", pod}};
  if (!unchecked.empty()) object.emplace_back("unchecked", unchecked);
  return object;
}

Record Record::from_json(const Field& json) {
  Record record{.run_id = json["run_id"].text(),
                .standard = {level_named(json["level"].text()),
                             version_named(json["version"].text()).value_or(kNewestVersion)},
                .id = {json["namespace"].text(), json["kind"].text(), json["name"].text()},
                .pod = within("pod", [&] { return without_secrets(json["pod"].json()); }),
                .reasons = json["reasons"].texts(),
                .members = json["members"].texts(),
                .members_differ = json["members_differ"].flag() == true,
                .unchecked = printable(json["unchecked"].text())};
  if (!is_made_of(record.run_id, "TZ")) throw json["run_id"].error("bad_record", "not a run id");
  return record;
}

Json UnknownNamespace::to_json() const {
  return Json::Object{
      {"type", "namespace"}, {"namespace", namespace_name}, {"status", "unknown"}, {"why", why}};
}

std::optional<Report> read_report(std::string_view bytes) {
  std::vector<manifest::NodePointer> documents;
  const auto is_report = [&] {
    return !documents.empty() && documents[0]->find("type") && !documents[0]->find("apiVersion");
  };
  try {
    manifest::visit_documents(bytes, [&](const manifest::NodePointer& document) {
      if (documents.empty() || is_report()) documents.push_back(document);
    });
  } catch (const BadInput&) {
    // Whoever reads it as a manifest meets the same fault.
    if (documents.empty() || is_report()) throw;
  }
  if (!is_report()) return std::nullopt;
  Report report;
  for (size_t i = 0; i < documents.size(); ++i) {
    within(fmt::format("record {}", i + 1), [&] {
      const Json json = manifest::to_json(*documents[i]);
      const Field record(json);
      if (record["type"].text() == "workload") {
        report.workloads.push_back(json);
      } else if (!is_among(record["type"].text(), {"namespace", "total"})) {
        throw BadInput("bad_record", "this is not from `pss inventory` or `pss classify`");
      } else if (record["status"].text() == "unknown") {
        report.unknown_namespaces.push_back(
            {record["namespace"].text(), printable(record["why"].text())});
      }
    });
  }
  return report;
}

std::string new_run_id() {
  std::string time = verifier::format_time(verifier::current_time());
  std::erase_if(time, [](char character) { return character == '-' || character == ':'; });
  return fmt::format("{}-{:08x}", time, std::random_device()());
}

void require_namespace_name(std::string_view name) {
  if (!is_made_of(name, "") || name.starts_with('-') || name.ends_with('-')) {
    throw BadInput("namespace_name", quote_start(name) + " is not a namespace's name");
  }
}

}  // namespace verbatim::pss
