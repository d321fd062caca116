#include "frontend/interface/attributes.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/path_name.h"
#include "frontend/base/suggest.h"
#include "frontend/values/formulas.h"

namespace gpuc {
namespace {

using Place = AttributeReader::Place;

enum class Home : uint8_t {
  Function,
  FunctionOrLoop,
  FunctionOrLet,
  Value,
  Loop,
  Stage,
  Type,
  Field,
  ParameterOrConst,
  Parameter
};
/// `name`, `name = value`, `name(arguments)`, the first or the last, or one of the first two. A
/// word that takes `Widths` has any of the three forms, and may be repeated.
enum class Form : uint8_t { Flag, Value, Arguments, Any, FlagOrValue, Widths };

struct KnownWord {
  std::string_view name;
  Word word;
  Home home;
  Form form;
  BuiltIn builtin = {};
};

constexpr KnownWord kWords[] = {
#define GPUC_WORD(name, home, form) {#name, Word::name, Home::home, Form::form},
#define GPUC_LACKING(name, feature)
#include "frontend/interface/attributes.def"
#undef GPUC_WORD
#undef GPUC_LACKING
#define GPUC_BUILTIN(name, ...) {#name, Word::builtin, Home::Parameter, Form::Flag, BuiltIn::name},
#include "frontend/interface/builtins.def"
#undef GPUC_BUILTIN
    {"volatile", Word::volatile_access, Home::Parameter, Form::Flag},
    {"noperspective", Word::no_perspective, Home::Parameter, Form::Flag},
};

struct Lacking {
  std::string_view name;
  std::string_view feature;
};

constexpr Lacking kLacking[] = {
#define GPUC_WORD(name, home, form)
#define GPUC_LACKING(name, feature) {#name, feature},
#include "frontend/interface/attributes.def"
#undef GPUC_WORD
#undef GPUC_LACKING
};

/// Read by another stage, or of use only to rustc.
// clang-format off
constexpr std::string_view kOtherAttributes[] = {
    "derive", "repr", "default", "path", "inline", "cold", "must_use", "doc", "deprecated",
    "non_exhaustive", "track_caller", "no_std", "no_main", "no_mangle", "export_name", "unsafe",
    "feature", "macro_use", "register_tool", "register_attr", "recursion_limit",
    "type_length_limit", "crate_name", "crate_type", "automatically_derived", "no_implicit_prelude",
    "macro_export", "target_feature", "link_section", "optimize", "test", "should_panic", "ignore",
};
constexpr std::string_view kRustDerives[] = {
    "Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd",
};
// clang-format on
constexpr std::string_view kToolPrefixes[] = {
    "rustfmt::", "clippy::", "diagnostic::", "rust_analyzer::"};

template <class Entry, size_t N>
const Entry* find_named(const Entry (&table)[N], std::string_view name) {
  const Entry* found = std::ranges::find(table, name, &Entry::name);
  return found == std::end(table) ? nullptr : found;
}

bool belongs(Home home, Place place) {
  if (place == Place::LetOfLoop) return belongs(home, Place::Let) || belongs(home, Place::Loop);
  switch (home) {
    case Home::Function: return place == Place::Function;
    case Home::FunctionOrLoop: return place == Place::Function || place == Place::Loop;
    case Home::FunctionOrLet: return place == Place::Function || place == Place::Let;
    case Home::Loop: return place == Place::Loop;
    case Home::Value: return belongs(Home::FunctionOrLet, place) || belongs(Home::Parameter, place);
    case Home::Field: return place == Place::Field;
    case Home::Stage: return place == Place::Stage;
    case Home::Type: return place == Place::Type;
    case Home::ParameterOrConst: return belongs(Home::Parameter, place) || place == Place::Const;
    case Home::Parameter: break;
  }
  return place == Place::Parameter || place == Place::Field;
}

std::string_view describe(Home home) {
  constexpr std::string_view kHomes[] = {
      "on a function",
      "on a loop or a function",
      "on a function or a `let`",
      "on a function, a `let` or a parameter of an entry point",
      "on a loop, or on the `let` whose value is one",
      "between the parentheses of a stage, as in `compute(threads(64))`",
      "on a struct",
      "on a field of a struct",
      "on a `const`, or on a parameter of an entry point",
      "on a parameter of an entry point"};
  return kHomes[static_cast<size_t>(home)];
}

bool has_value(const ast::Attr& attr) {
  return !std::holds_alternative<std::monostate>(attr.value);
}

bool has_form(const ast::Attr& attr, Form form) {
  if (form == Form::FlagOrValue) return !attr.has_parentheses;
  if (form == Form::Widths) return true;
  if (has_value(attr)) return form == Form::Value;
  return form == Form::Any || form == (attr.has_parentheses ? Form::Arguments : Form::Flag);
}

std::string example(const KnownWord& known) {
  if (known.word == Word::entry_point_name) return "entry_point_name = \"main\"";
  if (known.word == Word::spec_constant) return "spec_constant(id = 0, default = 1)";
  if (known.word == Word::unroll) return "unroll(4)";
  if (known.word == Word::threads) return "threads(64)";
  return std::string(known.name) + (known.form == Form::Value ? " = 0" : "");
}

}  // namespace

bool has_stage(List<ast::Attr> attrs, const ast::Program& program) {
  for (const ast::Attr& attr : program[attrs]) {
    if (!attr.name || last_segment(program[attr.name]) != "spirv") continue;
    for (const ast::Attr& word : program[attr.arguments]) {
      const std::string_view name = word.name ? program[word.name] : "";
      const KnownWord* known = find_named(kWords, name);
      if (known == nullptr ||
          (known->home == Home::Function && known->word != Word::unroll_loops)) {
        return true;
      }
    }
  }
  return false;
}

bool has_lacking_stage(List<ast::Attr> attrs, const ast::Program& program) {
  for (const ast::Attr& attr : program[attrs]) {
    if (!attr.name || program[attr.name] != "spirv") continue;
    for (const ast::Attr& word : program[attr.arguments]) {
      if (word.name && find_named(kLacking, program[word.name]) != nullptr) return true;
    }
  }
  return false;
}

const Setting* Settings::find(Word word) const {
  const auto found = std::ranges::find(all, word, &Setting::word);
  return found == all.end() ? nullptr : &*found;
}

Settings AttributeReader::read(List<ast::Attr> attrs, Place place, Span scope) {
  Settings settings;
  for (const ast::Attr& attr : program_[attrs]) {
    const std::string_view name = attr.name ? program_[attr.name] : "";
    if (name != "spirv" && !name.ends_with("::spirv")) {
      if (!lints_.read(attr, scope)) check_other(attr, place);
    } else if (attr.arguments.empty()) {
      cx_.diagnostics.report(Code::invalid_attribute, attr.span, "`spirv` needs arguments")
          .help("write them in parentheses, as in `#[spirv(fragment)]`");
    } else {
      for (const ast::Attr& word : program_[attr.arguments]) read_word(word, place, settings);
    }
  }
  return settings;
}

Settings AttributeReader::read_stage(const ast::Attr& stage) {
  Settings settings;
  for (const ast::Attr& word : program_[stage.arguments]) read_word(word, Place::Stage, settings);
  return settings;
}

void AttributeReader::expect_helpers_of(List<ast::Attr> attrs) {
  has_helpers_ = false;
  for (const ast::Attr& attr : program_[attrs]) {
    if (!attr.name || program_[attr.name] != "derive") continue;
    for (const ast::Attr& macro : program_[attr.arguments]) {
      has_helpers_ |=
          macro.name && std::ranges::count(kRustDerives, last_segment(program_[macro.name])) == 0;
    }
  }
}

void AttributeReader::check_other(const ast::Attr& attr, Place place) {
  const std::string_view name = attr.name ? program_[attr.name] : cx_.sources.text(attr.span);
  if ((name == "derive" || name == "repr") && place != Place::Type) {
    cx_.diagnostics.report(Code::misplaced_attribute, attr.span,
                           fmt::format("`{}` belongs on a struct or an enum", name));
    return;
  }
  const auto is_prefix = [&](std::string_view tool) { return name.starts_with(tool); };
  if (has_helpers_ || std::ranges::count(kOtherAttributes, name) != 0) return;
  if (last_segment(name) == "gpu_only") return;
  if (std::ranges::any_of(kToolPrefixes, is_prefix)) return;

  Diagnostic& error = cx_.diagnostics.report(Code::unknown_attribute, attr.span,
                                             fmt::format("unknown attribute `{}`", name));
  if (find_named(kWords, name) != nullptr) {
    const std::string wrapped = fmt::format("spirv({})", cx_.sources.text(attr.span));
    error.help(fmt::format("write it as `#[{}]`", wrapped)).fix("Add `spirv`", attr.span, wrapped);
    return;
  }
  Suggester suggester(name);
  for (const std::string_view known : {"spirv", "allow", "warn", "deny", "cfg", "cfg_attr"}) {
    suggester.consider(known);
  }
  for (const std::string_view known : kOtherAttributes) suggester.consider(known);
  if (!suggester.best().empty()) error.help(fmt::format("did you mean `{}`?", suggester.best()));
}

void AttributeReader::read_word(const ast::Attr& attr, Place place, Settings& settings) {
  const KnownWord* known = attr.name ? find_named(kWords, program_[attr.name]) : nullptr;
  if (known == nullptr) {
    report_unknown_word(attr, place);
    return;
  }
  if (!belongs(known->home, place)) {
    cx_.diagnostics
        .report(Code::misplaced_attribute, attr.span,
                fmt::format("`{}` means nothing here", known->name))
        .help(fmt::format("it belongs {}", describe(known->home)));
  } else if (!has_form(attr, known->form)) {
    cx_.diagnostics
        .report(Code::invalid_attribute, attr.span,
                fmt::format("`{}` is not written this way", known->name))
        .help(fmt::format("write it as `{}`", example(*known)));
  } else if (const Setting* earlier = settings.find(known->word);
             earlier != nullptr && known->form != Form::Widths) {
    report_conflict(earlier->span(), attr.span);
  } else {
    settings.all.push_back({known->word, known->builtin, attr});
  }
}

void AttributeReader::report_unknown_word(const ast::Attr& attr, Place place) {
  const std::string_view name = attr.name ? program_[attr.name] : cx_.sources.text(attr.span);
  if (const Lacking* lacking = find_named(kLacking, name)) {
    cx_.diagnostics.report(Code::unsupported, attr.span,
                           fmt::format("{} are not supported", lacking->feature));
    return;
  }
  Suggester suggester(name);
  for (const KnownWord& known : kWords) {
    if (belongs(known.home, place)) suggester.consider(known.name);
  }
  Diagnostic& error = cx_.diagnostics.report(Code::unknown_attribute, attr.span,
                                             fmt::format("unknown `spirv` attribute `{}`", name));
  if (const std::string_view best = suggester.best(); !best.empty() && attr.name) {
    error.help(fmt::format("did you mean `{}`?", best))
        .fix(fmt::format("Change to `{}`", best), attr.name.span, std::string(best));
  }
}

void AttributeReader::report_conflict(Span first, Span second) {
  if (second < first) std::swap(first, second);
  const std::string_view earlier = cx_.sources.text(first);
  const std::string_view later = cx_.sources.text(second);
  cx_.diagnostics
      .report(Code::conflicting_attributes, second,
              earlier == later ? fmt::format("`{}` is given twice", later)
                               : fmt::format("`{}` conflicts with `{}`", later, earlier))
      .label(first, "given first here");
}

const Setting* AttributeReader::one_of(const Settings& settings,
                                       std::initializer_list<Word> words) {
  const Setting* first = nullptr;
  for (const Setting& setting : settings.all) {
    if (std::ranges::count(words, setting.word) == 0) continue;
    if (first == nullptr) {
      first = &setting;
    } else {
      report_conflict(first->span(), setting.span());
    }
  }
  return first;
}

/// Nothing, and no report, unless it is a literal that the type can hold.
ConstId AttributeReader::literal(const ast::Attr& attr, TypeId type) {
  const int sign = attr.negative ? -1 : 1;
  if (const auto* integer = std::get_if<ast::IntLit>(&attr.value)) {
    const scalar::Wide value = scalar::Wide{integer->value} * sign;
    if (Types::is_float(type)) return cx_.constants.real(type, static_cast<double>(value));
    const bool fits =
        Types::is_integer(type) && scalar::min_of(type) <= value && value <= scalar::max_of(type);
    return fits ? cx_.constants.scalar(type, value) : ConstId();
  }
  if (const auto* real = std::get_if<ast::FloatLit>(&attr.value); real && Types::is_float(type)) {
    return cx_.constants.real(type, sign * (type == ty::kF32 ? real->f32 : real->f64));
  }
  const auto* boolean = std::get_if<ast::BoolLit>(&attr.value);
  return boolean != nullptr && type == ty::kBool ? Constants::boolean(boolean->value) : ConstId();
}

ast::Name AttributeReader::named_constant(const ast::Attr& attr) {
  if (const auto* word = std::get_if<ast::Word>(&attr.value)) return {word->text, attr.value_span};
  return has_value(attr) || attr.has_parentheses ? ast::Name() : attr.name;
}

ConstId AttributeReader::value(const ast::Attr& attr, TypeId type, AttributeOwner owner,
                               TypeId* generic) {
  const ast::Name name = named_constant(attr);
  const ConstId named = name ? constants_(owner, name, generic) : ConstId();
  if (name && !named) return {};
  if (!cx_.constants.is_open(named)) return convert(attr, named, type);
  cx_.diagnostics
      .report(Code::not_specialisable, name.span,
              fmt::format("the host can specialise `{}`, but not this attribute", program_[name]))
      .note("of the attributes, only `threads` can follow a specialisation constant");
  return {};
}

ConstId AttributeReader::size(const ast::Attr& attr, FunctionId function) {
  const ast::Name name = named_constant(attr);
  const ConstId named = name ? constants_(function, name, nullptr) : ConstId();
  if (name && !named) return {};
  if (!cx_.constants.is_open(named) || !Types::is_integer(cx_.constants[named].type)) {
    return convert(attr, named, ty::kU32);
  }
  Formulas formulas(cx_.types, cx_.constants);
  if (!convert(attr, formulas.by_default(named), ty::kU32)) return {};
  if (!cx_.types.holds(formulas.argument(named), kFloatValues)) {
    return formulas.cast(named, ty::kU32);
  }
  cx_.diagnostics
      .report(Code::not_specialisable, name.span,
              "a workgroup's size cannot follow from a specialised float")
      .note("SPIR-V works it out from integers and `bool`s alone");
  return {};
}

ConstId AttributeReader::convert(const ast::Attr& attr, ConstId named, TypeId type) {
  ConstId result = literal(attr, type);
  if (named) {
    const auto [named_type, bits, members] = cx_.constants[named];
    if (named_type == type) result = named;
    // Any integer that fits will do, so that one `usize` can be a size here and an array's length.
    if (Types::is_integer(named_type) && Types::is_integer(type)) {
      const scalar::Wide number = scalar::value_of(named_type, bits);
      const bool fits = scalar::min_of(type) <= number && number <= scalar::max_of(type);
      if (fits) result = cx_.constants.scalar(type, number);
    }
  }
  if (result) return result;
  Diagnostic& error = cx_.diagnostics.report(
      Code::invalid_attribute, attr.value_span ? attr.value_span : attr.span,
      fmt::format("expected a value that `{}` can hold", cx_.types.name(type)));
  if (std::holds_alternative<ast::OtherTokens>(attr.value)) {
    error.help(
        "an attribute takes a literal or a constant's name: put the expression in a `const`");
  }
  return {};
}

std::optional<uint32_t> AttributeReader::number(const ast::Attr& attr, AttributeOwner owner,
                                                TypeId* generic) {
  const ConstId found = value(attr, ty::kU32, owner, generic);
  if (!found) return std::nullopt;
  return static_cast<uint32_t>(cx_.constants[found].bits);
}

}  // namespace gpuc
