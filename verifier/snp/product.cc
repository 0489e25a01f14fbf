#include "verifier/snp/product.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace verbatim::verifier::snp {
namespace {

constexpr std::array kProductNames = {"Milan", "Genoa", "Turin"};
constexpr std::array kComponentNames = {"fmc", "bootloader", "tee", "snp", "microcode"};

template <typename Enum>
std::optional<Enum> find_named(const auto& names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(Product product) { return kProductNames[static_cast<size_t>(product)]; }

std::optional<Product> product_named(std::string_view name) {
  return find_named<Product>(kProductNames, name);
}

std::optional<Product> product_of_cpu(uint8_t family, uint8_t model) {
  if (family == 0x19 && model <= 0x0F) return Product::kMilan;
  if (family == 0x19 && (model <= 0x1F || (model >= 0xA0 && model <= 0xAF))) return Product::kGenoa;
  if (family == 0x1A && model <= 0x11) return Product::kTurin;
  return std::nullopt;
}

std::string_view name_of(TcbComponent component) {
  return kComponentNames[static_cast<size_t>(component)];
}

std::optional<TcbComponent> tcb_component_named(std::string_view name) {
  return find_named<TcbComponent>(kComponentNames, name);
}

Tcb decode_tcb(std::string_view tcb_version, Product product) {
  using enum TcbComponent;
  const auto at = [&](size_t index) { return static_cast<uint8_t>(tcb_version.at(index)); };
  if (product == Product::kTurin) {
    return {{kFmc, at(0)}, {kBootloader, at(1)}, {kTee, at(2)}, {kSnp, at(3)}, {kMicrocode, at(7)}};
  }
  return {{kBootloader, at(0)}, {kTee, at(1)}, {kSnp, at(6)}, {kMicrocode, at(7)}};
}

std::string describe(const Tcb& tcb) {
  std::string text;
  for (const auto& [component, level] : tcb) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name_of(component), level);
  }
  return text;
}

}  // namespace verbatim::verifier::snp
