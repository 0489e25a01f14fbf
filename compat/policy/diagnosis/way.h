#pragma once

#include "policy/diagnosis/candidate.h"

namespace verbatim::diagnosis {

using Way = Candidate;

}  // namespace verbatim::diagnosis
