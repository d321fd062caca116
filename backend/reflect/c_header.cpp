// `--emit c-header`. Padding is written out, so that the host's compiler has none to add.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_map>

#include "backend/reflect/c_names.h"
#include "backend/reflect/device_limits.h"
#include "backend/reflect/reflect.h"
#include "frontend/base/hash.h"
#include "middle/offsets/layout.h"

namespace gpuc::backend {
namespace {

/// A C declaration is its type, the name, and then the lengths of its arrays.
struct Declarator {
  std::string type;
  std::string lengths;
};

class HeaderWriter {
 public:
  HeaderWriter(const Types& types, std::string_view prefix)
      : types_(types), layouts_(types), prefix_(prefix) {
    // Names that start with an underscore are not ours to give outside a struct.
    if (CNames().claim(prefix_).starts_with('_')) prefix_.insert(0, "shader_");
  }

  std::string write(const mir::Module& module, std::span<const uint32_t> words, const Needs& needs,
                    TargetEnv target) {
    const std::string array = claim("spv");
    print("#include <assert.h>\n#include <stddef.h>\n#include <stdint.h>\n");
    for (const EntryPoint& entry : module.entry_points) {
      for (const GlobalId id : entry.globals) {
        if (is_buffer(module.globals[id].storage)) write_buffer(module.globals[id]);
      }
    }
    write_pointees();
    write_spec_constants(module);
    write_needs(needs, target);
    print("\nstatic const uint32_t {}[{}] = {{  // gpuc's --c-prefix renames it", array,
          words.size());
    for (size_t i = 0; i < words.size(); ++i)
      print("{}0x{:08x},", i % 8 == 0 ? "\n    " : " ", words[i]);
    print("\n}};\n");

    // The guard stands for the contents, so it never hides another shader of the same name.
    uint64_t hash = 0;
    for (const unsigned char byte : text_) hash = hash_mix(hash, byte);
    return fmt::format("// Made by gpuc. Do not edit.\n#ifndef {0}\n#define {0}\n\n{1}\n#endif\n",
                       claim(fmt::format("spv_{:016x}", hash)), text_);
  }

 private:
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  std::string claim(std::string_view name) {
    return names_.claim(fmt::format("{}_{}", prefix_, name));
  }

  void write_needs(const Needs& needs, TargetEnv target) {
    print("\n// What the module needs of a {} device. Each list ends in NULL.\n", name_of(target));
    write_names("extensions", needs.device_extensions(target));
    write_names("features", needs.features());
    write_names("subgroup_operations", needs.subgroup_operations());
    write_names("subgroup_stages", needs.subgroup_stages());
    for (const auto& [limit, value] : needs.limits()) {
      std::string name = limit;
      std::erase(name, ']');
      std::ranges::replace(name, '[', '_');
      print("static const int64_t {} = {};\n", claim(name), value);
    }
  }

  void write_names(std::string_view list, const std::vector<std::string_view>& names) {
    print("static const char* const {}[] = {{", claim(list));
    for (const std::string_view name : names) print("\"{}\", ", name);
    print("NULL}};\n");
  }

  bool is_slice(LayoutId id) const { return types_.kind(layouts_[id].type) == TypeKind::Slice; }

  void write_buffer(const Global& global) {
    const LayoutId layout = layouts_.of_buffer(global);
    if (is_record(layouts_[layout].type)) {
      struct_name(layout);
    } else {
      write_alias(global.name, layout);
    }
  }

  bool is_record(TypeId type) const {
    return is_struct(types_.kind(type)) && !types_.has_role(type, StructRole::Address);
  }

  /// Writes the structs that device addresses lead to, each of which may lead to more.
  void write_pointees() {
    std::set<LayoutId> written;
    while (!addresses_.empty()) {
      const Layout address = layouts_[addresses_.back()];
      addresses_.pop_back();
      LayoutId id = layouts_.of(types_.arguments(address.type)[0],
                                address.rules == Rules::Rust ? Rules::Rust : Rules::Std430);
      while (layouts_[id].element) id = layouts_[id].element;
      if (written.insert(id).second) declare(id, layouts_[id].size);
    }
  }

  void write_spec_constants(const mir::Module& module) {
    std::set<std::pair<std::string_view, uint32_t>> written;
    for (const EntryPoint& entry : module.entry_points) {
      for (const GlobalId id : entry.globals) {
        const Global& global = module.globals[id];
        if (global.storage != Storage::SpecConstant) continue;
        if (written.empty()) print("\n// The `constantID` of each specialisation constant.\n");
        if (!written.emplace(global.name, global.spec_id).second) continue;
        print("#define {} {}u  // {}\n", claim(fmt::format("{}_id", global.name)), global.spec_id,
              types_.name(global.type));
      }
    }
  }

  /// For a slice, whose length the host chooses, it names an element.
  void write_alias(std::string_view name, LayoutId id) {
    const Layout layout = layouts_[id];
    const bool of_element = is_slice(id);
    const uint64_t size = of_element ? layout.stride : layout.size;
    const Declarator declarator = declare(of_element ? layout.element : id, size);
    const std::string alias = claim(fmt::format("{}_{}", name, of_element ? "element" : "data"));
    print("\ntypedef {} {}{};\n", declarator.type, alias, declarator.lengths);
    print("static_assert(sizeof({0}) == {1}, \"size of {0}\");\n", alias, size);
  }

  /// A type that takes `size` bytes: a vector or scalar in an array is widened to the stride.
  Declarator declare(LayoutId id, uint64_t size) {
    const Layout layout = layouts_[id];
    if (types_.has_role(layout.type, StructRole::Address)) {
      addresses_.push_back(id);
      return {"uint64_t", size > layout.size ? fmt::format("[{}]", size / layout.size) : ""};
    }
    if (is_struct(types_.kind(layout.type))) return {"struct " + struct_name(id)};
    if (layout.element) {
      Declarator array = declare(layout.element, layout.stride);
      array.lengths.insert(0, fmt::format("[{}]", types_[layout.type].count));
      return array;
    }
    const TypeId scalar = types_.scalar_of(layout.type);
    const uint32_t bits = Types::bits(scalar);
    const uint64_t count = size * 8 / bits;
    const std::string lengths = count == 1 ? "" : fmt::format("[{}]", count);
    // C has no portable 16-bit float, so an `f16` is declared as its bits.
    if (Types::is_float(scalar) && bits > 16) return {bits == 64 ? "double" : "float", lengths};
    return {fmt::format("{}int{}_t", Types::is_signed(scalar) ? "" : "u", bits), lengths};
  }

  /// Writes the struct if it is new. One with two layouts is two structs.
  const std::string& struct_name(LayoutId id) {
    if (const auto found = structs_.find(id); found != structs_.end()) return found->second;
    const Layout layout = layouts_[id];
    const bool is_tuple = types_.kind(layout.type) == TypeKind::Tuple;
    std::string wanted(is_tuple ? "tuple" : types_.struct_info(layout.type).name);
    if (!is_tuple && names_.is_taken(prefix_ + '_' + wanted)) {
      wanted += fmt::format("_{}", name_of(layout.rules));
    }
    const std::string& name = structs_[id] = claim(wanted);

    const MemberLayout last = layouts_.member(id, layout.members.size - 1);
    if (!is_slice(last.layout)) {
      write_struct(id, name, layout.members.size, layout.size);
      return name;
    }
    // C++ has no flexible array member, so the struct stops where the slice starts.
    const std::string slice =
        wanted + '_' + types_.member_name(layout.type, layout.members.size - 1);
    if (layout.members.size > 1) write_struct(id, name, layout.members.size - 1, last.offset);
    write_alias(slice, last.layout);
    print("enum {{ {} = {} }};\n", claim(slice + "_offset"), last.offset);
    return name;
  }

  void write_struct(LayoutId id, const std::string& name, uint32_t count, uint64_t size) {
    const TypeId type = layouts_[id].type;
    // The user's fields get their names before the padding does.
    CNames field_names;
    std::vector<std::string> names(count);
    for (uint32_t i = 0; i < count; ++i) names[i] = field_names.claim(types_.member_name(type, i));

    std::string fields;
    uint64_t end = 0;
    const auto pad_to = [&](uint64_t offset) {
      if (offset == end) return;
      fields += fmt::format("  uint8_t {}[{}];\n",
                            field_names.claim(fmt::format("_padding{}", end)), offset - end);
    };
    for (const uint32_t i : layouts_.memory_order(id)) {
      if (i >= count) continue;
      const auto [member, offset, position] = layouts_.member(id, i);
      pad_to(offset);
      end = offset + layouts_[member].size;
      const Declarator declarator = declare(member, end - offset);
      fields += fmt::format("  {} {}{};  // {}\n", declarator.type, names[i], declarator.lengths,
                            types_.name(layouts_[member].type));
    }
    pad_to(size);

    print("\ntypedef struct {0} {{\n{1}}} {0};\n", name, fields);
    for (uint32_t i = 0; i < count; ++i) {
      if (types_.is_empty(types_.member(type, i))) continue;
      print("static_assert(offsetof({0}, {1}) == {2}, \"offset of {1}\");\n", name, names[i],
            layouts_.member(id, i).offset);
    }
    if (count == layouts_[id].members.size) {
      print("static_assert(sizeof({0}) == {1}, \"size of {0}\");\n", name, size);
    }
  }

  const Types& types_;
  Layouts layouts_;
  std::string prefix_;
  CNames names_;
  std::unordered_map<LayoutId, std::string> structs_;
  /// Those whose pointees are still to be written.
  std::vector<LayoutId> addresses_;
  std::string text_;
};

}  // namespace

std::string c_header(const mir::Module& module, const Context& cx, const EmitOptions& options,
                     const Emitted& emitted, std::string_view prefix) {
  const Needs needs = with_interface_limits(emitted.needs, module, cx.types);
  return HeaderWriter(cx.types, prefix).write(module, emitted.words, needs, options.target);
}

}  // namespace gpuc::backend
