#include "cli/pss/report.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/output.h"

namespace verbatim::cli {

void print_table(const std::vector<pss::Words>& rows) {
  std::vector<size_t> widths(rows.at(0).size());
  for (const pss::Words& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), printable(row[i]).size());
    }
  }
  print_result("");
  for (const pss::Words& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += fmt::format("{:{}}  ", printable(row[i]), widths[i]);
    }
    print_result(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void Summary::add(const std::string& namespace_name, std::string_view outcome) {
  if (!pss::is_among(outcome, outcomes_)) outcomes_.emplace_back(outcome);
  ++counts_[namespace_name.empty() ? "(none)" : namespace_name][std::string(outcome)];
}

void Summary::print() const {
  std::vector<pss::Words> rows = {{"namespace"}};
  pss::append(rows[0], outcomes_);
  for (auto [name, counts] : counts_) {
    pss::Words& row = rows.emplace_back(1, name);
    for (const std::string& outcome : outcomes_) row.push_back(std::to_string(counts[outcome]));
  }
  print_table(rows);
}

void print_unknown_namespaces(const std::vector<pss::UnknownNamespace>& unknown_namespaces,
                              bool json) {
  for (const pss::UnknownNamespace& unknown : unknown_namespaces) {
    print_result(
        json ? unknown.to_json().dump()
             : fmt::format("{}: unknown: {}", printable(unknown.namespace_name), unknown.why));
  }
}

ResultPrinter::ResultPrinter(const RepositoryArguments& arguments, const pss::Workspace& workspace,
                             bool json)
    : json_(json) {
  for (const auto& problem : workspace.problems()) print_message("skipped " + problem.text);
  if (arguments.options.is_dry_run && !arguments.out) return;
  folder_ = arguments.out ? *arguments.out : workspace.repository().git_folder() + "/verbatim-pss";
  std::error_code failure;
  std::filesystem::create_directories(folder_, failure);
  if (failure) throw BadInput("cannot_write", printable(folder_) + ": " + failure.message());
}

std::string ResultPrinter::save(const std::string& name, const pss::Result& result) {
  const pss::PullRequest& request = result.request;
  if (folder_.empty() || request.body.empty()) return "";
  const std::string label =
      request.branch.empty() ? pss::branch_name(result.status, name, name) : request.branch;
  std::string path = fmt::format("{}/{}.md", folder_, replaced(label, "/", "-"));
  // Many workloads may share a branch.
  if (request.branch.empty() || saved_branches_.insert(request.branch).second) {
    write_file(path, request.body);
  }
  return path;
}

void ResultPrinter::print(const std::string& name, const Json::Object& subject,
                          const pss::Result& result) {
  const std::pair<const char*, std::string> details[] = {{"file", result.file},
                                                         {"branch", result.request.branch},
                                                         {"text", save(name, result)},
                                                         {"url", result.url},
                                                         {"open_error", result.open_error}};
  failed_to_open_ |= !result.open_error.empty();
  if (!json_) {
    print_result(fmt::format("{}: {}{}{}", printable(name), result.status,
                             result.why.empty() ? "" : ": ", result.why));
    for (const auto& [key, value] : details) {
      if (!value.empty()) print_result(fmt::format("  {:6}  {}", key, printable(value)));
    }
    return;
  }
  Json::Object object = subject;
  const auto add = [&](const char* key, const std::string& value) {
    object.emplace_back(key, value.empty() ? Json() : Json(value));
  };
  add("status", result.status);
  add("why", result.why);
  for (const auto& [key, value] : details) add(key, value);
  add("title", result.request.title);
  add("body", result.request.branch.empty() ? result.request.body : result.request.short_body());
  print_result(Json(object).dump());
}

}  // namespace verbatim::cli
