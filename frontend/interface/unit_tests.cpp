#include "frontend/interface/unit_tests.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "frontend/interface/attributes.h"

namespace gpuc {
namespace {

class TestReader {
 public:
  TestReader(const ast::Program& program, const TypedProgram& typed, FunctionId id, Context& cx)
      : program_(program),
        typed_(typed),
        id_(id),
        function_(typed[id]),
        item_(program[function_.item]),
        diagnostics_(cx.diagnostics) {}

  const ast::Attr* find(std::string_view name) const {
    for (const ast::Attr& attr : program_[item_.attrs]) {
      if (attr.name && program_[attr.name] == name) return &attr;
    }
    return nullptr;
  }

  UnitTest read() {
    UnitTest test{function_.name, has_written_stage()};
    if (const ast::Attr* attr = find("should_panic"))
      test.expected_panic = text_of(*attr, "expected", "should_panic(expected = \"text\")");
    if (const ast::Attr* attr = find("ignore"))
      test.ignored = text_of(*attr, {}, "ignore = \"reason\"");
    return test;
  }

  /// `staged` is what a stage attribute has made of the function, if anything. The result is none
  /// after an error.
  std::optional<EntryPoint> entry_point(const EntryPoint* staged) {
    if (staged == nullptr) {
      if (has_written_stage() || !has_plain_signature()) return std::nullopt;
      return EntryPoint{.name = function_.name, .span = item_.name.span, .function = id_};
    }
    if (staged->stage != Stage::Compute) {
      refuse(item_.name.span, "a test's stage must be compute")
          .help("call the entry point from a plain `#[test]`, with variables for its parameters");
      return std::nullopt;
    }
    if (!std::ranges::all_of(staged->globals, [&](GlobalId id) { return can_give(id); }))
      return std::nullopt;
    EntryPoint entry = *staged;
    entry.name = function_.name;
    return entry;
  }

 private:
  Diagnostic& refuse(Span span, std::string message) {
    return diagnostics_.report(Code::invalid_entry_point, span, std::move(message));
  }

  bool has_written_stage() const {
    const auto is_stage = [&](const ast::Attr& word) {
      const std::string_view name = word.name ? program_[word.name] : "";
      return name != "precise" && name != "relaxed_precision" && name != "maximal_reconvergence";
    };
    return std::ranges::any_of(program_[item_.attrs], [&](const ast::Attr& attr) {
      return attr.name && last_segment(program_[attr.name]) == "spirv" &&
             std::ranges::any_of(program_[attr.arguments], is_stage);
    });
  }

  /// The string of `attr = "text"` or of `attr(key = "text")`. It is empty for a bare `attr`.
  std::string text_of(const ast::Attr& attr, std::string_view key, std::string_view example) {
    const std::span<const ast::Attr> arguments = program_[attr.arguments];
    const bool has_key =
        arguments.size() == 1 && arguments[0].name && program_[arguments[0].name] == key;
    const ast::AttrValue& value = has_key ? arguments[0].value : attr.value;
    if (const auto* string = std::get_if<ast::StringLit>(&value))
      return std::string(program_[string->text]);
    if (attr.has_parentheses || !std::holds_alternative<std::monostate>(value)) {
      diagnostics_
          .report(Code::invalid_attribute, attr.span,
                  fmt::format("`{}` takes a string, or nothing", program_[attr.name]))
          .help(fmt::format("write it as `#[{}]`", example));
    }
    return {};
  }

  bool has_plain_signature() {
    const auto& written = std::get<ast::Function>(item_.kind);
    if (function_.is_associated || function_.is_generic) {
      refuse(item_.name.span, "a test must be a free function that is not generic");
    } else if (!written.params.empty()) {
      refuse(program_[written.params].front().span, "a plain test takes no parameters")
          .help("with `#[spirv(compute(threads(64)))]` it takes built-ins and workgroup memory");
    } else if (function_.result != ty::kUnit && function_.result != ty::kError) {
      diagnostics_
          .report(Code::unsupported, program_[written.result].span,
                  "a test that returns a value is not supported")
          .help("let it fail by a panic: `unwrap` each result");
    } else {
      return true;
    }
    return false;
  }

  bool can_give(GlobalId id) {
    const Global& global = typed_.globals[id];
    if (global.storage == Storage::Input || global.storage == Storage::Workgroup ||
        global.storage == Storage::SpecConstant || global.storage == Storage::StorageBuffer) {
      return true;
    }
    refuse(global.span, fmt::format("no host gives a test its `{}`", global.name))
        .note(
            "a test takes built-ins, workgroup memory, specialisation constants, and storage "
            "buffers of a fixed size, which start at zero");
    return false;
  }

  const ast::Program& program_;
  const TypedProgram& typed_;
  FunctionId id_;
  const TypedFunction& function_;
  const ast::Item& item_;
  Diagnostics& diagnostics_;
};

}  // namespace

std::vector<UnitTest> make_tests_entry_points(const ast::Program& program, TypedProgram& typed,
                                              Context& cx) {
  const std::vector<EntryPoint> written = std::exchange(typed.entry_points, {});
  std::unordered_map<FunctionId, const EntryPoint*> staged;
  for (const EntryPoint& entry : written) staged.emplace(entry.function, &entry);
  typed.written_entry_points.clear();

  std::vector<UnitTest> tests;
  // A closure has the item of the function that it stands in, and comes after it.
  std::unordered_set<ast::ItemId> seen;
  // The path of a function that stands in another is that of one beside it.
  std::unordered_map<std::string, Span> names;
  for (const FunctionId id : typed.function_ids()) {
    if (typed[id].is_library || !typed[id].item || !seen.insert(typed[id].item).second) continue;
    TestReader reader(program, typed, id, cx);
    if (reader.find("test") == nullptr) continue;
    tests.push_back(reader.read());
    const Span name = program[typed[id].item].name.span;
    if (const auto [first, is_new] = names.try_emplace(tests.back().name, name);
        !is_new && !cx.diagnostics.has_errors()) {
      cx.diagnostics
          .report(Code::duplicate_definition, name,
                  fmt::format("two tests are named `{}`", tests.back().name))
          .label(first->second, "the other");
    }
    typed.written_entry_points.push_back(name);
    if (auto entry = reader.entry_point(staged[id]))
      typed.entry_points.push_back(*std::move(entry));
  }
  std::ranges::sort(tests, {}, &UnitTest::name);
  return tests;
}

}  // namespace gpuc
