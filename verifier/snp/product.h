#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace verbatim::verifier::snp {

// A line of processors with one root key. Siena and Bergamo share Genoa's.
enum class Product { kMilan, kGenoa, kTurin };

std::string_view name_of(Product product);
std::optional<Product> product_named(std::string_view name);
std::optional<Product> product_of_cpu(uint8_t family, uint8_t model);

enum class TcbComponent { kFmc, kBootloader, kTee, kSnp, kMicrocode };

std::string_view name_of(TcbComponent component);
std::optional<TcbComponent> tcb_component_named(std::string_view name);

// Security patch levels. They have no total order: compare them one by one.
using Tcb = std::map<TcbComponent, uint8_t>;

// The components of an 8-byte TCB_VERSION, whose layout depends on the product.
Tcb decode_tcb(std::string_view tcb_version, Product product);

// "bootloader 4, tee 0, snp 24, microcode 219".
std::string describe(const Tcb& tcb);

}  // namespace verbatim::verifier::snp
