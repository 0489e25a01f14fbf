// Loading libarchive and the file systems' libraries would slow every command's start. So the work
// is done by another program, which is kept beside this one.

#include "cli/commands.h"
#include "cli/hand_over.h"
#include "cli/image_arguments.h"

namespace verbatim::cli {
namespace {

Exit hand_over(const ImageArguments& arguments) {
  hand_over_to("verbatim-image", arguments.command_line);
}

}  // namespace

void add_image(Command program) { ImageArguments::declare(program, hand_over, hand_over); }

}  // namespace verbatim::cli
