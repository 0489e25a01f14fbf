#include "cli/image_arguments.h"

namespace verbatim::cli {
namespace {

ImageArguments& declare_common(Command command, ImageArguments::Action action) {
  ImageArguments& arguments = command.state(action);
  arguments.command_line = command.words();
  command.required("IMAGE", arguments.image,
                   "An initrd, an ext4 or EROFS disk image, or a rootfs folder");
  command.optional("--kernel-verity-params", arguments.kernel_verity_params, "TEXT",
                   "Check IMAGE against this value from its configuration.toml");
  command.optional("--shim", arguments.shim, "FILE", "Another build than the installed shim");
  command.flag("--json", arguments.json, "Print a line of JSON");
  return arguments;
}

}  // namespace

void ImageArguments::declare(Command program, Action add, Action check) {
  Command image = program.subcommand("image", "The shim in a guest image");
  Command adding = image.subcommand("add", "Write a copy of a guest image that has the shim");
  ImageArguments& arguments = declare_common(adding, add);
  adding.required("-o,--output", arguments.output, "Where to write the copy");
  adding.flag("--insecure-no-tee", arguments.insecure_no_tee,
              "For a guest without SEV-SNP or TDX; its init-data is never checked");
  adding.optional("--accept-agent", arguments.accepted_agent, "VERSION",
                  "Vouch for the image's agent, which is then not tried");
  declare_common(image.subcommand("check", "Say whether a guest must start through the shim"),
                 check);
}

}  // namespace verbatim::cli
