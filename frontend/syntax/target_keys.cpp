#include "frontend/syntax/target_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "frontend/base/suggest.h"

namespace gpuc::syntax {
namespace {

/// Each list has a space after each of its values, so a lone space is the empty string.
struct TargetKey {
  std::string_view name;
  std::string_view ours;
  /// The values of rustc's other targets, present and past, and of rust-gpu's.
  std::string_view others;
};

constexpr TargetKey kTargetKeys[] = {
    {"target_arch", "spirv ",
     "aarch64 amdgpu arm arm64ec asmjs avr bpf csky hexagon le32 loongarch32 loongarch64 m68k mips "
     "mips32r6 mips64 mips64r6 msp430 nvptx nvptx64 powerpc powerpc64 riscv32 riscv64 s390x sparc "
     "sparc64 wasm32 wasm64 x86 x86_64 xtensa "},
    {"target_os", "unknown ",
     "aix amdhsa android bitrig cloudabi cuda cygwin dragonfly emscripten espidf freebsd fuchsia "
     "haiku helenos hermit horizon hurd illumos ios l4re linux lynxos178 macos managarm motor "
     "netbsd none nto nuttx openbsd psp psx qurt redox rtems solana solaris solid_asp3 teeos "
     "trusty tvos uefi vexos visionos vita vxworks wasi watchos windows xous zkvm "},
    // Ours is the `--target-env`.
    {"target_env", "",
     " gnu macabi mlibc msvc musl newlib nto70 nto71 nto71_iosock nto80 ohos p1 p2 p3 psx relibc "
     "sgx sim uclibc v5 vulkan1.0 vulkan1.1 vulkan1.1spv1.4 vulkan1.2 vulkan1.3 vulkan1.4 spv1.0 "
     "spv1.1 spv1.2 spv1.3 spv1.4 spv1.5 spv1.6 opengl4.0 opengl4.1 opengl4.2 opengl4.3 opengl4.5 "
     "naga-wgsl wgsl "},
    {"target_abi", " ",
     "abi64 abiv2 abiv2hf eabi eabihf elfv1 elfv2 fortanix ilp32 ilp32e llvm macabi sim softfloat "
     "spe uwp vec-extabi x32 "},
    {"target_vendor", "unknown ",
     "amd apple espressif fortanix ibm kmc mti nintendo nvidia openwrt pc risc0 sony sun unikraft "
     "uwp vex win7 wrs "},
    {"target_family", "", "unix wasm windows "},
    {"target_endian", "little ", "big "},
    {"target_pointer_width", "32 ", "16 64 "},
    {"target_has_atomic", "8 16 32 ptr ", "64 128 "},
    {"panic", "abort ", "unwind immediate-abort "},
};

std::vector<std::string_view> values_in(std::string_view list) {
  std::vector<std::string_view> values;
  for (; !list.empty(); list.remove_prefix(values.back().size() + 1)) {
    values.push_back(list.substr(0, list.find(' ')));
  }
  return values;
}

/// A build may set keys of its own, so only a near miss of the target's is taken for a slip.
void check_other_key(const ast::Name& key, std::string_view written, FileErrors& errors) {
  for (const TargetKey& known : kTargetKeys) {
    if (!known.name.starts_with("target_") || written.size() > known.name.size() + 1) continue;
    if (edit_distance(written, known.name) > 1) continue;
    errors.report(Code::invalid_cfg, key.span, fmt::format("no target has the key `{}`", written))
        .help(fmt::format("did you mean `{}`?", known.name))
        .fix(fmt::format("change it to `{}`", known.name), key.span, std::string(known.name));
    return;
  }
}

}  // namespace

bool condition_holds(const ast::Attr& condition, const Configuration& configuration,
                     const ast::Program& program, FileErrors& errors) {
  const std::string_view name = program[condition.name];
  const auto* string = std::get_if<ast::StringLit>(&condition.value);
  if (!configuration.options.empty()) {
    Configuration::Option option{name, std::nullopt};
    if (string != nullptr) option.second = program[string->text];
    if (configuration.options.contains(option)) return true;
  }
  const auto* key = std::ranges::find(kTargetKeys, name, &TargetKey::name);
  if (key == std::end(kTargetKeys)) {
    if (string != nullptr) check_other_key(condition.name, name, errors);
    return false;
  }
  std::vector<std::string_view> ours = values_in(key->ours);
  if (name == "target_env") ours.push_back(name_of(configuration.target));
  if (string == nullptr) {
    if (name == "target_has_atomic") return true;
    errors.report(Code::invalid_cfg, condition.span, fmt::format("`{}` needs a value", name))
        .help(fmt::format(R"(write it as `{} = "{}"`)", name,
                          ours.empty() ? values_in(key->others).front() : ours.front()));
    return false;
  }
  const std::string_view value = program[string->text];
  if (std::ranges::count(ours, value) != 0) return true;
  const std::vector<std::string_view> others = values_in(key->others);
  if (std::ranges::count(others, value) != 0) return false;

  Suggester suggester(value);
  for (const std::string_view each : ours) suggester.consider(each);
  for (const std::string_view each : others) suggester.consider(each);
  Diagnostic& error = errors.report(Code::invalid_cfg, condition.value_span,
                                    fmt::format("no target has this `{}`", name));
  if (!suggester.best().empty()) {
    const std::string meant = fmt::format(R"("{}")", suggester.best());
    error.help(fmt::format("did you mean `{}`?", meant))
        .fix(fmt::format("change it to `{}`", meant), condition.value_span, meant);
  } else {
    error.help(R"(a shader is told from its host by `target_arch = "spirv"`)");
  }
  return false;
}

}  // namespace gpuc::syntax
