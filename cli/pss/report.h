#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/pss/arguments.h"

// What the `pss` commands print.
namespace verbatim::cli {

// After an empty line, in aligned columns. The cells are escaped here.
void print_table(const std::vector<pss::Words>& rows);

// Counts workloads by namespace and by outcome. An outcome that is not listed gets a column once it
// occurs.
class Summary {
 public:
  explicit Summary(pss::Words outcomes) : outcomes_(std::move(outcomes)) {}

  void add(const std::string& namespace_name, std::string_view outcome);
  void print() const;

 private:
  pss::Words outcomes_;
  std::map<std::string, std::map<std::string, size_t>> counts_;
};

void print_unknown_namespaces(const std::vector<pss::UnknownNamespace>& unknown_namespaces,
                              bool json);

// Saves and prints the results of `fix` and `ramp`.
class ResultPrinter {
 public:
  ResultPrinter(const RepositoryArguments& arguments, const pss::Workspace& workspace, bool json);

  // `subject` is what its JSON begins with.
  void print(const std::string& name, const Json::Object& subject, const pss::Result& result);

  // A failure to open a pull request comes before `otherwise`.
  Exit exit(Exit otherwise) const { return failed_to_open_ ? Exit::kCannotDecide : otherwise; }

 private:
  std::string save(const std::string& name, const pss::Result& result);

  std::string folder_;  // Empty if no text is saved.
  std::set<std::string> saved_branches_;
  bool json_;
  bool failed_to_open_ = false;
};

}  // namespace verbatim::cli
