#include "backend/device/vulkan/matrix_needs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "backend/spirv/read/newer.h"

namespace gpuc::vulkan {
namespace {

/// `VkCooperativeMatrixPropertiesKHR`, which older headers lack.
struct MatrixProperties {
  uint32_t type = 1000506001;
  void* next = nullptr;
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
  /// These are the types of A, B, C and the result.
  std::array<uint32_t, 4> components = {};
  VkBool32 saturates = 0;
  uint32_t scope = 0;
};

/// Gives the name that `run::name_of` has for a `VkComponentTypeKHR`.
std::string_view component_name(uint32_t type) {
  constexpr std::array<std::string_view, 11> kNames = {"f16", "f32", "f64", "i8",  "i16", "i32",
                                                       "i64", "u8",  "u16", "u32", "u64"};
  switch (type) {
    case 1000141000: return "bf16";
    case 1000491002: return "f8e4m3";
    case 1000491003: return "f8e5m2";
    default: return type < kNames.size() ? kNames[type] : "?";
  }
}

/// A matrix is known by its text, such as "16x8 f16".
std::string matrix_text(uint32_t rows, uint32_t columns, std::string_view component,
                        uint32_t scope) {
  return fmt::format("{}x{} {}{}", rows, columns, component,
                     scope == spv::ScopeSubgroup ? "" : " of a workgroup");
}

struct ListedProduct {
  /// They are A, B, C and the result, so a matrix's use is an index here.
  std::array<std::string, 4> matrices;
  bool saturates = false;

  bool operator==(const ListedProduct&) const = default;
  std::string text() const {
    return fmt::format("{} * {} + {} = {}{}", matrices[0], matrices[1], matrices[2], matrices[3],
                       saturates ? ", saturating" : "");
  }
};

std::vector<ListedProduct> listed_products(const Context& context) {
  using Query = VkResult(VKAPI_PTR*)(VkPhysicalDevice, uint32_t*, MatrixProperties*);
  const auto query = reinterpret_cast<Query>(
      context.instance.getProcAddr("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  uint32_t count = 0;
  query(*context.physical, &count, nullptr);
  std::vector<MatrixProperties> all(count);
  query(*context.physical, &count, all.data());
  std::vector<ListedProduct> products;
  for (const MatrixProperties& each : all) {
    const auto text = [&](uint32_t rows, uint32_t columns, size_t at) {
      return matrix_text(rows, columns, component_name(each.components[at]), each.scope);
    };
    products.push_back({{text(each.m, each.k, 0), text(each.k, each.n, 1), text(each.m, each.n, 2),
                         text(each.m, each.n, 3)},
                        each.saturates != 0});
  }
  return products;
}

class MatrixNeeds {
 public:
  MatrixNeeds(const Context& context, const spirv::Module& module, const run::Interface& entry)
      : context_(context), module_(module), entry_(entry), listed_(listed_products(context)) {}

  void check() const {
    for (const spirv::Instruction& in : module_.instructions) {
      if (in.opcode == spirv::kOpTypeCooperativeMatrix) check_type(in);
      if (in.opcode == spirv::kOpCooperativeMatrixMulAdd) check_product(in);
    }
  }

 private:
  /// An instruction, and not the type, says whether integers are signed.
  std::string text_of(uint32_t type, bool is_signed) const {
    const auto [rows, columns, scope, use] = entry_.matrices.at(type);
    run::Scalar scalar = run::scalar_of(module_, module_.def(type).operand(0));
    if (scalar.number != run::Number::Float) {
      scalar.number = is_signed ? run::Number::Int : run::Number::Uint;
    }
    return matrix_text(rows, columns, run::name_of(scalar), scope);
  }

  void require(bool has, std::string_view what) const {
    std::string list;
    for (const ListedProduct& product : listed_) list += "\n  " + product.text();
    context_.require(has, fmt::format("{}; its products are:{}", what, list));
  }

  void check_type(const spirv::Instruction& type) const {
    constexpr std::array<std::string_view, 3> kUses = {"left factor", "right factor",
                                                       "accumulator"};
    const size_t use = std::min<size_t>(entry_.matrices.at(type.result).use, 2);
    const auto has_it = [&](const ListedProduct& product) {
      const auto fitting = std::span(product.matrices).subspan(use, use == 2 ? 2 : 1);
      return std::ranges::any_of(fitting, [&](const std::string& text) {
        return text == text_of(type.result, false) || text == text_of(type.result, true);
      });
    };
    const bool is_signed = run::scalar_of(module_, type.operand(0)).number == run::Number::Int;
    require(std::ranges::any_of(listed_, has_it),
            fmt::format("a cooperative matrix of {} as a product's {}",
                        text_of(type.result, is_signed), kUses[use]));
  }

  void check_product(const spirv::Instruction& in) const {
    const uint32_t flags = in.operand(3);
    ListedProduct product{.saturates = (flags & spirv::kMatrixSaturates) != 0};
    for (size_t at = 0; at < product.matrices.size(); ++at) {
      const uint32_t type = at < 3 ? module_.def(in.operand(at)).type : in.type;
      product.matrices[at] = text_of(type, (flags & spirv::kMatrixASigned << at) != 0);
    }
    require(std::ranges::count(listed_, product) != 0, "the cooperative product " + product.text());
  }

  const Context& context_;
  const spirv::Module& module_;
  const run::Interface& entry_;
  std::vector<ListedProduct> listed_;
};

}  // namespace

void check_matrices(const Context& context, const spirv::Module& module,
                    const run::Interface& entry) {
  if (entry.matrices.empty()) return;
  context.require(context.has("cooperativeMatrix"), "the feature cooperativeMatrix");
  context.require(entry.stage == run::Stage::Compute,
                  "cooperative matrices outside compute shaders");
  MatrixNeeds(context, module, entry).check();
}

}  // namespace gpuc::vulkan
