#pragma once

#include <string>
#include <string_view>

#include "pss/classify/patch.h"
#include "pss/record.h"

namespace verbatim::pss {

enum class Category { kManifestFix, kImageFix, kNeedsPrivilege, kUnknown };

// In the order of Category.
inline constexpr std::string_view kCategoryNames[] = {"manifest_fix", "image_fix",
                                                      "needs_privilege", "unknown"};

std::string_view name_of(Category category);
// Throws BadInput.
Category category_named(const Field& name);

// The texts are safe on a terminal.
struct Classification {
  Category category = Category::kUnknown;
  std::string reason;
  std::string evidence;       // For an unknown: what would settle it.
  bool needs_person = false;  // An unknown about which no model is asked.
  bool by_model = false;
  Patch patch;             // For a manifest_fix.
  std::string model_note;  // Why a model's answer did not count.
};

// A record with all that `classify` adds to it.
struct Case {
  Record record;
  Images images;
  Classification classification;

  // The record and the images: all that a model may see.
  Json enrichment() const;
  Json to_json() const;
  static Case from_json(const Field& json);
};

Classification classify(const Record& record, const Images& images);

}  // namespace verbatim::pss
