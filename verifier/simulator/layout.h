#pragma once

#include "verifier/layout.h"

namespace verbatim::verifier::simulator {

using verifier::lay_out;
using verifier::little_endian;

}  // namespace verbatim::verifier::simulator
