#pragma once

// How the shim starts in an image that has the overlay, and so the agent still in its own place.
// An image from `verbatim image add` runs none of this.
namespace verbatim::shim {

// Checks the agent at argv[0] by its version, mounts the shim over it, and becomes it.
[[noreturn]] void launch_in_place(char** argv);

// As process 1: becomes the image's own init, through launch_in_place() if that is the agent.
[[noreturn]] void boot_overlay(char** argv);

}  // namespace verbatim::shim
