#include "vm-images/trial/libraries.h"

#include <gelf.h>
#include <re2/re2.h>

#include <memory>
#include <vector>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim::image {
namespace {

struct Needs {
  unsigned processor;
  std::string loader;
  std::vector<std::string> libraries;
};

Needs needs_of(std::string program) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(program.data(), program.size()),
                                                elf_end);
  GElf_Ehdr file = {};
  if (gelf_getehdr(elf.get(), &file) == nullptr) {
    throw BadInput("image_damaged", "it is not a whole ELF program");
  }
  Needs needs = {file.e_machine};
  GElf_Phdr segment = {};
  for (int i = 0; gelf_getphdr(elf.get(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_INTERP && segment.p_offset < program.size()) {
      needs.loader = &program[segment.p_offset];
    }
  }
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header = {};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) continue;
    GElf_Dyn entry = {};
    for (int i = 0; gelf_getdyn(elf_getdata(section, nullptr), i, &entry) != nullptr; ++i) {
      if (entry.d_tag != DT_NEEDED) continue;
      const char* name = elf_strptr(elf.get(), header.sh_link, entry.d_un.d_val);
      needs.libraries.emplace_back(name == nullptr ? "" : name);
    }
  }
  return needs;
}

[[noreturn]] void refuse_missing(const std::string& name) {
  throw BadInput("agent_library_missing",
                 "it needs " + quote_start(name) + ", which the image lacks");
}

}  // namespace

std::map<std::string, std::string> libraries_of(const Root& root, const std::string& program,
                                                std::string shim) {
  Needs needs = needs_of(root.read(program));
  if (needs.processor != needs_of(std::move(shim)).processor) {
    throw BadInput("agent_processor", "it is for another kind of processor than the shim");
  }
  std::map<std::string, std::string> found;
  if (needs.loader.empty()) return found;
  const std::optional<std::string> loader = root.resolve_file(needs.loader);
  if (!loader || !needs.loader.starts_with('/')) refuse_missing(needs.loader);
  found[needs.loader] = *loader;

  const RE2 library_folder(R"((/usr(/local)?)?/lib(64)?(/\w+-linux-\w+)?)");
  std::vector<std::string> folders;
  for (const auto& entry : root.files()) {
    if (RE2::FullMatch(entry.first, library_folder)) folders.push_back(entry.first);
  }
  while (!needs.libraries.empty()) {
    const std::string name = std::move(needs.libraries.back());
    needs.libraries.pop_back();
    if (found.contains(join(kLibraryFolder, name))) continue;
    const size_t before = found.size();
    for (auto folder = folders.begin(); folder != folders.end() && found.size() == before;
         ++folder) {
      const std::optional<std::string> path = root.resolve_file(join(*folder, name));
      if (!path) continue;
      const Needs more = within(printable(*path), [&] { return needs_of(root.read(*path)); });
      if (more.processor != needs.processor) continue;
      found[join(kLibraryFolder, name)] = *path;
      needs.libraries.insert(needs.libraries.end(), more.libraries.begin(), more.libraries.end());
    }
    if (found.size() == before) refuse_missing(name);
  }
  return found;
}

}  // namespace verbatim::image
