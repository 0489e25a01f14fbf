#pragma once

#include "base/descriptor.h"

// The agent takes init-data only from a block device, and making one needs root. So a seccomp
// filter lets the trial answer for the kernel when a program asks what kind of file the disk is.
namespace verbatim::image {

// Filters the calling thread and all that it starts, and returns where their questions arrive.
Descriptor intercept_stat();

// Answers one question: the shim's own disk is a block device, and the kernel knows the rest.
void answer_stat(const Descriptor& questions);

}  // namespace verbatim::image
