#pragma once

#include <string>
#include <string_view>

#include "vm-images/image.h"

// dm-verity's hash trees, through veritysetup. `data` and `tree` are the paths of files that each
// hold one partition. Each function throws BadInput.
namespace verbatim::image {

// Writes `tree`. Kata's trees have no superblock, but those of earlier releases do. The salt comes
// from `shim`, so that the same image gets the same tree, and `image check` can find it again.
Verity make_hash_tree(const std::string& data, const std::string& tree, std::string_view shim,
                      bool with_superblock);

// Throws unless the data and tree are what a value of kernel_verity_params describes.
Verity verify_with_params(const std::string& data, const std::string& tree,
                          std::string_view params);

// Throws unless the data is what the tree describes.
Verity verify_with_superblock(const std::string& data, const std::string& tree);

}  // namespace verbatim::image
