#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "pss/change/source.h"

namespace verbatim::pss {

// The kustomizations of a repository, and what each is made from.
class Kustomizations {
 public:
  explicit Kustomizations(const Repository& repository);

  // Those that are applied by themselves: the `named` ones, and each that is no component and that
  // no other includes. One that would download something has a problem.
  std::vector<Source> roots(const Words& named);

  // Whether a file belongs to a kustomization. Call roots() first.
  bool claims(const std::string& path) const;

 private:
  // What an entry of a kustomization holds: objects, or the settings of Kustomize's plugins.
  enum class Use { kObjects, kPlugins };
  using Seen = std::set<std::pair<std::string, Use>>;

  void collect(const std::string& folder, Use use, Source& source, Seen& seen);
  void follow(const std::string& file, const std::string& entry, Use use, Source& source,
              Seen& seen);
  Json documents_of(const std::string& file) const;

  const Repository& repository_;
  std::map<std::string, std::string> files_;  // By folder.
  std::set<std::string> included_;
  std::set<std::string> components_;
};

}  // namespace verbatim::pss
