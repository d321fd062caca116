// What every attribute needs, wherever it stands: that it is known, in its place, well formed and
// not repeated. What it then means is for the reader of that place.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/interface/lints.h"
#include "frontend/interface/typed_program.h"

namespace gpuc {

enum class Word : uint8_t {
#define GPUC_WORD(name, place, form) name,
#define GPUC_LACKING(name, feature)
#include "frontend/interface/attributes.def"
#undef GPUC_WORD
#undef GPUC_LACKING
  builtin,
  volatile_access,  ///< `volatile`, which C++ keeps for itself
};

/// One argument of `#[spirv(..)]`.
struct Setting {
  Word word;
  BuiltIn builtin;
  ast::Attr written;
  /// The struct on whose field it stands, if it does.
  TypeId record = {};
  /// It is for the parameters that it suits, and no error on another.
  bool is_optional = false;
  Span span() const { return written.span; }
};

struct Settings {
  std::vector<Setting> all;
  const Setting* find(Word word) const;
};

/// Whether the attributes are meant to make an entry point, though they may be wrong.
bool has_stage(List<ast::Attr> attrs, const ast::Program& program);

class AttributeReader {
 public:
  enum class Place : uint8_t {
    Function,
    Loop,
    Let,
    LetOfLoop,  ///< a `let` whose value is a loop, which takes the attributes of both
    Parameter,
    Field,  ///< of a struct, which takes the attributes of a parameter too
    Stage,  ///< between the parentheses of `compute(..)`
    Type,   ///< a struct or an enum
    Const,
    Other,
  };

  AttributeReader(const ast::Program& program, const ConstantSource& constants, Context& cx)
      : program_(program), constants_(constants), cx_(cx), lints_(program, cx.diagnostics) {}

  /// Sets the lint levels for `scope`, reports what is wrong, and gives the settings that are
  /// right.
  Settings read(List<ast::Attr> attrs, Place place, Span scope);
  Settings read_stage(const ast::Attr& stage);
  /// A procedural macro in a type's `derive` may give any attribute a meaning inside that type.
  /// This takes the attributes of the item that is read next.
  void expect_helpers_of(List<ast::Attr> attrs);

  /// The value of `name = value`, or a bare argument: a literal of this type, or the name of a
  /// constant in `owner`'s scope. Nothing after an error.
  ConstId value(const ast::Attr& attr, TypeId type, AttributeOwner owner,
                TypeId* generic = nullptr);
  std::optional<uint32_t> number(const ast::Attr& attr, AttributeOwner owner,
                                 TypeId* generic = nullptr);

  /// As `number`, but it gives a `u32` that may be open.
  ConstId size(const ast::Attr& attr, FunctionId function);

  /// The one of these that was given, if any. A second is reported.
  const Setting* one_of(const Settings& settings, std::initializer_list<Word> words);
  void report_conflict(Span first, Span second);

  Lints& lints() { return lints_; }

 private:
  void read_word(const ast::Attr& attr, Place place, Settings& settings);
  void check_other(const ast::Attr& attr, Place place);
  void report_unknown_word(const ast::Attr& attr, Place place);
  ConstId literal(const ast::Attr& attr, TypeId type);
  /// The name of the constant that `attr` has for a value, if it has one.
  static ast::Name named_constant(const ast::Attr& attr);
  /// `named` is the value of that constant.
  ConstId convert(const ast::Attr& attr, ConstId named, TypeId type);

  const ast::Program& program_;
  const ConstantSource& constants_;
  Context& cx_;
  Lints lints_;
  bool has_helpers_ = false;
};

}  // namespace gpuc
