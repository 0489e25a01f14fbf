#include "operations/pin_images.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace verbatim::cli {
namespace {

struct PinArguments {
  std::string path;
  std::string output;
  bool json = false;
};

Exit run_pin_images(const PinArguments& arguments) {
  if (is_terminal(arguments.output)) {
    throw BadInput("usage", "the exact bytes are not safe on a terminal; use -o FILE");
  }
  const std::string bytes = read_file(arguments.path);
  const operations::PinnedImages pinned =
      within(display_name(arguments.path), [&] { return operations::pin_images(bytes); });
  write_file(arguments.output, pinned.bytes);
  const auto print = is_standard_output(arguments.output) ? print_aside : print_result;
  for (const auto& [tagged, digest] : pinned.images) {
    print(arguments.json ? Json(Json::Object{{"image", tagged}, {"pinned", digest}}).dump()
                         : fmt::format("{} is now {}", printable(tagged), printable(digest)));
  }
  if (!arguments.json) {
    print(pinned.images.empty()
              ? "every image was already named by digest"
              : "run genpolicy on the result, and then `verbatim harden --strict`");
  }
  return Exit::kYes;
}

}  // namespace

void add_pin_images(Command program) {
  Command command =
      program.subcommand("pin-images", "Name a manifest's images by digest, with crane");
  PinArguments& arguments = command.state(run_pin_images);
  command.required("MANIFEST", arguments.path, "A YAML or JSON file, or - for standard input");
  command.required("-o,--output", arguments.output, "Where to write it; it may be the same file");
  command.flag("--json", arguments.json, "Print one JSON object for each image that changed");
}

}  // namespace verbatim::cli
