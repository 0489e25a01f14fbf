#pragma once

#include <map>
#include <span>
#include <vector>

#include "policy/audit/audit.h"
#include "policy/audit/patterns.h"
#include "policy/audit/simulated_host.h"
#include "policy/listed_variables.h"

// What a host might try with one container. Each check reports its findings through the host.
namespace verbatim::policy::audit {

// Whether a variable of this name can load code or redirect traffic.
bool is_dangerous_name(std::string_view name);

// From allow_env_regex.
std::vector<Pattern> environment_patterns(const rego::Outline& outline,
                                          const model::PolicyData& policy_data);

// The entries to try for a pattern. They are slow to find, and the same for every container.
struct PatternEntries {
  explicit PatternEntries(Pattern of);

  Pattern pattern;
  std::vector<std::string> padded;     // With text around what the pattern names.
  std::vector<std::string> dangerous;  // Whose names load code or redirect traffic.
  std::vector<std::string> plain;
};

// The entries of one name that each pattern may admit. Containers share most of their names.
class EntriesByName {
 public:
  using Matches = std::vector<std::pair<const Pattern*, std::vector<std::string>>>;

  explicit EntriesByName(std::span<const Pattern> patterns) : patterns_(patterns) {}
  const Matches& of(const std::string& name);

 private:
  std::span<const Pattern> patterns_;
  std::map<std::string, Matches> known_;
};

Variable check_variable(SimulatedHost& host, const ListedVariable& listed, EntriesByName& entries,
                        const RecognisedRules& rules);

// A command, for the detail of a finding.
std::string shown(const std::vector<std::string>& arguments);
// The same whole, for its subject.
std::string subject_of(const std::vector<std::string>& arguments);

// These need host.has_request().
std::vector<Addable> check_environment(SimulatedHost& host,
                                       std::span<const PatternEntries> patterns);
void check_image(SimulatedHost& host);
void check_process(SimulatedHost& host);
void check_files(SimulatedHost& host);
// Those three, and the pod's name and life cycle.
void check_creation(SimulatedHost& host);
void check_exec(SimulatedHost& host);

}  // namespace verbatim::policy::audit
