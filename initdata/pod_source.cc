#include "initdata/pod_source.h"

#include <algorithm>

#include "base/names.h"
#include "initdata/survey.h"

namespace verbatim::initdata {

std::vector<Source> read_pod_sources(std::string_view manifest,
                                     const std::optional<std::string>& wanted) {
  Survey survey(wanted);
  const Survey::File file = survey.add(manifest, nullptr);
  std::vector<Source> sources;
  InflationBudget budget;
  for (const Encoded& document : file.documents) {
    if (!survey.is_chosen(document.workload)) continue;
    sources.push_back(document.decode());
    budget.charge(sources.back().measured.size());
  }
  if (sources.empty()) throw survey.nothing_found("manifest", file.warnings);
  std::ranges::copy(survey.with_missing("manifest", file.warnings),
                    std::back_inserter(sources.front().warnings));
  return sources;
}

std::string list_names(const std::vector<std::string>& names) { return listed(names); }

}  // namespace verbatim::initdata
