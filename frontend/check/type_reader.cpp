#include "frontend/check/type_reader.h"

#include <fmt/format.h>

#include "frontend/check/image_type.h"

namespace gpuc::sema {
namespace {

constexpr Container kFailed{.type = ty::kError};

}  // namespace

Ty TypeReader::read(ast::TypeId id) {
  const ast::Type type = tree_[id];
  return std::visit(
      Overloaded{
          [&](const ast::Error&) -> Ty { return ty::kError; },
          [&](const ast::NeverType&) -> Ty { return ty::kNever; },
          [&](const ast::Path& path) { return read_path(path); },
          [&](const ast::ArrayType& array) { return read_array(array); },
          [&](const ast::RefType& ref) {
            return inference_.reference(read(ref.pointee), ref.is_mut);
          },
          [&](const ast::SliceType& slice) {
            return inference_.wrap({.kind = TypeKind::Slice, .element = read(slice.element)});
          },
          [&](const ast::TupleType& tuple) {
            std::vector<Ty> members;
            for (const ast::TypeId member : tree_[tuple.elements]) members.push_back(read(member));
            return inference_.tuple(members);
          },
          [&](const ast::ImageType& image) -> Ty {
            return read_image_type(image, type.span, checker_.program, checker_.cx);
          },
          [&](const ast::InferType&) -> Ty {
            if (holes_ == Holes::Allowed) return inference_.fresh();
            checker_.cx.diagnostics.report(Code::type_annotation_needed, type.span,
                                           "an item's type must be written out, without `_`");
            return ty::kError;
          },
      },
      type.kind);
}

Ty TypeReader::read_array(const ast::ArrayType& array) {
  const Ty element = read(array.element);
  if (tree_.is<ast::Underscore>(array.length)) {
    checker_.cx.diagnostics
        .report(Code::unsupported, tree_.span(array.length), "an array's length cannot be inferred")
        .help("write the length, or leave the whole type out");
    return ty::kError;
  }
  const ConstId length = checker_.evaluate(array.length, ty::kUsize, environment_);
  return length ? inference_.array(element, checker_.cx.constants[length].bits) : ty::kError;
}

Ty TypeReader::read_path(const ast::Path& path) {
  const Container found = follow(path, path.segments.size);
  if (found.type) return found.type;
  const ast::Name name = tree_[path.segments].back().name;
  if (tree_[name] == "Image") {
    checker_.cx.diagnostics.report(Code::wrong_kind_of_name, name.span, "`Image` is a macro")
        .help("write the type as `Image!(2D, type = f32, sampled)`");
  } else if (found.scope == Names::kLibrary) {
    // `float` is a module of spirv-std's, but whoever writes it here means GLSL's type.
    unknown(name, {}, true);
  } else {
    checker_.cx.diagnostics.report(Code::wrong_kind_of_name, name.span,
                                   fmt::format("expected a type, found {} `{}`",
                                               found.is_trait ? "trait" : "module", tree_[name]));
  }
  return ty::kError;
}

Container TypeReader::follow(const ast::Path& path, uint32_t count) {
  const Nodes<ast::Segment> segments = tree_[path.segments];
  Container current;
  if (path.qualifier) current.type = read(path.qualifier);
  for (uint32_t i = 0; i < count && current.type != ty::kError; ++i) {
    const bool is_last = i + 1 == segments.size();
    current = i == 0 && !path.qualifier ? first_step(segments[i], is_last)
                                        : step(current, segments[i], is_last);
  }
  return current;
}

Container TypeReader::first_step(const ast::Segment& segment, bool is_last) {
  const ast::Name name = segment.name;
  if (const Environment::Generic* generic = environment_.find(name.symbol)) {
    return {.type = generic->type};
  }
  if (name.symbol == sym::kSelfType && environment_.self) {
    if (const DefId def = checker_.definition_of(environment_.self.id())) {
      checker_.names.record(name.span, def, environment_.self.id());
    }
    return refuse_arguments(segment) ? Container{.type = environment_.self} : kFailed;
  }
  const DefId id = checker_.names.find(environment_.scope, name, Namespace::Types);
  return id ? enter(id, segment, is_last) : unknown(name, {}, is_last);
}

Container TypeReader::step(const Container& outer, const ast::Segment& segment, bool is_last) {
  const ast::Name name = segment.name;
  if (outer.scope) {
    const DefId id =
        checker_.names.find_in(outer.scope, name, Namespace::Types, environment_.scope);
    if (id) return enter(id, segment, is_last);
    if (!outer.type) return unknown(name, outer.scope, is_last);
  }
  const auto associated = find_associated(tree_[name]);
  if (outer.type && associated && checker_.names.is_library(environment_.scope)) {
    return {.type = inference_.project(outer.type, *associated)};
  }
  const DefId owner = outer.type ? checker_.definition_of(outer.type.id()) : DefId();
  if (owner && checker_.names[owner].kind == DefKind::Enum) {
    const DefId variant = checker_.names.find_in(checker_.names.inside(owner), name,
                                                 Namespace::Values, environment_.scope);
    if (variant) {
      checker_.names.report_wrong_kind("a type", name, variant);
      return kFailed;
    }
  }
  if (outer.type && checker_.has_gaps(outer.type.id())) return kFailed;
  Suggester suggester(tree_[name]);
  if (outer.scope) suggester.consider("consts");
  const std::string place = outer.type ? inference_.describe(outer.type) : "this trait";
  suggest(checker_.cx.diagnostics.report(
              Code::unknown_type, name.span,
              fmt::format("cannot find type `{}` in {}", tree_[name], place)),
          suggester, name.span);
  return kFailed;
}

Container TypeReader::unknown(ast::Name name, ScopeId inside, bool is_last) {
  if (name.symbol == sym::kSelfType) {
    checker_.cx.diagnostics.report(Code::unknown_type, name.span,
                                   "`Self` means something only inside an `impl`");
    return kFailed;
  }
  const std::string_view text = tree_[name];
  const bool is_type = is_last || (text[0] >= 'A' && text[0] <= 'Z');
  checker_.names.report_unknown(is_type ? Code::unknown_type : Code::unknown_name, name,
                                Namespace::Types, inside, environment_.scope, Suggester(text));
  return kFailed;
}

Container TypeReader::enter(DefId id, const ast::Segment& segment, bool is_last) {
  const DefKind kind = checker_.names[id].kind;
  Container found;
  if (kind == DefKind::Error) return kFailed;
  if (kind == DefKind::SampledImage || kind == DefKind::RuntimeArray) {
    found.type = read_wrapper(
        kind == DefKind::SampledImage ? TypeKind::SampledImage : TypeKind::RuntimeArray, segment);
  } else if (kind == DefKind::MaybeUninit) {
    found.type =
        segment.arguments.empty() && !is_last
            ? inference_.wrap(
                  {.kind = TypeKind::MaybeUninit, .element = inference_.fresh(), .count = 1})
            : read_wrapper(TypeKind::MaybeUninit, segment);
  } else if (kind == DefKind::Trait) {
    found.is_trait = true;
  } else if (!refuse_arguments(segment)) {
    return kFailed;
  } else {
    if (kind != DefKind::Module) found.type = checker_.type_of(id, segment.name.span);
    if (kind == DefKind::Module || (kind == DefKind::BuiltIn && !is_last)) {
      found.scope = checker_.names.inside(id);
    }
  }
  checker_.names.record(segment.name.span, id, found.type.id());
  return found;
}

Ty TypeReader::read_wrapper(TypeKind kind, const ast::Segment& segment) {
  const ast::GenericArg argument =
      segment.arguments.size == 1 ? tree_[segment.arguments][0] : ast::ExprId();
  const auto* written = std::get_if<ast::TypeId>(&argument);
  const Ty element = written == nullptr ? Ty() : read(*written);
  if (element && (kind != TypeKind::SampledImage || inference_.narrow(element, sets::kImages))) {
    return inference_.wrap(
        {.kind = kind, .element = element, .count = kind == TypeKind::MaybeUninit ? 1U : 0U});
  }
  checker_.cx.diagnostics
      .report(Code::wrong_generic_arguments, segment.name.span,
              fmt::format("`{}` takes one {}", tree_[segment.name],
                          kind == TypeKind::SampledImage ? "image type" : "type"))
      .help(fmt::format("write it as in `{}<{}>`", tree_[segment.name],
                        kind == TypeKind::MaybeUninit ? "u32" : "Image2d"));
  return ty::kError;
}

bool TypeReader::refuse_arguments(const ast::Segment& segment) {
  if (segment.arguments.empty()) return true;
  checker_.cx.diagnostics.report(
      Code::wrong_generic_arguments, segment.name.span,
      fmt::format("`{}` takes no generic arguments", tree_[segment.name]));
  return false;
}

}  // namespace gpuc::sema
