#include "frontend/items/type_reader.h"

#include <fmt/format.h>

#include "frontend/base/limits.h"
#include "frontend/items/image_type.h"
#include "frontend/resolve/prelude.h"
#include "frontend/types/rewrite.h"
#include "frontend/values/formulas.h"

namespace gpuc::sema {
namespace {

constexpr Container kFailed{.type = ty::kError};

}  // namespace

Diagnostic& TypeReader::error(Code code, Span span, std::string message) {
  return items_.cx.diagnostics.report(code, span, std::move(message));
}

TypeId TypeReader::hole(Span span) {
  if (hole_ != nullptr) return (*hole_)();
  error(Code::type_annotation_needed, span, "an item's type must be written out, without `_`");
  return ty::kError;
}

TypeId TypeReader::read(ast::TypeId id, Omitted omitted) {
  const ast::Type type = tree_[id];
  return std::visit(
      Overloaded{
          [&](const ast::Error&) { return ty::kError; },
          [&](const ast::NeverType&) { return ty::kNever; },
          [&](const ast::Path& path) { return read_path(path, omitted); },
          [&](const ast::ArrayType& array) {
            const TypeId element = read(array.element);
            return types_.array(element, read_value(array.length, ty::kUsize));
          },
          [&](const ast::RefType& ref) { return types_.reference(read(ref.pointee), ref.is_mut); },
          [&](const ast::SliceType& slice) { return types_.slice(read(slice.element)); },
          [&](const ast::TupleType& tuple) {
            std::vector<TypeId> members;
            for (const ast::TypeId member : tree_[tuple.elements]) members.push_back(read(member));
            return types_.tuple(members);
          },
          [&](const ast::ImageType& image) {
            return read_image_type(image, type.span, items_.program, items_.cx);
          },
          [&](const ast::InferType&) { return hole(type.span); },
          [&](const ast::ImplType&) { return read_impl_type(id); },
          [&](const ast::AsTrait& qualifier) { return read(qualifier.type); },
          [&](const ast::AssociatedArgument&) {
            error(Code::wrong_generic_arguments, type.span,
                  "only a bound can constrain an associated type");
            return ty::kError;
          },
      },
      type.kind);
}

TypeId TypeReader::read_impl_type(ast::TypeId id) {
  const DefId owner = environment_.owner;
  for (const GenericParameter& parameter : items_.generics(owner).parameters) {
    if (parameter.anonymous == id) return parameter.type;
  }
  const auto function = owner ? tree_.as<ast::Function>(names_[owner].item) : std::nullopt;
  if (!function || !function->result || !tree_.span(function->result).contains(tree_.span(id))) {
    error(Code::wrong_kind_of_name, tree_.span(id),
          "`impl Trait` can stand only in a function's parameters and result");
    return ty::kError;
  }
  const DefId parent = names_[owner].parent;
  if (!parent || (names_[parent].kind == DefKind::Impl && !items_.trait_of(parent))) {
    return items_.hidden_type(owner, id);
  }
  error(Code::unsupported, tree_.span(id),
        "`impl Trait` as the result of a trait's method is not supported")
      .help("give the trait an associated type, and return that");
  return ty::kError;
}

// ---- Paths ----

TypeId TypeReader::read_path(const ast::Path& path, Omitted omitted) {
  const Container found = follow(path, path.segments.size, omitted);
  if (found.type) return found.type;
  const ast::Name name = tree_[path.segments].back().name;
  error(Code::wrong_kind_of_name, name.span,
        fmt::format("expected a type, found module `{}`", tree_[name]));
  return ty::kError;
}

Container TypeReader::read_prefix(const ast::Path& path) {
  return follow(path, path.segments.size - 1, Omitted::Inferred);
}

/// `omitted` is for the last of the `count` segments, or for the qualifier if there are none.
Container TypeReader::follow(const ast::Path& path, uint32_t count, Omitted omitted) {
  const Nodes<ast::Segment> segments = tree_[path.segments];
  Container current;
  if (path.qualifier) {
    current.type = read(path.qualifier);
    if (const auto qualifier = tree_.as<ast::AsTrait>(path.qualifier)) {
      current = {.bound = read_trait(qualifier->trait, current.type,
                                     count == 0 ? omitted : Omitted::Default)};
      if (current.bound == ty::kError) return kFailed;
    }
  }
  for (uint32_t i = 0; i < count && current.type != ty::kError; ++i) {
    const Position position{i + 1 == segments.size(), i + 1 == count ? omitted : Omitted::Default};
    current = i == 0 && !path.qualifier ? first_step(segments[i], position)
                                        : step(current, segments[i], position);
  }
  return current;
}

const GenericParameter* TypeReader::find_parameter(ast::Name name, Namespace space) {
  for (const GenericParameter& parameter : items_.generics(environment_.owner).parameters) {
    if (parameter.written.name.symbol != name.symbol) continue;
    const bool suits = (space == Namespace::Values) == static_cast<bool>(parameter.value_type);
    const ScopeId outside = names_[environment_.owner].scope;
    return suits && !names_.find_declared(environment_.scope, name, space, outside) ? &parameter
                                                                                    : nullptr;
  }
  return nullptr;
}

Container TypeReader::first_step(const ast::Segment& segment, Position position) {
  const ast::Name name = segment.name;
  if (const GenericParameter* parameter = find_parameter(name, Namespace::Types)) {
    names_.record({name.span, parameter->written.name.span, {}, parameter->type});
    return refuse_arguments(segment) ? Container{.type = parameter->type} : kFailed;
  }
  if (name.symbol == sym::kSelfType) {
    const TypeId self = items_.self_type(environment_.owner, name.span);
    if (!self) return unknown(name, {}, position.is_last);
    if (const DefId def = items_.definition(self)) names_.record(name.span, def, self);
    return refuse_arguments(segment) ? Container{.type = self} : kFailed;
  }
  if (environment_.owner && names_.is_library(environment_.scope)) {
    if (const TypeId type = items_.bound_by_each(environment_.owner, name.symbol)) {
      return {.type = type};
    }
  }
  const DefId id = names_.find(environment_.scope, name, Namespace::Types);
  if (!id && find_parameter(name, Namespace::Values) != nullptr) {
    error(Code::wrong_kind_of_name, name.span,
          fmt::format("expected a type, found the constant `{}`", tree_[name]));
    return kFailed;
  }
  if (!id) return unknown(name, {}, position.is_last);
  Container found = enter(id, segment, position);
  // As in Rust, a module named like a number does not hide the type.
  if (names_[id].kind == DefKind::Module && found.scope) {
    const PreludeName* known = find_in_prelude(tree_[name]);
    if (known != nullptr && known->kind == PreludeName::Kind::Type && known->rows == 1) {
      found.type = known->scalar;
    }
  }
  return found;
}

Container TypeReader::step(const Container& outer, const ast::Segment& segment, Position position) {
  const ast::Name name = segment.name;
  if (outer.scope) {
    const DefId id = names_.find_in(outer.scope, name, Namespace::Types, environment_.scope);
    if (id) return enter(id, segment, position);
    if (!outer.type) return unknown(name, outer.scope, position.is_last);
  }
  if (const TypeId projection = read_associated(outer, name)) {
    if (projection == ty::kError || !refuse_arguments(segment)) return kFailed;
    names_.record(name.span, items_.definition(projection), projection);
    return {.type = projection};
  }
  const DefId owner = items_.definition(outer.type ? outer.type : outer.bound);
  if (owner && names_[owner].kind == DefKind::Enum) {
    const DefId variant =
        names_.find_in(names_.inside(owner), name, Namespace::Values, environment_.scope);
    if (variant) {
      names_.report_wrong_kind("a type", name, variant);
      return kFailed;
    }
  }
  if (owner && tree_[names_[owner].item].has_gaps) return kFailed;
  Suggester suggester(tree_[name]);
  if (outer.scope) suggester.consider("consts");
  const std::string place = outer.type ? types_.name(outer.type) : items_.trait_name(outer.bound);
  Diagnostic& missing = error(Code::unknown_type, name.span,
                              fmt::format("cannot find type `{}` in `{}`", tree_[name], place));
  suggest(missing, suggester, name.span);
  if (outer.type && types_.kind(outer.type) == TypeKind::Parameter) {
    missing.note(fmt::format("no bound of `{}` has an associated type of this name", place));
  } else if (outer.type && !outer.scope) {
    missing.help(fmt::format("for a trait's type, write `<{} as Trait>::{}`", place, tree_[name]));
  }
  return kFailed;
}

Container TypeReader::unknown(ast::Name name, ScopeId inside, bool is_last) {
  if (name.symbol == sym::kSelfType) {
    error(Code::unknown_type, name.span, "`Self` means something only inside an `impl` or a trait");
    return kFailed;
  }
  const std::string_view text = tree_[name];
  const bool is_type = is_last || (text[0] >= 'A' && text[0] <= 'Z');
  names_.report_unknown(is_type ? Code::unknown_type : Code::unknown_name, name, Namespace::Types,
                        inside, environment_.scope, Suggester(text));
  return kFailed;
}

Container TypeReader::enter(DefId id, const ast::Segment& segment, Position position) {
  const Def& def = names_[id];
  const ast::Name name = segment.name;
  Container found;
  if (def.kind == DefKind::Error) return kFailed;
  if (def.kind == DefKind::Macro) {
    Diagnostic& wrong =
        error(Code::wrong_kind_of_name, name.span, fmt::format("`{}` is a macro", tree_[name]));
    if (tree_[name] == "Image") wrong.help("write the type as `Image!(2D, type = f32, sampled)`");
    return kFailed;
  }
  if (def.kind == DefKind::Trait) {
    if (position.is_last || position.omitted != Omitted::Inferred) {
      error(Code::wrong_kind_of_name, name.span,
            fmt::format("expected a type, found trait `{}`", tree_[name]))
          .help(position.is_last
                    ? fmt::format("for any type that has it, write `impl {}`", tree_[name])
                    : fmt::format("name the type too: `<Type as {}>::`", tree_[name]));
      return kFailed;
    }
    std::vector<TypeId> arguments{hole(name.span)};
    read_arguments(id, segment, position.omitted, arguments);
    found.bound = items_.instance(id, arguments);
  } else if (def.kind == DefKind::Wrapper) {
    found.type = read_wrapper(static_cast<TypeKind>(def.index), segment, position.omitted);
  } else if (def.kind == DefKind::Module || def.kind == DefKind::BuiltIn) {
    if (!refuse_arguments(segment)) return kFailed;
    found.type = def.type;
    if (def.kind == DefKind::Module || !position.is_last) found.scope = names_.inside(id);
  } else {
    found.type = read_declared(id, segment, position.omitted);
  }
  names_.record(name.span, id, found.type);
  return found;
}

/// Reads the name of a struct, an enum or an alias.
TypeId TypeReader::read_declared(DefId id, const ast::Segment& segment, Omitted omitted) {
  const TypeId general = items_.type_of(id, segment.name.span);
  if (items_.generics(id).size() == 0) return refuse_arguments(segment) ? general : ty::kError;
  std::vector<TypeId> arguments;
  read_arguments(id, segment, omitted, arguments);
  const TypeId type = substitute(types_, general, arguments);
  if (types_.depth(type) <= limits::kNesting) return type;
  error(Code::limit_exceeded, segment.name.span, "this type is nested too deeply")
      .note(fmt::format("the limit is {}", limits::kNesting));
  return ty::kError;
}

TypeId TypeReader::read_wrapper(TypeKind kind, const ast::Segment& segment, Omitted omitted) {
  if (segment.arguments.empty() && omitted == Omitted::Inferred) {
    return types_.wrapper(kind, hole(segment.name.span));
  }
  const ast::GenericArg argument =
      segment.arguments.size == 1 ? tree_[segment.arguments][0] : ast::ExprId();
  const auto* written = std::get_if<ast::TypeId>(&argument);
  const TypeId element = written == nullptr ? TypeId() : read(*written);
  const auto may_be_image = [&] {
    return element == ty::kError || types_.kind(element) == TypeKind::Image ||
           types_.is_abstract(element);
  };
  if (element && (kind != TypeKind::SampledImage || may_be_image())) {
    return types_.wrapper(kind, element);
  }
  error(Code::wrong_generic_arguments, segment.name.span,
        fmt::format("`{}` takes one {}", tree_[segment.name],
                    kind == TypeKind::SampledImage ? "image type" : "type"))
      .help(fmt::format(
          "write it as in `{}<{}>`", tree_[segment.name],
          kind == TypeKind::SampledImage || kind == TypeKind::RuntimeArray ? "Image2d" : "u32"));
  return ty::kError;
}

// ---- Generic arguments ----

bool TypeReader::refuse_arguments(const ast::Segment& segment) {
  if (segment.arguments.empty()) return true;
  error(Code::wrong_generic_arguments, segment.name.span,
        fmt::format("`{}` takes no generic arguments", tree_[segment.name]));
  return false;
}

void TypeReader::read_arguments(DefId id, const ast::Segment& segment, Omitted omitted,
                                std::vector<TypeId>& arguments) {
  const Generics& generics = items_.generics(id);
  std::vector<ast::GenericArg> given;
  for (const ast::GenericArg argument : tree_[segment.arguments]) {
    const auto* type = std::get_if<ast::TypeId>(&argument);
    const bool is_constraint = type != nullptr && tree_.is<ast::AssociatedArgument>(*type);
    if (!is_constraint || names_[id].kind != DefKind::Trait) given.push_back(argument);
  }
  const bool is_function = names_[id].kind == DefKind::Function;
  // The library's functions take as many as are given, since they have more than spirv-std's.
  const bool infers_rest =
      (given.empty() && omitted == Omitted::Inferred) || (is_function && items_.is_library(id));
  size_t next = 0;
  size_t expected = 0;
  bool lacks_one = false;
  while (arguments.size() < generics.size()) {
    const GenericParameter& parameter = generics.parameters[arguments.size()];
    expected += parameter.anonymous ? 0 : 1;
    TypeId argument;
    if (!parameter.anonymous && next < given.size()) {
      argument = read_argument(given[next++], parameter);
    } else if (is_function && parameter.written.default_value) {
      argument = read_default(parameter, arguments);
    } else if (parameter.anonymous || infers_rest) {
      argument = hole(segment.name.span);
    } else {
      argument = read_default(parameter, arguments);
    }
    lacks_one |= !argument;
    arguments.push_back(argument ? argument : ty::kError);
  }
  if (!lacks_one && next == given.size()) return;
  const std::string heading = is_function ? items_.heading(id) : "";
  Diagnostic& wrong =
      error(Code::wrong_generic_arguments, segment.name.span,
            fmt::format("`{}` takes {} generic argument{}, but {} given", tree_[segment.name],
                        expected, expected == 1 ? "" : "s",
                        given.size() == 1 ? "1 is" : fmt::format("{} are", given.size())));
  if (!items_.is_library(id)) {
    wrong.label(names_[id].name.span, "declared here");
  } else {
    if (is_function) wrong.note(fmt::format("it is `{}`", heading));
    // A `*` from a crate that is not here may hide the library's item, as one does `Result`.
    items_.cx.diagnostics.doubt(wrong);
  }
}

TypeId TypeReader::read_default(const GenericParameter& parameter,
                                std::span<const TypeId> arguments) {
  const ast::GenericParam& written = parameter.written;
  if (!written.default_type && !written.default_value) return {};
  return substitute(types_, items_.default_of(parameter), arguments);
}

TypeId TypeReader::read_argument(const ast::GenericArg& argument,
                                 const GenericParameter& parameter) {
  if (const auto* value = std::get_if<ast::ExprId>(&argument)) {
    if (parameter.value_type) return read_value(*value, parameter.value_type);
    error(Code::wrong_generic_arguments, tree_.span(*value),
          fmt::format("expected a type for `{}`, found a constant", tree_[parameter.written.name]));
    return ty::kError;
  }
  const ast::TypeId id = std::get<ast::TypeId>(argument);
  const ast::Type written = tree_[id];
  if (!parameter.value_type || std::holds_alternative<ast::InferType>(written.kind))
    return read(id);
  // The parser cannot tell a constant's name from a type's.
  if (const auto* path = std::get_if<ast::Path>(&written.kind)) {
    need_turn();
    return read_value(items_.program.exprs.add({written.span, *path}), parameter.value_type);
  }
  error(Code::wrong_generic_arguments, written.span, "expected a constant, found a type");
  return ty::kError;
}

TypeId TypeReader::read_value(ast::ExprId value, TypeId type) {
  if (tree_.is<ast::Underscore>(value)) return hole(tree_.span(value));
  const auto block = tree_.as<ast::Block>(value);
  const bool is_braced = block && block->statements.empty() && block->tail;
  const auto path = tree_.as<ast::Path>(is_braced ? block->tail : value);
  const ast::Name name = path ? tree_.lone_name(*path) : ast::Name();
  const GenericParameter* parameter = name ? find_parameter(name, Namespace::Values) : nullptr;
  if (type == ty::kError || (parameter != nullptr && parameter->value_type == ty::kError)) {
    return ty::kError;
  }
  if (parameter == nullptr) {
    const ConstId constant = items_.constants.read_constant(value, type, environment_);
    if (!constant) return ty::kError;
    const TypeId number = Formulas(types_, items_.cx.constants).argument(constant);
    if (!types_.holds(number, kFloatValues)) return number;
    error(Code::not_specialisable, tree_.span(value),
          "a length or a generic argument cannot follow from a specialised float")
        .note("SPIR-V works these out from integers and `bool`s alone");
    return ty::kError;
  }
  names_.record({name.span, parameter->written.name.span, {}, parameter->value_type});
  if (parameter->value_type == type) return parameter->type;
  error(Code::type_mismatch, name.span,
        fmt::format("expected `{}`, found `{}`", types_.name(type),
                    types_.name(parameter->value_type)))
      .label(parameter->written.name.span, "the parameter is declared here");
  return ty::kError;
}

}  // namespace gpuc::sema
