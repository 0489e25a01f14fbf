#pragma once

#include <string>
#include <string_view>

#include "pss/classify/rules.h"

// A second opinion on an unknown, in the terms of OpenAI's chat completions. A model may propose;
// it never approves.
namespace verbatim::pss {

bool is_for_model(const Classification& classification);

// The body of the request. Of the workload, it holds only the enrichment record.
std::string model_request(const Case& unknown, const std::string& model);

// What the model says, if that fits the schema, is confident, and has a sound patch. Otherwise the
// rules' own classification, with a note.
Classification with_model_answer(const Case& unknown, std::string_view response);

}  // namespace verbatim::pss
