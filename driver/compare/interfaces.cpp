// Matches two interfaces by place and by the bytes that are read, never by name. A mismatch is a
// difference if no host program could serve both shaders alike.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "backend/device/job/texel_format.h"
#include "backend/spirv/interface/data.h"
#include "driver/compare/comparison.h"

namespace gpuc::compare {
namespace {

using run::DataType;
using run::Number;
using run::Resource;
using run::ResourceKind;
using run::Varying;

/// Past this, a block only repeats what its first elements showed.
constexpr uint64_t kMostBytes = 1 << 16;
constexpr uint64_t kElementsChecked = 4;

std::string describe(const run::ImageType& image) {
  const std::string_view dim = image.dim == spv::Dim1D            ? "1D"
                               : image.dim == spv::Dim3D          ? "3D"
                               : image.dim == spv::DimCube        ? "cube"
                               : image.dim == spv::DimBuffer      ? "buffer"
                               : image.dim == spv::DimSubpassData ? "subpass"
                                                                  : "2D";
  return fmt::format("a {}{}{} {} of {}", dim, image.multisampled ? " multisampled" : "",
                     image.arrayed ? " array" : "", image.storage ? "storage image" : "texture",
                     run::name_of(run::Scalar{image.texel}));
}

std::string describe(const Resource& resource) {
  if (resource.has_image()) return describe(resource.image);
  if (resource.kind == ResourceKind::Sampler) return "a sampler";
  if (resource.kind == ResourceKind::AccelerationStructure) return "an acceleration structure";
  return resource.kind == ResourceKind::UniformBuffer ? "a uniform buffer" : "a storage buffer";
}

std::string called(const std::string& name) {
  return name.empty() ? "" : fmt::format(" (`{}`)", name);
}

bool is_float(run::Scalar scalar) { return scalar.number == Number::Float; }

/// What each side has under each key, or null.
template <class Item, class Key>
auto pair_up(const std::vector<Item>& a, const std::vector<Item>& b, Key key) {
  std::map<std::decay_t<std::invoke_result_t<Key, Item>>, Both<const Item*>> pairs;
  for (const Item& item : a) pairs[std::invoke(key, item)][0] = &item;
  for (const Item& item : b) pairs[std::invoke(key, item)][1] = &item;
  return pairs;
}

class Matcher {
 public:
  explicit Matcher(const Pair& pair)
      : pair_(pair), a_(pair.sides[0].entry), b_(pair.sides[1].entry) {}

  std::vector<Finding> match() {
    place_ = "workgroup size";
    const auto size = [](const run::Extent& e) {
      return fmt::format("{}x{}x{}", e[0], e[1], e[2]);
    };
    contrast(true, size(a_.workgroup_size), size(b_.workgroup_size));
    match_resources();
    match_push_constants();
    match_shader_records();
    match_spec_constants();
    match_varyings("input", a_.inputs, b_.inputs);
    match_varyings("output", a_.outputs, b_.outputs);
    match_built_ins(false, a_.built_in_inputs, b_.built_in_inputs);
    match_built_ins(true, a_.built_in_outputs, b_.built_in_outputs);
    return std::move(findings_);
  }

 private:
  void report(bool difference, std::string message) {
    findings_.push_back({difference, place_, std::move(message)});
  }

  /// Reports the two descriptions if they are not the same, and says whether they are.
  bool contrast(bool difference, const std::string& a, const std::string& b) {
    if (a != b) report(difference, fmt::format("{} in A, and {} in B", a, b));
    return a == b;
  }

  /// Reports an item that one side uses and the other lacks. Says whether there is more to check.
  template <class Item>
  bool in_both(const Both<const Item*>& items, auto describe_item, bool matters = true) {
    for (size_t side = 0; side < 2; ++side) {
      if (items[side] && items[side]->used && !items[1 - side]) {
        report(matters, fmt::format("{} uses {}{}, and {} has nothing there", kSideNames[side],
                                    describe_item(*items[side]), called(items[side]->name),
                                    kSideNames[1 - side]));
      }
    }
    return items[0] && items[1] && (items[0]->used || items[1]->used);
  }

  void match_resources() {
    const auto slot_of = [](const Resource& r) { return run::Slot{r.set, r.binding}; };
    for (const auto& [slot, pair] : pair_up(a_.resources, b_.resources, slot_of)) {
      place_ = "binding " + run::name_of(slot);
      if (!in_both(pair, [](const Resource& r) { return describe(r); })) continue;
      const Resource& a = *pair[0];
      const Resource& b = *pair[1];
      if (!contrast(true, describe(a), describe(b))) continue;
      if (a.count != 0 && b.count != 0) {
        contrast(true, fmt::format("{} descriptors", a.count),
                 fmt::format("{} descriptors", b.count));
      }
      const auto use = [](const Resource& r) {
        return r.writable ? "written" : r.used ? "only read" : "unused";
      };
      contrast(a.writable != b.writable, use(a), use(b));
      if (a.is_buffer()) match_blocks({&a.block, &b.block});
      if (a.has_image()) match_images(a, b);
    }
  }

  void match_images(const Resource& a, const Resource& b) {
    const auto sampler = [](const Resource& r) {
      return r.kind == ResourceKind::SampledImage ? "with a sampler" : "without a sampler";
    };
    contrast(false, sampler(a), sampler(b));
    if (a.image.dim == spv::DimSubpassData) {
      contrast(true, fmt::format("attachment {}", a.input_attachment),
               fmt::format("attachment {}", b.input_attachment));
    }
    if (!a.image.storage) return;
    const auto format = [](const Resource& r) {
      return std::string(r.image.format == spv::ImageFormatUnknown
                             ? "any format"
                             : run::texel_format(r.image.format).name);
    };
    contrast(a.image.format != spv::ImageFormatUnknown && b.image.format != spv::ImageFormatUnknown,
             format(a), format(b));
  }

  void match_push_constants() {
    place_ = "push constants";
    const DataType none{.kind = DataType::Kind::Struct};
    match_blocks({a_.push_constants ? &*a_.push_constants : &none,
                  b_.push_constants ? &*b_.push_constants : &none});
  }

  void match_shader_records() {
    place_ = "shader record";
    const DataType none{.kind = DataType::Kind::Struct};
    const auto record_of = [&](const run::Interface& entry) {
      const auto found = std::ranges::find(entry.payloads, spv::StorageClassShaderRecordBufferKHR,
                                           &run::Payload::storage);
      return found == entry.payloads.end() ? &none : &found->type;
    };
    match_blocks({record_of(a_), record_of(b_)});
  }

  /// Each field that a side accesses must begin on a scalar of the other's. The rest of a vector
  /// may fall on a gap, as code often loads four components to use three.
  void match_blocks(const Both<const DataType*>& blocks) {
    uint64_t bytes = 0;
    for (const DataType* block : blocks)
      bytes = std::max(bytes, run::size_with(*block, kElementsChecked));
    for (const DataType* block : blocks) {
      // A run-time array is as long as the other side's fixed one.
      const DataType* other = blocks[block == blocks[0] ? 1 : 0];
      if (run::has_runtime_array(*block) && !run::has_runtime_array(*other)) {
        bytes = std::max(run::fixed_size(*other), run::size_with(*block, 1));
      }
    }
    for (size_t side = 0; side < 2; ++side) {
      std::set<const DataType*> reported;
      run::for_each_field(*blocks[side], std::min(bytes, kMostBytes), [&](run::Field field) {
        if (!field.type.accessed || reported.contains(&field.type)) return;
        if (!match_field(blocks, side, field)) reported.insert(&field.type);
      });
    }
  }

  bool match_field(const Both<const DataType*>& blocks, size_t side, const run::Field& field) {
    for (const run::Component& component : run::components_of(field)) {
      const auto theirs = run::scalar_at(*blocks[1 - side], component.offset);
      if (theirs ? is_float(theirs->scalar) == is_float(field.type.scalar) &&
                       theirs->offset == component.offset &&
                       theirs->scalar.bytes == field.type.scalar.bytes
                 : component.row != 0) {
        continue;
      }
      const run::ScalarPlace ours = *run::scalar_at(*blocks[side], component.offset);
      // Other types over the same bytes may be meant, as with `from_bits`; the runs will tell.
      if (theirs && side == 1 && !findings_.empty() && findings_.back().place == place_)
        return false;
      report(!theirs,
             fmt::format(
                 "{} uses the {} `{}` at offset {}, where {} has {}", kSideNames[side],
                 run::name_of(ours.scalar), ours.path, component.offset, kSideNames[1 - side],
                 theirs ? fmt::format("the {} `{}`", run::name_of(theirs->scalar), theirs->path)
                        : "nothing"));
      return false;
    }
    return true;
  }

  void match_fitted_constant(uint32_t id, const Both<const run::SpecConstant*>& twins) {
    const size_t side = twins[0] && twins[0]->sets_size ? 0 : 1;
    const uint64_t value = pair_.constant(id);
    const run::SpecConstant* twin = twins[1 - side];
    report(false, fmt::format("it{} sizes only {}, and is fixed at {} to suit {}",
                              called(twins[side]->name), kSideNames[side],
                              run::value_text(twins[side]->scalar, value), kSideNames[1 - side]));
    if (twin && twin->used && twin->default_bits != value) {
      report(true, fmt::format("the default in {} is {}", kSideNames[1 - side],
                               run::value_text(twin->scalar, twin->default_bits)));
    }
  }

  void match_rivals(const run::SpecConstant& a, const run::SpecConstant& b) {
    const auto defaults = [](const run::SpecConstant& c) {
      const std::string first = run::value_text(c.scalar, c.default_bits);
      return c.rival ? fmt::format("the defaults {} and {}", first,
                                   run::value_text(c.scalar, c.rival->default_bits))
                     : "the default " + first;
    };
    if (contrast(a.rival && b.rival, defaults(a), defaults(b)))
      report(false,
             fmt::format("it has {}, and each holds until the id is specialised", defaults(a)));
  }

  /// How a fragment shader's input is interpolated.
  std::string interpolation(size_t side, const Varying& input) const {
    const spirv::Module& module = pair_.sides[side].module();
    const auto [variable, block, member] = input.declaration;
    if (module.decoration(variable, spv::DecorationPerVertexKHR)) return "given for each vertex";
    if (input.flat) return "flat";
    const auto has = [&](spv::Decoration kind) {
      return module.decoration(variable, kind) ||
             (block != 0 && module.member_decoration(block, member, kind));
    };
    return fmt::format("{}{}", input.no_perspective ? "linear" : "interpolated",
                       has(spv::DecorationSample)     ? " at each sample"
                       : has(spv::DecorationCentroid) ? " at the centroid"
                                                      : "");
  }

  void match_spec_constants() {
    for (const auto& [id, pair] :
         pair_up(a_.spec_constants, b_.spec_constants, &run::SpecConstant::id)) {
      place_ = fmt::format("specialisation constant {}", id);
      if (std::ranges::count(pair_.fitted_constants, id) != 0) {
        match_fitted_constant(id, pair);
        continue;
      }
      if (!in_both(pair, [](const run::SpecConstant& c) {
            return "one of type " + run::name_of(c.scalar);
          }))
        continue;
      const auto& [a, b] = pair;
      if (!contrast(true, fmt::format("{} bytes", a->scalar.bytes),
                    fmt::format("{} bytes", b->scalar.bytes)))
        continue;
      if (a->rival || b->rival) match_rivals(*a, *b);
      if (std::ranges::count(pair_.host_set_constants, id) != 0) {
        report(
            false,
            fmt::format("it sizes the workgroup of {} at 1 until the host sets it, so both "
                        "start from its named default, {}",
                        kSideNames[pair_.original()], run::value_text(a->scalar, a->default_bits)));
      }
      if (a->default_bits == b->default_bits) continue;
      // rust-gpu gives a default of 0 to a constant that is left to the host.
      const run::Language language = pair_.sides[pair_.original()].loaded().shader.language;
      report(pair[pair_.original()]->default_bits != 0 || language == run::Language::Glsl,
             fmt::format("the default is {} in A, and {} in B",
                         run::value_text(a->scalar, a->default_bits),
                         run::value_text(b->scalar, b->default_bits)));
    }
  }

  void match_varyings(std::string_view direction, const std::vector<Varying>& a,
                      const std::vector<Varying>& b) {
    const bool output = direction == "output";
    const auto type = [](const Varying& v) {
      return run::name_of(run::vector_of(v.scalar, v.count));
    };
    const auto key = [](const Varying& v) { return std::pair(v.location, v.component); };
    for (const auto& [where, pair] : pair_up(a, b, key)) {
      place_ = output ? "output " + pair_.output_location(where.first)
                      : fmt::format("input location {}", where.first);
      if (where.second != 0) place_ += fmt::format(", component {}", where.second);
      // A port may drop an input that its original reads in vain, and the runs tell if it was.
      const bool matters = output || pair[pair_.port] != nullptr;
      if (!in_both(pair, [&](const Varying& v) { return "one " + type(v); }, matters)) continue;
      const Varying& x = *pair[0];
      const Varying& y = *pair[1];
      // An input may be declared wider than it is used.
      contrast(is_float(x.scalar) != is_float(y.scalar) || x.scalar.bytes != y.scalar.bytes ||
                   (output && x.count != y.count),
               type(x), type(y));
      const auto rate = [](const Varying& v) {
        return v.patch           ? "one for the patch"
               : v.per_primitive ? "one for each primitive"
                                 : "one for each vertex";
      };
      contrast(true, rate(x), rate(y));
      if (output)
        contrast(true, x.used ? "written" : "never written", y.used ? "written" : "never written");
      if (!output && a_.stage == run::Stage::Fragment && is_float(x.scalar) && is_float(y.scalar) &&
          !x.per_primitive) {
        contrast(true, interpolation(0, x), interpolation(1, y));
      }
    }
  }

  /// One built-in input can be worked out from others, so only the outputs must agree.
  void match_built_ins(bool output, const std::vector<run::BuiltInVarying>& a,
                       const std::vector<run::BuiltInVarying>& b) {
    for (const auto& [built_in, pair] : pair_up(a, b, &run::BuiltInVarying::built_in)) {
      place_ = "built-in " + run::name_of(built_in);
      const auto use = [&](const run::BuiltInVarying* v) {
        return !v || !v->used ? "unused" : output ? "written" : "read";
      };
      if (contrast(output, use(pair[0]), use(pair[1])) && pair[0] && pair[0]->used) {
        contrast(output, fmt::format("{} values", pair[0]->count),
                 fmt::format("{} values", pair[1]->count));
      }
    }
  }

  const Pair& pair_;
  const run::Interface& a_;
  const run::Interface& b_;
  std::string place_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> compare_interfaces(const Pair& pair) { return Matcher(pair).match(); }

}  // namespace gpuc::compare
